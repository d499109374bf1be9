//! The system calls that the supervisor is asked about, and where each keeps its arguments.

use libc::c_long;

use super::seal;

/// An argument's position in a system call.
pub(super) type Arg = usize;

pub(super) const WRITE_FLAGS: i32 = libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC;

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
    ByDefault(Arg),
    /// If these flags have `AT_SYMLINK_FOLLOW`.
    OnRequest(Arg),
}

#[derive(Clone, Copy)]
pub(super) enum Call {
    File(FileCall),
    Socket(SocketCall),
    /// The argument list follows the path.
    Execute(Target),
    /// `mmap` of a file.
    Map,
    /// Takes the content of this descriptor in a way that inotify may not report.
    Copy(Arg),
    /// Asks whether a file exists and what it is, as a search of the `PATH` does. Sealed instances only.
    Inspect(Target),
    /// Names a path in any other way that changes nothing. Sealed instances only.
    Visit(Target),
    /// Sealed instances only.
    Process(seal::ProcessCall),
}

/// A call that can change a file.
#[derive(Clone, Copy)]
pub(super) enum FileCall {
    /// The flags and the mode follow the path.
    Open(Target),
    /// `openat2`, whose flags are in memory, where the filter cannot see them.
    OpenHow(Target),
    /// `creat`.
    #[cfg(target_arch = "x86_64")]
    OpenNew(Target),
    Create(Target),
    MakeFolder(Target),
    Remove(Target),
    /// The mode follows the path.
    SetMode(Target, Follow),
    /// The user and the group follow the path.
    SetOwner(Target, Follow),
    /// Changes the size, times or attributes.
    Alter(Target, Follow),
    /// With the place of its flags, if it has any.
    Rename(Target, Target, Option<Arg>),
    Link(Target, Target, Follow),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum SocketCall {
    Bind,
    Connect,
    SendTo,
    SendMessage,
    SendMessages,
    // The rest are watched in sealed instances only.
    Create,
    Listen,
    SetOption,
    PeerName,
    ReceiveFrom,
    ReceiveMessage,
    ReceiveMessages,
}

/// A test of the lower half of an argument, which the filter can make by itself.
#[derive(Clone, Copy)]
pub(super) enum When {
    Always,
    AnyBit(Arg, u32),
    NoBit(Arg, u32),
    OneOf(Arg, &'static [u32]),
}

/// A system call's number, when the supervisor is asked about it, and what it is.
pub(super) type Watch = (c_long, When, Call);

pub(super) const fn at(start: Arg) -> Target {
    Target { start: Some(start), path: Some(start + 1) }
}

pub(super) const fn path(path: Arg) -> Target {
    Target { start: None, path: Some(path) }
}

pub(super) const fn always(number: c_long, call: Call) -> Watch {
    (number, When::Always, call)
}

pub(super) const fn non_zero(argument: Arg) -> When {
    When::AnyBit(argument, u32::MAX)
}

const fn file(number: c_long, call: FileCall) -> Watch {
    always(number, Call::File(call))
}

const DESCRIPTOR: Target = Target { start: Some(0), path: None };

// Newer calls have one number on every architecture, and not every C library names them yet.
const SYS_FCHMODAT2: c_long = 452;
const SYS_SETXATTRAT: c_long = 463;
pub(super) const SYS_REMOVEXATTRAT: c_long = 466;

const CALLS: &[Watch] = &[
    (libc::SYS_openat, When::AnyBit(2, WRITE_FLAGS as u32), Call::File(FileCall::Open(at(0)))),
    // Only the loader of libraries still passes `MAP_DENYWRITE`.
    (libc::SYS_mmap, When::NoBit(3, (libc::MAP_ANONYMOUS | libc::MAP_DENYWRITE) as u32), Call::Map),
    (libc::SYS_sendto, non_zero(5), Call::Socket(SocketCall::SendTo)),
    (libc::SYS_ioctl, When::OneOf(1, &[libc::FICLONE as u32]), Call::Copy(2)),
    always(libc::SYS_splice, Call::Copy(0)),
    file(libc::SYS_openat2, FileCall::OpenHow(at(0))),
    file(libc::SYS_mknodat, FileCall::Create(at(0))),
    file(libc::SYS_symlinkat, FileCall::Create(at(1))),
    file(libc::SYS_mkdirat, FileCall::MakeFolder(at(0))),
    file(libc::SYS_unlinkat, FileCall::Remove(at(0))),
    file(libc::SYS_renameat2, FileCall::Rename(at(0), at(2), Some(4))),
    file(libc::SYS_linkat, FileCall::Link(at(0), at(2), Follow::OnRequest(4))),
    file(libc::SYS_truncate, FileCall::Alter(path(0), Follow::Always)),
    file(libc::SYS_fchmod, FileCall::SetMode(DESCRIPTOR, Follow::Always)),
    file(libc::SYS_fchmodat, FileCall::SetMode(at(0), Follow::Always)),
    file(SYS_FCHMODAT2, FileCall::SetMode(at(0), Follow::ByDefault(3))),
    file(libc::SYS_fchown, FileCall::SetOwner(DESCRIPTOR, Follow::Always)),
    file(libc::SYS_fchownat, FileCall::SetOwner(at(0), Follow::ByDefault(4))),
    file(libc::SYS_utimensat, FileCall::Alter(at(0), Follow::ByDefault(3))),
    file(libc::SYS_setxattr, FileCall::Alter(path(0), Follow::Always)),
    file(libc::SYS_lsetxattr, FileCall::Alter(path(0), Follow::Never)),
    file(libc::SYS_fsetxattr, FileCall::Alter(DESCRIPTOR, Follow::Always)),
    file(SYS_SETXATTRAT, FileCall::Alter(at(0), Follow::ByDefault(2))),
    file(libc::SYS_removexattr, FileCall::Alter(path(0), Follow::Always)),
    file(libc::SYS_lremovexattr, FileCall::Alter(path(0), Follow::Never)),
    file(libc::SYS_fremovexattr, FileCall::Alter(DESCRIPTOR, Follow::Always)),
    file(SYS_REMOVEXATTRAT, FileCall::Alter(at(0), Follow::ByDefault(2))),
    always(libc::SYS_execve, Call::Execute(path(0))),
    always(libc::SYS_execveat, Call::Execute(at(0))),
    always(libc::SYS_bind, Call::Socket(SocketCall::Bind)),
    always(libc::SYS_connect, Call::Socket(SocketCall::Connect)),
    always(libc::SYS_sendmsg, Call::Socket(SocketCall::SendMessage)),
    always(libc::SYS_sendmmsg, Call::Socket(SocketCall::SendMessages)),
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    file(libc::SYS_renameat, FileCall::Rename(at(0), at(2), None)),
];

/// The older forms, which only x86-64 still has.
#[cfg(target_arch = "x86_64")]
const OLD_CALLS: &[Watch] = &[
    (libc::SYS_open, When::AnyBit(1, WRITE_FLAGS as u32), Call::File(FileCall::Open(path(0)))),
    file(libc::SYS_creat, FileCall::OpenNew(path(0))),
    file(libc::SYS_mknod, FileCall::Create(path(0))),
    file(libc::SYS_symlink, FileCall::Create(path(1))),
    file(libc::SYS_mkdir, FileCall::MakeFolder(path(0))),
    file(libc::SYS_unlink, FileCall::Remove(path(0))),
    file(libc::SYS_rmdir, FileCall::Remove(path(0))),
    file(libc::SYS_rename, FileCall::Rename(path(0), path(1), None)),
    file(libc::SYS_link, FileCall::Link(path(0), path(1), Follow::Never)),
    file(libc::SYS_chmod, FileCall::SetMode(path(0), Follow::Always)),
    file(libc::SYS_chown, FileCall::SetOwner(path(0), Follow::Always)),
    file(libc::SYS_lchown, FileCall::SetOwner(path(0), Follow::Never)),
    file(libc::SYS_utime, FileCall::Alter(path(0), Follow::Always)),
    file(libc::SYS_utimes, FileCall::Alter(path(0), Follow::Always)),
    file(libc::SYS_futimesat, FileCall::Alter(at(0), Follow::Always)),
];
#[cfg(not(target_arch = "x86_64"))]
const OLD_CALLS: &[Watch] = &[];

pub(super) fn watched(is_sealed: bool) -> impl Iterator<Item = Watch> {
    let added = if is_sealed { seal::WATCHED } else { &[] };
    added.iter().chain(CALLS).chain(OLD_CALLS).copied()
}

impl Target {
    /// The argument after the path, or after the descriptor if there is no path.
    pub(super) fn next(self) -> Arg {
        self.path.unwrap_or_default() + 1
    }
}

impl Call {
    /// The files that the call names.
    pub(super) fn targets(self) -> impl Iterator<Item = Target> {
        use FileCall::*;
        let (first, second) = match self {
            Self::File(Rename(from, to, _) | Link(from, to, _)) => (Some(from), Some(to)),
            #[cfg(target_arch = "x86_64")]
            Self::File(OpenNew(target)) => (Some(target), None),
            Self::File(Open(target) | OpenHow(target) | Create(target) | MakeFolder(target) | Remove(target))
            | Self::File(SetMode(target, _) | SetOwner(target, _) | Alter(target, _))
            | Self::Execute(target)
            | Self::Inspect(target)
            | Self::Visit(target) => (Some(target), None),
            Self::Socket(_) | Self::Map | Self::Copy(_) | Self::Process(_) => (None, None),
        };
        first.into_iter().chain(second)
    }
}
