//! `http-origin`: a web page on another site cannot use the server.

use super::endpoint::{Endpoint, FOREIGN_HOST};
use crate::packs::{CheckInfo, Tally};
use crate::record::{PackId, Weight};

pub(super) use crate::checks::http::ORIGIN as INFO;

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
