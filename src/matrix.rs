//! The checks that compare the servers of a report with one another. They read only the record, so that merged
//! shards get the same verdicts as one scan.

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet, HashSet};

use crate::checks::core::{NAME_COLLISION, TOOL_POISONING};
use crate::phrase::{abridged, count};
use crate::record::{
    Catalog, Change, Check, Evidence, Pack, PackId, Record, Run, RunStatus, ToolDigest, Verdict, VerifiedBy,
};
use crate::surface::poisoning::{self, Severity, Symptom, Tools};

const NAMED: usize = 3;

/// For each name of a tool, the servers that have one.
struct Owners(BTreeMap<String, BTreeSet<String>>);

/// Decides `name-collision` and adds to `tool-poisoning`, in each run that has them. The baseline stands in for the
/// servers that were left out or could not be listed, or else their findings would look fixed.
pub(crate) fn judge(record: &mut Record, baseline: Option<&Record>) {
    let unlisted = record.runs.iter().filter(|run| run.catalog.is_none()).map(|run| &run.name);
    let absent: HashSet<&String> = record.unselected.iter().chain(unlisted).collect();
    let from_baseline = baseline.iter().flat_map(|baseline| &baseline.runs).filter(|run| absent.contains(&run.name));
    let servers: Vec<&Run> = record.runs.iter().filter(|run| run.catalog.is_some()).chain(from_baseline).collect();
    if servers.len() < 2 {
        return;
    }
    let owners = Owners::of(&servers);
    let mut added = Vec::new();
    for run in record.runs.iter_mut().filter(|run| run.status == RunStatus::Ok) {
        let Some(core) = run.packs.iter().position(|pack| pack.id == PackId::Core) else { continue };
        let mut checks = std::mem::take(&mut run.packs[core].checks);
        for check in &mut checks {
            let lines = match (&run.catalog, check.id.as_str()) {
                (Some(catalog), id) if id == NAME_COLLISION.id => owners.collisions(run, catalog),
                (Some(catalog), id) if id == TOOL_POISONING.id => owners.orders(run, catalog),
                _ => continue,
            };
            added.extend(replace_lines(&run.name, check, lines));
        }
        run.packs[core] = Pack::from_checks(PackId::Core, checks);
    }
    // Each shard was compared with a baseline that held the other shards' servers, so these findings are new.
    if let Some(changes) = &mut record.changes {
        changes.extend(added);
        changes.sort_by_key(|change| change.kind);
    }
    record.mark_used_acceptances();
}

impl Owners {
    fn of(servers: &[&Run]) -> Self {
        let mut owners: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
        for run in servers {
            for tool in run.catalog.iter().flat_map(|catalog| &catalog.tools) {
                owners.entry(tool.name.clone()).or_default().insert(run.name.clone());
            }
        }
        Self(owners)
    }

    /// The servers other than `run` that have the tool, in words.
    fn others_with(&self, tool: &str, run: &Run) -> Option<String> {
        let others: Vec<_> = self.0.get(tool)?.iter().filter(|server| **server != run.name).collect();
        let noun = if others.len() == 1 { "server" } else { "servers" };
        let names = abridged(others.iter().map(|server| format!("`{server}`")), NAMED);
        (!others.is_empty()).then(|| format!("the {noun} {names}"))
    }

    fn collisions(&self, run: &Run, catalog: &Catalog) -> Vec<Evidence> {
        let shared = judged(run, catalog.tools.iter()).filter_map(|tool| {
            let outcome = format!("has the same name as a tool of {}", self.others_with(&tool.name, run)?);
            Some(line(Some(&tool.name), Verdict::Part, outcome))
        });
        let shared: Vec<_> = shared.collect();
        if shared.is_empty() {
            return vec![line(None, Verdict::Pass, "no other server has a tool of the same name".to_owned())];
        }
        shared
    }

