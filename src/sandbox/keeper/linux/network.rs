//! Where a sealed server may connect.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::os::unix::ffi::OsStrExt;
use std::time::{Duration, Instant};

use super::procfs;
use super::supervisor::Ruling;
use crate::sandbox::keeper::journal::Event;
use crate::sandbox::protocol::Allowed;
use crate::sandbox::{Blocked, Connection, ConnectionKind};

const DNS_PORT: u16 = 53;
/// The ports that C libraries and Go aim a UDP socket at to learn a route, sending nothing.
const ROUTE_PROBE_PORTS: [u16; 3] = [0, 9, 65535];
const RESOLVE_AT_MOST_EVERY: Duration = Duration::from_secs(1);

/// A `sockaddr`.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Address<'a> {
    Ip(SocketAddr),
    /// A Unix socket that is a file.
    File(&'a OsStr),
}

impl<'a> Address<'a> {
    pub(super) fn parse(bytes: &'a [u8]) -> Option<Self> {
        let (family, rest) = bytes.split_first_chunk()?;
        let with_port =
            |ip: IpAddr| Some(Self::Ip((ip.to_canonical(), u16::from_be_bytes(*rest.first_chunk()?)).into()));
        match i32::from(u16::from_ne_bytes(*family)) {
            libc::AF_INET => with_port((*rest.get(2..)?.first_chunk::<4>()?).into()),
            libc::AF_INET6 => with_port((*rest.get(6..)?.first_chunk::<16>()?).into()),
            libc::AF_UNIX => rest.split(|byte| *byte == 0).next().map(|name| Self::File(OsStr::from_bytes(name))),
            _ => None,
        }
    }
}

/// How an address is being used.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Contact {
    /// Opens a connection or sends a datagram.
    Reach,
    /// Connects a UDP socket. That sends nothing, and name look-ups do it to rank their results.
    Aim,
}

pub(super) struct NetworkPolicy {
    harness_ports: Vec<u16>,
    hosts: Vec<Host>,
    /// Until the server binds an address, it has no port of its own to look for.
    pub(super) has_bound: bool,
}

/// An `allow_connect` entry.
struct Host {
    name: String,
    port: u16,
    /// Every address it has had: a large service answers each look-up differently.
    addresses: HashSet<IpAddr>,
    resolved: Option<Instant>,
}

impl NetworkPolicy {
    pub(super) fn new(allowed: &Allowed) -> Self {
        let host = |entry: &String| {
            let (name, port) = entry.rsplit_once(':')?;
            let name = name.trim_matches(['[', ']']).to_owned();
            Some(Host { name, port: port.parse().ok()?, addresses: HashSet::new(), resolved: None })
        };
        let hosts = allowed.hosts.iter().filter_map(host).collect();
        Self { harness_ports: allowed.harness_ports.clone(), hosts, has_bound: false }
    }

    pub(super) fn judge(&mut self, address: SocketAddr, contact: Contact, sealed: bool, ruling: &mut Ruling) {
        let kind = self.kind_of(address);
        let is_undeclared = kind == ConnectionKind::Undeclared;
        let ranks_results = !is_undeclared || is_local(address.ip()) || ROUTE_PROBE_PORTS.contains(&address.port());
        let (event, refusal) = match address.port() {
            // Refusing the name server fails a look-up at once. A declared name has to be found, though.
            DNS_PORT if is_undeclared => {
                (Event::LookedUp, (!self.hosts.iter().any(Host::needs_dns)).then_some(Blocked::Lookup))
            }
            _ if contact == Contact::Aim && ranks_results => {
                ruling.errno = (sealed && is_undeclared).then_some(libc::EACCES);
                return;
            }
            _ => (Event::Connected(Connection { address, kind }), is_undeclared.then_some(Blocked::Connect(address))),
        };
        ruling.events.push(event);
        if let Some(refusal) = refusal.filter(|_| sealed) {
            ruling.errno = Some(libc::EACCES);
            ruling.events.push(Event::Refused(refusal));
        }
    }

