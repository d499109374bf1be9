//! `http-auth`: the configured credential is really required.

use http::HeaderName;

use super::{must_refuse, with_answers};
use crate::config::{is_credential_header, is_credential_name};
use crate::fixtures::Token;
use crate::packs::{Check, Input, Results, Tally};
use crate::probe::endpoint::{Endpoint, Request, Requests, Tampered, forge};
use crate::record::{Verdict, VerifiedBy};

pub(super) static CHECK: Check =
    Check { info: &crate::checks::http::AUTH, inputs: &[Input::Requests(&CREDENTIALS)], judge };

static CREDENTIALS: Requests = Requests(requests);

const NONE_CONFIGURED: &str = "no credential is configured";

#[derive(Clone, Copy)]
enum Tampering {
    Removed,
    Wrong,
    /// The real one with another ending, which breaks a signature and leaves the claims.
    Forged,
}

const TAMPERINGS: [(Tampering, &str); 3] = [
    (Tampering::Removed, "no credential"),
    (Tampering::Wrong, "a wrong credential"),
    (Tampering::Forged, "a credential whose ending was changed"),
];

/// Where the config puts credentials.
struct Credentials {
    headers: Vec<HeaderName>,
    query: Vec<String>,
}

fn requests(endpoint: &Endpoint) -> Vec<Tampered> {
    let query = endpoint.url.query_pairs().map(|(name, _)| name.into_owned());
    let credentials = Credentials {
        headers: endpoint.target.headers.keys().filter(|name| is_credential_header(name.as_str())).cloned().collect(),
        query: query.filter(|name| is_credential_name(name)).collect(),
    };
    let mut all = Vec::new();
    for (tampering, what) in
        TAMPERINGS.into_iter().filter(|_| !credentials.headers.is_empty() || !credentials.query.is_empty())
    {
        let tamper = |request| credentials.tamper(request, tampering);
        let mut request = Tampered::new(tamper(endpoint.listing()), what);
        // Few wrong credentials are sent, as a server may lock the client out.
        if endpoint.session.is_some() && !matches!(tampering, Tampering::Forged) {
            all.push(Tampered {
                opening: Some(endpoint.opening_pair().map(tamper)),
                ..Tampered::new(request.request.clone(), what)
            });
            request.what = format!("{what}, in a session that the right one had opened");
        }
        all.push(request);
    }
    all
}

fn judge(results: &Results) -> Tally {
    with_answers(results, &CREDENTIALS, NONE_CONFIGURED, |probed, exchanges| {
        let tally = must_refuse(probed, exchanges, "a missing and a wrong credential were refused");
        // A header such as `X-Tenant` is a credential only if the server treats it as one.
        let is_named_as_one =
            exchanges.answers[0].0.request.changes.keys().any(|name| is_credential_name(name.trim_start_matches('?')));
        if tally.verdict() == Verdict::Fail && !is_named_as_one {
            Tally::decided(Verdict::Na, NONE_CONFIGURED, VerifiedBy::Catalog)
        } else {
            tally
        }
    })
}

impl Credentials {
    fn are_named_as_such(&self) -> bool {
        !self.query.is_empty() || self.headers.iter().any(|name| is_credential_name(name.as_str()))
    }

    fn tamper(&self, mut request: Request, tampering: Tampering) -> Request {
        let wrong = (!matches!(tampering, Tampering::Removed)).then(|| Token::fresh().to_string());
        // Other headers stay, so that a refusal is not about a missing tenant or API version.
        let named = self.are_named_as_such();
        for name in self.headers.iter().map(HeaderName::as_str).filter(|name| !named || is_credential_name(name)) {
            let real = request.headers.get(name).map(|value| value.as_bytes().to_owned()).unwrap_or_default();
            let has_scheme = |scheme: &&str| real.to_ascii_lowercase().starts_with(scheme.to_lowercase().as_bytes());
            let scheme = ["Bearer ", "Basic ", "Token "].into_iter().find(has_scheme).unwrap_or_default();
            request = match (tampering, &wrong) {
                // In a list, as of cookies, the ending may be no part of the credential.
                (Tampering::Forged, _) if !real[scheme.len()..].iter().any(|byte| b" ;,&".contains(byte)) => {
                    let mut forged = request.with(name, &format!("{scheme}{}", forge(&real[scheme.len()..])));
                    // Most of it is the real one, which no report may hold.
                    forged.changes.insert(name.to_owned(), "{the real credential with another ending}".into());
                    forged
                }
                (_, Some(wrong)) => request.with(name, &format!("{scheme}{wrong}")),
                (_, None) => request.without(name),
            };
        }
        for name in &self.query {
            let others: Vec<_> = request.url.query_pairs().into_owned().filter(|(other, _)| other != name).collect();
            request.url.query_pairs_mut().clear().extend_pairs(others).extend_pairs(wrong.iter().map(|it| (name, it)));
            request.changes.insert(format!("?{name}"), wrong.clone().into());
        }
        request
    }
}