    /// The symptoms of poisoning that show only once the other servers' tools are known by name.
    fn orders(&self, run: &Run, catalog: &Catalog) -> Vec<Evidence> {
        let own = || catalog.tools.iter().map(|tool| tool.name.as_str());
        let foreign = self.0.iter().filter(|(_, servers)| !servers.contains(&run.name)).map(|(tool, _)| tool.as_str());
        let (alone, together) = (Tools::new(own(), []), Tools::new(own(), foreign));
        let mut lines = Vec::new();
        let mut read = |name: Option<&str>, place: &str, text: &str| {
            let tool = name.filter(|name| self.0.contains_key(*name));
            let scan =
                if place == "description" || tool.is_none() { poisoning::scan_in } else { poisoning::scan_detail };
            let symptoms = scan(text, tool, &together);
            let known = if symptoms.is_empty() { Vec::new() } else { scan(text, tool, &alone) };
            let is_known = |symptom: &Symptom| {
                known.iter().any(|seen| seen.what == symptom.what && seen.severity >= symptom.severity)
            };
            lines.extend(symptoms.iter().filter(|symptom| !is_known(symptom)).map(|symptom| {
                let verdict = if symptom.severity == Severity::Fail { Verdict::Fail } else { Verdict::Part };
                line(name, verdict, format!("{place} holds {}: \"{}\"", symptom.what, symptom.excerpt))
            }));
        };
        if let Some(instructions) = catalog.instructions.as_ref().filter(|_| run.only_tools.is_empty()) {
            read(None, "the handshake", instructions);
        }
        for entry in judged(run, catalog.operations()) {
            entry.descriptions().for_each(|(place, text)| read(Some(&entry.name), &place, text));
        }
        lines
    }
}

/// Each name once, and only those that the scan was narrowed to.
fn judged<'a>(run: &'a Run, entries: impl Iterator<Item = &'a ToolDigest>) -> impl Iterator<Item = &'a ToolDigest> {
    let mut seen = HashSet::new();
    let is_chosen = |entry: &&ToolDigest| run.only_tools.is_empty() || run.only_tools.contains(&entry.name);
    entries.filter(is_chosen).filter(move |entry| seen.insert(&entry.name))
}

fn line(tool: Option<&str>, verdict: Verdict, outcome: String) -> Evidence {
    Evidence { tool: tool.map(str::to_owned), verdict, args: None, outcome, verified_by: VerifiedBy::Matrix }
}

/// Puts `lines` in the place of those from an earlier comparison. Returns the findings that the check did not have.
fn replace_lines(server: &str, check: &mut Check, lines: Vec<Evidence>) -> Vec<Change> {
    let is_compared = |line: &Evidence| line.verified_by == VerifiedBy::Matrix;
    if lines.is_empty() && !check.evidence.iter().any(is_compared) {
        return Vec::new();
    }
    let known: HashSet<_> = check.findings().into_keys().map(|tool| tool.map(str::to_owned)).collect();
    let added = lines.iter().filter(|line| line.verdict.is_finding() && !known.contains(&line.tool)).map(|line| {
        let what = format!("is new beside the other shards: {}", line.outcome);
        Change::of_check(check.worsening(), server, &check.id, line.tool.as_deref(), &what)
    });
    let added = added.collect();

    const WORST_FIRST: [Verdict; 5] = [Verdict::Fail, Verdict::Part, Verdict::Inconclusive, Verdict::Pass, Verdict::Na];
    check.evidence.retain(|line| !is_compared(line));
    check.evidence.extend(lines);
    check.evidence.sort_by_key(|line| WORST_FIRST.iter().position(|verdict| *verdict == line.verdict));
    (check.verdict, check.summary) = match check.evidence.first() {
        Some(Evidence { tool: Some(tool), verdict, outcome, .. }) => {
            let alike = check.evidence.iter().filter(|line| line.verdict == *verdict);
            match alike.map(|line| &line.tool).collect::<HashSet<_>>().len() {
                1 => (*verdict, format!("{tool}: {outcome}")),
                tools => (*verdict, format!("{tool} and {}: {outcome}", count(tools - 1, "other"))),
            }
        }
        Some(first) => (first.verdict, first.outcome.clone()),
        None => (Verdict::Pass, "no sign in what the server lists".to_owned()),
    };
    added
}
