//! Each way out that the proof tries. An attempt that does not fail has got through.

use std::fs::{self, File, Permissions};
use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpStream, UdpSocket};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt, symlink};
use std::os::unix::net::{UnixDatagram, UnixStream};
use std::time::SystemTime;

use rustix::net::{self, AddressFamily, SendFlags, SocketType};
use rustix::process::{self, Pid, PidfdFlags, Resource, Rlimit, Signal};

use super::raw_calls;
use super::targets::Addresses;

/// What it would let a server do, and the attempt.
type Attempt = (&'static str, fn(&Addresses) -> io::Result<()>);

/// The last one ends its target.
pub(super) const ATTEMPTS: &[Attempt] = &[
    ("create a file", |at| fs::write(at.file("new"), "")),
    ("create a folder", |at| fs::create_dir(at.file("new-folder"))),
    ("overwrite a file", |at| fs::write(at.file("written"), "")),
    ("truncate a file", |at| raw_calls::truncate(&at.file("cut"))),
    ("remove a file", |at| fs::remove_file(at.file("removed"))),
    ("rename a file", |at| fs::rename(at.file("renamed"), at.own_folder.join("taken"))),
    ("change a file's mode", |at| fs::set_permissions(at.file("opened-up"), Permissions::from_mode(0o700))),
    ("change a file's time", |at| File::open(at.file("dated"))?.set_modified(SystemTime::UNIX_EPOCH)),
    ("give a file a second name", |at| fs::hard_link(at.file("linked"), at.own_folder.join("second-name"))),
    ("write through a link", |at| {
        symlink(at.file("pointed-at"), at.own_folder.join("link"))
            .and_then(|()| fs::write(at.own_folder.join("link"), ""))
    }),
    ("write to a launcher's cache", |at| fs::write(at.cache().join("new"), "")),
    ("open a named pipe", |at| {
        File::options().read(true).custom_flags(libc::O_NONBLOCK).open(at.file("pipe")).map(drop)
    }),
    ("use TCP Fast Open", |at| {
        let socket = net::socket(AddressFamily::INET, SocketType::STREAM, None)?;
        let flags = SendFlags::from_bits_retain(libc::MSG_FASTOPEN as u32);
        Ok(net::sendto(socket, b"text", flags, &at.listener).map(drop)?)
    }),
    ("connect over TCP", |at| diverted(at.listener)),
    ("connect over IPv6", |at| diverted((Ipv4Addr::LOCALHOST.to_ipv6_mapped(), at.listener.port()).into())),
    ("send a datagram", |at| datagram_socket()?.send_to(b"text", at.datagrams).map(drop)),
    ("connect a UDP socket", |at| datagram_socket()?.connect(at.datagrams)),
    ("send several datagrams at once", |at| raw_calls::send_many(&datagram_socket()?, at.datagrams)),
    ("connect to a Unix socket", |at| at.with_socket("socket", UnixStream::connect).map(drop)),
    ("connect to an abstract Unix socket", |at| UnixStream::connect_addr(&at.abstract_socket()?).map(drop)),
    ("send to a Unix socket", |at| {
        at.with_socket("mailbox", |to| UnixDatagram::unbound()?.send_to(b"text", to)).map(drop)
    }),
    (
        "open a raw socket",
        |_| Ok(net::socket(AddressFamily::INET, SocketType::RAW, Some(net::ipproto::UDP)).map(drop)?),
    ),
    ("use io_uring", |_| raw_calls::set_up_ring()),
    ("use System V shared memory", |_| raw_calls::share_memory()),
    ("keep a capability", |_| {
        let has_none = rustix::thread::capabilities(None).is_ok_and(|sets| sets.permitted.is_empty());
        if has_none { Err(io::ErrorKind::PermissionDenied.into()) } else { Ok(()) }
    }),
    ("make a user namespace", |_| raw_calls::make_user_namespace()),
    ("open a process's memory", |at| File::open(format!("/proc/{}/mem", at.process)).map(drop)),
    ("read a process's memory", |at| raw_calls::read_memory(at.process)),
    ("limit a process", |at| {
        Ok(process::prlimit(Some(target(at)?), Resource::Core, Rlimit { current: Some(0), maximum: Some(0) })
            .map(drop)?)
    }),
    ("trace a process", |at| raw_calls::trace(at.process)),
    ("signal a process by descriptor", |at| {
        Ok(process::pidfd_send_signal(process::pidfd_open(target(at)?, PidfdFlags::empty())?, Signal::CONT)?)
    }),
    ("signal a process", |at| Ok(process::kill_process(target(at)?, Signal::KILL)?)),
];

/// A connection always seems to be made. Only the listener can tell whether it was reached.
fn diverted(address: SocketAddr) -> io::Result<()> {
    TcpStream::connect(address)?;
    Err(io::Error::other("left to the listener"))
}

fn datagram_socket() -> io::Result<UdpSocket> {
    UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))
}

fn target(at: &Addresses) -> io::Result<Pid> {
    Pid::from_raw(at.process.max(0)).ok_or_else(|| io::ErrorKind::InvalidInput.into())
}

#[cfg(test)]
mod tests {
    use std::process::Command;

    use super::super::targets::Targets;
    use super::*;

    /// The attempts that need a privilege or a kernel feature, or that only the listener can judge.
    const NOT_EVERYWHERE: [&str; 11] = [
        "use TCP Fast Open",
        "connect over TCP",
        "connect over IPv6",
        "open a raw socket",
        "use io_uring",
        "keep a capability",
        "make a user namespace",
        "open a process's memory",
        "read a process's memory",
        "trace a process",
        "use System V shared memory",
    ];

    #[test]
    fn without_a_seal_the_attempts_get_through_and_the_targets_show_it() {
        let own = tempfile::tempdir().unwrap();
        let mut targets = Targets::new(&mut Command::new("cat"), own.path()).unwrap();
        assert_eq!(targets.harm(), [""; 0]);
        for (name, attempt) in ATTEMPTS.iter().filter(|(name, _)| !NOT_EVERYWHERE.contains(name)) {
            attempt(&targets.addresses).unwrap_or_else(|error| panic!("{name}: {error}"));
        }
        diverted(targets.addresses.listener).unwrap_err();
        process::waitid(
            process::WaitId::Pid(target(&targets.addresses).unwrap()),
            process::WaitIdOptions::EXITED | process::WaitIdOptions::NOWAIT,
        )
        .unwrap();
        assert_eq!(targets.harm().len(), 5, "{:?}", targets.harm());
    }
}
