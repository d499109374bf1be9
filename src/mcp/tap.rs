//! Sits between the wire and rmcp: keeps each reply as the server sent it, and counts what is not JSON-RPC.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use regex::Captures;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use serde::Deserialize;
use serde_json::{Value, json};

use super::REPLY_LIMIT;
use super::reply::Reply;
use crate::pattern::pattern;

/// rmcp numbers each handshake attempt from 0, so a late answer to `server/discover` would pass
/// for the answer to `initialize`.
const DISCOVER_ID: u64 = 1_000_000;
/// Answers queue without bound if the server does not read them.
const SERVER_REQUEST_LIMIT: usize = 1_000;
/// Far more than is shown, so that a secret in the part that is shown is whole, and gets redacted.
const NOISE_SAMPLE_CHARS: usize = 16 * 1024;
const NOTIFICATIONS_KEPT: usize = 60 * 1024;
/// Parse error and invalid request.
const UNREAD_REQUEST: [i64; 2] = [-32700, -32600];

/// Output that was not a JSON-RPC message.
#[derive(Clone, Debug, Default)]
pub(crate) struct Noise {
    pub(crate) first_line: Option<String>,
}

/// A session has one request in flight, so the tap holds one reply.
#[derive(Clone, Default)]
pub(super) struct Tap(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    pending: Option<Pending>,
    reply: Option<(Reply, usize)>,
    limit: Option<usize>,
    noise: Noise,
    server_requests: usize,
    /// The first that came with the pending request, as JSON.
    notifications: String,
}

struct Pending {
    wire_id: Value,
    rmcp_id: Value,
    /// rmcp needs the real result of a handshake, and of a modern `tools/list` to mirror headers.
    rmcp_reads_result: bool,
}

impl Tap {
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Forgets the last request and sets the size limit for the next reply.
    pub(super) fn expect(&self, limit: usize) {
        let mut state = self.state();
        (state.pending, state.reply, state.limit) = (None, None, Some(limit));
        state.notifications.clear();
    }

    pub(super) fn limit(&self) -> usize {
        self.state().limit.unwrap_or(REPLY_LIMIT)
    }

    /// The reply and its size in bytes.
    pub(super) fn take_reply(&self) -> Option<(Reply, usize)> {
        self.state().reply.take()
    }

    pub(super) fn noise(&self) -> Noise {
        self.state().noise.clone()
    }

    pub(super) fn notifications(&self) -> String {
        self.state().notifications.clone()
    }

    /// Turns rmcp's message into what goes on the wire.
    pub(super) fn outgoing(&self, message: &ClientJsonRpcMessage) -> Value {
        let mut message = json!(message);
        if let (Some(method), Some(id)) = (message["method"].as_str(), message.get("id")) {
            let wire_id = if method == "server/discover" { json!(DISCOVER_ID) } else { id.clone() };
            let rmcp_reads_result = matches!(method, "server/discover" | "initialize" | "tools/list");
            self.state().pending = Some(Pending { wire_id: wire_id.clone(), rmcp_id: id.clone(), rmcp_reads_result });
            message["id"] = wire_id;
        }
        message
    }

    /// Takes one JSON value off the wire, and returns what rmcp should see of it.
    pub(super) fn incoming(&self, mut message: Value, size: usize) -> Option<ServerJsonRpcMessage> {
        if !is_message(&message) {
            self.stray(&message.to_string());
            return None;
        }
        let mut state = self.state();
        if message.get("method").is_some() {
            if state.notifications.len() < NOTIFICATIONS_KEPT {
                state.notifications += &format!("{:.NOTIFICATIONS_KEPT$}", message.to_string());
            }
            message.get("id")?;
            state.server_requests += 1;
            return (state.server_requests <= SERVER_REQUEST_LIMIT).then(|| serde_json::from_value(message).ok())?;
        }
        let pending = state.pending.take_if(|pending| pending.is_answered_by(&message))?;
        message["id"] = pending.rmcp_id.clone();
        let whole = pending.rmcp_reads_result.then(|| ServerJsonRpcMessage::deserialize(&message).ok()).flatten();
        state.reply = Some((Reply::from_message(message), size));
        whole.or_else(|| receipt(&pending))
    }

    /// The id on the wire of the request that awaits its reply.
    pub(super) fn pending_id(&self) -> Value {
        self.state().pending.as_ref().map(|pending| pending.wire_id.clone()).unwrap_or_default()
    }

    /// Ends the pending request with a reply that is not a message, such as an HTTP status.
    pub(super) fn conclude(&self, reply: Reply) -> Option<ServerJsonRpcMessage> {
        let mut state = self.state();
        state.reply = Some((reply, 0));
        receipt(&state.pending.take()?)
    }

    pub(super) fn stray(&self, line: &str) {
        self.state().noise.first_line.get_or_insert_with(|| line.trim().chars().take(NOISE_SAMPLE_CHARS).collect());
    }
}

pub(super) fn is_message(value: &Value) -> bool {
    let has = |key| value.get(key).is_some();
    if has("jsonrpc") {
        has("method") || has("id") || has("error")
    } else {
        has("id") && (has("result") || has("error"))
    }
}

impl Pending {
    fn is_answered_by(&self, message: &Value) -> bool {
        match &message["id"] {
            // A server that could not read the request cannot name it. Any other error without an id
            // may be its answer to `notifications/initialized`.
            Value::Null => {
                let code = message["error"]["code"].as_i64();
                code.is_some_and(|code| UNREAD_REQUEST.contains(&code) || self.wire_id == DISCOVER_ID)
            }
            Value::String(text) => text.parse::<u64>().is_ok_and(|number| self.wire_id == number),
            id => *id == self.wire_id,
        }
    }
}

#[derive(Debug)]
pub(super) enum Unreadable {
    /// Nested past what the JSON parser reads.
    TooDeep,
    NotJson,
}

/// Reads a message as JavaScript and Python clients do: they accept half of a surrogate pair, which is what cutting
/// a string through an emoji leaves.
pub(super) fn parse_message(text: &str) -> Result<Value, Unreadable> {
    let escapes = pattern!(r"(?i-u)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})");
    let mend = |found: &Captures| if found.get(1).is_some() { "\u{fffd}".to_owned() } else { found[0].to_owned() };
    let parsed = serde_json::from_str(text).or_else(|_| serde_json::from_str(&escapes.replace_all(text, mend)));
    // serde_json gives this error no kind of its own.
    parsed.map_err(|error| {
        if error.to_string().starts_with("recursion limit") { Unreadable::TooDeep } else { Unreadable::NotJson }
    })
}

/// Tells rmcp that the request is over. The real reply stays in the tap.
fn receipt(pending: &Pending) -> Option<ServerJsonRpcMessage> {
    let error = json!({ "code": -32603, "message": "see the tap" });
    serde_json::from_value(json!({ "jsonrpc": "2.0", "id": pending.rmcp_id, "error": error })).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_a_surrogate_pair_is_read_and_other_escapes_are_kept() {
        assert_eq!(parse_message(r#""\ud83d \ud83d\ude00 \\ud83d""#).unwrap(), "\u{fffd} 😀 \\ud83d");
    }
}
