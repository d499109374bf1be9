//! Where a sealed server's traffic really goes, given the address that it asked for.

use std::collections::HashSet;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, UdpSocket};
use std::time::Duration;

use simple_dns::rdata::RData;
use simple_dns::{CLASS, Name, Packet, PacketFlag, Question, TYPE};

use crate::sandbox::keeper::platform::address::{DNS_PORT, Transport, is_local};
use crate::sandbox::keeper::platform::hosts::Host;
use crate::sandbox::keeper::platform::procfs::{self, Listeners};
use crate::sandbox::protocol::Allowed;
use crate::sandbox::{ConnectionKind, Seal};

const MAX_BOUND_ADDRESSES: usize = 64;
const RESOLVER_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Debug, PartialEq, Eq)]
pub(super) enum Route {
    Resolver(SocketAddr),
    To(SocketAddr, ConnectionKind),
    Nowhere,
}

pub(super) struct Routes {
    upstream: SocketAddr,
    resolver: SocketAddr,
    harness_ports: Vec<u16>,
    backends: Vec<Host>,
    /// Where the server has bound a socket. Finding its ports is slow, so that is only done for these.
    bound: HashSet<IpAddr>,
}

impl Routes {
    pub(super) fn new(seal: &Seal, allowed: &Allowed) -> Self {
        Self {
            upstream: (Ipv4Addr::LOCALHOST, seal.upstream_port).into(),
            resolver: (Ipv4Addr::LOCALHOST, seal.resolver_port).into(),
            harness_ports: allowed.harness_ports.clone(),
            backends: Host::all(allowed),
            bound: HashSet::new(),
        }
    }

    pub(super) fn note_bind(&mut self, ip: IpAddr) {
        if self.bound.len() < MAX_BOUND_ADDRESSES {
            self.bound.insert(ip);
        }
    }

    pub(super) fn find(&mut self, asked: SocketAddr, transport: Transport) -> Route {
        let is_tcp = transport == Transport::Tcp;
        if is_tcp && is_local(asked.ip()) && self.harness_ports.contains(&asked.port()) {
            Route::To(asked, ConnectionKind::Harness)
        } else if let Some(ip) = self.backend(asked) {
            Route::To((ip, asked.port()).into(), ConnectionKind::Declared)
        } else if asked.port() == DNS_PORT {
            Route::Resolver(self.resolver)
        } else if let Some(ip) = self.own(asked, transport) {
            Route::To((ip, asked.port()).into(), ConnectionKind::Declared)
        } else if is_tcp {
            Route::To(self.upstream, ConnectionKind::Diverted)
        } else {
            Route::Nowhere
        }
    }

    /// The server knows a backend's name only by the address that the stand-in resolver made up for it.
    fn backend(&mut self, asked: SocketAddr) -> Option<IpAddr> {
        let resolver = self.resolver;
        self.backends.iter_mut().filter(|host| host.port == asked.port()).find_map(|host| {
            if host.has(|real| real == asked.ip()) {
                return Some(asked.ip());
            }
            let is_meant = (is_localhost(asked.ip()) && host.has(is_local))
                || (host.needs_dns() && made_up_address(resolver, &host.name) == Some(asked.ip()));
            host.addresses().min_by_key(IpAddr::is_ipv6).filter(|_| is_meant)
        })
    }

    fn own(&self, asked: SocketAddr, transport: Transport) -> Option<IpAddr> {
        let may_be_own = is_local(asked.ip()) && self.bound.iter().any(|own| is_meant(asked.ip(), *own));
        may_be_own.then(|| own_among(&procfs::listeners(transport), asked)).flatten()
    }
}

/// Goes to the very address that the server holds, and only if no other process can answer there.
fn own_among(listeners: &Listeners, asked: SocketAddr) -> Option<IpAddr> {
    let on_port = listeners.own.iter().filter(|own| own.port() == asked.port()).map(SocketAddr::ip);
    let own = on_port.filter(|own| is_meant(asked.ip(), *own)).max_by_key(|own| own.is_ipv6() == asked.is_ipv6())?;
    let to = match own {
        _ if !own.is_unspecified() => own,
        // A socket on `::` may take IPv4 too.
        IpAddr::V6(_) if asked.is_ipv6() => Ipv6Addr::LOCALHOST.into(),
        _ => Ipv4Addr::LOCALHOST.into(),
    };
    (!listeners.is_shared((to, asked.port()).into())).then_some(to)
}

