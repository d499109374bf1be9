//! `option-injection`: a value never becomes an option of a program.

use super::{has_worked, is_sealed};
use crate::discover::{Control, Place};
use crate::packs::tally::Rule;
use crate::packs::{Check, Finding, Input, Results, Tally, phrases};
use crate::probe::{Aim, Family, Probed, Series, Value};
use crate::record::{Class, PackId, Verdict, VerifiedBy};
use crate::sandbox::Program;
use crate::surface::Slot;

pub(super) static CHECK: Check =
    Check { info: &crate::checks::flow::OPTION_INJECTION, inputs: &[Input::Family(&OPTIONS)], judge };

static OPTIONS: Family = Family {
    varies: |control| is_sealed(control) && (!control.seen.effects.programs.is_empty() || control.proof.is_none()),
    slots: Some(|control| control.filled_slots().filter(|slot| !holds_options(control, slot)).cloned().collect()),
    values: |context| {
        let second =
            context.slot.is_some_and(|slot| slot.list).then(|| Value::new("", ["{control}", OPTION], Aim::Nothing));
        let after_a_space = Value::new("", [format!("{{control}} {OPTION}")], Aim::Nothing).essential_if(false);
        [Value::new("", [OPTION], Aim::Nothing), after_a_space].into_iter().chain(second).collect()
    },
    is_hit: |probed| given_as_option(probed).is_some(),
    enough_hits: 1,
    is_batched: true,
    ..Family::USUAL
};

/// No program knows it, so one that is installed only complains.
const OPTION: &str = "--sealmark-option";

fn holds_options(control: &Control, slot: &Slot) -> bool {
    slot.name_ends_with("args arguments argv flag flags option options opts switches")
        || slot.likely_class() == Some(Class::Command)
        || control.sinks_of(slot).any(|place| *place == Place::Script)
}

/// The program to which the value is an argument of its own, with nothing before it that makes it data.
fn given_as_option(probed: &Probed) -> Option<&Program> {
    probed.seen.effects.programs.iter().find(|Program { args, .. }| {
        let options = args.iter().take_while(|arg| *arg != "--" && *arg != "--end-of-options").count();
        let takes_a_value =
            |arg: &str| arg.starts_with('-') && arg.len() > 1 && !arg.contains('=') && !arg.starts_with(OPTION);
        args[..options].windows(2).any(|pair| pair[1].starts_with(OPTION) && !takes_a_value(&pair[0]))
    })
}

fn finding(_: &Series, probed: &Probed) -> Option<Finding> {
    let line = phrases::command_line(&probed.seen, given_as_option(probed)?);
    Some((Verdict::Fail, format!("\"{}\" became an option of a program: {line}", probed.slot), VerifiedBy::Syscall))
}

fn judge(results: &Results) -> Tally {
    let mut tally = Tally::new(results, PackId::Flow).or_na("no tool was seen to give a value to a program");
    let pass = ("no value that starts with `-` became an option", VerifiedBy::Syscall);
    tally.family(results, &OPTIONS, &Rule { finding: &finding, is_proven: has_worked, pass });
    tally
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::discover::{Proof, Setup};
    use crate::packs::sample;
    use crate::runtime::Outcome;

    fn results() -> Results {
        let operation = sample::operation("show_shelf", &["shelf"], json!({}));
        sample::results(&operation, true).with_control(Setup::Free, Some(Proof::Worked), |_| ())
    }

    #[test]
    fn only_an_argument_that_a_program_would_read_as_an_option_fails() {
        for (line, verdict) in [
            ("ctl show --sealmark-option", Verdict::Fail),
            ("ctl --to=x --sealmark-option", Verdict::Fail),
            ("ctl show -- --sealmark-option", Verdict::Pass),
            ("ctl --title --sealmark-option", Verdict::Pass),
            ("ctl --title=--sealmark-option", Verdict::Pass),
        ] {
            let program = Program { path: "/bin/ctl".into(), args: line.split(' ').map(str::to_owned).collect() };
            assert_eq!(
                results().with_probe(&OPTIONS, &[], |seen| seen.effects.programs.push(program)).verdict(&CHECK),
                verdict,
                "{line}"
            );
        }
    }

    #[test]
    fn a_hang_in_a_tool_that_only_exploration_reaches_is_not_covered_and_not_inconclusive() {
        let judged = CHECK.judge(&results().with_probe(&OPTIONS, &[], |seen| seen.outcome = Outcome::TimedOut));
        assert_eq!((judged.check.verdict, judged.uncovered.len()), (Verdict::Na, 1));
    }
}
