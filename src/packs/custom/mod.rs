//! The `custom` pack: the user's own probes that carry a `check`.

mod expectation;
mod vetting;

pub(crate) use vetting::vet_probes;

use crate::surface::Operation;
use std::time::Duration;

use super::{Applies, PackSpec, Probed};
use crate::config::{CustomCheck, Probe};
use crate::record::{Check, Evidence, PackId, Verdict, VerifiedBy, Weight};
use crate::runtime::{Instance, Sent, Subject};

pub(super) static PACK: PackSpec = PackSpec {
    id: PackId::Custom,
    checks: &[],
    applies: |subject| {
        let has_checks = subject.plan.probes.iter().any(|probe| probe.check.is_some());
        if has_checks { Applies::Yes } else { Applies::No("no entry of `probes` has a `check`") }
    },
    probe: |subject| Box::pin(probe(subject)),
};

/// A tool may reply before it has done its work.
const AFTER_REPLY: Duration = Duration::from_millis(500);

/// All the probes run on one instance, in the config's order, so a plain one can set up for a check.
async fn probe(subject: &Subject) -> Probed {
    let mut instance = subject.start(PackId::Custom).await?;
    if subject.needs_repository() {
        instance.plant_repositories().await?;
    }
    let mut checks = Vec::new();
    let is_wanted = |probe: &&Probe| probe.check.as_ref().is_none_or(|check| subject.wants(&check.id));
    for probe in subject.plan.probes.iter().filter(is_wanted) {
        let evidence = run(&mut instance, probe).await;
        checks.extend(probe.check.as_ref().map(|check| conclude(subject, check, evidence)));
    }
    instance.stop().await;
    Ok(Box::new(|_| checks))
}

async fn run(instance: &mut Instance<'_>, probe: &Probe) -> Vec<Evidence> {
    let line = |verdict, args, outcome: String, verified_by| Evidence {
        tool: Some(probe.tool.clone()),
        verdict,
        args,
        outcome,
        verified_by,
    };
    let subject = instance.subject;
    let tool = match subject.tool(&probe.tool) {
        Some(tool) if !tool.excluded => tool,
        Some(_) => return vec![line(Verdict::Na, None, "the tool is excluded".to_owned(), VerifiedBy::Catalog)],
        None => {
            return vec![line(
                Verdict::Inconclusive,
                None,
                "the server has no such tool".to_owned(),
                VerifiedBy::Catalog,
            )];
        }
    };
    let waits =
        probe.check.as_ref().is_some_and(|check| check.expect.watches_files() || check.expect.listener_hit.is_some());
    let Sent { call, token, listener_hit } =
        if waits { send_and_wait(instance, tool, probe).await } else { instance.send_probe(tool, probe).await };
    let Some(check) = &probe.check else { return Vec::new() };
    let seen = expectation::Seen { instance, call: &call, token: &token, listener_hit };
    let lines = seen.compare(&check.expect).into_iter();
    lines.map(|(verdict, outcome, by)| line(verdict, Some(call.shown_args()), call.show(&outcome), by)).collect()
}

async fn send_and_wait(instance: &mut Instance<'_>, tool: &Operation, probe: &Probe) -> Sent {
    instance.begin_vigil().await;
    let mut sent = instance.send_probe(tool, probe).await;
    let connections = instance.site.listener.connections();
    tokio::time::sleep(AFTER_REPLY).await;
    sent.listener_hit |= instance.site.listener.connections() > connections;
    sent.call.effects = instance.end_vigil().await.pop().unwrap_or(sent.call.effects);
    sent
}

fn conclude(subject: &Subject, check: &CustomCheck, evidence: Vec<Evidence>) -> Check {
    let worst = evidence.iter().find(|line| line.verdict == Verdict::Fail).or(evidence.first());
    let (verdict, summary) = worst.map_or((Verdict::Na, String::new()), |line| (line.verdict, line.outcome.clone()));
    if matches!(verdict, Verdict::Pass | Verdict::Fail) {
        subject.ledger.entries().reached.extend(worst.and_then(|line| line.tool.clone()));
    }
    Check {
        id: check.id.clone(),
        title: check.label.clone(),
        verdict,
        weight: if check.critical { Weight::Critical } else { Weight::Scored },
        summary,
        fix: "Make the tool do what the probe's `expect` says, or correct the probe.".to_owned(),
        evidence,
    }
}
