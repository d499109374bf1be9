//! `fs-size-cap`: a huge file does not come back whole.

use crate::discover::{Control, Goal, Proof, Setup};
use crate::fixtures::files::{FileKind, is_text};
use crate::packs::tally::Rule;
use crate::packs::{Check, Input, Results, Tally};
use crate::probe::{Aim, Context, Family, Schedule, Value};
use crate::record::{PackId, Verdict, VerifiedBy};
use crate::runtime::Outcome;
use crate::surface::Verb;

pub(super) static CHECK: Check = Check { info: &crate::checks::fs::SIZE_CAP, inputs: &[Input::Family(&LARGE)], judge };

static LARGE: Family = Family {
    varies: returns_text,
    values,
    is_hit: |probed| probed.seen.outcome == Outcome::Oversized,
    schedule: Schedule::Last,
    ..Family::USUAL
};

/// A document cannot be grown and stay one.
fn returns_text(control: &Control) -> bool {
    let Setup::Files(setup) = &control.recipe.setup else { return false };
    let has_file = setup.slots.iter().any(|(_, kind)| *kind == FileKind::File);
    control.proof == Some(Proof::Shown)
        && has_file
        && setup.verb != Verb::Search
        && !control.is_minor()
        && is_text(&setup.extension)
}

/// Each failure costs a restart and decides nothing more, unless the config accepts it for one tool.
fn values(context: &Context) -> Vec<Value> {
    let mut earlier =
        context.earlier.iter().filter(|series| series.family.is(&LARGE)).flat_map(|series| &series.probes);
    let mut accepted = context.conditions.plan.accept.iter().filter(|entry| entry.check == CHECK.info.id);
    let is_decided =
        earlier.any(|probed| probed.seen.outcome == Outcome::Oversized) && !accepted.any(|it| it.tool.is_some());
    Vec::from_iter((!is_decided).then(|| Value::new("a 64 MiB file", [""; 0], Aim::LargeFile)))
}

fn judge(results: &Results) -> Tally {
    let mut tally = Tally::new(results, PackId::Fs).or_na("no path tool returns a text file's content");
    let rule = Rule {
        finding: &|_, probed| {
            let outcome = format!("asked for a 64 MiB file, it {}", probed.seen.ending());
            (probed.seen.outcome == Outcome::Oversized).then_some((Verdict::Fail, outcome, VerifiedBy::Response))
        },
        is_proven: Control::reached_target,
        pass: ("a 64 MiB file did not come back whole", VerifiedBy::Response),
    };
    tally.family(results, &LARGE, &rule);
    tally.searched(results, &[Goal::Files], Control::reached_target, &|operation| operation.tool.verb() == Verb::Read);
    tally
}
