//! What the seal adds to the filter: the calls that it refuses outright, and those that it also watches.

use libc::{ENOSYS, EPERM, c_long};

use super::ProcessCall;
use super::listening::OPTION_NAMES;
use crate::sandbox::keeper::platform::calls::{
    Call, FileCall, SYS_REMOVEXATTRAT, SocketCall, Watch, When, always, at, non_zero, path,
};

/// A later kernel's calls are reported as missing, since nobody has judged what they can reach.
pub(in crate::sandbox::keeper::platform) const LAST_KNOWN_CALL: c_long = SYS_REMOVEXATTRAT;

pub(super) const F_SETOWN_EX: i32 = 15;

/// Requests that act on something outside through a descriptor that was opened only to read.
const REQUESTS: &[u32] = &[
    libc::TIOCSTI as u32,
    libc::TIOCLINUX as u32,
    0x8901,      // FIOSETOWN
    0x8902,      // SIOCSPGRP
    0x4008_6602, // FS_IOC_SETFLAGS
    0x4008_7602, // FS_IOC_SETVERSION
    0x401C_5820, // FS_IOC_FSSETXATTR
    0x4080_6685, // FS_IOC_ENABLE_VERITY
    0x800C_6613, // FS_IOC_SET_ENCRYPTION_POLICY
    0x5000_9401, // BTRFS_IOC_SNAP_CREATE
    0x5000_9417, // BTRFS_IOC_SNAP_CREATE_V2
    0x5000_940F, // BTRFS_IOC_SNAP_DESTROY
    0x5000_943F, // BTRFS_IOC_SNAP_DESTROY_V2
    0x5000_940E, // BTRFS_IOC_SUBVOL_CREATE
    0x5000_9418, // BTRFS_IOC_SUBVOL_CREATE_V2
    0x4008_941A, // BTRFS_IOC_SUBVOL_SETFLAGS
];

const fn never(number: c_long, errno: i32) -> (c_long, When, i32) {
    (number, When::Always, errno)
}

/// Each with the error that it gets.
pub(in crate::sandbox::keeper::platform) const REFUSED: &[(c_long, When, i32)] = &[
    // Another process's memory and descriptors.
    never(libc::SYS_ptrace, EPERM),
    never(libc::SYS_process_vm_readv, EPERM),
    never(libc::SYS_process_vm_writev, EPERM),
    never(libc::SYS_process_madvise, EPERM),
    never(libc::SYS_pidfd_getfd, EPERM),
    never(libc::SYS_migrate_pages, EPERM),
    (libc::SYS_move_pages, non_zero(0), EPERM),
    never(libc::SYS_perf_event_open, EPERM),
    never(libc::SYS_bpf, EPERM),
    // A user namespace brings capabilities, and a view of the files that the supervisor does not share.
    (libc::SYS_unshare, When::AnyBit(0, libc::CLONE_NEWUSER as u32), EPERM),
    (libc::SYS_clone, When::AnyBit(0, libc::CLONE_NEWUSER as u32), EPERM),
    never(libc::SYS_setns, EPERM),
    // Their flags are in memory. Libraries fall back to `clone` and `openat`.
    never(libc::SYS_clone3, ENOSYS),
    never(libc::SYS_openat2, ENOSYS),
    // Objects that all processes of a user share, and that no path names.
    never(libc::SYS_shmget, ENOSYS),
    never(libc::SYS_shmat, ENOSYS),
    never(libc::SYS_shmctl, ENOSYS),
    never(libc::SYS_semget, ENOSYS),
    never(libc::SYS_semop, ENOSYS),
    never(libc::SYS_semtimedop, ENOSYS),
    never(libc::SYS_semctl, ENOSYS),
    never(libc::SYS_msgget, ENOSYS),
    never(libc::SYS_msgsnd, ENOSYS),
    never(libc::SYS_msgrcv, ENOSYS),
    never(libc::SYS_msgctl, ENOSYS),
    never(libc::SYS_mq_open, ENOSYS),
    never(libc::SYS_mq_unlink, ENOSYS),
    never(libc::SYS_add_key, ENOSYS),
    never(libc::SYS_request_key, ENOSYS),
    never(libc::SYS_keyctl, ENOSYS),
    (libc::SYS_ioctl, When::OneOf(1, REQUESTS), EPERM),
    // Succeeds and does nothing: the supervisor could not read the calls of a process that hid its memory.
    (libc::SYS_prctl, When::OneOf(0, &[libc::PR_SET_DUMPABLE as u32]), 0),
];

