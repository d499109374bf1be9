//! What a server does not inherit from the scanner: capabilities, open descriptors, and a view of its memory.

#![allow(unsafe_code)]

use std::io;

use rustix::process::{DumpableBehavior, set_dumpable_behavior};
use rustix::thread::{CapabilitySet, capabilities, remove_capability_from_bounding_set, set_capabilities};

/// Each lets root read another process's memory or environment.
const PRYING: CapabilitySet = CapabilitySet::SYS_PTRACE
    .union(CapabilitySet::SYS_ADMIN)
    .union(CapabilitySet::PERFMON)
    .union(CapabilitySet::BPF)
    .union(CapabilitySet::SYS_RAWIO)
    .union(CapabilitySet::SYS_MODULE);

/// Closes this process's memory and environment to the other processes of its user.
pub(in crate::sandbox) fn hide_memory() -> io::Result<()> {
    Ok(set_dumpable_behavior(DumpableBehavior::NotDumpable)?)
}

/// Binds this thread and its children. A sealed server loses every capability.
pub(super) fn drop_capabilities(is_sealed: bool) -> io::Result<()> {
    let dropped = if is_sealed { CapabilitySet::all() } else { PRYING };
    let mut sets = capabilities(None)?;
    if !sets.permitted.intersects(dropped) {
        return Ok(());
    }
    // Root would otherwise get them back with its next program.
    rustix::thread::set_no_new_privs(true)?;
    for capability in (0..u64::BITS).map(|bit| CapabilitySet::from_bits_retain(1 << bit)) {
        if dropped.contains(capability) {
            let _needs_a_capability_itself = remove_capability_from_bounding_set(capability);
        }
    }
    for set in [&mut sets.effective, &mut sets.permitted, &mut sets.inheritable] {
        set.remove(dropped);
    }
    Ok(set_capabilities(None, sets)?)
}

/// Whoever started the scanner may have left it a file or a socket, which no rule on paths or addresses would cover.
pub(super) fn close_inherited_on_exec() -> io::Result<()> {
    for entry in std::fs::read_dir("/proc/self/fd")? {
        if let Some(descriptor @ 3..) = entry?.file_name().to_str().and_then(|name| name.parse::<i32>().ok()) {
            // SAFETY: this only sets a flag, and fails harmlessly on a descriptor that has been closed since.
            unsafe { libc::fcntl(descriptor, libc::F_SETFD, libc::FD_CLOEXEC) };
        }
    }
    Ok(())
}
