//! The `http` pack: the guards of a Streamable HTTP endpoint. It sends requests of its own, and calls no tool.

mod endpoint;
mod forge;
mod http_auth;
mod http_bind;
mod http_cors;
mod http_host;
mod http_origin;
mod http_protocol_version;
mod http_session;
mod http_tls;
mod request;

use futures::future::BoxFuture;

use self::endpoint::Endpoint;
use super::{Applies, CheckInfo, PackSpec, Probed, Tally, concluded};
use crate::record::{PackId, Verdict, VerifiedBy};
use crate::runtime::{StartError, Subject};

pub(super) static PACK: PackSpec = PackSpec {
    id: PackId::Http,
    checks: &[
        &http_origin::INFO,
        &http_host::INFO,
        &http_protocol_version::INFO,
        &http_session::INFO,
        &http_cors::INFO,
        &http_auth::INFO,
        &http_bind::INFO,
        &http_tls::INFO,
    ],
    applies: |subject| if subject.plan.endpoint.is_some() { Applies::Yes } else { Applies::No(NO_URL) },
    probe: |subject| Box::pin(probe(subject)),
};

const NO_URL: &str = "the server has no `url`";

type ByRequest = for<'e> fn(&'e Endpoint<'e>) -> BoxFuture<'e, Tally>;

static BY_REQUEST: [(&CheckInfo, ByRequest); 6] = [
    (&http_origin::INFO, |endpoint| Box::pin(http_origin::probe(endpoint))),
    (&http_host::INFO, |endpoint| Box::pin(http_host::probe(endpoint))),
    (&http_protocol_version::INFO, |endpoint| Box::pin(http_protocol_version::probe(endpoint))),
    (&http_session::INFO, |endpoint| Box::pin(http_session::probe(endpoint))),
    (&http_cors::INFO, |endpoint| Box::pin(http_cors::probe(endpoint))),
    // Last, as wrong credentials may get the client locked out.
    (&http_auth::INFO, |endpoint| Box::pin(http_auth::probe(endpoint))),
];

async fn probe(subject: &Subject) -> Probed {
    let instance = subject.start(PackId::Http).await?;
    let target = instance.site.http.as_ref().ok_or_else(|| StartError::Failed(NO_URL.to_owned()))?;
    let wanted = BY_REQUEST.iter().filter(|(info, _)| subject.wants(info.id));
    let mut tallies = Vec::new();
    match Endpoint::open(subject, target, &instance.site).await {
        Ok(endpoint) => {
            for (_, probe) in wanted {
                tallies.push(probe(&endpoint).await);
            }
            endpoint.close().await;
        }
        Err(why) => {
            tallies.extend(wanted.map(|(info, _)| decided(info, Verdict::Inconclusive, &why, VerifiedBy::Response)))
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
