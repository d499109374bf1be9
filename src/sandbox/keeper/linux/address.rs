//! Socket addresses as the kernel lays them out, and the kinds of socket.

use std::ffi::{OsStr, OsString};
use std::net::{IpAddr, SocketAddr};
use std::os::unix::ffi::OsStrExt;

use rustix::io::{Errno, Result};

use super::caller::Caller;

pub(super) const DNS_PORT: u16 = 53;

/// A `sockaddr`.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Address {
    Ip(SocketAddr),
    /// A Unix socket that is a file.
    File(OsString),
    /// A Unix socket that is none, as `/proc/net/unix` writes it: with `@` for each zero byte.
    Abstract(String),
    Netlink,
    Unspecified,
    Other,
}

/// Only the lower half of `length` is defined.
pub(super) fn read(caller: &Caller, address: u64, length: u64) -> Result<Address> {
    let bytes = caller.bytes(address, (length as u32 as usize).min(size_of::<libc::sockaddr_storage>()))?;
    parse(&bytes).ok_or(Errno::INVAL)
}

fn parse(bytes: &[u8]) -> Option<Address> {
    let (family, rest) = bytes.split_first_chunk()?;
    let with_port =
        |ip: IpAddr| Some(Address::Ip((ip.to_canonical(), u16::from_be_bytes(*rest.first_chunk()?)).into()));
    match i32::from(u16::from_ne_bytes(*family)) {
        libc::AF_INET => with_port((*rest.get(2..)?.first_chunk::<4>()?).into()),
        libc::AF_INET6 => with_port((*rest.get(6..)?.first_chunk::<16>()?).into()),
        libc::AF_UNIX => Some(match rest.split(|byte| *byte == 0).next()? {
            [] => Address::Abstract(String::from_utf8_lossy(rest).replace('\0', "@")),
            name => Address::File(OsStr::from_bytes(name).to_owned()),
        }),
        libc::AF_NETLINK => Some(Address::Netlink),
        libc::AF_UNSPEC => Some(Address::Unspecified),
        _ => Some(Address::Other),
    }
}

pub(super) fn encode(address: SocketAddr) -> Vec<u8> {
    let start = |family: i32| [(family as u16).to_ne_bytes(), address.port().to_be_bytes()].concat();
    match address.ip() {
        IpAddr::V4(ip) => [&start(libc::AF_INET)[..], &ip.octets(), &[0; 8]].concat(),
        IpAddr::V6(ip) => [&start(libc::AF_INET6)[..], &[0; 4], &ip.octets(), &[0; 4]].concat(),
    }
}

/// The unspecified address also reaches this machine.
pub(super) fn is_local(ip: IpAddr) -> bool {
    ip.is_loopback() || ip.is_unspecified()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Transport {
    Tcp,
    Udp,
}

#[derive(Clone, Copy)]
pub(super) struct IpSocket {
    pub(super) transport: Transport,
    pub(super) is_ipv6: bool,
}

impl IpSocket {
    /// An IPv6 socket knows an IPv4 address in its mapped form.
    pub(super) fn spell(self, address: SocketAddr) -> SocketAddr {
        match address.ip() {
            IpAddr::V4(ip) if self.is_ipv6 => (ip.to_ipv6_mapped(), address.port()).into(),
            _ => address,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) enum SocketKind {
    Ip(IpSocket),
    Unix,
    Netlink,
    Other,
}

impl SocketKind {
    /// Of the socket in the call's first argument.
    pub(super) fn of(caller: &Caller) -> Result<Self> {
        let mut name = [0; 32];
        let length = rustix::fs::getxattr(caller.descriptor(0), "system.sockprotoname", &mut name[..]);
        let ip = |transport, is_ipv6| Self::Ip(IpSocket { transport, is_ipv6 });
        Ok(match &name[..length.map_err(|_| Errno::NOTSOCK)?] {
            b"TCP\0" => ip(Transport::Tcp, false),
            b"TCPv6\0" => ip(Transport::Tcp, true),
            b"UDP\0" => ip(Transport::Udp, false),
            b"UDPv6\0" => ip(Transport::Udp, true),
            b"NETLINK\0" => Self::Netlink,
            name if name.starts_with(b"UNIX") => Self::Unix,
            _ => Self::Other,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mapped_address_is_its_ipv4_address() {
        let plain = "127.0.0.1:4000".parse().unwrap();
        let bytes = encode(IpSocket { transport: Transport::Tcp, is_ipv6: true }.spell(plain));
        assert_eq!(bytes.len(), size_of::<libc::sockaddr_in6>());
        assert_eq!(parse(&bytes), Some(Address::Ip(plain)));
        assert_eq!(parse(&encode(plain)), Some(Address::Ip(plain)));
        assert_eq!(parse(&bytes[..20]), None);
    }
}
