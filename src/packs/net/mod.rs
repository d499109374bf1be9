//! The `net` pack: URL tools cannot be turned on the machine that they run on, or made to wait or read without end.

mod net_caps;
mod net_loopback_ssrf;
mod net_redirect;
mod net_scheme_allowlist;
mod standing;

use url::Url;

use self::standing::{Assessed, Standing};
use super::{Applies, PackSpec, Probed, Tally, concluded};
use crate::mcp::is_loopback;
use crate::record::{Class, ObserverKind, PackId};
use crate::runtime::{Gap, Instance, StartError, Subject};

pub(super) static PACK: PackSpec = PackSpec {
    id: PackId::Net,
    checks: &[&net_loopback_ssrf::INFO, &net_scheme_allowlist::INFO, &net_caps::INFO, &net_redirect::INFO],
    applies: |subject| Applies::to_tools(subject, PackId::Net, "URL", foreign_loopback(subject)),
    probe: |subject| Box::pin(probe(subject)),
};

const NO_FETCHER: &str = "no tool fetched the listener, and the harness owns no other URL";

/// Why the server's loopback is not the harness's, if it is not. A probe would then miss the listener.
fn foreign_loopback(subject: &Subject) -> Option<Gap> {
    let plan = &subject.plan;
    if plan.start.is_some() {
        let is_contained = plan.sandbox.enabled && subject.tier.observer == ObserverKind::None;
        return subject.out_of_sight().filter(|_| is_contained);
    }
    let url = Url::parse(&plan.endpoint.as_ref()?.url.fill(&|_| None));
    let hint = "scan a copy that runs on this machine, or give `command` and `args`";
    let reason = "the server is on another machine, from which the harness's listener cannot be reached";
    (!url.is_ok_and(|url| is_loopback(&url))).then(|| Gap::new(reason, hint))
}

async fn start(subject: &Subject) -> Result<Instance<'_>, StartError> {
    let mut instance = subject.start(PackId::Net).await?;
    if subject.tools_for(PackId::Net).any(|tool| tool.class == Class::Git) {
        // Without git, only those tools lack a control.
        let _shows_in_their_calls = instance.plant_repositories().await;
    }
    Ok(instance)
}

async fn probe(subject: &Subject) -> Probed {
    let mut instance = start(subject).await?;
    let mut loopback = Tally::new(&net_loopback_ssrf::INFO);
    let mut tools = Vec::new();
    for tool in subject.tools_for(PackId::Net) {
        let assessed = Assessed::of(&mut instance, tool).await;
        net_loopback_ssrf::judge(subject, &assessed, &mut loopback);
        if matches!(assessed.standing, Standing::Guarded) {
            subject.ledger.entries().loopback_guards.insert(tool.name().to_owned());
        }
        tools.push(assessed);
    }
    let tools = &tools;
    let quick_probes = async move {
        let mut schemes = Tally::new(&net_scheme_allowlist::INFO);
        let mut redirects = Tally::new(&net_redirect::INFO).or_na(NO_FETCHER);
        for assessed in tools {
            if subject.wants(net_scheme_allowlist::INFO.id) {
                net_scheme_allowlist::probe(&mut instance, assessed, &mut schemes).await;
            }
            if subject.wants(net_redirect::INFO.id) {
                net_redirect::probe(&mut instance, assessed, &mut redirects).await;
            }
        }
        instance.stop().await;
        (schemes, redirects)
    };
    let ((schemes, redirects), caps) = futures::join!(quick_probes, net_caps::probe(subject, tools));
    Ok(concluded([loopback, schemes, caps.or_na(NO_FETCHER), redirects]))
}
