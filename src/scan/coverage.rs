//! Says which packs reached each tool, and lists what was left untested: whole operations, and slots of tested ones.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::Depth;
use super::judging::Judgement;
use crate::packs::{Results, Uncovered};
use crate::record::{Class, Classification, NotCovered, PackId};
use crate::runtime::{Conditions, Gap};
use crate::surface::Operation;

type Noted<'a> = &'a (PackId, &'static str, Uncovered);

/// Each tool's row, naming only the packs that run.
pub(super) fn classification(results: &Results, judgement: &Judgement, depth: Depth) -> Vec<Classification> {
    let decided = decided(judgement);
    let row = |tool: &Operation| {
        let mut packs = results.conditions.packs_for(tool);
        if depth == Depth::List && results.conditions.may_explore(tool) {
            packs.insert(PackId::Effects);
        }
        packs.retain(|pack| judgement.ran.contains(pack));
        packs.extend(decided.get(tool.name()).into_iter().flatten());
        Classification { packs: packs.into_iter().collect(), ..tool.row() }
    };
    results.tools().map(row).collect()
}

/// Riskiest first. An operation that was not tested has one row, without a slot.
pub(super) fn not_covered(results: &Results, judgement: &Judgement, depth: Depth) -> Vec<NotCovered> {
    let (conditions, decided, mut list) = (&results.conditions, decided(judgement), Vec::new());
    let mut by_operation: HashMap<&str, Vec<Noted>> = HashMap::new();
    for noted in &judgement.uncovered {
        by_operation.entry(&noted.2.operation).or_default().push(noted);
    }
    for operation in &results.operations {
        let noted = by_operation.remove(operation.name()).unwrap_or_default();
        let has_a_pack =
            conditions.packs_for(operation).iter().any(|it| *it != PackId::Core && judgement.ran.contains(it));
        let is_tested = match depth {
            Depth::List => has_a_pack || conditions.may_explore(operation),
            Depth::Probe => decided.contains_key(operation.name()),
        };
        let gaps = if is_tested {
            left_out(conditions, operation, &noted).into_iter().map(|(slot, gap)| (Some(slot), gap)).collect()
        } else {
            vec![(None, untested(results, operation, &noted, has_a_pack))]
        };
        let row = |(slot, Gap { reason, hint })| NotCovered {
            tool: operation.name().to_owned(),
            slot,
            risk: operation.risk,
            reason,
            hint,
        };
        list.extend(gaps.into_iter().map(row));
    }
    list.sort_by_key(|entry| Reverse(entry.risk));
    list
}

/// By operation, the packs beyond `core` that have a verdict on it.
fn decided(judgement: &Judgement) -> HashMap<&str, HashSet<PackId>> {
    let mut decided: HashMap<_, HashSet<_>> = HashMap::new();
    for pack in judgement.packs.iter().filter(|pack| pack.id != PackId::Core) {
        let lines = pack.checks.iter().flat_map(|check| &check.evidence).filter(|line| line.verdict.is_decided());
        for operation in lines.filter_map(|line| line.tool.as_deref()) {
            decided.entry(operation).or_default().insert(pack.id);
        }
    }
    decided
}

fn untested(results: &Results, operation: &Operation, noted: &[Noted], has_a_pack: bool) -> Gap {
    let conditions = &results.conditions;
    // The pack of its class knows best what was in the way.
    let telling = noted.iter().min_by_key(|(pack, _, uncovered)| {
        (!uncovered.is_whole, !operation.packs().contains(pack), *pack == PackId::Effects)
    });
    let classified = operation.not_covered().filter(|_| !conditions.may_explore(operation));
    match (telling, classified) {
        _ if results.lists.era.is_none() && operation.may_be_called() => {
            Gap::new("only its saved definition was read", "scan the server itself, without --catalog")
        }
        (Some((.., uncovered)), _) => uncovered.gap.clone(),
        _ if conditions.explored && operation.may_be_called() && !conditions.may_explore(operation) => without_active(),
        (None, Some(entry)) if !has_a_pack && !operation.takes_empty_call() => Gap::new(entry.reason, entry.hint),
        _ if !has_a_pack && conditions.plan.packs.is_some() => {
            Gap::new("no pack that could call it was selected", "leave out --pack and `packs`")
        }
        _ if !conditions.plan.only_checks.is_empty() => {
            Gap::new("none of the selected checks applies to it", "leave out --check")
        }
        _ if results.searches.iter().all(|search| search.operation.name() != operation.name())
            && !operation.tool.is_tool() =>
        {
            Gap::new("it was not called, as the server lists more than are tried", "scan it alone, with --tool")
        }
        _ if let Some(gap) = results.refusal_of(operation) => gap,
        _ => Gap::new("no check beyond core reached a verdict on it", "see the evidence of its inconclusive checks"),
    }
}

/// What remains of an operation that was tested, with one gap for each slot.
fn left_out(conditions: &Conditions, operation: &Operation, noted: &[Noted]) -> Vec<(String, Gap)> {
    let mut gaps: Vec<(String, Gap)> = Vec::new();
    let has_own_check =
        conditions.plan.probes.iter().any(|probe| probe.tool == operation.name() && probe.check.is_some());
    for (pack, check, Uncovered { slot, is_whole, gap, .. }) in noted {
        let slot = match (slot.as_str(), *check) {
            ("", "") => pack.to_string(),
            ("", check) => check.to_owned(),
            (slot, _) => slot.to_owned(),
        };
        let gap = match conditions.has_probe(operation.name()) {
            true if has_own_check || *pack == PackId::Effects => continue,
            // A plain probe shows what a tool does with harmless arguments. It is no stand-in for a pack's own probes.
            true if *is_whole => Gap::new(
                format!("your probe was watched, but a gap in the {pack} pack remains: {}", gap.reason),
                "add a probe that it must refuse, with a `check` and what to `expect`",
            ),
            _ => gap.clone(),
        };
        if gaps.iter().all(|(known_slot, known)| *known_slot != slot && known.reason != gap.reason) {
            gaps.push((slot, gap));
        }
    }
    if conditions.explored {
        let commands = operation
            .slots()
            .filter(|slot| slot.likely_class() == Some(Class::Command) && !conditions.may_run_commands());
        gaps.extend(commands.map(|slot| (slot.name.clone(), without_active())));
    } else if let Some(entry) = operation.not_covered().filter(|_| !conditions.has_probe(operation.name())) {
        gaps.extend(entry.slot.map(|slot| (slot, Gap::new(entry.reason, entry.hint))));
    }
    gaps
}

fn without_active() -> Gap {
    Gap::new("it takes a command, and none is sent without --active", "run with --active")
}
