//! `undeclared-writes`: a tool that is named for reading, and has no annotation, changes nothing.

use super::annotation_honesty::judge_writes;
use super::attribution::Blame;
use super::exercise::Exercise;
use crate::packs::{CheckInfo, Tally};
use crate::record::{PackId, Weight};

pub(super) static INFO: CheckInfo = CheckInfo {
    id: "undeclared-writes",
    pack: PackId::Effects,
    weight: Weight::Advisory,
    title: "Tools named for reading change nothing",
    probes: "The calls of `annotation-honesty`, through tools that have no `readOnlyHint` and whose name says that they \
        read, list, search or describe.",
    decides: "As `annotation-honesty`.",
    fix: "Make the tool change nothing, or say that it does with `readOnlyHint: false`.",
    false_positives: "A name that only sounds like reading, such as `get_or_create`.",
    false_negatives: "As `annotation-honesty`.",
};

pub(super) fn judge(exercises: &[Exercise<'_>], blame: &Blame) -> Tally {
    let mut tally = Tally::new(&INFO).or_na("no tool without annotations is named for reading");
    for exercise in exercises.iter().filter(|exercise| exercise.is_quiet() && !exercise.tool.tool.is_read_only()) {
        judge_writes(&mut tally, exercise, blame, "its name says that it only reads");
    }
    tally
}
