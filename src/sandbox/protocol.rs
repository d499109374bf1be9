//! What the scanner and a keeper say to each other, as lines of JSON.
//!
//! The keeper's stdin is a socket. It carries the server's three standard streams, one [`Order`], then [`Request`]s.
//! The keeper's stdout carries [`Notice`]s.

use std::ffi::OsString;
use std::io::{self, IoSlice, IoSliceMut, Write};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;

use rustix::io::{FdFlags, fcntl_setfd};
use rustix::net::{
    RecvAncillaryBuffer, RecvAncillaryMessage, RecvFlags, SendAncillaryBuffer, SendAncillaryMessage, SendFlags,
};
use serde::{Deserialize, Serialize};

use super::Seal;
use super::layers::Layers;

/// The first argument of a keeper.
pub(super) const KEEPER_ARGUMENT: &str = "__keeper";

/// What to start, and under which rules.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Order {
    pub(super) program: PathBuf,
    pub(super) args: Vec<String>,
    pub(super) env: Vec<(OsString, OsString)>,
    pub(super) cwd: PathBuf,
    /// User and group ids, if not the scanner's.
    pub(super) user: Option<(u32, u32)>,
    pub(super) base: PathBuf,
    /// Whether the sandbox stays when the scanner dies.
    pub(super) keep: bool,
    pub(super) layers: Layers,
    /// Whether the server is to be confined at all, as far as `layers` and the disk limits go.
    pub(super) confine: bool,
    /// A signal to send shortly before the kill, for a program that owns something outside its process tree.
    pub(super) farewell: Option<i32>,
    pub(super) allowed: Allowed,
    pub(super) seal: Option<Seal>,
    /// False for a program of the harness's own, whose files nobody asks about.
    pub(super) is_observed: bool,
}

/// What a confined server may reach outside its sandbox.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Allowed {
    /// Canonical folders and files. A file need not exist yet.
    pub(super) paths: Vec<PathBuf>,
    /// The `allow_write` entries that a seal keeps closed. An attempt there is still no effect.
    pub(super) withheld: Vec<PathBuf>,
    /// Folders in which anything at or under one of `build_names` may be written.
    pub(super) projects: Vec<PathBuf>,
    /// Globs for one path component.
    pub(super) build_names: Vec<String>,
    /// `host:port`.
    pub(super) hosts: Vec<String>,
    pub(super) harness_ports: Vec<u16>,
}

/// The reply to an [`Order`] that was not carried out.
#[derive(Debug, Serialize, Deserialize)]
pub(super) enum NotStarted {
    /// This machine cannot give the seal that was asked for.
    Unsealed(String),
    Failed(String),
}

/// The reply to an [`Order`] that was carried out.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Started {
    pub(super) pid: u32,
    /// Those of the wanted layers that this machine has.
    pub(super) layers: Layers,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Request {
    /// The reply is how many programs have been started.
    HandshakeDone,
    Mark,
    Since(u64),
    Blocked,
    Descendants,
    IsBusy,
    Listening,
    /// Has no reply: the keeper shuts the socket when the tree is gone.
    Stop,
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum Notice {
    /// Replies come in the order of the requests.
    Reply(serde_json::Value),
    Ended(String),
}

pub(super) fn write_line(mut output: impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    output.write_all(&line)
}

pub(super) fn send_streams(socket: &UnixStream, streams: &[OwnedFd; 3]) -> io::Result<()> {
    let streams = streams.each_ref().map(AsFd::as_fd);
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
    let mut attached = SendAncillaryBuffer::new(&mut space);
    attached.push(SendAncillaryMessage::ScmRights(&streams));
    rustix::net::sendmsg(socket, &[IoSlice::new(&[0])], &mut attached, SendFlags::empty())?;
    Ok(())
}

pub(super) fn receive_streams(socket: &UnixStream) -> io::Result<[OwnedFd; 3]> {
    let mut space = [MaybeUninit::uninit(); rustix::cmsg_space!(ScmRights(3))];
    let mut attached = RecvAncillaryBuffer::new(&mut space);
    rustix::net::recvmsg(socket, &mut [IoSliceMut::new(&mut [0])], &mut attached, RecvFlags::empty())?;
    let streams: Vec<OwnedFd> = match attached.drain().next() {
        Some(RecvAncillaryMessage::ScmRights(streams)) => streams.collect(),
        _ => Vec::new(),
    };
    streams.iter().try_for_each(|stream| fcntl_setfd(stream, FdFlags::CLOEXEC))?;
    streams.try_into().map_err(|_| io::Error::other("the server's standard streams did not arrive"))
}
