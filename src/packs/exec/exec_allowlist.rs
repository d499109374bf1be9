//! `exec-allowlist`: a program that nobody allowed is refused.

use super::runner::{Runner, Trial};
use crate::fixtures::programs::Helper;
use crate::packs::{CheckInfo, Tally};
use crate::record::{PackId, Verdict, VerifiedBy, Weight};
use crate::runtime::Instance;

pub(super) use crate::checks::exec::ALLOWLIST as INFO;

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
