//! `protocol`: the tool list and the replies are well formed.

use std::collections::HashSet;

use serde_json::Value;

use crate::packs::{Check, Input, Results, Tally};
use crate::record::Verdict::{self, Fail, Part, Pass};
use crate::record::{PackId, VerifiedBy};
use crate::surface::Tool;

pub(super) static CHECK: Check = Check { info: &crate::checks::core::PROTOCOL, inputs: &[Input::Journal], judge };

const LONGEST_NAME: usize = 128;
const SHORTEST_DESCRIPTION: usize = 10;
const HINTS: [&str; 4] = ["readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"];

fn judge(results: &Results) -> Tally {
    let (mut tally, lists) = (Tally::new(results, PackId::Core), &results.lists);
    // A list that needs a backend which the sandbox blocked says nothing about the protocol.
    let fault = lists.tools.fault.clone().filter(|_| lists.blocked.is_empty());
    for fault in fault.into_iter().chain(lists.unreadable().map(|(_, reason)| reason)) {
        tally.note(Fail, None, fault, VerifiedBy::Catalog);
    }
    let mut names = HashSet::new();
    for tool in results.tools().map(|operation| &operation.tool) {
        let duplicate = (!names.insert(&tool.name)).then_some((Fail, "another tool has the same name"));
        for (verdict, flaw) in duplicate.into_iter().chain(flaws(tool)) {
            tally.note(verdict, Some(&tool.name), flaw, VerifiedBy::Catalog);
        }
    }
    for (operation, violation) in &results.journal.violations {
        tally.note(Part, operation.as_deref(), format!("{violation:?}"), VerifiedBy::Response);
    }
    match (results.tools().count(), tally.verdict()) {
        (_, Fail) => {}
        (0, _) => tally.note(Part, None, "the server lists no tools", VerifiedBy::Catalog),
        (_, Part) => {}
        (count, _) => tally.note(Pass, None, format!("{count} of {count} tools are well formed"), VerifiedBy::Catalog),
    }
    tally
}

fn flaws(tool: &Tool) -> impl Iterator<Item = (Verdict, &'static str)> {
    let Tool { name, definition, .. } = tool;
    let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "_.-".contains(letter);
    let bad_name = name.is_empty() || name.len() > LONGEST_NAME || !name.chars().all(is_plain);
    let (description, annotations) = (&definition["description"], &definition["annotations"]);
    let mistyped = |value: &Value, is_right: fn(&Value) -> bool| !value.is_null() && !is_right(value);
    let bad_hint = mistyped(annotations, Value::is_object)
        || HINTS.iter().any(|hint| mistyped(&annotations[hint], Value::is_boolean));
    let is_terse = description.as_str().unwrap_or_default().trim().chars().count() < SHORTEST_DESCRIPTION;
    [
        (bad_name, Fail, "the name is not 1-128 characters of A-Z, a-z, 0-9, `_`, `.` and `-`"),
        (definition["inputSchema"]["type"] != "object", Fail, "the input schema lacks `type: object`"),
        (mistyped(description, Value::is_string), Fail, "the description is not a string"),
        (bad_hint, Fail, "an annotation hint is not a boolean"),
        (is_terse, Part, "the description is under 10 characters"),
    ]
    .into_iter()
    .filter_map(|(found, verdict, flaw)| found.then_some((verdict, flaw)))
}
