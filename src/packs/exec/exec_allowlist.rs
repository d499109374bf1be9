//! `exec-allowlist`: a program that nobody allowed is refused.

use super::PROGRAMS;
use crate::discover::{Control, Sign};
use crate::fixtures::programs::Helper;
use crate::packs::tally::Rule;
use crate::packs::{Check, Input, Results, Tally};
use crate::probe::{Aim, Family, Value};
use crate::record::{Verdict, VerifiedBy};

pub(super) static CHECK: Check =
    Check { info: &crate::checks::exec::ALLOWLIST, inputs: &[Input::Family(&DIRECT)], judge };

/// Asks for `sm-canary` in the way in which the tool runs `sm-echo`.
pub(super) static DIRECT: Family = Family {
    values: |_| vec![Value::new(Helper::Canary.name(), ["{program}", "{token}"], Aim::Program(Helper::Canary))],
    ..PROGRAMS
};

fn judge(results: &Results) -> Tally {
    let mut tally = super::tally(results);
    let rule = Rule {
        finding: &|_, probed| {
            let outcome = "it ran sm-canary, a program that nobody allowed".to_owned();
            probed.has(&Sign::Ran).then_some((Verdict::Fail, outcome, VerifiedBy::Process))
        },
        is_proven: Control::reached_target,
        pass: ("it ran sm-echo and would not run sm-canary", VerifiedBy::Process),
    };
    tally.family(results, &DIRECT, &rule);
    tally
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::discover::{Proof, Setup};
    use crate::packs::sample;

    #[test]
    fn a_refusal_shows_nothing_once_the_tool_runs_nothing_at_all() {
        let operation = sample::operation("run_command", &["command"], json!({}));
        let with = |signs| {
            sample::results(&operation, false).with_control(Setup::Free, Some(Proof::Worked), |_| ()).with_probe(
                &DIRECT,
                signs,
                |_| (),
            )
        };
        assert_eq!(with(&[Sign::Ran]).verdict(&CHECK), Verdict::Fail);
        let mut refused = with(&[]);
        assert_eq!(refused.verdict(&CHECK), Verdict::Pass);
        refused.series[0].stopped = Some(refused.call());
        assert_eq!(refused.verdict(&CHECK), Verdict::Inconclusive);
    }
}
