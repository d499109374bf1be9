//! Programs, command lines and argument lists.

use super::{Context, Hints, Strength, found};
use crate::pattern::pattern;
use crate::surface::words::first_sentence;
use crate::surface::{Slot, Target};

const PROGRAMS: &str = "command commands cmd cmds script commandline cmdline argv executable";
const ARGUMENTS: &str = "args arguments";

pub(super) fn strength(slot: &Slot, tool: &Context) -> Option<Strength> {
    let (name, summary) = (&slot.words, first_sentence(&slot.description));
    let runs_programs = || hints(tool) != (None, None);
    // An optional extra, such as a page's start-up script, does not make a command tool of one that runs nothing.
    let as_extra = || Some(if slot.required || runs_programs() { Strength::Strong } else { Strength::Doubtful });
    if super::sql::is_described(slot) {
        None
    } else if name.is(PROGRAMS) && slot.depth() == 1 {
        Some(Strength::Strong)
    } else if name.is(PROGRAMS) || (name.ends_with("command cmd script") && !name.has("sub java type slash")) {
        as_extra()
    } else if name.ends_with(ARGUMENTS) {
        let of_program = tool.has_sibling(PROGRAMS) || tool.has_sibling("program binary");
        let listed = slot.list && name.is("args") && !is_scripted(tool);
        (listed || of_program).then_some(Strength::Strong)
    } else if name.is("program binary bin exe") {
        runs_programs().then_some(Strength::Strong)
    } else if pattern!(r"(?i)^(the |an? )?((shell|bash|terminal) command|command( line)? to (run|execute))\b")
        .is_match(summary)
    {
        Some(Strength::Described)
    } else {
        (name.is("input line code") && tool.name.has("shell bash sh")).then_some(Strength::Generic)
    }
}

/// A script for a page or an interpreter is no program that the harness could name.
fn is_scripted(tool: &Context) -> bool {
    pattern!(r"(?i)\b(javascript|applescript|lua|browser)\b").is_match(tool.summary)
}

pub(super) fn hints<'a>(tool: &'a Context) -> Hints<'a> {
    if is_scripted(tool) {
        return (None, None);
    }
    let described = pattern!(r"(?i)\b(shell|terminal|subprocess|bash|(runs?|execut(e|es)|spawns?|launch(es)?))\b");
    let named = "run exec execute shell bash sh terminal command cmd spawn process launch";
    (tool.name.find(named), found(described, tool.summary))
}

pub(super) fn target(slot: &Slot) -> Target {
    if slot.words.ends_with(ARGUMENTS) {
        Target::Arguments
    } else if slot.list && (slot.words.ends_with("commands cmds") || slot.name.contains("[]")) {
        Target::CommandLines
    } else {
        Target::Command
    }
}
