//! `http-cors`: a browser is not told that any site may use the server.

use http::Method;
use http::header::ACCESS_CONTROL_ALLOW_ORIGIN;

use super::{evidence, pass_if_working, with_answers};
use crate::packs::{Check, Input, Tally};
use crate::probe::endpoint::{Endpoint, Examined, Exchanges, FOREIGN_HOST, Fate, Requests, Tampered};
use crate::record::Verdict;

pub(super) static CHECK: Check = Check {
    info: &crate::checks::http::CORS,
    inputs: &[Input::Requests(&PREFLIGHTS)],
    judge: |results| with_answers(results, &PREFLIGHTS, "", judge),
};

static PREFLIGHTS: Requests = Requests(requests);

fn requests(endpoint: &Endpoint) -> Vec<Tampered> {
    let preflight = |host: String| {
        let origin = endpoint.origin_at(&host);
        let request =
            endpoint.bare(Method::OPTIONS).with("origin", &origin).with("access-control-request-method", "POST");
        Tampered::new(request.with("access-control-request-headers", "content-type"), origin)
    };
    [FOREIGN_HOST.to_owned(), format!("localhost.{FOREIGN_HOST}")].map(preflight).into()
}

fn judge(examined: &Examined, exchanges: &Exchanges) -> Tally {
    let finding = exchanges.answers.iter().find_map(|(Tampered { request, what: origin, .. }, answer)| {
        let allowed = answer.headers.get(ACCESS_CONTROL_ALLOW_ORIGIN).and_then(|allowed| allowed.to_str().ok());
        let (verdict, outcome) = match (answer.fate, allowed) {
            (Fate::Served, Some(allowed)) if allowed == "*" || allowed == origin => {
                (Verdict::Fail, format!("a preflight from {origin} got Access-Control-Allow-Origin: {allowed}"))
            }
            // A browser follows no redirect of a preflight.
            (Fate::Unknown, _) if !answer.status.is_some_and(|status| status.is_redirection()) => {
                (Verdict::Inconclusive, format!("a preflight got {}", answer.summary))
            }
            _ => return None,
        };
        Some(evidence(examined, verdict, request, &outcome))
    });
    let mut tally = Tally::default();
    tally.add(
        finding.unwrap_or_else(|| {
            pass_if_working(examined, exchanges, "a preflight from a foreign origin was not granted")
        }),
    );
    tally
}
