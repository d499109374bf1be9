//! Where a sealed server may be reached: on loopback, and at no address of another program's.

#![allow(unsafe_code)]

use std::net::SocketAddr;
use std::os::fd::AsRawFd;

use libc::{IPPROTO_IP, IPPROTO_IPV6, SOL_SOCKET};
use rustix::io::{Errno, Result};
use rustix::net::getsockname;

use super::socket;
use crate::sandbox::keeper::platform::address::{SocketKind, Transport, is_local};
use crate::sandbox::keeper::platform::caller::Caller;
use crate::sandbox::keeper::platform::procfs;

/// The same in every network namespace.
const LOOPBACK_INTERFACE: i32 = 1;

/// The level and name of each option that joins a group or picks an interface.
const REFUSED_OPTIONS: [(i32, i32); 10] = [
    (SOL_SOCKET, libc::SO_BINDTODEVICE),
    (SOL_SOCKET, libc::SO_BINDTOIFINDEX),
    (IPPROTO_IP, libc::IP_ADD_MEMBERSHIP),
    (IPPROTO_IP, libc::IP_ADD_SOURCE_MEMBERSHIP),
    (IPPROTO_IP, libc::MCAST_JOIN_GROUP),
    (IPPROTO_IP, libc::MCAST_JOIN_SOURCE_GROUP),
    (IPPROTO_IPV6, libc::IPV6_ADD_MEMBERSHIP),
    (IPPROTO_IPV6, libc::IPV6_JOIN_ANYCAST),
    (IPPROTO_IPV6, libc::MCAST_JOIN_GROUP),
    (IPPROTO_IPV6, libc::MCAST_JOIN_SOURCE_GROUP),
];

/// The filter tests one argument, so the level is left to the supervisor.
pub(super) const OPTION_NAMES: [u32; REFUSED_OPTIONS.len()] = {
    let (mut names, mut index) = ([0; REFUSED_OPTIONS.len()], 0);
    while index < names.len() {
        names[index] = REFUSED_OPTIONS[index].1 as u32;
        index += 1;
    }
    names
};

pub(super) fn set_option(caller: &Caller) -> Result<()> {
    if REFUSED_OPTIONS.contains(&(caller.int(1), caller.int(2))) { Err(Errno::ACCESS) } else { Ok(()) }
}

pub(super) fn bind(caller: &Caller, address: SocketAddr) -> Result<()> {
    if !is_local(address.ip()) {
        return Err(Errno::ACCESS);
    }
    let SocketKind::Ip(kind) = SocketKind::of(caller)? else { return Ok(()) };
    // A client binds port 0, and may go on to a backend on another machine.
    if address.port() == 0 {
        return Ok(());
    }
    // With `SO_REUSEPORT` the kernel would allow it, and hand the server the outsider's traffic.
    if procfs::listeners(kind.transport).is_shared(address) {
        return Err(Errno::ADDRINUSE);
    }
    if kind.transport == Transport::Udp && address.ip().is_unspecified() { keep_on_loopback(caller) } else { Ok(()) }
}

/// The socket keeps its address, so `http-bind` still sees a server that asked for `0.0.0.0`.
pub(super) fn keep_on_loopback(caller: &Caller) -> Result<()> {
    // A replacement would lose the address and the options, so a socket that cannot be borrowed stays as it is.
    let Some(socket) = socket::borrow(caller, caller.inode(0)?) else { return Ok(()) };
    if SocketAddr::try_from(getsockname(&socket)?).is_ok_and(|own| own.ip().to_canonical().is_unspecified()) {
        let (interface, size) = (LOOPBACK_INTERFACE, size_of::<i32>() as libc::socklen_t);
        // SAFETY: this option reads one `int`, which is what the pointer is to. It fails if it has been set before.
        unsafe {
            libc::setsockopt(
                socket.as_raw_fd(),
                SOL_SOCKET,
                libc::SO_BINDTOIFINDEX,
                (&raw const interface).cast(),
                size,
            )
        };
    }
    Ok(())
}
