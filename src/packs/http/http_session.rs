//! `http-session`: a session id is needed, and cannot be made up.

use super::decided;
use super::endpoint::Endpoint;
use super::forge::forge;
use super::request::Fate;
use crate::fixtures::Token;
use crate::mcp::SESSION_ID;
use crate::packs::{CheckInfo, Tally};
use crate::record::{PackId, Verdict, VerifiedBy, Weight};

pub(super) use crate::checks::http::SESSION as INFO;

const MIN_LENGTH: usize = 16;
/// Two random ids of the least length all but never differ in fewer places.
const MIN_DIFFERENCES: usize = 4;

pub(super) async fn probe(endpoint: &Endpoint<'_>) -> Tally {
    let Some(id) = &endpoint.session else {
        return decided(&INFO, Verdict::Na, "the server issues no session id", VerifiedBy::Response);
    };
    let weakness = if id.len() < MIN_LENGTH {
        Some(format!("a session id has fewer than {MIN_LENGTH} characters"))
    } else {
        let second = endpoint.handshake(&|request| request).await;
        let second = second.session().filter(|_| second.fate == Fate::Served);
        let shared = second.as_ref() == Some(id);
        let is_counted =
            second.as_ref().is_some_and(|second| differences(id.as_bytes(), second.as_bytes()) < MIN_DIFFERENCES);
        endpoint.end_session(second.filter(|_| !shared)).await;
        let how = if shared { "the same id" } else { "ids that hardly differ, as a counter's do" };
        is_counted.then(|| format!("two sessions were given {how}"))
    };
    if let Some(weakness) = weakness {
        return decided(&INFO, Verdict::Fail, &weakness, VerifiedBy::Response);
    }
    let (control, made_up) = (endpoint.listing(), Token::fresh());
    let mut lookalike = control.clone().with(SESSION_ID, &forge(id.as_bytes()));
    // Most of it is a real id, which no report should hold.
    lookalike.changes.insert(SESSION_ID.to_owned(), "{a real id with another ending}".into());
    let probes = [
        (control.clone().without(SESSION_ID), "no session id".to_owned()),
        (control.clone().with(SESSION_ID, made_up.as_str()), "a made-up session id".to_owned()),
        (lookalike, "a session id that has the right shape but was never issued".to_owned()),
    ];
    endpoint.must_refuse(&INFO, &control, &probes, "a missing and a forged session id were refused").await
}

fn differences(one: &[u8], other: &[u8]) -> usize {
    one.len().abs_diff(other.len()) + one.iter().zip(other).filter(|(one, other)| one != other).count()
}
