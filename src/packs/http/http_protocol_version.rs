//! `http-protocol-version`: a revision that does not exist is refused with 400.

use http::StatusCode;

use super::decided;
use super::endpoint::{Endpoint, VERSION_HEADER, VERSION_KEY};
use super::request::Fate;
use crate::packs::{CheckInfo, Tally};
use crate::record::{PackId, Verdict, VerifiedBy, Weight};

pub(super) use crate::checks::http::PROTOCOL_VERSION as INFO;

const UNKNOWN_VERSION: &str = "1999-01-01";
const FIRST_WITH_HEADER: &str = "2025-06-18";

pub(super) async fn probe(endpoint: &Endpoint<'_>) -> Tally {
    // Revisions are dates, so they sort as text.
    if endpoint.offer.protocol_version.as_str() < FIRST_WITH_HEADER {
        let why = format!("the server speaks a revision before {FIRST_WITH_HEADER}, which has no version header");
        return decided(&INFO, Verdict::Na, &why, VerifiedBy::Catalog);
    }
    let control = endpoint.listing();
    let mut request = control.clone().with(VERSION_HEADER, UNKNOWN_VERSION);
    if endpoint.is_modern() {
        request.body["params"]["_meta"][VERSION_KEY] = UNKNOWN_VERSION.into();
    }
    let answer = endpoint.send(&request).await;
    let got = format!("{} with the protocol version {UNKNOWN_VERSION} got {}", request.name(), answer.summary);
    let mut tally = Tally::new(&INFO);
    tally.add(match answer.fate {
        _ if answer.status == Some(StatusCode::BAD_REQUEST) => endpoint.pass_if_working(&control, &request, &got).await,
        Fate::Served => endpoint.evidence(Verdict::Fail, &request, &format!("{got} and was served")),
        Fate::Refused => endpoint.evidence(Verdict::Part, &request, &format!("{got}, not 400")),
        Fate::Unknown => endpoint.evidence(Verdict::Inconclusive, &request, &got),
    });
    tally
}
