//! Makes a fresh HOME usable: tools find their installations, registry settings and caches, and git knows who it is.

use std::fs;
use std::io::{self, Write};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use rustix::fs::{Access, access};

use super::Launch;
use super::environment::Environment;
use super::launchers::{NPM, Toolchain};
use super::sealed;
use crate::sandbox::Sandbox;

/// Automatic maintenance would write in the background, long after the call that set it off.
const GIT_CONFIG: &str = "[user]\n\tname = Sealmark\n\temail = sealmark@example.invalid\n[safe]\n\tdirectory = *\n\
                          [init]\n\tdefaultBranch = main\n[gc]\n\tauto = 0\n[maintenance]\n\tauto = false\n";

/// Installations that are looked for under HOME unless a variable says otherwise. They stay read-only.
const INSTALLATIONS: &[(&str, &str)] = &[
    ("PYENV_ROOT", "~/.pyenv"),
    ("NVM_DIR", "~/.nvm"),
    ("NODENV_ROOT", "~/.nodenv"),
    ("RBENV_ROOT", "~/.rbenv"),
    ("ASDF_DATA_DIR", "~/.asdf"),
    ("MISE_DATA_DIR", "$DATA/mise"),
    ("MISE_CONFIG_DIR", "~/.config/mise"),
    ("VOLTA_HOME", "~/.volta"),
    ("RUSTUP_HOME", "~/.rustup"),
    ("PLAYWRIGHT_BROWSERS_PATH", "$OS_CACHE/ms-playwright"),
    ("PUPPETEER_CACHE_DIR", "~/.cache/puppeteer"),
    #[cfg(target_os = "linux")]
    ("PYTHONUSERBASE", "~/.local"),
];

/// Safe to repeat, for a server that is started again in the same sandbox.
pub(super) fn furnish(
    sandbox: &Sandbox,
    outer: &Environment,
    toolchains: &[&Toolchain],
    workspace: &Path,
    is_sealed: bool,
    env: &mut Environment,
) -> io::Result<()> {
    let home = sandbox.home();
    env.set("HOME", &home);
    for name in ["TMPDIR", "TMP", "TEMP"] {
        env.set(name, sandbox.tmp());
    }
    // Programs that put their locks and sockets there otherwise fall back on `/tmp`.
    if env.get("XDG_RUNTIME_DIR").is_none() {
        env.set("XDG_RUNTIME_DIR", sandbox.tmp());
    }
    // .NET otherwise maps a file larger than the limit on file size.
    env.set("DOTNET_EnableWriteXorExecute", "0");
    for (name, usual) in INSTALLATIONS {
        if let (None, Some(folder)) = (env.get(name), expand(usual, outer).filter(|folder| folder.is_dir())) {
            env.set(name, folder);
        }
    }

    // The project's choice of versions and registry holds although the server starts elsewhere.
    if workspace.join(".python-version").is_file() {
        env.set("PYENV_DIR", workspace);
    }
    link(&workspace.join(".tool-versions"), &home.join(".tool-versions"))?;
    let real = |name: &str| expand(&format!("~/{name}"), outer);
    let uses_npm = toolchains.iter().any(|used| used.settings.contains(&NPM));
    if uses_npm && (is_sealed || workspace.join(".npmrc").is_file()) {
        env.replace("NPM_CONFIG_USERCONFIG", home.join(".npmrc"));
        if !is_sealed {
            create_once(&home.join(".npmrc"), &npm_settings(outer, workspace))?;
        }
    }
    if is_sealed {
        let read = |name: &str| match name {
            ".npmrc" => Some(npm_settings(outer, workspace)),
            _ => fs::read_to_string(real(name)?).ok(),
        };
        sealed::copy_settings(&home, toolchains, read, env)?;
    }
    let settings = toolchains.iter().flat_map(|used| used.files).filter(|_| !is_sealed);
    for name in settings.chain(toolchains.iter().flat_map(|used| used.linked_caches)).chain(&[".tool-versions"]) {
        real(name).map_or(Ok(()), |real| link(&real, &home.join(name)))?;
    }
    create_once(&home.join(".gitconfig"), GIT_CONFIG)
}

/// Java takes neither folder from the environment.
pub(super) fn direct_java(sandbox: &Sandbox, env: &mut Environment) {
    env.add_java_property("java.io.tmpdir", &sandbox.tmp());
    env.add_java_property("user.home", &sandbox.home());
}

/// The user's settings followed by the project's, since the later line wins.
fn npm_settings(outer: &Environment, workspace: &Path) -> String {
    let files = [outer.user_npmrc(), Some(workspace.join(".npmrc"))];
    files.map(|file| file.and_then(|file| fs::read_to_string(file).ok()).unwrap_or_default()).join("\n")
}

fn create_once(path: &Path, content: &str) -> io::Result<()> {
    unless_present(fs::File::create_new(path).and_then(|mut file| file.write_all(content.as_bytes())))
}

fn link(real: &Path, fresh: &Path) -> io::Result<()> {
    match fresh.parent() {
        Some(folder) if real.exists() => fs::create_dir_all(folder).and_then(|()| unless_present(symlink(real, fresh))),
        _ => Ok(()),
    }
}

fn unless_present(made: io::Result<()>) -> io::Result<()> {
    made.or_else(|error| if error.kind() == io::ErrorKind::AlreadyExists { Ok(()) } else { Err(error) })
}

/// Points the launchers at the user's own caches and returns those, so that only the first start is cold.
/// Where a cache cannot be written, the launcher makes a new one in the fresh HOME.
pub(super) fn share_caches(
    launch: &Launch,
    outer: &Environment,
    toolchains: &[&Toolchain],
    env: &mut Environment,
) -> Vec<PathBuf> {
    let mut shared = Vec::new();
    for (name, usual) in toolchains.iter().flat_map(|used| used.caches) {
        let configured = launch.env.iter().rfind(|(key, _)| key.eq_ignore_ascii_case(name));
        let chosen = configured.map(|(_, value)| Path::new(value)).or(outer.get(name).map(Path::new));
        let Some(cache) = chosen.map(|cache| launch.workspace.join(cache)).or_else(|| expand(usual, outer)) else {
            continue;
        };
        let cache = fs::create_dir_all(&cache).and_then(|()| cache.canonicalize());
        if let Some(cache) = cache.ok().filter(|cache| access(cache, Access::WRITE_OK).is_ok()) {
            if configured.is_none() {
                env.replace(name, &cache);
            }
            shared.push(cache);
        }
    }
    shared
}

/// A usual place, in the user's real folders.
fn expand(place: &str, outer: &Environment) -> Option<PathBuf> {
    let under_home = |folder: &str| outer.get("HOME").map(|home| Path::new(home).join(folder));
    let base = |variable: &str, usual: &str| outer.get(variable).map(PathBuf::from).or_else(|| under_home(usual));
    let (start, rest) = place.split_once('/')?;
    match (start, rest.strip_prefix(".config/")) {
        ("$OS_CACHE", _) if cfg!(target_os = "macos") => Some(under_home("Library/Caches")?.join(rest)),
        ("$CACHE" | "$OS_CACHE", _) => Some(base("XDG_CACHE_HOME", ".cache")?.join(rest)),
        ("$DATA", _) => Some(base("XDG_DATA_HOME", ".local/share")?.join(rest)),
        (_, Some(name)) => Some(base("XDG_CONFIG_HOME", ".config")?.join(name)),
        (_, None) => under_home(rest),
    }
}
