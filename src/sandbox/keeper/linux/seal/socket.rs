//! Gets hold of a socket of the server's, so that the supervisor itself can connect it or send on it.

use std::net::{IpAddr, SocketAddr};
use std::os::fd::OwnedFd;

use rustix::io::{Errno, Result};
use rustix::net::{AddressFamily, SocketFlags, SocketType, socket_with, sockopt};
use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};

use crate::sandbox::keeper::platform::address::{IpSocket, Transport};
use crate::sandbox::keeper::platform::caller::Caller;
use crate::sandbox::keeper::platform::seccomp::Notification;

/// A second descriptor for the socket in the call's first argument. `None` where `pidfd_getfd` is refused, as it is
/// by Docker's default profile.
pub(super) fn borrow(caller: &Caller, inode: u64) -> Option<OwnedFd> {
    let process = pidfd_open(Pid::from_raw(caller.process()?)?, PidfdFlags::empty()).ok()?;
    let socket = pidfd_getfd(process, caller.int(0), PidfdGetfdFlags::empty()).ok()?;
    // A thread may have descriptors of its own.
    (inode_of(&socket) == Ok(inode)).then_some(socket)
}

/// Puts a new socket in the place of the one in the call's first argument. The old one's options are lost.
pub(super) fn replace(caller: &Caller, notification: &Notification, kind: IpSocket) -> Result<OwnedFd> {
    let flags = caller.descriptor_field(0, "flags").and_then(|flags| i32::from_str_radix(&flags, 8).ok());
    let flags = flags.ok_or(Errno::BADF)?;
    let mut own_flags = SocketFlags::CLOEXEC;
    own_flags.set(SocketFlags::NONBLOCK, flags & libc::O_NONBLOCK != 0);
    let family = if kind.is_ipv6 { AddressFamily::INET6 } else { AddressFamily::INET };
    let socket = match kind.transport {
        Transport::Udp => socket_with(family, SocketType::DGRAM, own_flags, None)?,
        Transport::Tcp => {
            let socket = socket_with(family, SocketType::STREAM, own_flags, None)?;
            sockopt::set_tcp_nodelay(&socket, true)?;
            socket
        }
    };
    notification.replace(caller.int(0), &socket, flags & libc::O_CLOEXEC != 0)?;
    Ok(socket)
}

pub(super) fn inode_of(socket: &OwnedFd) -> Result<u64> {
    Ok(rustix::fs::fstat(socket)?.st_ino)
}

/// The form of `address` that the socket takes.
pub(super) fn reachable(socket: &OwnedFd, kind: IpSocket, address: SocketAddr) -> Result<SocketAddr> {
    match (address.ip(), kind.is_ipv6) {
        (IpAddr::V4(_), true) => {
            let _fixed_once_bound = sockopt::set_ipv6_v6only(socket, false);
            Ok(kind.spell(address))
        }
        (IpAddr::V6(_), false) => Err(Errno::CONNREFUSED),
        _ => Ok(address),
    }
}
