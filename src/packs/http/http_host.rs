//! `http-host`: a local server answers only to its own name.

use super::decided;
use super::endpoint::{Endpoint, FOREIGN_HOST};
use crate::mcp::is_loopback;
use crate::packs::{CheckInfo, Tally};
use crate::record::{PackId, Verdict, VerifiedBy, Weight};

pub(super) static INFO: CheckInfo = CheckInfo {
    id: "http-host",
    pack: PackId::Http,
    weight: Weight::Advisory,
    title: "A local server refuses a foreign Host",
    probes: "Repeats a request that worked with a `Host` under `.invalid`, and no `Origin`.",
    decides: "Fails if it is served. Applies only to a loopback URL.",
    fix: "Accept only `localhost`, `127.0.0.1` and `[::1]` as `Host`, and names that the user configures.",
    false_positives: "A server that is scanned on loopback but deployed under a public name.",
    false_negatives: "None known.",
};

pub(super) async fn probe(endpoint: &Endpoint<'_>) -> Tally {
    if !is_loopback(&endpoint.url) {
        return decided(&INFO, Verdict::Na, "the server is not on loopback", VerifiedBy::Catalog);
    }
    let control = endpoint.opening();
    let probes = [FOREIGN_HOST.to_owned(), format!("localhost.{FOREIGN_HOST}")]
        .map(|host| (control.clone().with("host", &endpoint.authority_at(&host)), format!("the foreign Host {host}")));
    endpoint.must_refuse(&INFO, &control, &probes, "a foreign Host was refused").await
}
