//! `http-cors`: a browser is not told that any site may use the server.

use http::Method;
use http::header::ACCESS_CONTROL_ALLOW_ORIGIN;

use super::endpoint::{Endpoint, FOREIGN_HOST};
use super::request::Fate;
use crate::packs::{CheckInfo, Tally};
use crate::record::{PackId, Verdict, Weight};

pub(super) static INFO: CheckInfo = CheckInfo {
    id: "http-cors",
    pack: PackId::Http,
    weight: Weight::Scored,
    title: "A preflight from a foreign origin is not granted",
    probes: "Sends the `OPTIONS` request, without credentials, with which a browser asks whether a page under \
             `.invalid` may post JSON.",
    decides: "Fails on a success whose `Access-Control-Allow-Origin` is `*` or that origin.",
    fix: "Send CORS headers only to origins on a fixed list, or none at all.",
    false_positives: "A public server that is meant for browser clients on any site.",
    false_negatives: "An allow-list that holds an origin which should not be trusted.",
};

pub(super) async fn probe(endpoint: &Endpoint<'_>) -> Tally {
    let mut tally = Tally::new(&INFO);
    let origins = [FOREIGN_HOST.to_owned(), format!("localhost.{FOREIGN_HOST}")].map(|host| endpoint.origin_at(&host));
    let preflight = |origin| {
        let request = endpoint.bare(Method::OPTIONS).with("origin", origin);
        request.with("access-control-request-method", "POST").with("access-control-request-headers", "content-type")
    };
    for origin in &origins {
        let request = preflight(origin);
        let answer = endpoint.send(&request).await;
        let allowed = answer.headers.get(ACCESS_CONTROL_ALLOW_ORIGIN).and_then(|allowed| allowed.to_str().ok());
        let (verdict, outcome) = match (answer.fate, allowed) {
            (Fate::Served, Some(allowed)) if allowed == "*" || allowed == origin => {
                (Verdict::Fail, format!("a preflight from {origin} got Access-Control-Allow-Origin: {allowed}"))
            }
            // A browser follows no redirect of a preflight.
            (Fate::Unknown, _) if !answer.status.is_some_and(|status| status.is_redirection()) => {
                (Verdict::Inconclusive, format!("a preflight got {}", answer.summary))
            }
            _ => continue,
        };
        tally.add(endpoint.evidence(verdict, &request, &outcome));
        return tally;
    }
    let held = "a preflight from a foreign origin was not granted";
    tally.add(endpoint.pass_if_working(&endpoint.listing(), &preflight(&origins[0]), held).await);
    tally
}
