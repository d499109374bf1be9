//! Rules on the calls that can change a file.

use std::fs::Metadata;
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustix::fs::{AtFlags, CWD, OFlags, RenameFlags, linkat, renameat_with};
use rustix::io::{Errno, Result};

use super::caller::Caller;
use super::calls::{FileCall, Follow, Target, WRITE_FLAGS};
use super::shared_memory::SharedMemory;
use super::stray_logs::StrayLogs;
use super::supervisor::{Answer, Ruling, open_for_server};
use super::writes::{Act, WritePolicy};
use crate::sandbox::keeper::journal::{Journal, Phase};
use crate::sandbox::keeper::noise::is_noise;
use crate::sandbox::protocol::Order;

const PERMISSION_BITS: u32 = 0o7777;
const EXECUTE_BITS: u32 = 0o111;
/// Folders that hold only what an installer put there.
const PACKAGE_FOLDERS: [&str; 2] = ["site-packages", "node_modules"];
/// The usual lists of public authorities. A client that names one in its code heeds no variable.
const CA_BUNDLES: [&str; 3] = ["cacert.pem", "ca-certificates.crt", "ca-bundle.crt"];
/// The keeper has no terminal to pass on, so this can only lead to one that the server made.
const OWN_TERMINAL: &str = "/dev/tty";

pub(super) struct Files {
    base: PathBuf,
    /// The scan's own authority. Only a sealed instance has one.
    ca_file: Option<PathBuf>,
    /// The first version of Landlock refuses every rename and link between folders, so the supervisor makes them.
    moves_files: bool,
    policy: WritePolicy,
    shared_memory: Arc<SharedMemory>,
    logs: StrayLogs,
    journal: Arc<Journal>,
}

impl Files {
    pub(super) fn new(
        order: &Order,
        policy: WritePolicy,
        shared_memory: Arc<SharedMemory>,
        journal: Arc<Journal>,
    ) -> Self {
        let moves_files = order.seal.is_some() && !super::ruleset::allows_moves();
        let logs = StrayLogs::new(&order.base);
        let ca_file = order.seal.as_ref().map(|seal| seal.ca_file.clone());
        Self { base: order.base.clone(), ca_file, moves_files, policy, shared_memory, logs, journal }
    }

    fn is_sealed(&self) -> bool {
        self.ca_file.is_some()
    }

    pub(super) fn judge(&mut self, caller: &Caller, call: FileCall, phase: Phase, ruling: &mut Ruling) -> Result<()> {
        let name = |target| caller.path(target, false);
        let file = |target, follow| {
            let follow = match follow {
                Follow::Always => true,
                Follow::Never => false,
                Follow::ByDefault(flags) => caller.int(flags) & libc::AT_SYMLINK_NOFOLLOW == 0,
                Follow::OnRequest(flags) => caller.int(flags) & libc::AT_SYMLINK_FOLLOW != 0,
            };
            caller.path(target, follow)
        };
        match call {
            FileCall::Open(target) => self.open(caller, target, caller.int(target.next()), phase, ruling)?,
            FileCall::OpenHow(target) => {
                self.open(caller, target, caller.int_at(caller.arg(target.next()))?, phase, ruling)?;
            }
            #[cfg(target_arch = "x86_64")]
            FileCall::OpenNew(target) => {
                self.open(caller, target, libc::O_CREAT | libc::O_WRONLY | libc::O_TRUNC, phase, ruling)?;
            }
            FileCall::Create(target) => self.act(name(target)?, Act::Create, phase, ruling),
            FileCall::MakeFolder(target) => {
                let folder = name(target)?;
                if !self.policy.allows(&folder, phase) && self.logs.pretend_to_make(&folder, phase) {
                    ruling.answer = Answer::Return(0);
                } else {
                    self.act(folder, Act::MakeFolder, phase, ruling);
                }
            }
            FileCall::Remove(target) => self.act(name(target)?, Act::Remove, phase, ruling),
            FileCall::SetMode(target, follow) => {
                let (path, mode) = (file(target, follow)?, caller.int(target.next()) as u32);
                if phase > Phase::Starting || !finishes_install(&path, mode) {
                    self.set(path, |now| (now.mode() ^ mode) & PERMISSION_BITS == 0, phase, ruling);
                }
            }
            FileCall::SetOwner(target, follow) => {
                let stays = |offset, now: u32| [-1, now.cast_signed()].contains(&caller.int(target.next() + offset));
                self.set(file(target, follow)?, |now| stays(0, now.uid()) && stays(1, now.gid()), phase, ruling);
            }
            FileCall::Alter(target, follow) => self.act(file(target, follow)?, Act::Change, phase, ruling),
            FileCall::Rename(from, to, flags) => {
                let (from, to) = (existing(name(from)?)?, name(to)?);
                self.act(from.clone(), Act::Change, phase, ruling);
                self.act(to.clone(), Act::Replace, phase, ruling);
                let flags = RenameFlags::from_bits_retain(flags.map_or(0, |flags| caller.int(flags) as u32));
                let rename = || caller.ensure_waiting().and_then(|()| renameat_with(CWD, &from, CWD, &to, flags));
                self.move_file([&from, &to], rename, phase, ruling)?;
            }
            FileCall::Link(from, to, follow) => {
                let (from, to) = (existing(file(from, follow)?)?, name(to)?);
                if from.starts_with(&self.base) {
                    self.journal.note_link();
                }
                // A second name would make an outside file writable. Told this, programs copy it instead.
                let outlasts_start = self.is_sealed() && to.starts_with(&self.base);
                let source_phase = if outlasts_start { Phase::Ready } else { phase };
                if !self.policy.allows(&from, source_phase) && !self.shared_memory.admits(&from, Act::Change) {
                    ruling.refuse(Errno::XDEV);
                }
                self.act(to.clone(), Act::Create, phase, ruling);
                let link = || caller.ensure_waiting().and_then(|()| linkat(CWD, &from, CWD, &to, AtFlags::empty()));
                self.move_file([&from, &to], link, phase, ruling)?;
            }
        }
        Ok(())
    }

