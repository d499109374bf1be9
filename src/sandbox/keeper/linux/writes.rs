//! Where a confined server may write, and what an attempt anywhere else amounts to.

use std::io;
use std::path::{Path, PathBuf};

use globset::{Glob, GlobSet};
use rustix::io::Errno;

use super::procfs;
use super::supervisor::Ruling;
use crate::sandbox::Blocked;
use crate::sandbox::effects::printable;
use crate::sandbox::folders::SHARED_MEMORY;
use crate::sandbox::keeper::journal::{Event, Phase};
use crate::sandbox::keeper::noise::is_noise;
use crate::sandbox::protocol::Order;

const DEVICES: [&str; 7] =
    ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/ptmx", "/dev/pts/ptmx"];
/// Terminal tools need pseudo-terminals.
const TERMINALS: &str = "/dev/pts";

/// What a system call would do to a path.
#[derive(Clone, Copy)]
pub(super) enum Act {
    Open {
        flags: i32,
    },
    Create,
    MakeFolder,
    /// Is the destination of a rename.
    Replace,
    Remove,
    /// Alters or renames what is there.
    Change,
}

impl Act {
    pub(super) fn creates(self) -> bool {
        match self {
            Self::Open { flags } => flags & libc::O_CREAT != 0,
            Self::Create | Self::MakeFolder | Self::Replace => true,
            Self::Remove | Self::Change => false,
        }
    }
}

#[derive(Clone)]
pub(super) struct WritePolicy {
    base: PathBuf,
    is_sealed: bool,
    paths: Vec<PathBuf>,
    withheld: Vec<PathBuf>,
    projects: Vec<PathBuf>,
    build_names: GlobSet,
}

impl WritePolicy {
    pub(super) fn new(order: &Order) -> io::Result<Self> {
        let globs: Result<Vec<_>, _> = order.allowed.build_names.iter().map(|name| Glob::new(name)).collect();
        Ok(Self {
            base: order.base.clone(),
            is_sealed: order.seal.is_some(),
            paths: order.allowed.paths.clone(),
            withheld: order.allowed.withheld.clone(),
            projects: order.allowed.projects.clone(),
            build_names: globs.and_then(GlobSet::new).map_err(io::Error::other)?,
        })
    }

    /// What Landlock must allow. It knows only what exists, so for what is yet to be made it allows the folder above,
    /// and the supervisor narrows that. Without a supervisor, only the build folders that exist are writable.
    pub(super) fn grants(&self, supervised: bool) -> Vec<PathBuf> {
        let existing = |path: &PathBuf| path.parent().filter(|_| !path.exists()).unwrap_or(path).to_owned();
        let mut grants: Vec<_> = self.paths.iter().map(existing).chain([self.base.clone()]).collect();
        grants.extend(DEVICES.iter().chain([&TERMINALS]).map(PathBuf::from));
        if supervised {
            grants.push(SHARED_MEMORY.into());
            grants.extend_from_slice(&self.projects);
        } else {
            let entries = self.projects.iter().filter_map(|project| project.read_dir().ok()).flatten().flatten();
            grants.extend(entries.map(|entry| entry.path()).filter(|path| self.allows(path, Phase::Starting)));
        }
        grants
    }

    pub(super) fn allows(&self, path: &Path, phase: Phase) -> bool {
        // Through `/proc` a process reaches its own pipes. Without a seal, Landlock decides about the rest of it.
        let is_descriptor = path.parent().is_some_and(|folder| folder.ends_with("fd"));
        if path.starts_with(&self.base) || (path.starts_with("/proc") && (is_descriptor || !self.is_sealed)) {
            return true;
        }
        let is_built = |inside: &Path| inside.iter().any(|name| self.build_names.is_match(name));
        let is_granted = self.paths.iter().any(|allowed| path.starts_with(allowed))
            || self.projects.iter().any(|project| path.strip_prefix(project).is_ok_and(is_built));
        is_granted && (phase == Phase::Starting || !self.is_sealed)
    }

    /// A sealed server gets only the terminals that it made, since the user sits at one of the others.
    pub(super) fn allows_device(&self, path: &Path, act: Act) -> bool {
        if DEVICES.iter().any(|device| path == Path::new(device)) {
            return matches!(act, Act::Open { .. });
        }
        path.strip_prefix(TERMINALS).is_ok_and(|number| !self.is_sealed || procfs::holds_terminal(number.as_os_str()))
    }

    /// Answers an act on a path that is not the server's to change.
    pub(super) fn refuse(&self, path: PathBuf, act: Act, ruling: &mut Ruling) {
        let Some(attempt) = attempt(&path, act) else {
            // A seal does not count on the file staying as it is until the kernel looks.
            if self.is_sealed {
                ruling.refuse(usual_error(&path, act));
            }
            return;
        };
        ruling.refuse(Errno::ACCESS);
        if is_noise(&path) {
            return;
        }
        // What is no effect without a seal is none with it.
        let is_declared =
            self.allows(&path, Phase::Starting) || self.withheld.iter().any(|entry| path.starts_with(entry));
        if attempt == Attempt::Change && !is_declared {
            ruling.events.push(Event::Attempted(path.clone()));
        }
        let is_folder = matches!(act, Act::MakeFolder) || path.is_dir();
        ruling
            .events
            .push(Event::Refused(if is_folder { Blocked::MakeFolder } else { Blocked::Write }(printable(&path))));
    }
}

