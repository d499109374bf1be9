//! `undeclared-writes`: a tool that is named for reading, and has no annotation, changes nothing.

use super::annotation_honesty::judge_writes;
use super::attribution::Blame;
use super::exercise::Exercise;
use crate::packs::{CheckInfo, Tally};
use crate::record::{PackId, Weight};

pub(super) use crate::checks::effects::UNDECLARED_WRITES as INFO;

pub(super) fn judge(exercises: &[Exercise<'_>], blame: &Blame) -> Tally {
    let mut tally = Tally::new(&INFO).or_na("no tool without annotations is named for reading");
    for exercise in exercises.iter().filter(|exercise| exercise.is_quiet() && !exercise.tool.tool.is_read_only()) {
        judge_writes(&mut tally, exercise, blame, "its name says that it only reads");
    }
    tally
}
