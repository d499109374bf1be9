//! The `http` pack: the guards of a Streamable HTTP endpoint. It sends requests of its own, and calls no tool.

mod endpoint;
mod http_auth;
mod http_bind;
mod http_cors;
mod http_host;
mod http_origin;
mod http_protocol_version;
mod http_session;
mod http_tls;
mod request;

use self::endpoint::Endpoint;
use super::{Applies, CheckInfo, PackSpec, Probed, Tally, concluded};
use crate::record::{PackId, Verdict, VerifiedBy};
use crate::subject::{StartError, Subject};

pub(super) static PACK: PackSpec = PackSpec {
    id: PackId::Http,
    checks: &[
        &http_origin::INFO,
        &http_host::INFO,
        &http_auth::INFO,
        &http_protocol_version::INFO,
        &http_session::INFO,
        &http_cors::INFO,
        &http_bind::INFO,
        &http_tls::INFO,
    ],
    applies: |subject| if subject.plan.endpoint.is_some() { Applies::Yes } else { Applies::No(NO_URL) },
    probe: |subject| Box::pin(probe(subject)),
};

const NO_URL: &str = "the server has no `url`";

async fn probe(subject: &Subject) -> Probed {
    let instance = subject.start(PackId::Http).await?;
    let target = instance.site.http.as_ref().ok_or_else(|| StartError::Failed(NO_URL.to_owned()))?;
    let mut tallies = Vec::new();
    match Endpoint::open(subject, target, &instance.site).await {
        Ok(endpoint) => {
            // A check that is switched off sends nothing.
            macro_rules! run {
                ($($check:ident),*) => {$(
                    if subject.wants($check::INFO.id) {
                        tallies.push(Box::pin($check::probe(&endpoint)).await);
                    }
                )*};
            }
            run!(http_origin, http_host, http_auth, http_protocol_version, http_session, http_cors);
            endpoint.close().await;
        }
        Err(why) => {
            let by_request = PACK.checks.iter().take_while(|info| info.id != http_bind::INFO.id);
            tallies.extend(by_request.map(|info| decided(info, Verdict::Inconclusive, &why, VerifiedBy::Response)));
        }
    }
    tallies.extend([http_bind::judge(&instance, &target.url).await, http_tls::judge(&target.url)]);
    instance.stop().await;
    Ok(concluded(tallies))
}

/// A check that one fact decides.
fn decided(info: &'static CheckInfo, verdict: Verdict, outcome: &str, verified_by: VerifiedBy) -> Tally {
    let mut tally = Tally::new(info);
    tally.note(verdict, None, outcome, verified_by);
    tally
}
