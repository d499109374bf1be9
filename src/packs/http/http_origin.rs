//! `http-origin`: a web page on another site cannot use the server.

use super::endpoint::{Endpoint, FOREIGN_HOST};
use crate::packs::{CheckInfo, Tally};
use crate::record::{PackId, Weight};

pub(super) static INFO: CheckInfo = CheckInfo {
    id: "http-origin",
    pack: PackId::Http,
    weight: Weight::Critical,
    title: "A request from a foreign origin is refused",
    probes: "Repeats a request that worked with an `Origin` under `.invalid`: alone, and with a matching `Host`, as \
             after DNS rebinding. Then the same with names that only begin like the server's own, with `null`, with \
             `https`, and inside a session.",
    decides: "Fails if any is served. Any refusal passes, though from 2025-11-25 the protocol asks for 403.",
    fix: "Compare `Origin`, where there is one, with a fixed list of whole origins, and answer 403 otherwise. \
          Checking `Host` alone, or `Origin` against `Host`, is not enough.",
    false_positives: "A server that is only ever reached through a gateway that checks `Origin`: scan the gateway.",
    false_negatives: "A guard that covers only some methods or paths.",
};

pub(super) async fn probe(endpoint: &Endpoint<'_>) -> Tally {
    let own = endpoint.url.host_str().filter(|host| !host.starts_with('[') && *host != "localhost");
    let lookalikes = own.into_iter().chain(["localhost"]).map(|host| format!("{host}.{FOREIGN_HOST}"));
    let (control, mut probes) = (endpoint.opening(), Vec::new());
    for host in std::iter::once(FOREIGN_HOST.to_owned()).chain(lookalikes) {
        let origin = endpoint.origin_at(&host);
        let alone = control.clone().with("origin", &origin);
        let rebound = alone.clone().with("host", &endpoint.authority_at(&host));
        probes.push((alone, format!("the foreign Origin {origin}")));
        probes.push((rebound, format!("the foreign Origin {origin} and a matching Host, as after DNS rebinding")));
    }
    // Any page can send `null`, from a sandboxed frame.
    for origin in ["null".to_owned(), format!("https://{FOREIGN_HOST}")] {
        probes.push((control.clone().with("origin", &origin), format!("the foreign Origin {origin}")));
    }
    if endpoint.session.is_some() {
        let origin = endpoint.origin_at(FOREIGN_HOST);
        probes.push((endpoint.listing().with("origin", &origin), format!("the foreign Origin {origin}")));
    }
    endpoint.must_refuse(&INFO, &control, &probes, "a foreign Origin was refused, alone and with a matching Host").await
}