    fn kind_of(&mut self, address: SocketAddr) -> ConnectionKind {
        if is_local(address.ip()) && self.harness_ports.contains(&address.port()) {
            ConnectionKind::Harness
        } else if self.hosts.iter_mut().any(|host| host.is_at(address)) || self.is_own(address) {
            ConnectionKind::Declared
        } else {
            ConnectionKind::Undeclared
        }
    }

    fn is_own(&self, address: SocketAddr) -> bool {
        self.has_bound
            && procfs::bound().iter().any(|own| own.port() == address.port() && same_host(own.ip(), address.ip()))
    }
}

impl Host {
    fn needs_dns(&self) -> bool {
        self.name.parse::<IpAddr>().is_err() && !self.name.eq_ignore_ascii_case("localhost")
    }

    fn is_at(&mut self, address: SocketAddr) -> bool {
        let is_known = |host: &Self| host.addresses.iter().any(|known| same_host(*known, address.ip()));
        if self.port != address.port() {
            return false;
        }
        if !is_known(self) && self.resolved.is_none_or(|then| then.elapsed() > RESOLVE_AT_MOST_EVERY) {
            let found = (self.name.as_str(), self.port).to_socket_addrs().into_iter().flatten();
            self.addresses.extend(found.map(|found| found.ip().to_canonical()));
            self.resolved = Some(Instant::now());
        }
        is_known(self)
    }
}

/// The unspecified address also reaches this machine.
fn is_local(ip: IpAddr) -> bool {
    ip.is_loopback() || ip.is_unspecified()
}

fn same_host(one: IpAddr, other: IpAddr) -> bool {
    one == other || (is_local(one) && is_local(other))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Nothing is connected to: this only asks what the answer would be.
    fn ruling(hosts: &[&str], address: &str, contact: Contact) -> Ruling {
        let hosts = hosts.iter().map(|&host| host.to_owned()).collect();
        let mut policy = NetworkPolicy::new(&Allowed { hosts, harness_ports: vec![4000], ..Allowed::default() });
        let mut ruling = Ruling::default();
        policy.judge(address.parse().unwrap(), contact, true, &mut ruling);
        ruling
    }

    #[test]
    fn harness_and_declared_ports_are_open_in_every_spelling_of_loopback() {
        for host in ["127.0.0.1", "127.9.9.9", "0.0.0.0", "[::1]", "[::]"] {
            let errno = |port: u16| ruling(&["[::1]:5000"], &format!("{host}:{port}"), Contact::Reach).errno;
            assert_eq!([errno(4000), errno(5000), errno(6000)], [None, None, Some(libc::EACCES)], "{host}");
        }
        assert!(ruling(&[], "192.0.2.1:4000", Contact::Reach).errno.is_some());
    }

    #[test]
    fn a_mapped_address_is_its_ipv4_address() {
        let mapped = std::net::Ipv4Addr::LOCALHOST.to_ipv6_mapped().octets();
        let bytes = [&(libc::AF_INET6 as u16).to_ne_bytes()[..], &4000_u16.to_be_bytes(), &[0; 4], &mapped].concat();
        assert_eq!(Address::parse(&bytes), Some(Address::Ip("127.0.0.1:4000".parse().unwrap())));
        assert_eq!(Address::parse(&bytes[..20]), None);
    }

    #[test]
    fn a_look_up_is_no_connection_and_passes_only_for_a_declared_name() {
        let refused = ruling(&["localhost:5000"], "127.0.0.53:53", Contact::Aim);
        assert_eq!(refused.events, [Event::LookedUp, Event::Refused(Blocked::Lookup)]);
        let allowed = ruling(&["api.example.invalid:443"], "127.0.0.53:53", Contact::Aim);
        assert_eq!((allowed.errno, allowed.events), (None, vec![Event::LookedUp]));
        assert_eq!(ruling(&[], "127.0.0.1:4000", Contact::Aim).events, []);
    }
}
