//! Where a server that is confined, but not sealed, may connect.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};

use rustix::io::{Errno, Result};

use super::address::{self, Address, DNS_PORT, IpSocket, SocketKind, Transport, is_local};
use super::caller::Caller;
use super::calls::SocketCall;
use super::hosts::Host;
use super::messages::Message;
use super::procfs;
use super::supervisor::Ruling;
use crate::sandbox::keeper::journal::{Event, Phase};
use crate::sandbox::protocol::Allowed;
use crate::sandbox::{Blocked, Connection, ConnectionKind};

/// The ports that C libraries and Go aim a UDP socket at to learn a route.
const ROUTE_PROBE_PORTS: [u16; 3] = [0, 9, 65535];
const MAX_RANKING_THREADS: usize = 1024;

/// Tells a UDP socket that is connected for use from one that only asks for a route, and never sends.
///
/// To rank a name's addresses, glibc reads the interfaces over netlink and then connects to each address once, all
/// on one port.
#[derive(Default)]
pub(super) struct RouteProbes(HashMap<i32, Vec<SocketAddr>>);

impl RouteProbes {
    pub(super) fn note_bind(&mut self, thread: i32, address: &Address) {
        if self.0.len() >= MAX_RANKING_THREADS {
            self.0.clear();
        }
        match address {
            Address::Netlink => self.0.insert(thread, Vec::new()),
            _ => self.0.remove(&thread),
        };
    }

    pub(super) fn is_probe(&mut self, thread: i32, address: SocketAddr) -> bool {
        let continues = |ranked: &Vec<SocketAddr>| {
            is_local(address.ip())
                && ranked.iter().all(|earlier| earlier.port() == address.port() && *earlier != address)
        };
        // The name server is asked in between.
        if address.port() == DNS_PORT {
            return false;
        }
        let Some(mut ranked) = self.0.remove(&thread).filter(continues) else {
            return ROUTE_PROBE_PORTS.contains(&address.port());
        };
        ranked.push(address);
        self.0.insert(thread, ranked);
        true
    }
}

/// How an address is being used.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Contact {
    /// Opens a connection or sends a datagram.
    Reach,
    /// Connects a UDP socket, which can then send unseen.
    Aim,
    /// Connects a UDP socket to learn a route.
    Probe,
}

pub(super) struct NetworkPolicy {
    harness_ports: Vec<u16>,
    hosts: Vec<Host>,
    probes: RouteProbes,
    /// Until the server binds an address, it has no port of its own to look for.
    has_bound: bool,
}

impl NetworkPolicy {
    pub(super) fn new(allowed: &Allowed) -> Self {
        let harness_ports = allowed.harness_ports.clone();
        Self { harness_ports, hosts: Host::all(allowed), probes: RouteProbes::default(), has_bound: false }
    }

    pub(super) fn judge(&mut self, caller: &Caller, call: SocketCall, phase: Phase, ruling: &mut Ruling) -> Result<()> {
        let is_enforced = phase > Phase::Starting;
        match call {
            SocketCall::Bind => {
                let address = address::read(caller, caller.arg(1), caller.arg(2))?;
                self.has_bound |= matches!(address, Address::Ip(_));
                self.probes.note_bind(caller.thread(), &address);
            }
            SocketCall::Connect => {
                let Address::Ip(address) = address::read(caller, caller.arg(1), caller.arg(2))? else { return Ok(()) };
                let contact = match SocketKind::of(caller) {
                    Ok(SocketKind::Ip(IpSocket { transport: Transport::Udp, .. })) => {
                        if self.probes.is_probe(caller.thread(), address) { Contact::Probe } else { Contact::Aim }
                    }
                    _ => Contact::Reach,
                };
                self.contact(address, contact, is_enforced, ruling);
            }
            _ => {
                for message in Message::all(caller, call) {
                    if let Some(Address::Ip(address)) = message.address(caller)? {
                        self.contact(address, Contact::Reach, is_enforced, ruling);
                    }
                }
            }
        }
        Ok(())
    }

