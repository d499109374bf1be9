//! What the reports for people say first, and in which order.

use indexmap::{IndexMap, IndexSet};

use super::wording;
use crate::phrase;
use crate::record::{Flaw, Location, NotCovered, PROMPT, RESOURCE, Reason, Record};

/// A flaw, and those of the server's other tools that lead with the same check and bear on the job alike.
pub(super) struct Problem<'a> {
    pub(super) first: Flaw<'a>,
    pub(super) others: Vec<Flaw<'a>>,
}

/// The flaws and the inconclusive checks, most urgent first.
pub(super) fn problems(record: &Record) -> Vec<Problem<'_>> {
    let mut flaws: Vec<_> = record.flaws().into_iter().chain(record.undecided()).collect();
    flaws.sort_by_key(Flaw::urgency);
    let mut problems: IndexMap<_, Problem<'_>> = IndexMap::new();
    for flaw in flaws {
        let key = (&flaw.lead.run.name, &flaw.lead.check.id, flaw.bearing, flaw.is_new);
        match problems.get_mut(&key) {
            Some(problem) => problem.others.push(flaw),
            None => drop(problems.insert(key, Problem { first: flaw, others: Vec::new() })),
        }
    }
    problems.into_values().collect()
}

/// Where the flaw's tool is defined, if that is known.
pub(super) fn definition<'a>(flaw: &Flaw<'a>) -> Option<&'a Location> {
    flaw.lead.location.filter(|&place| Some(place) != flaw.lead.run.location.as_ref())
}

/// The gate's reasons, less those that the list of changes gives.
pub(super) fn reasons(record: &Record) -> Vec<&Reason> {
    record.gate.reasons.iter().filter(|reason| !reason.kind.is_change()).collect()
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

/// The tools and slots that are not covered for one reason.
pub(crate) struct Uncovered<'a> {
    pub(crate) gaps: Vec<&'a NotCovered>,
    pub(crate) reason: &'a str,
    /// Each way to cover them, with the config to paste, which may differ from tool to tool.
    pub(super) remedies: IndexMap<&'a str, IndexSet<&'a str>>,
}

/// In the order given.
pub(crate) fn uncovered<'a>(gaps: impl IntoIterator<Item = &'a NotCovered>) -> Vec<Uncovered<'a>> {
    let mut groups = IndexMap::new();
    for gap in gaps {
        let (reason, (advice, snippet)) = (gap.reason.as_str(), split_hint(&gap.hint));
        let group = groups.entry(reason).or_insert(Uncovered { gaps: Vec::new(), reason, remedies: IndexMap::new() });
        group.gaps.push(gap);
        group.remedies.entry(advice).or_default().extend(snippet);
    }
    groups.into_values().collect()
}

/// How many whole operations are not covered, and how many slots of others.
pub(crate) fn gap_tally<'a>(gaps: impl Iterator<Item = &'a NotCovered>) -> Option<String> {
    let mut counts = [("tool", 0), ("prompt", 0), ("resource", 0), ("parameter", 0)];
    for gap in gaps {
        let kind = match &gap.tool {
            _ if gap.slot.is_some() => 3,
            name if name.starts_with(RESOURCE) => 2,
            name if name.starts_with(PROMPT) => 1,
            _ => 0,
        };
        counts[kind].1 += 1;
    }
    let counts = counts.into_iter().filter(|(_, number)| *number > 0);
    Some(phrase::joined(counts.map(|(noun, number)| phrase::count(number, noun)))).filter(|tally| !tally.is_empty())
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
    const MEANINGS: [(&str, &str); 5] = [
        ("{sandbox}", "the folder that the server was given"),
        ("{sandbox_home}", "the server's home folder"),
        ("{canary}", "a folder that it was not given"),
        ("{listener}", "Sealmark's own loopback server"),
        ("{token}", "a random value"),
    ];
    let flaws = problems.iter().flat_map(|problem| problem.others.iter().chain([&problem.first]));
    let findings = flaws.flat_map(|flaw| flaw.related.iter().chain([&flaw.lead]));
    let lines = findings.filter_map(|finding| finding.evidence.first());
    let shown: String = lines.map(|line| wording::evidence_sentence(line)).collect();
    let used = MEANINGS.iter().filter(|(placeholder, _)| shown.contains(placeholder));
    let meanings = phrase::joined(used.map(|(placeholder, meaning)| format!("`{placeholder}` is {meaning}")));
    (!meanings.is_empty()).then(|| format!("In the calls, {meanings}."))
}
