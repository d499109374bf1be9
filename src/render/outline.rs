//! What the text and Markdown reports say first, and in which order.

use std::collections::HashSet;

use indexmap::IndexMap;

use super::wording;
use crate::record::{
    Acceptance, ChangeKind, Check, Evidence, Finding, Location, NotCovered, Pack, Reason, ReasonKind, Record, Run,
    Verdict, Weight,
};

/// A check that did not pass, with the tools to blame. Accepted tools form a problem of their own.
pub(super) struct Problem<'a> {
    pub(super) run: &'a Run,
    pub(super) pack: &'a Pack,
    pub(super) check: &'a Check,
    pub(super) cases: Vec<Case<'a>>,
    pub(super) is_accepted: bool,
}

pub(super) struct Case<'a> {
    pub(super) tool: Option<&'a str>,
    pub(super) location: Option<&'a Location>,
    pub(super) evidence: Vec<&'a Evidence>,
    pub(super) accepted: Option<&'a Acceptance>,
    /// It regressed since the baseline.
    pub(super) is_new: bool,
}

impl Problem<'_> {
    pub(super) fn caps(&self) -> bool {
        self.check.verdict == Verdict::Fail && self.check.weight == Weight::Critical
    }

    fn urgency(&self) -> impl Ord + use<> {
        let is_old = !self.cases.iter().any(|case| case.is_new);
        let is_advisory = self.check.weight == Weight::Advisory;
        let is_undecided = self.check.verdict == Verdict::Inconclusive;
        (self.is_accepted, is_old, !self.caps(), is_undecided, is_advisory, self.check.verdict != Verdict::Fail)
    }
}

/// Most urgent first: new before known, caps before other findings, accepted ones last.
pub(super) fn problems(record: &Record) -> Vec<Problem<'_>> {
    let regressions = record.changes.iter().flatten().filter(|change| change.kind == ChangeKind::Regression);
    let new: HashSet<_> =
        regressions.map(|change| (change.server.as_str(), change.check.as_deref(), change.tool.as_deref())).collect();
    let mut problems = IndexMap::new();
    for (place, run) in record.runs.iter().enumerate() {
        let findings = run.findings().into_iter().map(|found| {
            let Finding { pack, check, tool, location, evidence, .. } = found;
            (pack, check, tool, location, evidence)
        });
        let inconclusive = run.checks().filter(|(_, check)| check.verdict == Verdict::Inconclusive);
        let gaps = inconclusive.flat_map(|(pack, check)| {
            check.shortfalls().into_iter().map(move |(tool, shortfall)| (pack, check, tool, None, shortfall.evidence))
        });
        for (pack, check, tool, location, evidence) in findings.chain(gaps) {
            let accepted = run.acceptance(check, tool);
            let is_accepted = accepted.is_some();
            let is_new = new.contains(&(run.name.as_str(), Some(check.id.as_str()), tool));
            let empty = Problem { run, pack, check, cases: Vec::new(), is_accepted };
            let problem = problems.entry((place, pack.id, &check.id, is_accepted)).or_insert(empty);
            problem.cases.push(Case { tool, location, evidence, accepted, is_new });
        }
    }
    let mut problems: Vec<_> = problems.into_values().collect();
    for problem in &mut problems {
        problem.cases.sort_by_key(|case| !case.is_new);
    }
    problems.sort_by_cached_key(Problem::urgency);
    problems
}

/// The gate's reasons, less those that the list of changes gives.
pub(super) fn reasons(record: &Record) -> Vec<&Reason> {
    let is_change = |reason: &Reason| matches!(reason.kind, ReasonKind::Regression | ReasonKind::Drift);
    record.gate.reasons.iter().filter(|reason| !is_change(reason)).collect()
}

/// Each distinct warning with the servers that it is about, which are none for a stale `accept` entry.
pub(super) fn warnings(record: &Record) -> IndexMap<String, Vec<&str>> {
    let mut warnings: IndexMap<String, Vec<&str>> = IndexMap::new();
    for run in &record.runs {
        for warning in &run.warnings {
            warnings.entry(warning.clone()).or_default().push(&run.name);
        }
    }
    warnings.extend(record.stale_acceptances().into_iter().map(|entry| (wording::stale_acceptance(entry), Vec::new())));
    warnings
}

/// The tools that share a reason and a hint, in the order given.
pub(super) fn uncovered(tools: &[NotCovered]) -> IndexMap<(&str, &str), Vec<&NotCovered>> {
    let mut groups: IndexMap<_, Vec<_>> = IndexMap::new();
    for tool in tools {
        groups.entry((tool.reason.as_str(), tool.hint.as_str())).or_default().push(tool);
    }
    groups
}
