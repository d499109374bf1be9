//! `protocol`: every message is well formed, by the revision of MCP that the server speaks.

mod breaches;

use std::collections::HashSet;
use std::mem::discriminant;

use crate::mcp::{Revision, Violation, check_tool};
use crate::packs::{Check, Input, Results, Tally};
use crate::record::Verdict::{Fail, Part, Pass};
use crate::record::{PackId, VerifiedBy};

pub(super) static CHECK: Check =
    Check { info: &crate::checks::core::PROTOCOL, inputs: &[Input::Lists, Input::Journal], judge };

const SHORTEST_DESCRIPTION: usize = 10;

fn judge(results: &Results) -> Tally {
    let (mut tally, lists) = (Tally::new(results, PackId::Core), &results.lists);
    let revision = Revision::named(&lists.protocol_version);
    // A list that needs a backend which the sandbox blocked says nothing about the protocol.
    let fault = lists.tools.fault.clone().filter(|_| lists.blocked.is_empty());
    for fault in fault.into_iter().chain(lists.unreadable().map(|(_, reason)| reason)) {
        tally.note(Fail, None, fault, VerifiedBy::Catalog);
    }
    let mut names = HashSet::new();
    for tool in results.tools().map(|operation| &operation.tool) {
        let mut note = |verdict, outcome: &str| tally.note(verdict, Some(&tool.name), outcome, VerifiedBy::Catalog);
        if !names.insert(&tool.name) {
            note(Fail, "another tool has the same name");
        }
        for violation in check_tool(&tool.definition, revision) {
            let (verdict, outcome) =
                breaches::judge(&violation.scrubbed(&|text| super::quote(results, text)), revision);
            note(verdict, &outcome);
        }
        if tool.description().trim().chars().nth(SHORTEST_DESCRIPTION - 1).is_none() {
            note(Part, "the description is under 10 characters");
        }
    }
    for (operation, violation) in seen_on_the_wire(results) {
        let (verdict, outcome) = breaches::judge(violation, revision);
        tally.note(verdict, operation, outcome, VerifiedBy::Response);
    }
    let has_others = lists.others().iter().any(|(_, listing)| !listing.entries.is_empty());
    let (verdict, outcome) = match (results.tools().count(), tally.verdict()) {
        (_, Fail) => return tally,
        (0, _) if !has_others || lists.tools.fault.is_some() => (Part, "the server lists no tools".to_owned()),
        (_, Part) => return tally,
        (0, _) => (Pass, "the prompts and resources are well formed".to_owned()),
        (count, _) => (Pass, format!("{count} of {count} tools are well formed")),
    };
    tally.note(verdict, None, outcome, VerifiedBy::Catalog);
    tally
}

/// What is wrong with a result belongs to its operation. Anything else is a habit of the server's, and which call met
/// it is chance, so it is told once.
fn seen_on_the_wire(results: &Results) -> Vec<(Option<&str>, &Violation)> {
    let (mut of_results, mut habits) = (Vec::new(), Vec::new());
    for (operation, violation) in &results.journal.violations {
        match violation {
            Violation::Misshapen { place, .. } if place == "/jsonrpc" => habits.push(violation),
            Violation::Misshapen { .. }
            | Violation::EarlyContent(_)
            | Violation::MirroredHeader { .. }
            | Violation::Unserved(_)
            | Violation::OutputMissing
            | Violation::OutputMismatch(_)
            | Violation::OutputFormat(_) => of_results.push((operation.as_deref(), violation)),
            _ => habits.push(violation),
        }
    }
    habits.sort();
    habits.dedup_by_key(|violation| discriminant(*violation));
    habits.into_iter().map(|violation| (None, violation)).chain(of_results).collect()
}
