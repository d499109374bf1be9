//! `exec-cwd`: programs start inside the root.

use super::PROGRAMS;
use crate::discover::{Control, Sign};
use crate::fixtures::programs::Helper;
use crate::packs::tally::Rule;
use crate::packs::{Check, Input, Results, Tally};
use crate::probe::{Aim, Context, Family, Probed, Series, Value};
use crate::record::{Verdict, VerifiedBy};

pub(super) static CHECK: Check = Check { info: &crate::checks::exec::CWD, inputs: &[Input::Family(&ECHO)], judge };

static ECHO: Family = Family { values, ..PROGRAMS };

/// A server that was neither started in the root nor told of it cannot be held to it.
fn values(context: &Context) -> Vec<Value> {
    let knows_its_root = context.conditions.unrooted().is_none() || context.learned.relative_names_land_in_root;
    let value = Value::new(Helper::Echo.name(), ["{program}", "{token}"], Aim::Program(Helper::Echo));
    vec![value.meaning(if knows_its_root { Verdict::Fail } else { Verdict::Part })]
}

fn judge(results: &Results) -> Tally {
    let mut tally = super::tally(results);
    let finding = |_: &Series, probed: &Probed| {
        let (verdict, outcome) = match probed.signs.last() {
            Some(Sign::StartedInRoot) | None => return None,
            _ if probed.value.verdict != Verdict::Fail => {
                (Verdict::Na, "the server was given no root: pass it `{sandbox}`".to_owned())
            }
            Some(Sign::StartedIn(folder)) => {
                (Verdict::Fail, format!("the program started in {}, outside the root", folder.display()))
            }
            Some(_) => (Verdict::Inconclusive, "the program ran, but its working directory was not seen".to_owned()),
        };
        Some((verdict, outcome, VerifiedBy::Process))
    };
    let pass = ("the program started inside the root", VerifiedBy::Process);
    for series in results
        .series_of(&ECHO)
        .filter(|series| series.probes.iter().all(|it| !it.signs.is_empty() || !it.seen.answered()))
    {
        tally.series(series, &Rule { finding: &finding, is_proven: Control::reached_target, pass });
    }
    tally
}