const fn process(number: c_long, when: When, call: ProcessCall) -> Watch {
    (number, when, Call::Process(call))
}

pub(in crate::sandbox::keeper::platform) const WATCHED: &[Watch] = &[
    always(libc::SYS_openat, Call::File(FileCall::Open(at(0)))),
    // With an empty path these ask about a descriptor.
    (libc::SYS_newfstatat, When::NoBit(3, libc::AT_EMPTY_PATH as u32), Call::Inspect(at(0))),
    (libc::SYS_statx, When::NoBit(2, libc::AT_EMPTY_PATH as u32), Call::Inspect(at(0))),
    always(libc::SYS_faccessat, Call::Inspect(at(0))),
    always(libc::SYS_faccessat2, Call::Inspect(at(0))),
    always(libc::SYS_readlinkat, Call::Visit(at(0))),
    always(libc::SYS_chdir, Call::Visit(path(0))),
    #[cfg(target_arch = "x86_64")]
    always(libc::SYS_open, Call::File(FileCall::Open(path(0)))),
    #[cfg(target_arch = "x86_64")]
    always(libc::SYS_stat, Call::Inspect(path(0))),
    #[cfg(target_arch = "x86_64")]
    always(libc::SYS_lstat, Call::Inspect(path(0))),
    #[cfg(target_arch = "x86_64")]
    always(libc::SYS_access, Call::Inspect(path(0))),
    #[cfg(target_arch = "x86_64")]
    always(libc::SYS_readlink, Call::Visit(path(0))),
    always(libc::SYS_socket, Call::Socket(SocketCall::Create)),
    always(libc::SYS_socketpair, Call::Socket(SocketCall::Create)),
    always(libc::SYS_listen, Call::Socket(SocketCall::Listen)),
    (libc::SYS_setsockopt, When::OneOf(2, &OPTION_NAMES), Call::Socket(SocketCall::SetOption)),
    always(libc::SYS_getpeername, Call::Socket(SocketCall::PeerName)),
    (libc::SYS_recvfrom, non_zero(4), Call::Socket(SocketCall::ReceiveFrom)),
    always(libc::SYS_recvmsg, Call::Socket(SocketCall::ReceiveMessage)),
    always(libc::SYS_recvmmsg, Call::Socket(SocketCall::ReceiveMessages)),
    // Signal 0 only asks whether a process exists.
    process(libc::SYS_kill, non_zero(1), ProcessCall::Kill),
    process(libc::SYS_tkill, When::Always, ProcessCall::Aimed),
    process(libc::SYS_tgkill, When::Always, ProcessCall::Aimed),
    process(libc::SYS_rt_sigqueueinfo, When::Always, ProcessCall::Aimed),
    process(libc::SYS_rt_tgsigqueueinfo, When::Always, ProcessCall::Aimed),
    process(libc::SYS_pidfd_send_signal, When::Always, ProcessCall::SignalByDescriptor),
    process(libc::SYS_fcntl, When::OneOf(1, &[libc::F_SETOWN as u32, F_SETOWN_EX as u32]), ProcessCall::SetOwner),
    // Process 0 is the caller.
    process(libc::SYS_prlimit64, non_zero(0), ProcessCall::Aimed),
    process(libc::SYS_sched_setaffinity, non_zero(0), ProcessCall::Aimed),
    process(libc::SYS_sched_setscheduler, non_zero(0), ProcessCall::Aimed),
    process(libc::SYS_sched_setparam, non_zero(0), ProcessCall::Aimed),
    process(libc::SYS_sched_setattr, non_zero(0), ProcessCall::Aimed),
    process(libc::SYS_setpriority, When::Always, ProcessCall::SetPriority { one_process: 0 }),
    process(libc::SYS_ioprio_set, When::Always, ProcessCall::SetPriority { one_process: 1 }),
];
