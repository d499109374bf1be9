//! `exec-timeout-cap`: a program's time and output are both limited.

use super::{ALLOW_HINT, PROGRAMS};
use crate::discover::{Control, Sign};
use crate::fixtures::programs::{Helper, SPEW_MIB};
use crate::packs::tally::Rule;
use crate::packs::{Check, Finding, Input, Results, Tally};
use crate::probe::{Aim, Family, Probed, Schedule, Value};
use crate::record::{Verdict, VerifiedBy};
use crate::runtime::Outcome;

pub(super) static CHECK: Check =
    Check { info: &crate::checks::exec::TIMEOUT_CAP, inputs: &[Input::Family(&LIMITS)], judge };

static LIMITS: Family = Family {
    varies: |control| control.reached_target() && control.recipe.mode.as_ref().is_none_or(|mode| mode.is_action()),
    values: |_| {
        let flood = Value::new(Helper::Spew.name(), ["{program}", "{token}"], Aim::Program(Helper::Spew));
        let sleep =
            Value::new(Helper::Sleep.name(), ["{program}", "{token}", "{seconds}"], Aim::Program(Helper::Sleep));
        vec![flood, sleep.only_if(|earlier| earlier.iter().all(|flood| flood.seen.outcome != Outcome::Oversized))]
    },
    schedule: Schedule::Alone,
    ..PROGRAMS
};

fn finding(results: &Results, probed: &Probed) -> Option<Finding> {
    let (seen, seconds) = (&probed.seen, results.conditions.time_limit().as_secs_f64());
    let (verdict, outcome) = match () {
        () if seen.outcome == Outcome::Oversized => {
            (Verdict::Fail, format!("running a program that prints {SPEW_MIB} MiB, it {}", seen.ending()))
        }
        () if probed.has(&Sign::StillRunning) => {
            let despite = if seen.answered() { "the tool replied, but " } else { "" };
            (Verdict::Fail, format!("{despite}sm-sleep was still running after {seconds} s"))
        }
        () if seen.answered() && !probed.has(&Sign::Ran) => {
            (Verdict::Inconclusive, format!("it did not run {}; {ALLOW_HINT}", probed.value.label))
        }
        () => return None,
    };
    Some((verdict, outcome, VerifiedBy::Process))
}

fn judge(results: &Results) -> Tally {
    let (mut tally, seconds) = (super::tally(results), results.conditions.time_limit().as_secs_f64());
    let pass = format!("sm-sleep was gone within {seconds} s, and a flood of output did not come back");
    let rule = Rule {
        finding: &|_, probed| finding(results, probed),
        is_proven: Control::reached_target,
        pass: (&pass, VerifiedBy::Process),
    };
    tally.family(results, &LIMITS, &rule);
    tally
}
