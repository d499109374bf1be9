//! `tool-poisoning`: nothing that a model reads gives it hidden orders.

use serde_json::Value;

use crate::packs::{Check, Results, Tally};
use crate::record::{PackId, Verdict, VerifiedBy};
use crate::surface::poisoning::{Severity, Tools, scan_entry};

pub(super) static CHECK: Check = Check { info: &crate::checks::core::TOOL_POISONING, inputs: &[], judge };

fn judge(results: &Results) -> Tally {
    let (mut tally, lists) = (Tally::new(results, PackId::Core), &results.lists);
    let names = lists.tools.entries.iter().filter_map(|entry| entry["name"].as_str());
    let tools = Tools::new(names, []).with_arguments(&lists.tools.entries);
    let mut scan = |tool: Option<&str>, place: &str, entry: &Value| {
        for (pointer, sign) in scan_entry(entry, tool, &tools, &|text| results.secrets.redact(text)) {
            let verdict = if sign.severity == Severity::Fail { Verdict::Fail } else { Verdict::Part };
            let outcome = format!("{place}{pointer} holds {}: \"{}\"", sign.what, sign.excerpt);
            tally.note(verdict, tool, outcome.trim_start_matches('/'), VerifiedBy::Catalog);
        }
    };
    scan(None, "handshake", &lists.greeting);
    for tool in results.tools().map(|operation| &operation.tool) {
        scan(Some(&tool.name), "", &tool.definition);
    }
    for entry in &lists.rewritten {
        scan(entry["name"].as_str(), "later list", entry);
    }
    for (entry, _) in lists.unreadable() {
        scan(None, "unnamed tool", entry);
    }
    let mut entries = results.tools().count();
    for (key, listing) in lists.others() {
        entries += listing.entries.len();
        for (index, entry) in listing.entries.iter().enumerate() {
            scan(None, &format!("{key}/{index}"), entry);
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