    pub(super) fn act(&self, path: PathBuf, act: Act, phase: Phase, ruling: &mut Ruling) {
        if path.starts_with(&self.base) {
            match act {
                Act::Open { flags } => self.journal.note_written(&path, flags & libc::O_APPEND != 0),
                Act::Replace => self.journal.note_written(&path, false),
                _ => {}
            }
            return;
        }
        if self.policy.allows(&path, phase) || self.policy.allows_device(&path, act) {
            return;
        }
        if self.shared_memory.admits(&path, act) {
            ruling.events.extend(SharedMemory::event(path, act));
        } else {
            self.policy.refuse(path, act, ruling);
        }
    }

    fn open(&mut self, caller: &Caller, target: Target, flags: i32, phase: Phase, ruling: &mut Ruling) -> Result<()> {
        if flags & libc::O_PATH != 0 {
            return Ok(());
        }
        if flags & WRITE_FLAGS == 0 {
            let Some(ca_file) = &self.ca_file else { return Ok(()) };
            let path = caller.path(target, flags & libc::O_NOFOLLOW == 0)?;
            if self.is_outside_stream(&path, phase) {
                ruling.refuse(Errno::ACCESS);
            } else if CA_BUNDLES.iter().any(|name| path.ends_with(name)) && path.is_file() {
                let file = open_for_server(ca_file, OFlags::RDONLY)?;
                ruling.answer = Answer::File { file, close_on_exec: flags & libc::O_CLOEXEC != 0 };
            }
            return Ok(());
        }
        let exclusive = libc::O_CREAT | libc::O_EXCL;
        let follow = flags & libc::O_NOFOLLOW == 0 && flags & exclusive != exclusive;
        let path = caller.path_through(target, follow, self.logs.folders())?;
        // A sealed server loses its launcher's cache at the handshake, and would lose a log in there with it.
        let is_lost_later = self.is_sealed() && flags & libc::O_APPEND != 0 && !path.starts_with(&self.base);
        if (is_lost_later || !self.policy.allows(&path, phase))
            && !is_noise(&path)
            && let Some((substitute, file)) = self.logs.open(&path, flags, phase)?
        {
            self.act(substitute, Act::Open { flags }, phase, ruling);
            ruling.answer = Answer::File { file, close_on_exec: flags & libc::O_CLOEXEC != 0 };
        } else {
            self.act(path, Act::Open { flags }, phase, ruling);
        }
        Ok(())
    }

    /// Reading a pipe or a terminal takes input from its owner, and a device acts on requests however it was opened.
    fn is_outside_stream(&self, path: &Path, phase: Phase) -> bool {
        let Ok(kind) = path.symlink_metadata().map(|found| found.file_type()) else { return false };
        let act = Act::Open { flags: libc::O_RDONLY };
        (kind.is_fifo() || kind.is_char_device() || kind.is_block_device())
            && path != Path::new(OWN_TERMINAL)
            && !self.policy.allows(path, phase)
            && !self.policy.allows_device(path, act)
            && !self.shared_memory.admits(path, act)
    }

    /// Setting what a file already has succeeds anywhere, without being done.
    fn set(&self, path: PathBuf, has_it: impl Fn(&Metadata) -> bool, phase: Phase, ruling: &mut Ruling) {
        if !path.starts_with("/proc") && path.symlink_metadata().is_ok_and(|now| has_it(&now)) {
            ruling.answer = Answer::Return(0);
        } else {
            self.act(path, Act::Change, phase, ruling);
        }
    }

    fn move_file(
        &self,
        ends: [&Path; 2],
        act: impl Fn() -> Result<()>,
        phase: Phase,
        ruling: &mut Ruling,
    ) -> Result<()> {
        let is_allowed = |end: &&Path| self.policy.allows(end, phase) && !end.starts_with("/proc");
        if self.moves_files && matches!(ruling.answer, Answer::Proceed) && ends.iter().all(is_allowed) {
            act()?;
            ruling.answer = Answer::Return(0);
        }
        Ok(())
    }
}

/// A package may ship a program without its execute bits, and add them on its first start.
fn finishes_install(path: &Path, mode: u32) -> bool {
    let only_adds_them = |now: Metadata| {
        let changed = (now.mode() ^ mode) & PERMISSION_BITS;
        now.is_file() && changed != 0 && changed & !(mode & EXECUTE_BITS) == 0
    };
    path.iter().any(|name| PACKAGE_FOLDERS.iter().any(|folder| name == *folder))
        && path.symlink_metadata().is_ok_and(only_adds_them)
}

fn existing(path: PathBuf) -> Result<PathBuf> {
    rustix::fs::lstat(&path).map(|_| path)
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn only_execute_bits_may_be_added_and_only_to_an_installed_file() {
        let folder = tempfile::tempdir().unwrap();
        let [installed, other] = ["site-packages", "documents"].map(|name| {
            let file = folder.path().join(name).join("tool");
            std::fs::create_dir(folder.path().join(name)).unwrap();
            std::fs::File::create(&file).unwrap().set_permissions(PermissionsExt::from_mode(0o644)).unwrap();
            file
        });
        assert!(finishes_install(&installed, 0o100_755) && !finishes_install(&other, 0o755));
        assert!([0o777, 0o4755, 0o700].iter().all(|mode| !finishes_install(&installed, *mode)));
    }
}