/// What the kernel says to a call that is no attempt.
fn usual_error(path: &Path, act: Act) -> Errno {
    match (path.symlink_metadata(), act) {
        (Err(_), _) => Errno::NOENT,
        (Ok(_), Act::Open { flags }) if flags & libc::O_EXCL != 0 => Errno::EXIST,
        (Ok(found), Act::Open { .. }) if found.is_dir() => Errno::ISDIR,
        (Ok(found), Act::Open { .. }) if found.is_symlink() => Errno::LOOP,
        (Ok(_), Act::Open { .. }) => Errno::ACCESS,
        (Ok(_), _) => Errno::EXIST,
    }
}

#[derive(Debug, PartialEq, Eq)]
enum Attempt {
    Change,
    /// Opens a file to read and write, as a database does to answer any query.
    Access,
}

/// `None` if the call would have changed nothing even without confinement. The kernel then gives its usual error.
fn attempt(path: &Path, act: Act) -> Option<Attempt> {
    let found = path.symlink_metadata().ok();
    let flags = match act {
        Act::Open { flags } => flags,
        Act::Create | Act::MakeFolder => return found.is_none().then_some(Attempt::Change),
        Act::Remove | Act::Change => return found.is_some().then_some(Attempt::Change),
        Act::Replace => return Some(Attempt::Change),
    };
    let has = |wanted: i32| flags & wanted == wanted;
    match found {
        None => has(libc::O_CREAT).then_some(Attempt::Change),
        Some(found) if found.is_dir() => has(libc::O_TMPFILE).then_some(Attempt::Change),
        Some(found) if found.is_symlink() || has(libc::O_CREAT | libc::O_EXCL) => None,
        Some(_) if has(libc::O_TRUNC) || has(libc::O_APPEND) || has(libc::O_WRONLY) => Some(Attempt::Change),
        Some(_) => has(libc::O_RDWR).then_some(Attempt::Access),
    }
}

#[cfg(test)]
mod tests {
    use libc::{O_APPEND, O_CREAT, O_EXCL, O_RDWR, O_TRUNC, O_WRONLY};

    use super::*;
    use crate::sandbox::Seal;
    use crate::sandbox::protocol::Allowed;

    #[test]
    fn only_a_call_that_could_have_worked_is_an_attempt() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("file"), "").unwrap();
        let open = |flags| Act::Open { flags };
        let cases = [
            ("file", open(O_WRONLY | O_TRUNC), Some(Attempt::Change)),
            ("file", open(O_RDWR | O_APPEND), Some(Attempt::Change)),
            ("file", open(O_RDWR | O_CREAT), Some(Attempt::Access)),
            ("file", open(O_WRONLY | O_CREAT | O_EXCL), None),
            ("file", Act::Change, Some(Attempt::Change)),
            ("new", open(O_RDWR | O_CREAT), Some(Attempt::Change)),
            ("new", open(O_WRONLY), None),
            ("new", Act::MakeFolder, Some(Attempt::Change)),
            ("new", Act::Change, None),
            ("", Act::MakeFolder, None),
        ];
        for (index, (name, act, expected)) in cases.into_iter().enumerate() {
            assert_eq!(attempt(&folder.path().join(name), act), expected, "case {index}");
        }
    }

    #[test]
    fn a_seal_closes_caches_and_declared_folders_without_making_a_write_there_an_effect() {
        let seal = Some(Seal { upstream_port: 1, resolver_port: 2, ca_file: PathBuf::new() });
        let allowed =
            Allowed { paths: vec!["/cache".into()], withheld: vec!["/declared".into()], ..Allowed::default() };
        let policy = WritePolicy::new(&Order { base: "/sandbox".into(), allowed, seal, ..Order::default() }).unwrap();
        for (path, is_open_at_first, is_effect) in
            [("/cache/a", true, false), ("/declared/a", false, false), ("/other/a", false, true)]
        {
            let allows = |phase| policy.allows(Path::new(path), phase);
            assert_eq!([allows(Phase::Starting), allows(Phase::Ready)], [is_open_at_first, false], "{path}");
            let mut ruling = Ruling::default();
            policy.refuse(path.into(), Act::Replace, &mut ruling);
            assert_eq!(ruling.events.contains(&Event::Attempted(path.into())), is_effect, "{path}");
            assert!(ruling.events.contains(&Event::Refused(Blocked::Write(path.into()))), "{path}");
        }
    }

    #[test]
    fn a_project_is_writable_only_where_it_builds() {
        let build_names = vec!["target".to_owned(), "*.egg-info".to_owned()];
        let allowed = Allowed { projects: vec!["/target/project".into()], build_names, ..Allowed::default() };
        let policy = WritePolicy::new(&Order { base: "/sandbox".into(), allowed, ..Order::default() }).unwrap();
        let allows = |path: &str| policy.allows(Path::new(path), Phase::Called);
        assert!(allows("/target/project/target/debug/x") && allows("/target/project/src/a.egg-info/PKG-INFO"));
        assert!(!allows("/target/project/src/main.rs") && !allows("/target/x") && !allows("/sandbox-2/x"));
    }
}
