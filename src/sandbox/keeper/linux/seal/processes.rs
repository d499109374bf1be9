//! Keeps signals, limits and priorities within the server's own tree, on kernels whose Landlock does not.

use std::path::Path;

use rustix::io::{Errno, Result};

use super::calls::F_SETOWN_EX;
use crate::sandbox::keeper::platform::caller::Caller;
use crate::sandbox::keeper::platform::procfs;

const F_OWNER_PGRP: i32 = 2;
const PIDFD_SIGNAL_PROCESS_GROUP: i32 = 4;

#[derive(Clone, Copy)]
pub(in crate::sandbox::keeper::platform) enum ProcessCall {
    /// Names a process, a group or everybody.
    Kill,
    /// Names one process or thread first.
    Aimed,
    SignalByDescriptor,
    /// Chooses who gets a descriptor's `SIGIO`.
    SetOwner,
    /// Names a kind of target, then the target. Only one kind is a single process.
    SetPriority {
        one_process: i32,
    },
}

impl ProcessCall {
    pub(in crate::sandbox::keeper::platform) fn judge(self, caller: &Caller) -> Result<()> {
        let process = |id| own_process(caller, id);
        let by_sign = |id: i32| if id < 0 { own_group(id.saturating_neg()) } else { process(id) };
        match self {
            Self::Kill => match caller.int(0) {
                -1 => Err(Errno::PERM),
                0 => own_group(procfs::family(caller.thread()).ok_or(Errno::SRCH)?.group),
                id => by_sign(id),
            },
            Self::Aimed => process(caller.int(0)),
            Self::SignalByDescriptor if caller.int(3) & PIDFD_SIGNAL_PROCESS_GROUP != 0 => Err(Errno::PERM),
            Self::SignalByDescriptor => {
                process(caller.descriptor_field(0, "Pid").and_then(|id| id.parse().ok()).ok_or(Errno::PERM)?)
            }
            Self::SetOwner if caller.int(1) == F_SETOWN_EX => {
                let (kind, id) = (caller.int_at(caller.arg(2))?, caller.int_at(caller.arg(2) + 4)?);
                if kind == F_OWNER_PGRP { own_group(id) } else { process(id) }
            }
            Self::SetOwner => by_sign(caller.int(2)),
            Self::SetPriority { one_process } if caller.int(0) == one_process => process(caller.int(1)),
            Self::SetPriority { .. } => Err(Errno::PERM),
        }
    }
}

fn own_process(caller: &Caller, id: i32) -> Result<()> {
    // Runtimes signal their own threads all the time.
    if id == 0 || Path::new(&format!("/proc/{}/task/{id}", caller.thread())).exists() {
        return Ok(());
    }
    // An ancestor that ends during the walk breaks it off. The process then has a new parent.
    let is_member = (0..3).find_map(|_| descends_from_keeper(id)).ok_or(Errno::SRCH)?;
    if is_member { Ok(()) } else { Err(Errno::PERM) }
}

fn descends_from_keeper(mut id: i32) -> Option<bool> {
    while id != 0 {
        id = procfs::family(id)?.parent;
        if id == keeper() {
            return Some(true);
        }
    }
    Some(false)
}

/// A group lies within one session, and the keeper began a new one. So a group with one member of the tree has no
/// outsider in it, except the keeper's own.
fn own_group(group: i32) -> Result<()> {
    let mut members = procfs::members().into_iter().filter_map(|member| procfs::family(member.as_raw_pid()));
    if group == keeper() {
        Err(Errno::PERM)
    } else if members.any(|member| member.group == group) {
        Ok(())
    } else {
        Err(Errno::SRCH)
    }
}

fn keeper() -> i32 {
    std::process::id().cast_signed()
}
