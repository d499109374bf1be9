//! A session with one server, over stdio or HTTP, with limits and timeouts. It notes where the server departs from
//! the protocol, and gives no verdict.
//!
//! rmcp runs the lifecycle and answers the server's own requests. Replies are taken from the wire
//! by [`tap`], because rmcp's types drop unknown fields and reject a list for one bad entry.

mod conformance;
mod handshake;
mod http;
mod limits;
mod listing;
mod message;
mod reply;
mod revision;
mod session;
mod stdio;
mod tap;
#[cfg(test)]
mod tests;

pub(crate) use conformance::{SchemaFlaw, SchemaRole, Violation, check_output, check_tool};
pub(crate) use handshake::{Channel, Era, HandshakeError};
pub(crate) use http::{
    ACCEPTED_TYPES, HttpTarget, SESSION_ID, is_event_stream, is_loopback, is_unavailable, root_cause,
};
pub(crate) use limits::REPLY_LIMIT;
pub(crate) use listing::Listing;
pub(crate) use reply::Reply;
pub(crate) use revision::Revision;
pub(crate) use session::Session;
