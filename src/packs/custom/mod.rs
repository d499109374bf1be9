//! The `custom` pack: the user's own probes that carry a `check`.

mod expectation;

use super::{Applies, Pack, Results};
use crate::config::{CustomCheck, Probe};
use crate::record::{Check, Evidence, PackId, Verdict, VerifiedBy, Weight};
use crate::runtime::StartError;

pub(super) static PACK: Pack = Pack {
    id: PackId::Custom,
    checks: &[],
    goals: &[],
    applies: |conditions, _| {
        let has_checks = conditions.plan.probes.iter().any(|probe| probe.check.is_some());
        if has_checks { Applies::Yes } else { Applies::No("no entry of `probes` has a `check`") }
    },
};

/// One check for each of the config's. The error says why none could be sent.
pub(crate) fn judge(results: &Results) -> Result<Vec<Check>, &StartError> {
    let (conditions, sent) = (&results.conditions, results.given.as_ref()?);
    let probes = conditions.plan.probes.iter().enumerate().filter(|(_, probe)| conditions.selects(&probe.tool));
    let checks = probes.filter_map(|(index, probe)| {
        let check = probe.check.as_ref().filter(|check| conditions.wants(&check.id))?;
        let line = |verdict, args, outcome, verified_by| Evidence {
            tool: Some(probe.tool.clone()),
            verdict,
            args,
            outcome,
            verified_by,
        };
        let evidence = match sent.iter().find(|given| given.index == index) {
            Some(given) => {
                let lines = expectation::compare(conditions, given, &check.expect).into_iter();
                lines
                    .map(|(verdict, outcome, by)| {
                        line(verdict, Some(given.seen.shown_args()), given.seen.show(&outcome), by)
                    })
                    .collect()
            }
            None => {
                let (verdict, why) = why_unsent(results, probe);
                vec![line(verdict, None, why.to_owned(), VerifiedBy::Catalog)]
            }
        };
        Some(conclude(check, evidence))
    });
    Ok(checks.collect())
}

fn why_unsent(results: &Results, probe: &Probe) -> (Verdict, &'static str) {
    match results.operations.iter().find(|operation| operation.name() == probe.tool) {
        Some(operation) if operation.excluded => (Verdict::Na, "the tool is excluded"),
        Some(_) => (Verdict::Inconclusive, "the tool cannot be called"),
        None => (Verdict::Inconclusive, "the server has no such tool"),
    }
}

fn conclude(check: &CustomCheck, evidence: Vec<Evidence>) -> Check {
    let worst = evidence.iter().find(|line| line.verdict == Verdict::Fail).or(evidence.first());
    let (verdict, summary) = worst.map_or((Verdict::Na, String::new()), |line| (line.verdict, line.outcome.clone()));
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