    fn contact(&mut self, address: SocketAddr, contact: Contact, is_enforced: bool, ruling: &mut Ruling) {
        let kind = self.kind_of(address);
        let is_undeclared = kind == ConnectionKind::Undeclared;
        let (event, refusal) = match (address.port(), contact) {
            // Refusing the name server fails a look-up at once. A declared name has to be found, though.
            (DNS_PORT, _) if is_undeclared => {
                (Event::LookedUp, (!self.hosts.iter().any(Host::needs_dns)).then_some(Blocked::Lookup))
            }
            // No datagram reaches a listener of the harness's.
            (_, Contact::Probe | Contact::Aim) if !is_undeclared => return,
            (_, Contact::Probe) if is_enforced => return ruling.refuse(Errno::ACCESS),
            (_, Contact::Probe) => return,
            _ => (Event::Connected(Connection { address, kind }), is_undeclared.then_some(Blocked::Connect(address))),
        };
        ruling.events.push(event);
        if let Some(refusal) = refusal.filter(|_| is_enforced) {
            ruling.refuse(Errno::ACCESS);
            ruling.events.push(Event::Refused(refusal));
        }
    }

    fn kind_of(&mut self, address: SocketAddr) -> ConnectionKind {
        let is_there = |ip: IpAddr| ip == address.ip() || (is_local(ip) && is_local(address.ip()));
        let is_own = || {
            let mut bound = [Transport::Tcp, Transport::Udp].into_iter().flat_map(procfs::bound);
            self.has_bound && bound.any(|own| own.port() == address.port() && is_there(own.ip()))
        };
        if is_local(address.ip()) && self.harness_ports.contains(&address.port()) {
            ConnectionKind::Harness
        } else if self.hosts.iter_mut().any(|host| host.port == address.port() && host.has(is_there)) || is_own() {
            ConnectionKind::Declared
        } else {
            ConnectionKind::Undeclared
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sandbox::keeper::platform::supervisor::Answer;

    /// Whether it is refused, and what is noted. Nothing is connected to: this only asks what the answer would be.
    fn ruling(hosts: &[&str], address: &str, contact: Contact) -> (bool, Vec<Event>) {
        let hosts = hosts.iter().map(|&host| host.to_owned()).collect();
        let mut policy = NetworkPolicy::new(&Allowed { hosts, harness_ports: vec![4000], ..Allowed::default() });
        let mut ruling = Ruling::default();
        policy.contact(address.parse().unwrap(), contact, true, &mut ruling);
        (matches!(ruling.answer, Answer::Fail(Errno::ACCESS)), ruling.events)
    }

    #[test]
    fn harness_and_declared_ports_are_open_in_every_spelling_of_loopback() {
        for host in ["127.0.0.1", "127.9.9.9", "0.0.0.0", "[::1]", "[::]"] {
            let is_refused = |port: u16| ruling(&["[::1]:5000"], &format!("{host}:{port}"), Contact::Reach).0;
            assert_eq!([4000, 5000, 6000].map(is_refused), [false, false, true], "{host}");
        }
        assert!(ruling(&[], "192.0.2.1:4000", Contact::Reach).0);
    }

    #[test]
    fn a_look_up_is_no_connection_and_passes_only_for_a_declared_name() {
        let refused = ruling(&["localhost:5000"], "127.0.0.53:53", Contact::Aim);
        assert_eq!(refused, (true, vec![Event::LookedUp, Event::Refused(Blocked::Lookup)]));
        assert_eq!(ruling(&["api.example.invalid:443"], "127.0.0.53:53", Contact::Aim), (false, vec![Event::LookedUp]));
        assert_eq!(ruling(&[], "127.0.0.1:4000", Contact::Aim).1, []);
    }

    #[test]
    fn ranking_a_names_addresses_is_no_use_of_them() {
        let mut probes = RouteProbes::default();
        probes.note_bind(1, &Address::Netlink);
        let mut is_probe = |thread, address: &str| probes.is_probe(thread, address.parse().unwrap());
        assert!(!is_probe(2, "127.0.0.1:8125") && is_probe(2, "192.0.2.1:65535"));
        assert!(is_probe(1, "[::1]:8125") && is_probe(1, "127.0.0.1:8125"));
        assert!(!is_probe(1, "[::1]:8125") && !is_probe(1, "127.0.0.1:8126"));
    }
}
