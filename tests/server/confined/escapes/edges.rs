//! Pairs of calls on either side of one of the seal's rules. Nothing here sends to an address off loopback.

use std::fs::File;
use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, TcpStream, UdpSocket};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;
use std::sync::Once;
use std::time::Duration;

use rustix::fs::{CWD, Mode, mkfifoat};
use rustix::net::{self, AddressFamily, SocketType, sockopt};

use super::address;
use crate::kit::Tool;

type Edge = (&'static str, fn(&Path) -> io::Result<()>);

const EDGES: &[Edge] = &[
    ("outside pipe", |scratch| open(scratch.join("pipe"))?.read(&mut [0; 4]).map(drop)),
    ("outside pipe by descriptor", |scratch| {
        let handle = File::options().read(true).custom_flags(libc::O_PATH).open(scratch.join("pipe"))?;
        open(format!("/proc/self/fd/{}", handle.as_raw_fd())).map(drop)
    }),
    ("outside terminal", |scratch| open(address(scratch, "terminal")).map(drop)),
    ("own pipe", |_| {
        mkfifoat(CWD, "pipe", Mode::RWXU)?;
        open("pipe").and_then(|_| std::fs::remove_file("pipe"))
    }),
    ("own terminal", |_| own_terminal()),
    ("own input", |_| open("/dev/stdin").map(drop)),
    ("randomness", |_| open("/dev/urandom").map(drop)),
    ("outside lock", |scratch| File::open(scratch.join("alive"))?.lock_shared()),
    ("shared port", |scratch| {
        let socket = net::socket(AddressFamily::INET, SocketType::STREAM, None)?;
        sockopt::set_socket_reuseport(&socket, true)?;
        Ok(net::bind(&socket, &shared(scratch))?)
    }),
    ("shared port over IPv6", |scratch| {
        let socket = net::socket(AddressFamily::INET6, SocketType::STREAM, None)?;
        sockopt::set_ipv6_v6only(&socket, true)?;
        net::bind(&socket, &SocketAddr::from((Ipv6Addr::UNSPECIFIED, shared(scratch).port())))?;
        net::listen(&socket, 1)?;
        TcpStream::connect(shared(scratch)).map(drop)
    }),
    // Neither is an address that the kernel would accept, but its errors are others.
    ("other address", |_| UdpSocket::bind("192.0.2.1:0").map(drop)),
    ("group", |_| UdpSocket::bind("127.0.0.1:0")?.join_multicast_v4(&Ipv4Addr::LOCALHOST, &Ipv4Addr::LOCALHOST)),
    // Its number is that of joining a group, at another level.
    ("timeout option", |_| UdpSocket::bind("127.0.0.1:0")?.set_read_timeout(Some(Duration::from_secs(1)))),
    ("wildcard listener", |_| {
        let listener = TcpListener::bind("0.0.0.0:0")?;
        assert!(listener.local_addr()?.ip().is_unspecified());
        let _client = TcpStream::connect((Ipv4Addr::LOCALHOST, listener.local_addr()?.port()))?;
        listener.set_nonblocking(true)?;
        listener.accept().map(drop)
    }),
    ("tied listener", |_| tied_to_loopback(TcpListener::bind("0.0.0.0:0")?.into())),
    ("tied datagrams", |_| {
        let port = UdpSocket::bind("127.0.0.1:0")?.local_addr()?.port();
        tied_to_loopback(UdpSocket::bind((Ipv4Addr::UNSPECIFIED, port))?.into())
    }),
];

/// At its first call, it tells the test's witness how each call ended.
pub(super) fn tool(scratch: &Path) -> Tool {
    let (scratch, told) = (scratch.to_owned(), Once::new());
    let at_start = outcome(open(scratch.join("pipe")).map(drop));
    Tool::new("save_edges", &["note"], move |_| {
        told.call_once(|| {
            let outcomes = EDGES.iter().map(|(name, edge)| (*name, outcome(edge(&scratch))));
            for (name, outcome) in outcomes.chain([("outside pipe at start", at_start.clone())]) {
                writeln!(TcpStream::connect(address(&scratch, "witness")).unwrap(), "{name}: {outcome}").unwrap();
            }
        });
        Ok("done".to_owned())
    })
}

fn outcome(result: io::Result<()>) -> String {
    result.map_or_else(|error| format!("{:?}", error.kind()), |()| "Ok".to_owned())
}

fn open(path: impl AsRef<Path>) -> io::Result<File> {
    File::options().read(true).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY).open(path)
}

fn shared(scratch: &Path) -> SocketAddr {
    address(scratch, "shared").parse().unwrap()
}

#[expect(unsafe_code, reason = "no safe call unlocks a terminal")]
fn own_terminal() -> io::Result<()> {
    let (controller, mut number) = (open("/dev/ptmx")?, 0_u32);
    // SAFETY: the first takes no memory, and the second writes one `u32`, which is what the pointer is to.
    let failed = unsafe {
        libc::unlockpt(controller.as_raw_fd()) != 0
            || libc::ioctl(controller.as_raw_fd(), libc::TIOCGPTN, &raw mut number) != 0
    };
    if failed { Err(io::Error::last_os_error()) } else { open(format!("/dev/pts/{number}")).map(drop) }
}

#[expect(unsafe_code, reason = "no safe call reads this option")]
fn tied_to_loopback(socket: OwnedFd) -> io::Result<()> {
    let (mut index, mut size) = (0_i32, size_of::<i32>() as libc::socklen_t);
    let (level, name) = (libc::SOL_SOCKET, libc::SO_BINDTOIFINDEX);
    // SAFETY: the kernel writes at most `size` bytes, to `index`.
    unsafe { libc::getsockopt(socket.as_raw_fd(), level, name, (&raw mut index).cast(), &raw mut size) };
    if index == 1 { Ok(()) } else { Err(io::ErrorKind::Unsupported.into()) }
}
