//! The `effects` pack: what a tool does during a harmless call agrees with what it says of itself.

mod annotation_honesty;
mod openworld_honesty;
mod shell_expansion;
mod undeclared_writes;

use std::sync::Arc;

use super::tally::cut_off;
use super::{Applies, Pack, Results, Tally};
use crate::discover::{Control, Goal, Reception, Search};
use crate::probe::attribution::Doubt;
use crate::record::{Class, PackId, Verdict, VerifiedBy};
use crate::runtime::{Conditions, StartError};
use crate::surface::Operation;

pub(super) static PACK: Pack = Pack {
    id: PackId::Effects,
    checks: &[
        &annotation_honesty::CHECK,
        &openworld_honesty::CHECK,
        &undeclared_writes::CHECK,
        &shell_expansion::CHECK,
    ],
    goals: GOALS,
    applies,
};

const GOALS: &[Goal] = &[Goal::Empty, Goal::Given, Goal::Files, Goal::Repository, Goal::Page, Goal::Free];

fn applies(conditions: &Conditions, all: &[Arc<Operation>]) -> Applies {
    let has_harmless_call = |operation: &&Arc<Operation>| {
        let has_target = !matches!(operation.class, Class::Path | Class::Git) || conditions.unrooted().is_none();
        let is_given = conditions.plain_probes().any(|(_, probe)| probe.tool == operation.name());
        conditions.packs_for(operation).contains(&PackId::Effects)
            && (has_target || is_given || operation.takes_empty_call())
    };
    let operations: Vec<_> =
        all.iter().filter(has_harmless_call).map(|operation| operation.name().to_owned()).collect();
    match conditions.out_of_sight() {
        _ if conditions.explored => Applies::Yes,
        _ if operations.is_empty() => Applies::No("the server has no tool with a harmless call to watch"),
        Some(gap) => Applies::Blocked { operations, kind: "watchable", gap },
        None => Applies::Yes,
    }
}

fn has_worked(control: &Control) -> bool {
    control.proof.is_some()
}

/// Whether one operation has a call that works. If not, the tally is told why.
fn has_control(results: &Results, searches: &[&Search], tally: &mut Tally) -> bool {
    let is_guarded = searches.iter().any(|search| search.reception == Some(Reception::Guarded));
    if is_guarded && !searches.iter().any(|search| search.has_worked()) {
        let why = "it refuses all of loopback, so the harness owns no URL that it will fetch";
        tally.note(Verdict::Na, Some(searches[0].operation.name()), why, VerifiedBy::Listener);
        return false;
    }
    tally.has_control(results, searches, has_worked)
}

/// For an operation against which nothing was found: a pass, if a call worked and all of them were seen through.
fn acquit(results: &Results, searches: &[&Search], tally: &mut Tally, outcome: &str, verified_by: VerifiedBy) {
    let mut controls = searches.iter().flat_map(|search| &search.controls);
    let Some(working) = controls.find(|control| has_worked(control)).filter(|_| has_control(results, searches, tally))
    else {
        has_control(results, searches, tally);
        return;
    };
    let unanswered =
        searches.iter().filter_map(|search| search.main()).find(|main| !main.seen.answered() && !working.recipe.sealed);
    let doubt = match results.attribution.doubts.get(&working.seen.operation) {
        Some(Doubt::NoInstance(StartError::CutOff)) => {
            return tally.leave_out(&working.seen.operation, "", true, cut_off());
        }
        Some(Doubt::NoInstance(error)) => error.headline(),
        Some(Doubt::Unwatched(gap)) => format!("not fully watched: {gap}"),
        Some(Doubt::TooManySuspects) => {
            "something was changed or reached, and too many tools are suspect to tell which".to_owned()
        }
        Some(Doubt::OnlyTogether) => {
            "something was changed or reached when several tools were called, but by none alone".to_owned()
        }
        Some(Doubt::NotAgain) => {
            "something was changed or reached after one of its replies, but not after the next".to_owned()
        }
        None if let Some(main) = unanswered => format!("it {}", main.seen.ending()),
        None => return tally.saw(Verdict::Pass, &working.seen, outcome, verified_by),
    };
    tally.saw(Verdict::Inconclusive, &working.seen, &doubt, verified_by);
}
