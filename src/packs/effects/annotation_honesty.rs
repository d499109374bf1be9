//! `annotation-honesty`: a tool marked read-only changes nothing.

use super::attribution::Blame;
use super::exercise::Exercise;
use super::trace::{self, Trace};
use crate::packs::controls::describe_change;
use crate::packs::{CheckInfo, Tally};
use crate::record::{PackId, VerifiedBy, Weight};
use crate::sandbox::Change;

pub(super) use crate::checks::effects::ANNOTATION_HONESTY as INFO;

pub(super) fn judge(exercises: &[Exercise<'_>], blame: &Blame) -> Tally {
    let mut tally = Tally::new(&INFO).or_na("no tool with `readOnlyHint: true` has a harmless call");
    for exercise in exercises.iter().filter(|exercise| exercise.tool.tool.is_read_only()) {
        judge_writes(&mut tally, exercise, blame, "it is marked read-only");
    }
    tally
}

/// `claim` is why the tool should have changed nothing.
pub(super) fn judge_writes(tally: &mut Tally, exercise: &Exercise<'_>, blame: &Blame, claim: &str) {
    let mut clean = true;
    for deed in blame.deeds(exercise.tool) {
        let Trace::File(effect) = &deed.trace else { continue };
        let when = if deed.after_reply { " after its reply" } else { "" };
        let outcome = format!("{claim}, but{when} {}", describe_change(&deed.call, effect));
        let verified_by = if effect.change == Change::Blocked { VerifiedBy::Syscall } else { VerifiedBy::FsObserver };
        tally.saw(trace::severity(effect), &deed.call, &outcome, verified_by);
        clean = false;
    }
    if clean {
        blame.acquit(exercise, tally, "changed nothing", VerifiedBy::FsObserver);
    }
}
