//! `http-auth`: the configured credential is really required.

use http::HeaderName;

use super::decided;
use super::endpoint::Endpoint;
use super::forge::forge;
use super::request::{Fate, Request};
use crate::config::{is_credential_header, is_credential_name};
use crate::fixtures::Token;
use crate::packs::{CheckInfo, Tally};
use crate::record::{PackId, Verdict, VerifiedBy, Weight};

pub(super) use crate::checks::http::AUTH as INFO;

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

pub(super) async fn probe(endpoint: &Endpoint<'_>) -> Tally {
    let query = endpoint.url.query_pairs().map(|(name, _)| name.into_owned());
    let credentials = Credentials {
        headers: endpoint.target.headers.keys().filter(|name| is_credential_header(name.as_str())).cloned().collect(),
        query: query.filter(|name| is_credential_name(name)).collect(),
    };
    let none_configured = || decided(&INFO, Verdict::Na, "no credential is configured", VerifiedBy::Catalog);
    if credentials.headers.is_empty() && credentials.query.is_empty() {
        return none_configured();
    }
    let (control, mut probes, mut sessions) = (endpoint.listing(), Vec::new(), Vec::new());
    let mut is_unsure = false;
    for (tampering, what) in TAMPERINGS {
        let tamper = |request| credentials.tamper(request, tampering);
        // Few wrong credentials are sent, as a server may lock the client out.
        if endpoint.session.is_none() || matches!(tampering, Tampering::Forged) {
            probes.push((tamper(control.clone()), what.to_owned()));
            continue;
        }
        let opened = endpoint.handshake(&tamper).await;
        is_unsure |= matches!(opened.fate, Fate::Unknown);
        if opened.fate == Fate::Served {
            probes.push((tamper(endpoint.listing_in(opened.session())), what.to_owned()));
            sessions.push(opened.session().filter(|id| Some(id) != endpoint.session.as_ref()));
        }
        probes.push((tamper(control.clone()), format!("{what}, in a session that the right one had opened")));
    }
    let mut tally =
        endpoint.must_refuse(&INFO, &control, &probes, "a missing and a wrong credential were refused").await;
    if is_unsure {
        let outcome = "a handshake without the credential was neither served nor refused";
        tally.note(Verdict::Inconclusive, None, outcome, VerifiedBy::Response);
    }
    for session in sessions {
        endpoint.end_session(session).await;
    }
    // A header such as `X-Tenant` is a credential only if the server treats it as one.
    if tally.verdict() == Verdict::Fail && !credentials.are_named_as_such() { none_configured() } else { tally }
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
