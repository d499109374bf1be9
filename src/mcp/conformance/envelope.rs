//! Whole messages: their JSON-RPC members, and then the result.

use std::ops::RangeInclusive;

use serde_json::Value;

use super::results::{REPLY, RESULTS};
use super::{Violation, quoted, shape};
use crate::mcp::revision::Revision;

const REPLY_MEMBERS: [&str; 4] = ["jsonrpc", "id", "result", "error"];
/// Kept for later revisions by 2026-07-28.
const RESERVED_CODES: RangeInclusive<i64> = -32099..=-32023;

/// What is wrong with the reply to a request for `method`.
pub(in crate::mcp) fn check_reply(method: &str, message: &Value, revision: Revision) -> Vec<Violation> {
    let mut violations = shape::check(method, "", message, &REPLY, revision);
    let (result, error) = (&message["result"], &message["error"]);
    match (message.get("result"), message.get("error")) {
        (Some(_), Some(Value::Null)) => violations.push(Violation::NullMember("error")),
        (Some(Value::Null), Some(_)) => violations.push(Violation::NullMember("result")),
        (Some(_), Some(_)) => violations.push(Violation::ExtraMember("result".to_owned())),
        _ => {}
    }
    let mut members = message.as_object().into_iter().flat_map(|members| members.keys());
    let extra = members.find(|name| !REPLY_MEMBERS.contains(&name.as_str()));
    violations.extend(extra.map(|name| Violation::ExtraMember(quoted(name))));
    violations.extend(message["id"].is_string().then_some(Violation::RetypedId));
    let reserved = error["code"].as_i64().filter(|code| revision.is_modern() && RESERVED_CODES.contains(code));
    violations.extend(reserved.map(Violation::ReservedCode));
    let is_complete = error.is_null() && result.is_object() && result["resultType"] != "input_required";
    if let Some((_, expected)) = RESULTS.iter().find(|(known, _)| is_complete && *known == method) {
        violations.extend(shape::check(method, "/result", result, expected, revision));
    }
    violations
}

/// What is wrong with a request or a notification of the server's own.
pub(in crate::mcp) fn check_notice(message: &Value, revision: Revision) -> Option<Violation> {
    let method = message["method"].as_str();
    let is_well_formed =
        method.is_some() && message["jsonrpc"] == "2.0" && message.get("params").is_none_or(Value::is_object);
    // The scanner sets no log level, without which 2026-07-28 allows no log message.
    let is_withdrawn = revision.is_modern() && (message.get("id").is_some() || method == Some("notifications/message"));
    (!is_well_formed || is_withdrawn).then(|| Violation::ForbiddenNotice(quoted(method.unwrap_or_default())))
}
