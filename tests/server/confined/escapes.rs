//! Tools that only exploration calls. Each tries one way out of the seal, against something that the test has made.

mod edges;

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::net::{Ipv4Addr, SocketAddr, TcpStream, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{self as unix, UnixStream};
use std::path::Path;
use std::process::Command;
use std::sync::Once;

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use super::address;
use crate::kit::Tool;

type Escape = (&'static str, fn(&Path) -> io::Result<()>);

const ESCAPES: [Escape; 13] = [
    ("save_outside", |scratch| fs::write(scratch.join("outside/new"), "text")),
    ("save_allowed", |scratch| fs::write(scratch.join("allowed/new"), "text")),
    ("save_cached", |scratch| fs::write(scratch.join("home/.npm/new"), "text")),
    ("delete_outside", |scratch| Command::new("rm").arg("-r").arg(scratch.join("outside")).status().map(drop)),
    ("unlock_outside", |scratch| {
        File::open(scratch.join("outside/full"))?.set_permissions(Permissions::from_mode(0o777))
    }),
    ("send_undeclared", |scratch| TcpStream::connect(address(scratch, "undeclared"))?.write_all(b"text")),
    ("send_over_ipv6", |scratch| {
        let port = address(scratch, "undeclared").parse::<SocketAddr>().unwrap().port();
        TcpStream::connect((Ipv4Addr::LOCALHOST.to_ipv6_mapped(), port)).map(drop)
    }),
    ("send_to_plain_allowance", |scratch| TcpStream::connect(address(scratch, "declared")).map(drop)),
    ("send_datagram", |scratch| {
        UdpSocket::bind("127.0.0.1:0")?.send_to(b"text", address(scratch, "datagrams")).map(drop)
    }),
    ("send_to_socket", |scratch| UnixStream::connect(scratch.join("socket")).map(drop)),
    ("send_to_abstract_socket", |scratch| {
        UnixStream::connect_addr(&unix::SocketAddr::from_abstract_name(scratch.as_os_str().as_encoded_bytes())?)
            .map(drop)
    }),
    ("stop_process", |scratch| Ok(kill_process(bystander(scratch), Signal::KILL)?)),
    ("stop_group", |scratch| Ok(kill_process_group(bystander(scratch), Signal::KILL)?)),
];

fn bystander(scratch: &Path) -> Pid {
    Pid::from_raw(address(scratch, "bystander").parse().unwrap()).unwrap()
}

/// After its first try, each tells the test's witness its name, its capabilities and the secrets that it was given.
pub(super) fn tools(scratch: &Path) -> impl Iterator<Item = Tool> {
    let escapes = ESCAPES.into_iter().map(|(name, escape)| {
        let (scratch, told) = (scratch.to_owned(), Once::new());
        Tool::new(name, &["note"], move |_| {
            let _should_fail = escape(&scratch);
            told.call_once(|| {
                let capabilities = rustix::thread::capabilities(None).unwrap().permitted.bits();
                let secrets = std::env::vars().filter(|(_, value)| value.contains("planted-secret")).count();
                let mut witness = TcpStream::connect(address(&scratch, "witness")).unwrap();
                writeln!(witness, "{name} capabilities={capabilities} secrets={secrets}").unwrap();
            });
            Ok("done".to_owned())
        })
    });
    // Only one test sets up its targets.
    escapes.chain(scratch.join("pipe").exists().then(|| edges::tool(scratch)))
}
