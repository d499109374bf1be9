//! `http-protocol-version`: a revision that does not exist is refused with 400.

use http::StatusCode;

use super::{evidence, pass_if_working, with_answers};
use crate::packs::{Check, Input, Tally};
use crate::probe::endpoint::{Endpoint, Examined, Exchanges, Fate, Requests, Tampered, VERSION_HEADER, VERSION_KEY};
use crate::record::Verdict;

pub(super) static CHECK: Check = Check {
    info: &crate::checks::http::PROTOCOL_VERSION,
    inputs: &[Input::Requests(&UNKNOWN)],
    judge: |results| {
        let too_old = format!("the server speaks a revision before {FIRST_WITH_HEADER}, which has no version header");
        with_answers(results, &UNKNOWN, &too_old, judge)
    },
};

static UNKNOWN: Requests = Requests(requests);

const UNKNOWN_VERSION: &str = "1999-01-01";
const FIRST_WITH_HEADER: &str = "2025-06-18";

fn requests(endpoint: &Endpoint) -> Vec<Tampered> {
    let mut request = endpoint.listing().with(VERSION_HEADER, UNKNOWN_VERSION);
    if endpoint.is_modern() {
        request.body["params"]["_meta"][VERSION_KEY] = UNKNOWN_VERSION.into();
    }
    // Revisions are dates, so they sort as text.
    let has_header = endpoint.lists.protocol_version.as_str() >= FIRST_WITH_HEADER;
    Vec::from_iter(has_header.then(|| Tampered::new(request, format!("the protocol version {UNKNOWN_VERSION}"))))
}

fn judge(examined: &Examined, exchanges: &Exchanges) -> Tally {
    let (Tampered { request, what, .. }, answer) = &exchanges.answers[0];
    let got = format!("{} with {what} got {}", request.name(), answer.summary);
    let mut tally = Tally::default();
    tally.add(match answer.fate {
        _ if answer.status == Some(StatusCode::BAD_REQUEST) => pass_if_working(examined, exchanges, &got),
        Fate::Served => evidence(examined, Verdict::Fail, request, &format!("{got} and was served")),
        Fate::Unknown if answer.status != Some(StatusCode::INTERNAL_SERVER_ERROR) => {
            evidence(examined, Verdict::Inconclusive, request, &got)
        }
        Fate::Refused | Fate::Unknown => evidence(examined, Verdict::Part, request, &format!("{got}, not 400")),
    });
    tally
}
