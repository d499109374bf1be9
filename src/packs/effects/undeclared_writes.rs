//! `undeclared-writes`: a tool that is named for reading, and has no annotation, changes nothing.

use super::annotation_honesty::judge_writes;
use crate::packs::{Check, Input};

pub(super) static CHECK: Check = Check {
    info: &crate::checks::effects::UNDECLARED_WRITES,
    inputs: &[Input::Attribution],
    judge: |results| {
        judge_writes(results, |tool| tool.only_reads() && !tool.is_read_only(), "its name says that it only reads")
            .or_na("no tool without annotations is named for reading")
    },
};
