//! Says which packs reached each tool, and lists the tools that were left untested.

use std::cmp::Reverse;

use super::Depth;
use crate::record::{Classification, NotCovered, PackId};
use crate::runtime::{Entries, Gap, Subject, takes_empty_call};
use crate::surface::Operation;

/// Each tool's row, naming only the packs that run.
pub(super) fn classification(subject: &Subject, ran: &[PackId]) -> Vec<Classification> {
    let row = |tool: &Operation| {
        let packs = subject.packs_for(tool).into_iter().filter(|pack| ran.contains(pack)).collect();
        Classification { packs, ..tool.row() }
    };
    subject.tools.iter().map(row).collect()
}

/// Riskiest first. `rows` are in the order of the subject's tools.
pub(super) fn not_covered(subject: &Subject, rows: &[Classification], depth: Depth) -> Vec<NotCovered> {
    let entries = subject.ledger.entries();
    let mut list = Vec::new();
    for (tool, row) in subject.tools.iter().zip(rows) {
        let reached = match depth {
            Depth::List => row.packs.iter().any(|&pack| pack != PackId::Core),
            Depth::Probe => entries.reached.contains(&row.tool),
        };
        let noted = entries.gaps.get(&row.tool).and_then(|by_pack| by_pack.values().next());
        let classified = tool.not_covered().map(|entry| Gap::new(entry.reason, entry.hint));
        let has_a_pack = tool.packs().iter().any(|&pack| pack != PackId::Core);
        let gap = match (noted, classified) {
            _ if reached && subject.has_probe(&row.tool) => beyond_probes(subject, &entries, &row.tool),
            (Some(gap), _) => Some(gap.clone()),
            // A tool with a pack of its own is on the classifier's list for a secondary class.
            (None, Some(gap)) if has_a_pack || !(reached || takes_empty_call(tool)) => Some(gap),
            _ if reached => None,
            _ => Some(unreached(row)),
        };
        list.extend(gap.map(|gap| NotCovered {
            slot: None,
            tool: row.tool.clone(),
            risk: row.risk,
            reason: gap.reason,
            hint: gap.hint,
        }));
    }
    list.sort_by_key(|entry| Reverse(entry.risk));
    list
}

/// A plain probe shows what a tool does with harmless arguments. It is no stand-in for a pack's own probes.
fn beyond_probes(subject: &Subject, entries: &Entries, tool: &str) -> Option<Gap> {
    let has_check = subject.plan.probes.iter().any(|probe| probe.tool == tool && probe.check.is_some());
    let (pack, gap) = entries.gaps.get(tool)?.iter().find(|(pack, _)| **pack != PackId::Effects && !has_check)?;
    let reason = format!("your probe was watched, but a gap in the {pack} pack remains: {}", gap.reason);
    Some(Gap::new(reason, "add a probe that it must refuse, with a `check` and what to `expect`"))
}

fn unreached(row: &Classification) -> Gap {
    if row.packs.iter().all(|&pack| pack == PackId::Core) {
        Gap::new("no pack that could call it was selected", "leave out --pack and `packs`")
    } else {
        Gap::new("no check beyond core reached a verdict on it", "see the evidence of its inconclusive checks")
    }
}
