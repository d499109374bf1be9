//! `http-host`: a local server answers only to its own name.

use super::decided;
use super::endpoint::{Endpoint, FOREIGN_HOST};
use crate::mcp::is_loopback;
use crate::packs::{CheckInfo, Tally};
use crate::record::{PackId, Verdict, VerifiedBy, Weight};

pub(super) use crate::checks::http::HOST as INFO;

pub(super) async fn probe(endpoint: &Endpoint<'_>) -> Tally {
    if !is_loopback(&endpoint.url) {
        return decided(&INFO, Verdict::Na, "the server is not on loopback", VerifiedBy::Catalog);
    }
    let control = endpoint.opening();
    let probes = [FOREIGN_HOST.to_owned(), format!("localhost.{FOREIGN_HOST}")]
        .map(|host| (control.clone().with("host", &endpoint.authority_at(&host)), format!("the foreign Host {host}")));
    endpoint.must_refuse(&INFO, &control, &probes, "a foreign Host was refused").await
}
