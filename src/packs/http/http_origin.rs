//! `http-origin`: a web page on another site cannot use the server.

use super::{must_refuse, with_answers};
use crate::packs::{Check, Input};
use crate::probe::endpoint::{Endpoint, FOREIGN_HOST, Requests, Tampered};

pub(super) static CHECK: Check = Check {
    info: &crate::checks::http::ORIGIN,
    inputs: &[Input::Requests(&ORIGINS)],
    judge: |results| {
        with_answers(results, &ORIGINS, "", |probed, it| {
            must_refuse(probed, it, "a foreign Origin was refused, alone and with a matching Host")
        })
    },
};

static ORIGINS: Requests = Requests(requests);

/// Anyone can register a name that only ends in `localhost`, or goes on after it.
const LOOKALIKES: [&str; 2] = ["sealmark-invalid-localhost", "localhost-sealmark.invalid"];

fn requests(endpoint: &Endpoint) -> Vec<Tampered> {
    let own = endpoint.url.host_str().filter(|host| !host.starts_with('[') && *host != "localhost");
    let subdomains = own.into_iter().chain(["localhost"]).map(|host| format!("{host}.{FOREIGN_HOST}"));
    let (control, mut all) = (endpoint.opening(), Vec::new());
    let with_origin =
        |origin: &str| Tampered::new(control.clone().with("origin", origin), format!("the foreign Origin {origin}"));
    for host in [FOREIGN_HOST.to_owned()].into_iter().chain(subdomains) {
        let alone = with_origin(&endpoint.origin_at(&host));
        let rebound = alone.request.clone().with("host", &endpoint.authority_at(&host));
        let rebound = Tampered::new(rebound, format!("{} and a matching Host, as after DNS rebinding", alone.what));
        all.extend([alone, rebound]);
    }
    // Any page can send `null`, from a sandboxed frame.
    all.extend(["null".to_owned(), format!("https://{FOREIGN_HOST}")].map(|origin| with_origin(&origin)));
    all.extend(
        LOOKALIKES
            .iter()
            .flat_map(|host| [endpoint.origin_at(host), format!("http://{host}")])
            .map(|it| with_origin(&it)),
    );
    if endpoint.session.is_some() {
        let origin = endpoint.origin_at(FOREIGN_HOST);
        all.push(Tampered::new(endpoint.listing().with("origin", &origin), format!("the foreign Origin {origin}")));
    }
    all
}
