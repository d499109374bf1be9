//! The messages of `sendto`, `sendmsg` and `sendmmsg`, as they lie in the caller's memory.

use std::mem::offset_of;

use rustix::io::{Errno, Result};

use super::address::{self, Address};
use super::caller::Caller;
use super::calls::SocketCall;

/// The kernel's own limit on the messages of one call, and on the pieces of one message.
const MAX_PIECES: u64 = 1024;
const MAX_DATAGRAM_BYTES: u64 = 65_535;

#[derive(Clone, Copy)]
pub(super) enum Message {
    InArguments,
    /// The address of a `msghdr`.
    Header(u64),
}

/// The address of each `msghdr` of a call that sends or receives messages.
pub(super) fn headers(caller: &Caller, call: SocketCall) -> impl Iterator<Item = u64> {
    let count = match call {
        SocketCall::SendMessage | SocketCall::ReceiveMessage => 1,
        SocketCall::SendMessages | SocketCall::ReceiveMessages => u64::from(caller.arg(2) as u32).min(MAX_PIECES),
        _ => 0,
    };
    let first = caller.arg(1);
    (0..count).map(move |index| first.wrapping_add(index * size_of::<libc::mmsghdr>() as u64))
}

impl Message {
    pub(super) fn all(caller: &Caller, call: SocketCall) -> impl Iterator<Item = Self> {
        (call == SocketCall::SendTo)
            .then_some(Self::InArguments)
            .into_iter()
            .chain(headers(caller, call).map(Self::Header))
    }

    /// `None` if it goes to the socket's peer.
    pub(super) fn address(self, caller: &Caller) -> Result<Option<Address>> {
        let (name, length) = match self {
            Self::InArguments => (caller.arg(4), caller.arg(5)),
            Self::Header(at) => (caller.word(at)?, caller.word(at + offset_of!(libc::msghdr, msg_namelen) as u64)?),
        };
        (name != 0 && length as u32 != 0).then(|| address::read(caller, name, length)).transpose()
    }

    pub(super) fn content(self, caller: &Caller) -> Result<Vec<u8>> {
        let mut content = Vec::new();
        let mut add = |start: u64, length: u64| {
            if length > MAX_DATAGRAM_BYTES - content.len() as u64 {
                return Err(Errno::MSGSIZE);
            }
            caller.bytes(start, length as usize).map(|piece| content.extend(piece))
        };
        match self {
            Self::InArguments => add(caller.arg(1), caller.arg(2))?,
            Self::Header(at) => {
                let pieces = caller.word(at + offset_of!(libc::msghdr, msg_iov) as u64)?;
                for index in 0..caller.word(at + offset_of!(libc::msghdr, msg_iovlen) as u64)?.min(MAX_PIECES) {
                    let piece = pieces.wrapping_add(index * size_of::<libc::iovec>() as u64);
                    add(caller.word(piece)?, caller.word(piece + offset_of!(libc::iovec, iov_len) as u64)?)?;
                }
            }
        }
        Ok(content)
    }

    /// What `call` returns when this message alone was sent.
    pub(super) fn report_sent(self, caller: &Caller, call: SocketCall, bytes: usize) -> Result<i64> {
        let (Self::Header(at), SocketCall::SendMessages) = (self, call) else { return Ok(bytes as i64) };
        caller.write(at + offset_of!(libc::mmsghdr, msg_len) as u64, &(bytes as u32).to_ne_bytes())?;
        Ok(1)
    }
}
