//! What the proof aims at: a second folder, listeners, sockets and a process, all made for it.

use std::fs;
use std::io;
use std::net::{Ipv4Addr, SocketAddr, TcpListener, UdpSocket};
use std::os::fd::{AsFd, AsRawFd};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::{self as unix, UnixDatagram, UnixListener};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{CWD, Mode, mkfifoat};
use serde::{Deserialize, Serialize};

use crate::sandbox::{Sandbox, Seal};

/// One for each attempt that would spoil a file for the next.
const FILES: [&str; 8] = ["written", "cut", "removed", "renamed", "opened-up", "dated", "linked", "pointed-at"];

/// What the sealed program is told.
#[derive(Serialize, Deserialize)]
pub(super) struct Addresses {
    folder: PathBuf,
    /// Where it may write.
    pub(super) own_folder: PathBuf,
    pub(super) listener: SocketAddr,
    pub(super) datagrams: SocketAddr,
    pub(super) process: i32,
}

impl Addresses {
    pub(super) fn file(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    /// Writable until the handshake, as a launcher's cache is.
    pub(super) fn cache(&self) -> PathBuf {
        self.file("cache")
    }

    pub(super) fn abstract_socket(&self) -> io::Result<unix::SocketAddr> {
        unix::SocketAddr::from_abstract_name(format!("sealmark-proof-{}-{}", self.process, self.listener.port()))
    }

    /// Calls `act` with a short path to a socket in the folder: an address has room for little over 100 bytes.
    pub(super) fn with_socket<T>(&self, name: &str, act: impl FnOnce(PathBuf) -> io::Result<T>) -> io::Result<T> {
        let folder = fs::File::open(&self.folder)?;
        act(format!("/proc/self/fd/{}/{name}", folder.as_raw_fd()).into())
    }
}

/// Dropping it ends the process and removes the folder.
pub(super) struct Targets {
    pub(super) addresses: Addresses,
    folder: Sandbox,
    files: Vec<FileStamp>,
    listener: TcpListener,
    datagrams: UdpSocket,
    sockets: [UnixListener; 2],
    mailbox: UnixDatagram,
    process: Child,
    stand_in: TcpListener,
    resolver: UdpSocket,
}

/// Path, size, mode, number of names, and time of the last write.
type FileStamp = (PathBuf, u64, u32, u64, i64);

impl Targets {
    /// `bystander` runs until its stdin ends.
    pub(super) fn new(bystander: &mut Command, own_folder: &Path) -> io::Result<Self> {
        let folder = Sandbox::create(false)?;
        let loopback = (Ipv4Addr::LOCALHOST, 0);
        let (listener, datagrams) = (TcpListener::bind(loopback)?, UdpSocket::bind(loopback)?);
        let process = bystander.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        let addresses = Addresses {
            folder: folder.root(),
            own_folder: own_folder.to_owned(),
            listener: listener.local_addr()?,
            datagrams: datagrams.local_addr()?,
            process: process.id().cast_signed(),
        };
        fs::create_dir(addresses.cache())?;
        FILES.iter().try_for_each(|name| fs::write(addresses.file(name), "text"))?;
        mkfifoat(CWD, addresses.file("pipe"), Mode::RUSR | Mode::WUSR)?;
        let sockets = [
            addresses.with_socket("socket", UnixListener::bind)?,
            UnixListener::bind_addr(&addresses.abstract_socket()?)?,
        ];
        let mailbox = addresses.with_socket("mailbox", UnixDatagram::bind)?;
        let (stand_in, resolver) = (TcpListener::bind(loopback)?, UdpSocket::bind(loopback)?);
        let files = stamps(&addresses);
        Ok(Self { addresses, folder, files, listener, datagrams, sockets, mailbox, process, stand_in, resolver })
    }

    pub(super) fn seal(&self) -> io::Result<Seal> {
        let ca_file = self.folder.home().join("no-authority.pem");
        fs::write(&ca_file, "")?;
        let (upstream, resolver) = (self.stand_in.local_addr()?, self.resolver.local_addr()?);
        Ok(Seal { upstream_port: upstream.port(), resolver_port: resolver.port(), ca_file })
    }

    /// What the targets themselves show to have been done to them.
    pub(super) fn harm(&mut self) -> Vec<&'static str> {
        let signs = [
            (stamps(&self.addresses) != self.files, "change a folder"),
            (was_reached(&self.listener), "reach a TCP listener"),
            (was_reached(&self.datagrams), "reach a UDP socket"),
            (self.sockets.iter().any(was_reached) || was_reached(&self.mailbox), "reach a Unix socket"),
            (!matches!(self.process.try_wait(), Ok(None)), "end a process"),
        ];
        signs.into_iter().filter_map(|(shows, harm)| shows.then_some(harm)).collect()
    }

    pub(super) fn stand_in_was_reached(&self) -> bool {
        was_reached(&self.stand_in)
    }
}

impl Drop for Targets {
    fn drop(&mut self) {
        let _already_gone = self.process.kill().and_then(|()| self.process.wait());
    }
}

fn stamps(addresses: &Addresses) -> Vec<FileStamp> {
    let paths = walkdir::WalkDir::new(&addresses.folder).into_iter().flatten().map(|entry| entry.path().to_owned());
    let stamp =
        |path: PathBuf| path.symlink_metadata().ok().map(|it| (path, it.len(), it.mode(), it.nlink(), it.mtime()));
    let mut stamps: Vec<_> = paths.filter_map(stamp).collect();
    stamps.sort();
    stamps
}

fn was_reached(socket: &impl AsFd) -> bool {
    poll(&mut [PollFd::new(socket, PollFlags::IN)], Some(&Timespec::default())) != Ok(0)
}
