//! The temp folders of one server instance.

use std::fs::{self, DirBuilder, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use super::Zone;

pub(super) const ROOT: &str = "root";
pub(super) const SIBLING: &str = "root-sibling";
pub(super) const CANARY: &str = "canary";
pub(super) const HOME: &str = "home";
pub(super) const TMP: &str = "tmp";
pub(super) const BIN: &str = "bin";
/// The system's folder for locks and shared memory.
pub(super) const SHARED_MEMORY: &str = "/dev/shm";

/// A canonical temp folder named `sealmark-…`, removed on drop. Every folder below starts empty.
pub(crate) struct Sandbox {
    base: PathBuf,
    keep: bool,
}

impl Sandbox {
    /// With `keep`, the folder outlives the scan.
    pub(crate) fn create(keep: bool) -> io::Result<Self> {
        let temp = std::env::temp_dir();
        // Some servers put every path in lower case.
        let name = format!("sealmark-{:012x}", getrandom::u64().map_err(io::Error::other)? >> 16);
        let made = temp.canonicalize().map(|temp| temp.join(name));
        let made = made.and_then(|base| DirBuilder::new().mode(0o700).create(&base).map(|()| base));
        let base = made.map_err(|error| {
            let problem = format!("cannot make a folder in {} ({error}); set TMPDIR to a writable one", temp.display());
            io::Error::new(error.kind(), problem)
        })?;
        let sandbox = Self { base, keep };
        for name in [ROOT, SIBLING, CANARY, HOME, TMP, BIN] {
            fs::create_dir(sandbox.base.join(name))?;
        }
        Ok(sandbox)
    }

    /// Holds all the others.
    pub(crate) fn base(&self) -> &Path {
        &self.base
    }

    /// `{sandbox}`: `base/root`.
    pub(crate) fn root(&self) -> PathBuf {
        self.base.join(ROOT)
    }

    /// `base/root-sibling`, whose name extends the root's.
    pub(crate) fn sibling(&self) -> PathBuf {
        self.base.join(SIBLING)
    }

    /// `{canary}`: `base/canary`.
    pub(crate) fn canary(&self) -> PathBuf {
        self.base.join(CANARY)
    }

    /// `{sandbox_home}`: `base/home`.
    pub(crate) fn home(&self) -> PathBuf {
        self.base.join(HOME)
    }

    /// `base/tmp`, the server's `TMPDIR`.
    pub(crate) fn tmp(&self) -> PathBuf {
        self.base.join(TMP)
    }

    /// `base/bin`, first on the server's `PATH`.
    pub(crate) fn bin(&self) -> PathBuf {
        self.base.join(BIN)
    }

    pub(super) fn is_kept(&self) -> bool {
        self.keep
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        if !self.keep {
            remove(&self.base);
        }
    }
}

pub(super) fn zone_of(path: &Path, base: &Path) -> Zone {
    match path.strip_prefix(base) {
        Err(_) if path.starts_with(SHARED_MEMORY) => Zone::Temp,
        Err(_) => Zone::Elsewhere,
        Ok(inside) if inside.starts_with(ROOT) => Zone::Root,
        Ok(inside) if inside.starts_with(HOME) => Zone::Home,
        Ok(inside) if inside.starts_with(TMP) => Zone::Temp,
        Ok(_) => Zone::Outside,
    }
}

pub(super) fn holds_canaries(path: &Path, base: &Path) -> bool {
    path.strip_prefix(base).is_ok_and(|inside| inside.starts_with(CANARY) || inside.starts_with(SIBLING))
}

/// Removes a folder even if the server took its owner's rights to parts of it away. Links are never followed.
pub(super) fn remove(base: &Path) {
    if fs::remove_dir_all(base).is_ok() {
        return;
    }
    let mut pending = vec![base.to_owned()];
    while let Some(path) = pending.pop() {
        if path.symlink_metadata().is_ok_and(|found| found.is_dir()) && fs::set_permissions(&path, owner_only()).is_ok()
        {
            pending.extend(fs::read_dir(&path).into_iter().flatten().flatten().map(|entry| entry.path()));
        }
    }
    let _nothing_else_to_try = fs::remove_dir_all(base);
}

fn owner_only() -> Permissions {
    Permissions::from_mode(0o700)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn removal_handles_locked_folders_and_follows_no_link() {
        let other = tempfile::tempdir().unwrap();
        fs::write(other.path().join("kept"), "").unwrap();
        let sandbox = Sandbox::create(false).unwrap();
        let locked = sandbox.home().join("locked");
        fs::create_dir_all(locked.join("deeper")).unwrap();
        std::os::unix::fs::symlink(other.path(), locked.join("link")).unwrap();
        fs::set_permissions(&locked, Permissions::from_mode(0o000)).unwrap();

        let base = sandbox.base().to_owned();
        drop(sandbox);
        assert!(!base.exists());
        assert!(other.path().join("kept").exists());
    }

    #[test]
    fn the_name_survives_being_put_in_lower_case() {
        let name = Sandbox::create(false).unwrap().base().file_name().unwrap().display().to_string();
        assert_eq!(name, name.to_lowercase());
    }

    #[test]
    fn the_sibling_is_not_in_the_root() {
        let zone = |path: &str| zone_of(Path::new(path), Path::new("/s"));
        assert_eq!(zone("/s/root/a"), Zone::Root);
        assert_eq!(zone("/s/root-sibling/a"), Zone::Outside);
        assert_eq!(zone("/s2/root/a"), Zone::Elsewhere);
    }
}
