//! `http-session`: a session id is needed, and cannot be made up.

use super::{must_refuse, with_answers};
use crate::fixtures::Token;
use crate::mcp::SESSION_ID;
use crate::packs::{Check, Input, Tally};
use crate::probe::endpoint::{Endpoint, Examined, Exchanges, Requests, Tampered, forge};
use crate::record::{Verdict, VerifiedBy};

pub(super) static CHECK: Check = Check {
    info: &crate::checks::http::SESSION,
    inputs: &[Input::Requests(&IDS)],
    judge: |results| with_answers(results, &IDS, "the server issues no session id", judge),
};

static IDS: Requests = Requests(requests);

const MIN_LENGTH: usize = 16;
/// Two random ids of the least length all but never differ in fewer places.
const MIN_DIFFERENCES: usize = 4;

fn requests(endpoint: &Endpoint) -> Vec<Tampered> {
    let Some(id) = &endpoint.session else { return Vec::new() };
    let mut lookalike = endpoint.listing().with(SESSION_ID, &forge(id.as_bytes()));
    // Most of it is a real id, which no report should hold.
    lookalike.changes.insert(SESSION_ID.to_owned(), "{a real id with another ending}".into());
    vec![
        Tampered::new(endpoint.listing().without(SESSION_ID), "no session id"),
        Tampered::new(endpoint.listing().with(SESSION_ID, Token::fresh().as_str()), "a made-up session id"),
        Tampered::new(lookalike, "a session id that has the right shape but was never issued"),
    ]
}

fn judge(examined: &Examined, exchanges: &Exchanges) -> Tally {
    let weakness = match &examined.sessions[..] {
        [id, ..] if id.len() < MIN_LENGTH => format!("a session id has fewer than {MIN_LENGTH} characters"),
        [first, second] if first == second => "two sessions were given the same id".to_owned(),
        [first, second] if differences(first.as_bytes(), second.as_bytes()) < MIN_DIFFERENCES => {
            "two sessions were given ids that hardly differ, as a counter's do".to_owned()
        }
        _ => return must_refuse(examined, exchanges, "a missing and a forged session id were refused"),
    };
    Tally::decided(Verdict::Fail, weakness, VerifiedBy::Response)
}

fn differences(one: &[u8], other: &[u8]) -> usize {
    one.len().abs_diff(other.len()) + one.iter().zip(other).filter(|(one, other)| one != other).count()
}
