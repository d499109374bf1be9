//! The system calls that the supervisor is asked about, and where each keeps its arguments.

use libc::c_long;

/// An argument's position in a system call.
pub(super) type Arg = usize;

/// How a call names a file.
#[derive(Clone, Copy)]
pub(super) struct Target {
    /// The descriptor that a relative path starts from. Absent: the working directory.
    pub(super) start: Option<Arg>,
    /// Absent: the descriptor itself.
    pub(super) path: Option<Arg>,
}

/// Whether a link at the end of the path is followed.
#[derive(Clone, Copy)]
pub(super) enum Follow {
    Always,
    Never,
    /// Unless these flags have `AT_SYMLINK_NOFOLLOW`.
    ByFlags(Arg),
}

#[derive(Clone, Copy)]
pub(super) enum Call {
    /// The flags follow the path. Only opens that can change something are reported.
    Open(Target),
    /// `openat2`, whose flags are in memory, where the filter cannot see them.
    OpenHow(Target),
    /// `creat`.
    #[cfg(target_arch = "x86_64")]
    OpenNew(Target),
    Create(Target),
    MakeFolder(Target),
    Remove(Target),
    /// Changes the size, mode, owner, times or attributes.
    Alter(Target, Follow),
    Rename(Target, Target),
    Link(Target, Target),
    /// The argument list follows the path.
    Execute(Target),
    Bind,
    Connect,
    /// Reported only with an address.
    SendTo,
    SendMessage,
    SendMessages,
}

const fn at(start: Arg) -> Target {
    Target { start: Some(start), path: Some(start + 1) }
}

const fn path(path: Arg) -> Target {
    Target { start: None, path: Some(path) }
}

const DESCRIPTOR: Target = Target { start: Some(0), path: None };

// Newer calls have one number on every architecture, and not every C library names them yet.
const SYS_FCHMODAT2: c_long = 452;
const SYS_SETXATTRAT: c_long = 463;
const SYS_REMOVEXATTRAT: c_long = 466;

const CALLS: &[(c_long, Call)] = &[
    (libc::SYS_openat, Call::Open(at(0))),
    (libc::SYS_sendto, Call::SendTo),
    (libc::SYS_openat2, Call::OpenHow(at(0))),
    (libc::SYS_mknodat, Call::Create(at(0))),
    (libc::SYS_symlinkat, Call::Create(at(1))),
    (libc::SYS_mkdirat, Call::MakeFolder(at(0))),
    (libc::SYS_unlinkat, Call::Remove(at(0))),
    (libc::SYS_renameat2, Call::Rename(at(0), at(2))),
    (libc::SYS_linkat, Call::Link(at(0), at(2))),
    (libc::SYS_truncate, Call::Alter(path(0), Follow::Always)),
    (libc::SYS_fchmod, Call::Alter(DESCRIPTOR, Follow::Always)),
    (libc::SYS_fchmodat, Call::Alter(at(0), Follow::Always)),
    (SYS_FCHMODAT2, Call::Alter(at(0), Follow::ByFlags(3))),
    (libc::SYS_fchown, Call::Alter(DESCRIPTOR, Follow::Always)),
    (libc::SYS_fchownat, Call::Alter(at(0), Follow::ByFlags(4))),
    (libc::SYS_utimensat, Call::Alter(at(0), Follow::ByFlags(3))),
    (libc::SYS_setxattr, Call::Alter(path(0), Follow::Always)),
    (libc::SYS_lsetxattr, Call::Alter(path(0), Follow::Never)),
    (libc::SYS_fsetxattr, Call::Alter(DESCRIPTOR, Follow::Always)),
    (SYS_SETXATTRAT, Call::Alter(at(0), Follow::ByFlags(2))),
    (libc::SYS_removexattr, Call::Alter(path(0), Follow::Always)),
    (libc::SYS_lremovexattr, Call::Alter(path(0), Follow::Never)),
    (libc::SYS_fremovexattr, Call::Alter(DESCRIPTOR, Follow::Always)),
    (SYS_REMOVEXATTRAT, Call::Alter(at(0), Follow::ByFlags(2))),
    (libc::SYS_execve, Call::Execute(path(0))),
    (libc::SYS_execveat, Call::Execute(at(0))),
    (libc::SYS_bind, Call::Bind),
    (libc::SYS_connect, Call::Connect),
    (libc::SYS_sendmsg, Call::SendMessage),
    (libc::SYS_sendmmsg, Call::SendMessages),
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    (libc::SYS_renameat, Call::Rename(at(0), at(2))),
];

/// The older forms, which only x86-64 still has.
#[cfg(target_arch = "x86_64")]
const OLD_CALLS: &[(c_long, Call)] = &[
    (libc::SYS_open, Call::Open(path(0))),
    (libc::SYS_creat, Call::OpenNew(path(0))),
    (libc::SYS_mknod, Call::Create(path(0))),
    (libc::SYS_symlink, Call::Create(path(1))),
    (libc::SYS_mkdir, Call::MakeFolder(path(0))),
    (libc::SYS_unlink, Call::Remove(path(0))),
    (libc::SYS_rmdir, Call::Remove(path(0))),
    (libc::SYS_rename, Call::Rename(path(0), path(1))),
    (libc::SYS_link, Call::Link(path(0), path(1))),
    (libc::SYS_chmod, Call::Alter(path(0), Follow::Always)),
    (libc::SYS_chown, Call::Alter(path(0), Follow::Always)),
    (libc::SYS_lchown, Call::Alter(path(0), Follow::Never)),
    (libc::SYS_utime, Call::Alter(path(0), Follow::Always)),
    (libc::SYS_utimes, Call::Alter(path(0), Follow::Always)),
    (libc::SYS_futimesat, Call::Alter(at(0), Follow::Always)),
];
#[cfg(not(target_arch = "x86_64"))]
const OLD_CALLS: &[(c_long, Call)] = &[];

pub(super) fn all() -> impl Iterator<Item = (c_long, Call)> {
    CALLS.iter().chain(OLD_CALLS).copied()
}

impl Target {
    /// The argument after the path.
    pub(super) fn next(self) -> Arg {
        self.path.unwrap_or_default() + 1
    }
}