fn is_meant(asked: IpAddr, own: IpAddr) -> bool {
    own == asked || (is_localhost(asked) && is_localhost(own))
}

/// The rest of 127.0.0.0/8 is left out, because the stand-in resolver gives such addresses to remote names.
fn is_localhost(ip: IpAddr) -> bool {
    ip == Ipv4Addr::LOCALHOST || ip.is_unspecified() || (ip.is_ipv6() && ip.is_loopback())
}

fn made_up_address(resolver: SocketAddr, name: &str) -> Option<IpAddr> {
    let mut query = Packet::new_query(1);
    query.set_flags(PacketFlag::RECURSION_DESIRED);
    query.questions.push(Question::new(Name::new_unchecked(name), TYPE::A.into(), CLASS::IN.into(), false));
    let socket = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).ok()?;
    socket.set_read_timeout(Some(RESOLVER_PATIENCE)).ok()?;
    socket.send_to(&query.build_bytes_vec().ok()?, resolver).ok()?;
    let mut reply = [0; 512];
    let length = socket.recv(&mut reply).ok()?;
    Packet::parse(&reply[..length]).ok()?.answers.iter().find_map(|answer| match &answer.rdata {
        RData::A(record) => Some(Ipv4Addr::from(record.address).into()),
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_port_is_the_servers_own_only_where_no_outsider_can_answer() {
        let address = |text: &str| text.parse::<SocketAddr>().unwrap();
        let cases = [
            // The server's, the outsider's, what is asked for, and where that leads.
            ("[::]:80", "127.0.0.1:81", "127.0.0.1:80", Some("127.0.0.1")),
            ("[::]:80", "127.0.0.1:80", "127.0.0.1:80", None),
            ("[::]:80", "127.0.0.1:80", "0.0.0.0:80", None),
            ("[::]:80", "0.0.0.0:80", "127.0.0.1:80", None),
            ("[::]:80", "0.0.0.0:80", "[::1]:80", Some("::1")),
            ("0.0.0.0:80", "[::1]:80", "[::1]:80", Some("127.0.0.1")),
            ("127.0.0.1:80", "127.0.0.1:80", "127.0.0.1:80", None),
            ("127.0.0.1:80", "127.0.0.2:80", "127.0.0.1:80", Some("127.0.0.1")),
        ];
        for (own, outside, asked, expected) in cases {
            let listeners = Listeners { own: vec![address(own)], outside: vec![address(outside)] };
            let expected = expected.map(|ip| ip.parse().unwrap());
            assert_eq!(own_among(&listeners, address(asked)), expected, "{own} {outside} {asked}");
        }
    }

    /// Nothing is connected to: this only asks where a connection would go.
    #[test]
    fn only_the_harness_and_declared_backends_are_reached_as_asked() {
        let seal = Seal { upstream_port: 1000, resolver_port: 1001, ca_file: "ca.pem".into() };
        let hosts = vec!["127.0.0.1:5000".into(), "192.0.2.1:5432".into()];
        let allowed = Allowed { hosts, harness_ports: vec![4000], ..Allowed::default() };
        let mut routes = Routes::new(&seal, &allowed);
        let address = |text: &str| text.parse::<SocketAddr>().unwrap();
        let to = |text: &str, kind| Route::To(address(text), kind);
        let diverted = || to("127.0.0.1:1000", ConnectionKind::Diverted);
        let cases = [
            ("[::1]:4000", Transport::Tcp, to("[::1]:4000", ConnectionKind::Harness)),
            ("[::1]:5000", Transport::Tcp, to("127.0.0.1:5000", ConnectionKind::Declared)),
            ("127.77.0.1:5000", Transport::Tcp, diverted()),
            ("192.0.2.1:5432", Transport::Tcp, to("192.0.2.1:5432", ConnectionKind::Declared)),
            ("127.0.0.1:5432", Transport::Tcp, diverted()),
            ("192.0.2.1:4000", Transport::Tcp, diverted()),
            ("127.0.0.1:3000", Transport::Tcp, diverted()),
            ("192.0.2.1:53", Transport::Tcp, Route::Resolver(address("127.0.0.1:1001"))),
            ("192.0.2.1:53", Transport::Udp, Route::Resolver(address("127.0.0.1:1001"))),
            ("127.0.0.1:4000", Transport::Udp, Route::Nowhere),
        ];
        for (asked, transport, expected) in cases {
            assert_eq!(routes.find(address(asked), transport), expected, "{asked} {transport:?}");
        }
    }
}
