//! Sorts what a server sends: the pending request's reply, a late one, a notification, or a request of its own.

use rmcp::model::ServerJsonRpcMessage;
use serde_json::{Value, json};

use super::{Carrier, DISCOVER, DISCOVER_ID, Pending, State, Tap, Unnamed};
use crate::mcp::conformance::{Violation, check_mirrored, check_notice, check_reply, has_mirrored};
use crate::mcp::limits::{Size, cut};
use crate::mcp::message::Parsed;
use crate::mcp::reply::Reply;
use crate::mcp::revision::Revision;

/// Answers queue without bound if the server does not read them.
const SERVER_REQUEST_LIMIT: usize = 1_000;
/// rmcp parses the server's requests into several copies.
const SERVER_REQUEST_BYTES: usize = 64 * 1024;
const NOTIFICATIONS_KEPT: usize = 60 * 1024;
/// Parse error and invalid request.
const UNREAD_REQUEST: [i64; 2] = [-32700, -32600];

impl Tap {
    /// Takes a message or a batch off the wire, and returns what rmcp should see of it.
    pub(in crate::mcp) fn incoming(&self, parsed: Parsed) -> Vec<ServerJsonRpcMessage> {
        let Parsed { value, size, was_mended } = parsed;
        let mut state = self.state();
        if was_mended {
            state.note(Violation::InvalidUnicode);
        }
        let Value::Array(batch) = value else { return Vec::from_iter(state.take(value, size)) };
        let passed = batch.into_iter().filter_map(|message| state.take(message, size)).collect();
        // Judged afterwards, since the batch may hold the handshake's answer.
        if state.revision != Revision::V2025_03_26 {
            state.note(Violation::Batch);
        }
        passed
    }

    /// Whether this is the reply to the pending request, by its id.
    pub(in crate::mcp) fn awaits(&self, message: &Value) -> bool {
        message.get("method").is_none() && numeric_id(message).is_some_and(|id| self.pending_id() == Some(id))
    }
}

impl State {
    fn take(&mut self, message: Value, size: Size) -> Option<ServerJsonRpcMessage> {
        if message.get("method").is_some() { self.take_notice(message, size) } else { self.take_reply(message, size) }
    }

    fn take_notice(&mut self, message: Value, size: Size) -> Option<ServerJsonRpcMessage> {
        check_notice(&message, self.revision).into_iter().for_each(|violation| self.note(violation));
        if self.notifications.len() < NOTIFICATIONS_KEPT {
            self.notifications += cut(&message.to_string(), NOTIFICATIONS_KEPT, &self.secrets);
        }
        let method = message["method"].as_str()?;
        self.list_changed |= method.starts_with("notifications/") && method.ends_with("/list_changed");
        message.get("id")?;
        self.server_requests += 1;
        let is_answered = self.server_requests <= SERVER_REQUEST_LIMIT && size.bytes <= SERVER_REQUEST_BYTES;
        is_answered.then(|| serde_json::from_value(message).ok())?
    }

    fn take_reply(&mut self, message: Value, size: Size) -> Option<ServerJsonRpcMessage> {
        let pending = if message["id"].is_null() { self.claim_unnamed(&message) } else { self.claim(&message) }?;
        self.unnamed = Unnamed::default();
        let greets = self.read_greeting(&pending.method, &message["result"]);
        // A server of an older revision owes `server/discover` no particular answer.
        if greets || pending.method != DISCOVER {
            check_reply(&pending.method, &message, self.revision).into_iter().for_each(|it| self.note(it));
        }
        let reply = Reply::from_message(message);
        let for_rmcp = match (pending.method.as_str(), &reply) {
            (DISCOVER | "initialize", Reply::Result(result)) => Some(("result", result.clone())),
            (DISCOVER | "initialize", Reply::Error(error)) => Some(("error", error.clone())),
            ("tools/list", Reply::Result(page)) if self.carrier == Carrier::Http && self.revision.is_modern() => {
                Some(("result", self.mirrored_tools(page)))
            }
            _ => None,
        };
        self.reply = Some((reply, size));
        let whole = for_rmcp.map(|(member, value)| json!({ "jsonrpc": "2.0", "id": pending.rmcp_id, member: value }));
        whole.and_then(|whole| serde_json::from_value(whole).ok()).or_else(|| pending.receipt())
    }

    fn claim(&mut self, message: &Value) -> Option<Pending> {
        let id = numeric_id(message);
        let pending = self.pending.take_if(|pending| Some(pending.wire_id) == id);
        let is_known = |id| id == DISCOVER_ID || self.subscription == Some(id) || self.abandoned.remove(&id);
        if pending.is_none() && !id.is_some_and(is_known) {
            self.note(Violation::UnaskedReply);
        }
        pending
    }

    /// A server that could not read a request cannot name it, so whatever was sent before comes first.
    fn claim_unnamed(&mut self, message: &Value) -> Option<Pending> {
        let code = message["error"]["code"].as_i64();
        let is_unread = code.is_some_and(|code| UNREAD_REQUEST.contains(&code));
        if code.is_some() && self.unnamed.requests > 0 {
            self.unnamed.requests -= 1;
            return None;
        }
        if self.unnamed.notifications > 0 && self.carrier == Carrier::Stdio {
            self.unnamed.notifications -= 1;
            self.note(Violation::AnsweredNotification);
            return None;
        }
        let pending = self.pending.take_if(|pending| is_unread || code.is_some() && pending.method == DISCOVER);
        if pending.is_none() {
            self.note(Violation::UnaskedReply);
        }
        pending
    }

    /// Learns the revision from the answer to a handshake. False for any other result.
    fn read_greeting(&mut self, method: &str, result: &Value) -> bool {
        self.revision = match (method, result["protocolVersion"].as_str()) {
            // Whatever date it names, a server that takes `initialize` speaks a revision that has it.
            ("initialize", Some(version)) => Revision::named(version).min(Revision::V2025_11_25),
            (DISCOVER, _)
                if result["supportedVersions"].as_array().is_some_and(|all| all.contains(&json!("2026-07-28"))) =>
            {
                Revision::V2026_07_28
            }
            _ => return false,
        };
        let announces = |list: &&str| result["capabilities"][list]["listChanged"] == true;
        self.announces_changes = ["tools", "prompts", "resources"].iter().any(announces);
        true
    }

    /// All that rmcp needs of a list: the tools with arguments that it has to repeat in headers.
    fn mirrored_tools(&mut self, page: &Value) -> Value {
        let mut room = Size::HANDSHAKE;
        let mut tools = Vec::new();
        for tool in page["tools"].as_array().into_iter().flatten().filter(|tool| has_mirrored(&tool["inputSchema"])) {
            check_mirrored(tool).into_iter().for_each(|violation| self.note(violation));
            if let Some(size) = Size::of(&tool["inputSchema"].to_string(), room) {
                room = room.less(size);
                tools.push(json!({ "name": tool["name"], "inputSchema": tool["inputSchema"] }));
            }
        }
        json!({ "resultType": "complete", "tools": tools, "ttlMs": 0, "cacheScope": "private" })
    }
}

/// Clients also take a number that comes back as a string, or as `1.0`.
fn numeric_id(message: &Value) -> Option<u64> {
    match &message["id"] {
        Value::String(text) => text.parse().ok(),
        id => id.as_f64().filter(|id| id.fract() == 0.0 && *id >= 0.0).map(|id| id as u64),
    }
}
