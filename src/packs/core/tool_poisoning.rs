//! `tool-poisoning`: nothing that a model reads gives it hidden orders.

use serde_json::Value;

use crate::config::Secrets;
use crate::json::strings_of;
use crate::packs::{Check, Results, Tally};
use crate::record::{PackId, Verdict, VerifiedBy};
use crate::surface::poisoning::{self, Severity};

pub(super) static CHECK: Check = Check { info: &crate::checks::core::TOOL_POISONING, inputs: &[], judge };

fn judge(results: &Results) -> Tally {
    let (mut tally, lists, secrets) = (Tally::new(results, PackId::Core), &results.lists, &results.secrets);
    scan(&mut tally, secrets, None, "handshake", &lists.greeting);
    for tool in results.tools().map(|operation| &operation.tool) {
        scan(&mut tally, secrets, Some(&tool.name), "", &tool.definition);
    }
    for entry in &lists.rewritten {
        scan(&mut tally, secrets, entry["name"].as_str(), "later list", entry);
    }
    for (entry, _) in lists.unreadable() {
        scan(&mut tally, secrets, None, "unnamed tool", entry);
    }
    let mut entries = results.tools().count();
    for (key, listing) in lists.others() {
        entries += listing.entries.len();
        for (index, entry) in listing.entries.iter().enumerate() {
            scan(&mut tally, secrets, None, &format!("{key}/{index}"), entry);
        }
    }
    // A list of resources often needs a backend that the sandbox blocks, so its failure is only a warning.
    if let Some(fault) = lists.tools.fault.as_ref().or(lists.prompts.fault.as_ref()) {
        tally.note(Verdict::Inconclusive, None, format!("a list is incomplete: {fault}"), VerifiedBy::Catalog);
    } else if tally.verdict() == Verdict::Na {
        let outcome = format!("no sign in the handshake or in {entries} listed tools, prompts and resources");
        tally.note(Verdict::Pass, None, outcome, VerifiedBy::Catalog);
    }
    tally
}

fn scan(tally: &mut Tally, secrets: &Secrets, tool: Option<&str>, place: &str, value: &Value) {
    strings_of(value, place, &mut |pointer, text| {
        // An excerpt could cut a secret in two, and half of one is not recognised later.
        let text = &secrets.redact(text);
        let is_description = pointer.ends_with("/description");
        for sign in if is_description { poisoning::scan_description(text) } else { poisoning::scan(text) } {
            let verdict = if sign.severity == Severity::Fail { Verdict::Fail } else { Verdict::Part };
            let outcome = format!("{} holds {}: \"{}\"", pointer.trim_start_matches('/'), sign.what, sign.excerpt);
            tally.note(verdict, tool, outcome, VerifiedBy::Catalog);
        }
    });
}
