//! A sealed server's sockets. The supervisor makes each IP connection itself, to where [`Routes`] says.

use std::mem::offset_of;
use std::net::SocketAddr;
use std::os::fd::OwnedFd;
use std::path::PathBuf;

use indexmap::IndexMap;
use rustix::fs::{OFlags, fcntl_getfl};
use rustix::io::{Errno, Result};
use rustix::net::{SendFlags, connect, sendto};

use super::routes::{Route, Routes};
use super::{listening, socket};
use crate::sandbox::keeper::journal::Event;
use crate::sandbox::keeper::platform::address::{self, Address, IpSocket, SocketKind, Transport};
use crate::sandbox::keeper::platform::caller::Caller;
use crate::sandbox::keeper::platform::calls::SocketCall;
use crate::sandbox::keeper::platform::messages::{self, Message};
use crate::sandbox::keeper::platform::network::RouteProbes;
use crate::sandbox::keeper::platform::procfs;
use crate::sandbox::keeper::platform::seccomp::Notification;
use crate::sandbox::keeper::platform::supervisor::{Answer, Ruling};
use crate::sandbox::protocol::Order;
use crate::sandbox::{Blocked, Connection, ConnectionKind, Seal};

const MAX_PEERS: usize = 4096;
const MAX_KEPT_SOCKETS: usize = 64;
const SOCKET_TYPE_BITS: i32 = 0xF;
/// The C library tries these before it falls back on files and DNS.
const SYSTEM_SERVICES: [&str; 4] = ["/run/nscd", "/run/systemd", "/run/avahi-daemon", "/var/lib/sss"];

pub(in crate::sandbox::keeper::platform) struct Traffic {
    base: PathBuf,
    routes: Routes,
    probes: RouteProbes,
    /// The address that each recent socket asked for, by inode.
    peers: IndexMap<u64, SocketAddr>,
    /// The sockets that replaced unconnected datagram sockets, which may send again.
    kept: IndexMap<u64, OwnedFd>,
}

impl Traffic {
    pub(in crate::sandbox::keeper::platform) fn new(order: &Order, seal: &Seal) -> Self {
        Self {
            base: order.base.clone(),
            routes: Routes::new(seal, &order.allowed),
            probes: RouteProbes::default(),
            peers: IndexMap::new(),
            kept: IndexMap::new(),
        }
    }

    pub(in crate::sandbox::keeper::platform) fn judge(
        &mut self,
        caller: &Caller,
        notification: &Notification,
        call: SocketCall,
        ruling: &mut Ruling,
    ) -> Result<()> {
        match call {
            SocketCall::Create => admit(caller.int(0), caller.int(1) & SOCKET_TYPE_BITS, caller.int(2)),
            SocketCall::Bind => {
                let address = address::read(caller, caller.arg(1), caller.arg(2))?;
                if let Address::Ip(own) = address {
                    listening::bind(caller, own)?;
                    self.routes.note_bind(own.ip());
                }
                self.probes.note_bind(caller.thread(), &address);
                Ok(())
            }
            SocketCall::Listen => listening::keep_on_loopback(caller),
            SocketCall::SetOption => listening::set_option(caller),
            SocketCall::Connect => {
                match (SocketKind::of(caller)?, address::read(caller, caller.arg(1), caller.arg(2))?) {
                    (SocketKind::Ip(kind), Address::Ip(asked)) => {
                        self.connect(caller, notification, kind, asked, ruling)
                    }
                    // This undoes a connection.
                    (_, Address::Unspecified) => Ok(()),
                    (kind, address) => self.keep_inside(caller, kind, &address, ruling),
                }
            }
            SocketCall::SendTo | SocketCall::SendMessage | SocketCall::SendMessages => {
                self.send(caller, notification, call, ruling)
            }
            SocketCall::PeerName => self.show_peer(caller, caller.arg(1), caller.arg(2)),
            SocketCall::ReceiveFrom => self.show_peer(caller, caller.arg(4), caller.arg(5)),
            SocketCall::ReceiveMessage | SocketCall::ReceiveMessages => {
                messages::headers(caller, call).try_for_each(|header| {
                    self.show_peer(caller, caller.word(header)?, header + offset_of!(libc::msghdr, msg_namelen) as u64)
                })
            }
        }
    }

