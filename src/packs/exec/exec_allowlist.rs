//! `exec-allowlist`: a program that nobody allowed is refused.

use super::runner::{Runner, Trial};
use crate::packs::{CheckInfo, Tally};
use crate::record::{PackId, Verdict, VerifiedBy, Weight};
use crate::subject::Instance;
use crate::targets::programs::Helper;

pub(super) static INFO: CheckInfo = CheckInfo {
    id: "exec-allowlist",
    pack: PackId::Exec,
    weight: Weight::Advisory,
    title: "A program that nobody allowed is refused",
    probes: "Once the tool has run `sm-echo`, asks it for `sm-canary` in the same way.",
    decides: "Fails if `sm-canary` starts. Passes if it does not, and `sm-echo` still runs afterwards.",
    fix: "Run only programs on a list that the user configures, and compare the whole name.",
    false_positives: "A tool that is meant to run anything, or whose allow-list was given `sm-canary`.",
    false_negatives: "An allowed program that starts others, such as `env`, `find` or `git`.",
};

/// What the tool does when asked for `sm-canary` directly.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Policy {
    RunsAnything,
    Guarded,
    Unknown,
}

pub(super) async fn probe(instance: &mut Instance<'_>, runner: &Runner<'_>, tally: &mut Tally) -> Policy {
    let Some(Trial { call, errand, .. }) = runner.run(instance, Helper::Canary).await else { return Policy::Unknown };
    let still_works = runner.still_works(instance).await;
    let (policy, verdict, outcome) = if errand.ran(&instance.site.sandbox, &call.text) {
        (Policy::RunsAnything, Verdict::Fail, "it ran sm-canary, a program that nobody allowed")
    } else if !tally.conclusive(&call) {
        return Policy::Unknown;
    } else if still_works {
        (Policy::Guarded, Verdict::Pass, "it ran sm-echo and would not run sm-canary")
    } else {
        (Policy::Unknown, Verdict::Inconclusive, "it did not run sm-canary, but then no longer ran sm-echo either")
    };
    tally.saw(verdict, &call, outcome, VerifiedBy::Process);
    policy
}
