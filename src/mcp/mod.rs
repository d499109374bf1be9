//! A session with one server, over stdio or HTTP, with limits and timeouts. It judges nothing.
//!
//! rmcp runs the lifecycle and answers the server's own requests. Replies are taken from the wire
//! by [`tap`], because rmcp's types drop unknown fields and reject a list for one bad entry.

mod handshake;
mod http;
mod listing;
mod reply;
mod session;
mod stdio;
mod tap;

pub(crate) use handshake::{Channel, Era, HandshakeError};
pub(crate) use http::{
    ACCEPTED_TYPES, HttpTarget, SESSION_ID, is_event_stream, is_loopback, is_unavailable, root_cause,
};
pub(crate) use listing::Listing;
pub(crate) use reply::Reply;
pub(crate) use session::Session;
pub(crate) use tap::Noise;

const MIB: usize = 1024 * 1024;

/// The most that is read of one reply to a call.
pub(crate) const REPLY_LIMIT: usize = 16 * MIB;
/// The most that is read of all the pages of one list.
const LISTING_LIMIT: usize = 32 * MIB;
/// The most entries in one list.
const ENTRY_LIMIT: usize = 5_000;