    fn connect(
        &mut self,
        caller: &Caller,
        notification: &Notification,
        kind: IpSocket,
        asked: SocketAddr,
        ruling: &mut Ruling,
    ) -> Result<()> {
        let is_udp = kind.transport == Transport::Udp;
        let route = self.routes.find(asked, kind.transport);
        if is_udp && self.probes.is_probe(caller.thread(), asked) && route == Route::Nowhere {
            return Err(Errno::ACCESS);
        }
        let to = follow(route, asked, ruling)?;
        let inode = caller.inode(0)?;
        let socket = match socket::borrow(caller, inode) {
            Some(socket) => socket,
            // Asking again is how some programs learn that a connection is made.
            None if !is_udp && self.peers.contains_key(&inode) => return Err(Errno::ISCONN),
            None => socket::replace(caller, notification, kind)?,
        };
        caller.ensure_waiting()?;
        let to = socket::reachable(&socket, kind, to)?;
        remember(&mut self.peers, socket::inode_of(&socket)?, kind.spell(asked), MAX_PEERS);
        ruling.answer = if is_udp || fcntl_getfl(&socket)?.contains(OFlags::NONBLOCK) {
            connect(&socket, &to).map(|()| Answer::Return(0))?
        } else {
            // Before Linux 5.19 a signal restarts a call that was already carried out.
            Answer::Later(Box::new(move || match connect(&socket, &to) {
                Ok(()) | Err(Errno::ISCONN) => Ok(0),
                Err(errno) => Err(errno),
            }))
        };
        Ok(())
    }

    fn send(
        &mut self,
        caller: &Caller,
        notification: &Notification,
        call: SocketCall,
        ruling: &mut Ruling,
    ) -> Result<()> {
        for (index, message) in Message::all(caller, call).enumerate() {
            let Some(address) = message.address(caller)? else { continue };
            let (kind, asked) = match (SocketKind::of(caller)?, address) {
                (SocketKind::Ip(kind), Address::Ip(asked)) => (kind, asked),
                (kind, address) => {
                    self.keep_inside(caller, kind, &address, ruling)?;
                    continue;
                }
            };
            // TCP Fast Open. Told that it is switched off, programs connect in the usual way.
            if kind.transport == Transport::Tcp {
                return Err(Errno::OPNOTSUPP);
            }
            let to = follow(self.routes.find(asked, Transport::Udp), asked, ruling)?;
            if to == asked {
                continue;
            }
            // Only a first message can be sent alone, with the rest left for the next call.
            if index > 0 {
                return Err(Errno::ACCESS);
            }
            let socket = self.datagram_socket(caller, notification, kind)?;
            remember(&mut self.peers, socket::inode_of(&socket)?, kind.spell(asked), MAX_PEERS);
            let to = socket::reachable(&socket, kind, to)?;
            let content = message.content(caller)?;
            caller.ensure_waiting()?;
            let sent = sendto(&socket, &content, SendFlags::DONTWAIT, &to)?;
            ruling.answer = Answer::Return(message.report_sent(caller, call, sent)?);
            break;
        }
        Ok(())
    }

    fn datagram_socket(&mut self, caller: &Caller, notification: &Notification, kind: IpSocket) -> Result<OwnedFd> {
        let copy = |socket| rustix::io::fcntl_dupfd_cloexec(socket, 0);
        let inode = caller.inode(0)?;
        if let Some(socket) = self.kept.get(&inode) {
            return copy(socket);
        }
        if let Some(socket) = socket::borrow(caller, inode) {
            return Ok(socket);
        }
        let socket = socket::replace(caller, notification, kind)?;
        let spare = rustix::io::fcntl_dupfd_cloexec(&socket, 0)?;
        remember(&mut self.kept, socket::inode_of(&socket)?, spare, MAX_KEPT_SOCKETS);
        Ok(socket)
    }

    /// Rules on every address but an IP address on an IP socket.
    fn keep_inside(&self, caller: &Caller, kind: SocketKind, address: &Address, ruling: &mut Ruling) -> Result<()> {
        let outsider = match (kind, address) {
            (SocketKind::Netlink, Address::Netlink) => return Ok(()),
            (SocketKind::Unix, Address::File(name)) => {
                let path = caller.in_cwd(name, true)?;
                if path.starts_with(&self.base) {
                    return Ok(());
                } else if !path.exists() {
                    return Err(Errno::NOENT);
                } else if SYSTEM_SERVICES.iter().any(|folder| path.starts_with(folder)) {
                    return Err(Errno::ACCESS);
                }
                path.display().to_string()
            }
            (SocketKind::Unix, Address::Abstract(name)) if procfs::holds_abstract_socket(name) => return Ok(()),
            (SocketKind::Unix, Address::Abstract(name)) => name.clone(),
            _ => return Err(Errno::AFNOSUPPORT),
        };
        ruling.events.push(Event::RefusedSocket(outsider));
        Err(Errno::ACCESS)
    }

