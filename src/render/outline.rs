//! What the text and Markdown reports say first, and in which order.

use std::collections::HashSet;

use indexmap::{IndexMap, IndexSet};

use super::wording;
use crate::phrase;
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
    /// The baseline has all of it.
    pub(super) is_known: bool,
}

pub(super) struct Case<'a> {
    pub(super) tool: Option<&'a str>,
    /// Where the tool is defined, if that is known.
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

    /// The check's summary, unless it repeats a case.
    pub(super) fn summary(&self) -> Option<&str> {
        let summary = self.check.summary.as_str();
        let repeats = |case: &Case<'_>| case.evidence.first().is_some_and(|line| summary.contains(&line.outcome));
        (!self.cases.iter().any(repeats)).then_some(summary)
    }

    /// What it does to the grade.
    pub(super) fn effect(&self) -> String {
        wording::effect(self.pack, self.check) + if self.is_known { "; already in the baseline" } else { "" }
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
    let unfixed = record.changes.iter().flatten().filter(|change| change.kind != ChangeKind::Fixed);
    let changed: HashSet<_> = unfixed.map(|change| (&change.server, change.check.as_ref())).collect();
    let mut problems = IndexMap::new();
    for (place, run) in record.runs.iter().enumerate() {
        let findings = run.findings().into_iter().map(|found| {
            let Finding { pack, check, tool, location, evidence, .. } = found;
            (pack, check, tool, location.filter(|&place| Some(place) != run.location.as_ref()), evidence)
        });
        let inconclusive = run.checks().filter(|(_, check)| check.verdict == Verdict::Inconclusive);
        let gaps = inconclusive.flat_map(|(pack, check)| {
            check.shortfalls().into_iter().map(move |(tool, shortfall)| (pack, check, tool, None, shortfall.evidence))
        });
        for (pack, check, tool, location, evidence) in findings.chain(gaps) {
            let accepted = run.acceptance(check, tool);
            let is_accepted = accepted.is_some();
            let is_new = new.contains(&(run.name.as_str(), Some(check.id.as_str()), tool));
            let is_known = record.changes.is_some() && !changed.contains(&(&run.name, Some(&check.id)));
            let empty = Problem { run, pack, check, cases: Vec::new(), is_accepted, is_known };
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

/// Tools that are not covered for one reason, and can be covered in one way.
pub(super) struct Uncovered<'a> {
    pub(super) tools: Vec<&'a NotCovered>,
    pub(super) reason: &'a str,
    pub(super) advice: &'a str,
    /// The config to paste, which may differ from tool to tool.
    pub(super) snippets: IndexSet<&'a str>,
}

/// In the order given.
pub(super) fn uncovered(tools: &[NotCovered]) -> Vec<Uncovered<'_>> {
    let mut groups = IndexMap::new();
    for tool in tools {
        let (reason, (advice, snippet)) = (tool.reason.as_str(), split_hint(&tool.hint));
        let empty = Uncovered { tools: Vec::new(), reason, advice, snippets: IndexSet::new() };
        let group = groups.entry((reason, advice)).or_insert(empty);
        group.tools.push(tool);
        group.snippets.extend(snippet);
    }
    groups.into_values().collect()
}

/// Parts a hint's words from the flow-style YAML that it ends in, if any.
fn split_hint(hint: &str) -> (&str, Option<&str>) {
    let first_value = [": {", ": ["].into_iter().filter_map(|opening| hint.find(opening)).min();
    let Some(colon) = first_value.filter(|_| hint.ends_with(['}', ']'])) else { return (hint, None) };
    let (advice, snippet) = hint.split_at(hint[..colon].rfind(' ').map_or(0, |space| space + 1));
    (advice.trim_end(), Some(snippet))
}

/// What the placeholders in these problems' evidence stand for.
pub(super) fn legend(problems: &[Problem<'_>]) -> Option<String> {
    const MEANINGS: [(&str, &str); 4] = [
        ("{sandbox}", "the folder that the server was given"),
        ("{canary}", "a folder outside it"),
        ("{listener}", "Sealmark's own loopback server"),
        ("{token}", "a random value"),
    ];
    let lines = problems.iter().flat_map(|problem| &problem.cases).filter_map(|case| case.evidence.first());
    let shown: String = lines.map(|line| wording::evidence_sentence(line)).collect();
    let used = MEANINGS.iter().filter(|(placeholder, _)| shown.contains(placeholder));
    let meanings = phrase::joined(used.map(|(placeholder, meaning)| format!("`{placeholder}` is {meaning}")));
    (!meanings.is_empty()).then(|| format!("In the calls, {meanings}."))
}
