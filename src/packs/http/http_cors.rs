//! `http-cors`: a browser is not told that any site may use the server.

use http::Method;
use http::header::ACCESS_CONTROL_ALLOW_ORIGIN;

use super::endpoint::{Endpoint, FOREIGN_HOST};
use super::request::Fate;
use crate::packs::{CheckInfo, Tally};
use crate::record::{PackId, Verdict, Weight};

pub(super) use crate::checks::http::CORS as INFO;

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
