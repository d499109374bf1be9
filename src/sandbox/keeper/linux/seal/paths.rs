//! The paths that a sealed server names, and the programs that it looks for in vain.

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use crate::sandbox::effects::printable;
use crate::sandbox::folders::BIN;
use crate::sandbox::keeper::journal::Event;
use crate::sandbox::keeper::noise::is_noise;
use crate::sandbox::keeper::platform::calls::Call;
use crate::sandbox::protocol::Order;

const SYSTEM_FOLDERS: [&str; 12] =
    ["/proc", "/sys", "/dev", "/etc", "/usr", "/lib", "/lib64", "/bin", "/sbin", "/run", "/var/run", "/nix/store"];
/// Hold a server's own code and data, wherever they are.
const PACKAGE_FOLDERS: [&str; 3] = ["node_modules", "site-packages", "dist-packages"];
const RUNTIME_FOLDERS: [&str; 8] = [".pyenv", ".nvm", ".nodenv", ".rbenv", ".asdf", ".volta", ".rustup", "lib-dynload"];
const COMPILED: [&str; 7] = ["so", "pyc", "pth", "_pth", "node", "class", "jar"];
const SOURCES: [&str; 8] = ["js", "mjs", "cjs", "ts", "map", "py", "rb", "wasm"];
const MANIFESTS: [&str; 5] = ["package.json", "pyvenv.cfg", "pybuilddir.txt", "METADATA", "entry_points.txt"];

pub(in crate::sandbox::keeper::platform) struct NamedPaths {
    base: PathBuf,
    bin: PathBuf,
    search_path: Vec<PathBuf>,
}

impl NamedPaths {
    pub(in crate::sandbox::keeper::platform) fn new(order: &Order) -> Self {
        let search_path = order.env.iter().filter(|(name, _)| name == "PATH");
        let search_path = search_path.flat_map(|(_, folders)| std::env::split_paths(folders)).collect();
        Self { base: order.base.clone(), bin: order.base.join(BIN), search_path }
    }

    /// The sandbox's `bin` is first on the `PATH`, so every search passes through it, and nothing else looks there.
    pub(in crate::sandbox::keeper::platform) fn missing_program(&self, path: &Path, call: Call) -> Option<Event> {
        let is_search = matches!(call, Call::Inspect(_) | Call::Execute(_)) && path.parent() == Some(&self.bin);
        let name = path.file_name().filter(|_| is_search)?;
        let is_installed = self.search_path.iter().any(|folder| folder.join(name).exists());
        (!is_installed).then(|| Event::Missing(name.to_string_lossy().into_owned()))
    }

    pub(in crate::sandbox::keeper::platform) fn looked_for(&self, path: &Path, call: Call) -> Option<Event> {
        (!self.is_routine(path, call)).then(|| Event::LookedFor(printable(path)))
    }

    /// Whether a runtime would name this path whatever the server's code does.
    fn is_routine(&self, path: &Path, call: Call) -> bool {
        let is_among =
            |name: Option<&OsStr>, names: &[&str]| name.is_some_and(|name| names.iter().any(|it| name == *it));
        let is_under = |folders: &[&str]| path.iter().any(|name| is_among(Some(name), folders));
        let climbs = path.components().any(|part| part == Component::ParentDir);
        let on_search_path = path.parent().is_some_and(|folder| self.search_path.iter().any(|it| it == folder));
        if on_search_path || is_noise(path) {
            return !climbs;
        }
        if path.starts_with(&self.base) {
            return false;
        }
        let in_package = is_under(&PACKAGE_FOLDERS);
        let in_runtime = SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder)) || is_under(&RUNTIME_FOLDERS);
        // Resolving a module's name looks at every folder on the way.
        let passes_through = || !matches!(call, Call::File(_)) && path.is_dir();
        (in_runtime && !in_package && !climbs)
            || is_among(path.extension(), &COMPILED)
            || is_among(path.file_name(), &MANIFESTS)
            || is_among(path.file_name(), &PACKAGE_FOLDERS)
            || path.to_string_lossy().contains(".so.")
            || (is_among(path.extension(), &SOURCES) && (in_package || path.exists()))
            || (in_package && (path.is_dir() || SOURCES.iter().any(|kind| path.with_added_extension(kind).exists())))
            || passes_through()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sandbox::Sandbox;
    use crate::sandbox::keeper::platform::calls::path;

    const STAT: Call = Call::Inspect(path(0));

    fn named_paths(sandbox: &Sandbox) -> NamedPaths {
        let search_path = std::env::join_paths([sandbox.bin(), sandbox.sibling()]).unwrap();
        let env = vec![("PATH".into(), search_path)];
        NamedPaths::new(&Order { base: sandbox.base().to_owned(), env, ..Order::default() })
    }

    #[test]
    fn a_program_is_missing_only_if_no_folder_of_the_path_has_it() {
        let sandbox = Sandbox::create(false).unwrap();
        std::fs::write(sandbox.sibling().join("installed"), "").unwrap();
        let missing = |path: PathBuf| named_paths(&sandbox).missing_program(&path, STAT);
        assert_eq!(missing(sandbox.bin().join("shelfctl")), Some(Event::Missing("shelfctl".to_owned())));
        assert_eq!(missing(sandbox.bin().join("installed")), None);
        assert_eq!(missing(sandbox.sibling().join("pyvenv.cfg")), None);
    }

    #[test]
    fn loading_modules_is_routine_and_a_data_file_beside_them_is_not() {
        let sandbox = Sandbox::create(false).unwrap();
        let is_routine = |path: &str| named_paths(&sandbox).is_routine(Path::new(path), STAT);
        for path in ["/etc/hosts", "/usr/lib/a/b.txt", "/app/node_modules/a/b.js", "/app/package.json", "/a/b.so.1"] {
            assert!(is_routine(path), "{path}");
        }
        let in_root = format!("{}/package.json", sandbox.root().display());
        for path in ["/usr/lib/node_modules/a/docs/slug.md", "/usr/share/../../srv/a", "/app/plugins/new.py", &in_root]
        {
            assert!(!is_routine(path), "{path}");
        }
    }
}