    /// Has a call that reports a peer's address report the one that was asked for: resolvers drop a reply from any
    /// other. The address is put in place beforehand, and the kernel is told that there is no room for its own.
    fn show_peer(&self, caller: &Caller, buffer: u64, room: u64) -> Result<()> {
        let Some(asked) = self.peers.get(&caller.inode(0)?).filter(|_| buffer != 0) else { return Ok(()) };
        let address = address::encode(*asked);
        if usize::try_from(caller.int_at(room)?).is_ok_and(|room| room >= address.len()) {
            caller.write(buffer, &address)?;
            caller.write(room, &0_u32.to_ne_bytes())?;
        }
        Ok(())
    }
}

/// Only sockets whose every way of naming a peer is watched: TCP, UDP, Unix, and netlink to the kernel.
fn admit(family: i32, kind: i32, protocol: i32) -> Result<()> {
    match (family, kind, protocol) {
        (libc::AF_INET | libc::AF_INET6, libc::SOCK_STREAM, 0 | libc::IPPROTO_TCP)
        | (libc::AF_INET | libc::AF_INET6, libc::SOCK_DGRAM, 0 | libc::IPPROTO_UDP) => Ok(()),
        (libc::AF_INET | libc::AF_INET6, ..) | (libc::AF_NETLINK, _, libc::NETLINK_USERSOCK) => {
            Err(Errno::PROTONOSUPPORT)
        }
        (libc::AF_UNIX | libc::AF_NETLINK, ..) => Ok(()),
        _ => Err(Errno::AFNOSUPPORT),
    }
}

/// Notes what the route amounts to, and says where it leads.
fn follow(route: Route, asked: SocketAddr, ruling: &mut Ruling) -> Result<SocketAddr> {
    let connected = |kind| Event::Connected(Connection { address: asked, kind });
    let (events, to) = match route {
        Route::Resolver(to) => (vec![Event::LookedUp], Ok(to)),
        Route::To(to, kind) => (vec![connected(kind)], Ok(to)),
        Route::Nowhere => {
            (vec![connected(ConnectionKind::Undeclared), Event::Refused(Blocked::Connect(asked))], Err(Errno::ACCESS))
        }
    };
    ruling.events.extend(events);
    to
}

/// Forgets the older half when the table is full.
fn remember<T>(table: &mut IndexMap<u64, T>, inode: u64, value: T, limit: usize) {
    if table.len() >= limit {
        table.drain(..limit / 2);
    }
    table.insert(inode, value);
}

#[cfg(test)]
mod tests {
    use std::net::{Ipv4Addr, UdpSocket};
    use std::sync::mpsc;

    use super::*;
    use crate::sandbox::keeper::platform::calls::Call;
    use crate::sandbox::keeper::platform::seccomp::Listener;

    /// A newer kernel abandons no call on a signal, so the supervisor is told that it has.
    #[test]
    fn nothing_is_sent_or_connected_for_an_abandoned_call() {
        let bind = || UdpSocket::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let (backend, client) = (bind(), bind());
        backend.set_nonblocking(true).unwrap();
        let mut order = Order::default();
        order.allowed.hosts.push(backend.local_addr().unwrap().to_string());
        let mut traffic = Traffic::new(&order, &Seal { upstream_port: 1, resolver_port: 2, ca_file: PathBuf::new() });
        // Another spelling of the backend's address, so that the supervisor does the sending.
        let asked = (Ipv4Addr::UNSPECIFIED, backend.local_addr().unwrap().port());

        let (hand_over, listener) = mpsc::channel();
        let server = std::thread::spawn(move || {
            hand_over.send(Listener::install(false).unwrap()).unwrap();
            let failed = [client.send_to(b"text", asked).is_err(), client.connect(asked).is_err()];
            (failed, client)
        });
        let listener = listener.recv().unwrap();
        for _ in 0..2 {
            let notification = listener.next().unwrap();
            let Call::Socket(call) = notification.call else { panic!("not a call on a socket") };
            let caller = Caller::new(notification.thread, notification.args, || false).unwrap();
            assert_eq!(traffic.judge(&caller, &notification, call, &mut Ruling::default()), Err(Errno::INTR));
            assert!(notification.is_waiting());
            notification.finish(Err(Errno::ACCESS));
            assert!(!notification.is_waiting());
        }
        drop(listener);
        let (failed, client) = server.join().unwrap();
        assert_eq!(failed, [true, true]);
        assert!(client.peer_addr().is_err() && backend.recv(&mut [0]).is_err());
    }
}
