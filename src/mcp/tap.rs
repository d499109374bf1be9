//! Sits between the wire and rmcp: keeps each reply as the server sent it, and notes what breaks the protocol.

mod incoming;

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use indexmap::IndexSet;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use serde_json::{Value, json};

use super::conformance::Violation;
use super::limits::{QUOTE_LIMIT, Size, cut};
use super::message::{Unreadable, id_of};
use super::reply::Reply;
use super::revision::Revision;
use crate::config::Secrets;

pub(super) const DISCOVER: &str = "server/discover";
pub(super) const LISTEN: &str = "subscriptions/listen";
/// rmcp numbers each handshake attempt from 0, so a late answer to `server/discover` would pass
/// for the answer to `initialize`.
const DISCOVER_ID: u64 = 1_000_000;
/// How much of a reply past the limit is kept, to be searched for canaries.
pub(super) const OVERSIZED_KEPT: usize = 256 * 1024;
const VIOLATIONS_KEPT: usize = 200;

/// Output that was not a JSON-RPC message.
#[derive(Clone, Debug, Default)]
pub(crate) struct Noise {
    pub(crate) first_line: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Carrier {
    #[default]
    Stdio,
    Http,
}

/// A session has one request in flight, so the tap holds one reply.
#[derive(Clone)]
pub(super) struct Tap(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    carrier: Carrier,
    secrets: Secrets,
    /// Known once the handshake is answered.
    revision: Revision,
    announces_changes: bool,
    pending: Option<Pending>,
    reply: Option<(Reply, Size)>,
    limit: Size,
    /// Requests that were given up on. A reply to one is late, and no fault.
    abandoned: HashSet<u64>,
    subscription: Option<u64>,
    /// What an error without an id may be about, since the last reply: notifications, and requests given up on.
    unnamed: Unnamed,
    noise: Noise,
    violations: IndexSet<Violation>,
    list_changed: bool,
    server_requests: usize,
    /// The first that came with the pending request, as JSON.
    notifications: String,
}

#[derive(Default)]
struct Unnamed {
    notifications: usize,
    requests: usize,
}

struct Pending {
    method: String,
    wire_id: u64,
    rmcp_id: u64,
}

impl Tap {
    pub(super) fn new(carrier: Carrier) -> Self {
        Self(Arc::new(Mutex::new(State { carrier, limit: Size::HANDSHAKE, ..State::default() })))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn keep_whole(&self, secrets: Secrets) {
        self.state().secrets = secrets;
    }

    /// Gives up on the last request, if it is still open, and sets the limit for the next reply.
    pub(super) fn expect(&self, limit: Size) {
        let mut state = self.state();
        state.abandon();
        state.limit = limit;
        state.notifications.clear();
    }

    pub(super) fn limit(&self) -> Size {
        self.state().limit
    }

    pub(super) fn revision(&self) -> Revision {
        self.state().revision
    }

    /// Whether the server said that it tells of changes to a list.
    pub(super) fn announces_changes(&self) -> bool {
        self.state().announces_changes
    }

    pub(super) fn take_reply(&self) -> Option<(Reply, Size)> {
        self.state().reply.take()
    }

    pub(super) fn take_list_changed(&self) -> bool {
        std::mem::take(&mut self.state().list_changed)
    }

    pub(super) fn take_violations(&self) -> Vec<Violation> {
        self.state().violations.drain(..).collect()
    }

    pub(super) fn noise(&self) -> Noise {
        self.state().noise.clone()
    }

    pub(super) fn notifications(&self) -> String {
        self.state().notifications.clone()
    }

    /// Turns rmcp's message into what goes on the wire.
    pub(super) fn outgoing(&self, message: &ClientJsonRpcMessage) -> Value {
        let (mut message, mut state) = (json!(message), self.state());
        match (message["method"].as_str(), message["id"].as_u64()) {
            (Some(LISTEN), id) => state.subscription = id,
            (Some(method), Some(rmcp_id)) => {
                let wire_id = if method == DISCOVER { DISCOVER_ID } else { rmcp_id };
                state.abandon();
                state.pending = Some(Pending { method: method.to_owned(), wire_id, rmcp_id });
                message["id"] = wire_id.into();
            }
            (Some(_), None) => state.unnamed.notifications += 1,
            (None, _) => {}
        }
        message
    }

    /// The id on the wire of the request that awaits its reply.
    pub(super) fn pending_id(&self) -> Option<u64> {
        self.state().pending.as_ref().map(|pending| pending.wire_id)
    }

    /// Ends `request`, if it is still the pending one, with a reply that is not a message, such as an HTTP status.
    pub(super) fn conclude(&self, request: Option<u64>, reply: Reply) -> Option<ServerJsonRpcMessage> {
        let mut state = self.state();
        let pending = state.pending.take_if(|pending| Some(pending.wire_id) == request)?;
        state.reply = Some((reply, Size::default()));
        pending.receipt()
    }

    /// Ends `request` for a message that cannot be read, unless that is a late reply to another.
    pub(super) fn refuse(&self, request: Option<u64>, text: &str, why: Unreadable) -> Option<ServerJsonRpcMessage> {
        if self.awaits_late_reply() && id_of(text).is_some_and(|id| self.state().abandoned.remove(&id)) {
            return None;
        }
        let reply = if why == Unreadable::TooDeep { Reply::TooDeep } else { self.oversized(text) };
        self.conclude(request, reply)
    }

    pub(super) fn oversized(&self, start: &str) -> Reply {
        Reply::Oversized(cut(start, OVERSIZED_KEPT, &self.state().secrets).to_owned())
    }

    pub(super) fn awaits_late_reply(&self) -> bool {
        self.state().abandoned.iter().any(|id| *id != DISCOVER_ID)
    }

    pub(super) fn quote(&self, text: &str) -> String {
        cut(text.trim(), QUOTE_LIMIT, &self.state().secrets).to_owned()
    }

    pub(super) fn note(&self, violation: Violation) {
        self.state().note(violation);
    }

    /// Only the first line is kept: a server that logs to stdout does so all the time.
    pub(super) fn stray(&self, line: &str) {
        if self.state().noise.first_line.is_none() {
            let line = self.quote(line);
            self.state().noise.first_line = Some(line.clone());
            self.note(Violation::StrayOutput(line));
        }
    }
}

impl State {
    fn abandon(&mut self) {
        self.reply = None;
        if let Some(pending) = self.pending.take() {
            self.abandoned.insert(pending.wire_id);
            self.unnamed.requests += 1;
        }
    }

    fn note(&mut self, violation: Violation) {
        if self.violations.len() < VIOLATIONS_KEPT {
            self.violations.insert(violation);
        }
    }
}

impl Pending {
    /// Tells rmcp that the request is over. The real reply stays in the tap.
    fn receipt(&self) -> Option<ServerJsonRpcMessage> {
        let error = json!({ "code": -32603, "message": "the reply is not well formed" });
        serde_json::from_value(json!({ "jsonrpc": "2.0", "id": self.rmcp_id, "error": error })).ok()
    }
}
