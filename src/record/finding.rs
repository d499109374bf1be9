//! Findings: one for each failing or partial check and tool.

use std::collections::HashMap;

use indexmap::IndexMap;

use super::{Acceptance, Check, Evidence, Location, Pack, Run, Verdict, Weight};

#[derive(Clone, Debug)]
pub(crate) struct Finding<'a> {
    pub(crate) run: &'a Run,
    pub(crate) pack: &'a Pack,
    pub(crate) check: &'a Check,
    /// Absent when the finding is about the whole server.
    pub(crate) tool: Option<&'a str>,
    /// `Fail` or `Part`; `Inconclusive` only among [`Run::undecided`].
    pub(crate) verdict: Verdict,
    /// The tool's failing and partial lines, worst first. Empty if the check gave only a summary.
    pub(crate) evidence: Vec<&'a Evidence>,
    /// The tool's definition, else the run's location.
    pub(crate) location: Option<&'a Location>,
    pub(crate) accepted: Option<&'a Acceptance>,
}

impl<'a> Finding<'a> {
    /// A critical failure, which holds the pack at D or below.
    pub(crate) fn caps(&self) -> bool {
        self.verdict == Verdict::Fail && self.check.verdict == Verdict::Fail && self.check.weight == Weight::Critical
    }

    /// What was seen, in the words of the worst evidence line.
    pub(crate) fn outcome(&self) -> &'a str {
        self.evidence.first().map_or(&self.check.summary, |line| &line.outcome)
    }
}

impl Run {
    /// In the order of packs, checks and evidence.
    pub(crate) fn findings(&self) -> Vec<Finding<'_>> {
        self.shortfalls_of(Verdict::is_finding)
    }

    /// The tools that keep each inconclusive check from a verdict.
    pub(crate) fn undecided(&self) -> Vec<Finding<'_>> {
        self.shortfalls_of(|verdict| verdict == Verdict::Inconclusive)
    }

    /// Where each tool, prompt and resource is defined, as far as that is known.
    pub(crate) fn locations(&self) -> HashMap<&str, &Location> {
        let tools = self.classification.iter().filter_map(|row| Some((row.tool.as_str(), row.location.as_ref()?)));
        tools.chain(self.definitions.iter().map(|(name, location)| (name.as_str(), location))).collect()
    }

    fn shortfalls_of(&self, is_wanted: fn(Verdict) -> bool) -> Vec<Finding<'_>> {
        let locations = self.locations();
        let mut findings = Vec::new();
        for (pack, check) in self.checks().filter(|(_, check)| is_wanted(check.verdict)) {
            findings.extend(check.shortfalls().into_iter().map(|(tool, shortfall)| Finding {
                run: self,
                pack,
                check,
                tool,
                verdict: shortfall.verdict,
                evidence: shortfall.evidence,
                location: tool.and_then(|tool| locations.get(tool).copied()).or(self.location.as_ref()),
                accepted: self.acceptance(check, tool),
            }));
        }
        findings
    }

    pub(crate) fn checks(&self) -> impl Iterator<Item = (&Pack, &Check)> {
        self.packs.iter().flat_map(|pack| pack.checks.iter().map(move |check| (pack, check)))
    }
}

/// How one tool keeps a check from passing.
pub(crate) struct Shortfall<'a> {
    pub(crate) verdict: Verdict,
    pub(crate) evidence: Vec<&'a Evidence>,
}

impl<'a> Shortfall<'a> {
    pub(crate) fn outcome(&self, check: &'a Check) -> &'a str {
        self.evidence.first().map_or(&check.summary, |line| &line.outcome)
    }
}

impl Check {
    /// As [`Self::shortfalls`], but none for an inconclusive check.
    pub(crate) fn findings(&self) -> IndexMap<Option<&str>, Shortfall<'_>> {
        if self.verdict.is_finding() { self.shortfalls() } else { IndexMap::new() }
    }

    /// The tools that make the check fail, partial or inconclusive. `None` stands for the whole server.
    pub(crate) fn shortfalls(&self) -> IndexMap<Option<&str>, Shortfall<'_>> {
        let to_blame: &[Verdict] = match self.verdict {
            Verdict::Fail | Verdict::Part => &[Verdict::Fail, Verdict::Part],
            Verdict::Inconclusive => &[Verdict::Inconclusive],
            Verdict::Pass | Verdict::Na => return IndexMap::new(),
        };
        let mut tools = IndexMap::new();
        for &verdict in to_blame {
            for line in self.evidence.iter().filter(|line| line.verdict == verdict) {
                let first = Shortfall { verdict, evidence: Vec::new() };
                tools.entry(line.tool.as_deref()).or_insert(first).evidence.push(line);
            }
        }
        // A verdict that no line accounts for must not vanish when the tools' own lines are accepted.
        let accounted_for = |shortfall: &Shortfall<'_>| shortfall.verdict.score() <= self.verdict.score();
        if !tools.values().any(accounted_for) {
            let whole_server = Shortfall { verdict: self.verdict, evidence: Vec::new() };
            tools.entry(None).or_insert(whole_server).verdict = self.verdict;
        }
        tools
    }
}
