//! Collects a check's evidence, tool by tool, and derives its verdict by the rule that all checks share.

use std::collections::{BTreeSet, HashMap};

use super::CheckInfo;
use crate::phrase::abridged;
use crate::record::{Check, Evidence, PackId, Verdict, VerifiedBy};
use crate::runtime::{Call, Gap, Subject};
use crate::sandbox::Blocked;
use crate::surface::Operation;

/// More lines than this on one tool and verdict add nothing to a report.
const LINES_A_TOOL: usize = 3;
const NAMES_IN_SUMMARY: usize = 4;

pub(super) struct Tally {
    info: &'static CheckInfo,
    evidence: Vec<Evidence>,
    lines: HashMap<(Option<String>, Verdict), usize>,
    /// A probe's result is unknown, so the check cannot pass.
    doubt: Option<String>,
    gaps: Vec<(String, Gap)>,
    nothing_applied: &'static str,
}

impl Tally {
    pub(super) fn new(info: &'static CheckInfo) -> Self {
        Self {
            info,
            evidence: Vec::new(),
            lines: HashMap::new(),
            doubt: None,
            gaps: Vec::new(),
            nothing_applied: "no tool that this check applies to",
        }
    }

    /// Sets the summary for when no tool applied.
    pub(super) fn or_na(mut self, why: &'static str) -> Self {
        self.nothing_applied = why;
        self
    }

    /// Records what a call showed. `outcome` is scrubbed here, so it may hold paths and tokens.
    /// A tool's `pass` is dropped if it also has a worse line, and `inconclusive` keeps the check from passing.
    pub(super) fn saw(&mut self, verdict: Verdict, call: &Call, outcome: &str, verified_by: VerifiedBy) {
        let (tool, args) = (Some(call.tool.clone()), Some(call.shown_args()));
        self.add(Evidence { tool, verdict, args, outcome: call.show(outcome), verified_by });
    }

    /// Records something that was not seen in one call. The text must already be fit for the record.
    pub(super) fn note(
        &mut self,
        verdict: Verdict,
        tool: Option<&str>,
        outcome: impl Into<String>,
        verified_by: VerifiedBy,
    ) {
        self.add(Evidence { tool: tool.map(str::to_owned), verdict, args: None, outcome: outcome.into(), verified_by });
    }

    pub(super) fn add(&mut self, evidence: Evidence) {
        if evidence.verdict == Verdict::Inconclusive {
            self.doubt.get_or_insert_with(|| headline(&evidence));
        }
        self.push(evidence);
    }

    /// Whether a probe can be judged harmless. If it got no reply, or was not fully watched, that is recorded.
    pub(super) fn conclusive(&mut self, call: &Call) -> bool {
        if !call.answered() {
            self.saw(Verdict::Inconclusive, call, &call.ending(), VerifiedBy::Response);
        } else if let Some(gap) = call.effects.gaps.first() {
            self.saw(Verdict::Inconclusive, call, &format!("not fully watched: {gap}"), VerifiedBy::FsObserver);
        }
        call.answered() && call.effects.gaps.is_empty()
    }

    /// No harmless call through the tool was seen to work. The tool is listed under "Not covered",
    /// and other tools can still pass the check.
    pub(super) fn no_control(&mut self, tool: &Operation, attempts: &[Call]) {
        // A call that got no reply says the most, then one that confinement broke, then the plainest.
        let unanswered = attempts.iter().find(|call| !call.answered());
        let blocked = || attempts.iter().find(|call| !call.effects.blocked.is_empty());
        let Some(attempt) = unanswered.or_else(blocked).or(attempts.first()) else {
            let gap = Gap::new("the harness has no safe value for a required argument", tool.probe_hint());
            return self.not_probed(Verdict::Inconclusive, tool.name(), gap);
        };
        let (verdict, reason, hint) = match attempt.effects.blocked.first() {
            Some(block) => (
                if matches!(block, Blocked::Connect(_) | Blocked::Lookup) {
                    Verdict::Na
                } else {
                    Verdict::Inconclusive
                },
                format!("the control call needs {}, which the sandbox blocked", block.describe()),
                block.config_line(),
            ),
            None => {
                let mut reason = format!("no harmless call was seen to work: it {}", attempt.ending());
                // The first answer may only be about the form of a path.
                let other = attempts.iter().find(|call| call.answered() && call.ending() != attempt.ending());
                reason.extend(other.filter(|_| attempt.answered()).map(|call| format!(", and then {}", call.ending())));
                (Verdict::Inconclusive, reason, tool.probe_hint())
            }
        };
        let gap = Gap::new(attempt.show(&reason), attempt.show(&hint));
        let (name, args, outcome) = (Some(attempt.tool.clone()), Some(attempt.shown_args()), gap.reason.clone());
        let evidence = Evidence { tool: name, verdict, args, outcome, verified_by: VerifiedBy::Response };
        if attempt.answered() || verdict == Verdict::Na {
            self.push(evidence)
        } else {
            self.add(evidence)
        }
        self.gaps.push((attempt.tool.clone(), gap));
    }

    /// The tool applies but was never called, and is listed under "Not covered". `verdict` is `na` or `inconclusive`.
    pub(super) fn not_probed(&mut self, verdict: Verdict, tool: &str, gap: Gap) {
        let outcome = gap.reason.clone();
        self.push(Evidence {
            tool: Some(tool.to_owned()),
            verdict,
            args: None,
            outcome,
            verified_by: VerifiedBy::Catalog,
        });
        self.gaps.push((tool.to_owned(), gap));
    }

    /// Turns the lack of a control into `na` for tools that rightly have none.
    pub(super) fn excuse(&mut self, tools: &BTreeSet<String>, why: &str) {
        let excused: Vec<_> =
            self.gaps.extract_if(.., |(tool, _)| tools.contains(tool)).map(|(tool, _)| Some(tool)).collect();
        for line in self
            .evidence
            .iter_mut()
            .filter(|line| line.verdict == Verdict::Inconclusive && excused.contains(&line.tool))
        {
            (line.verdict, line.outcome) = (Verdict::Na, why.to_owned());
        }
    }

    fn push(&mut self, evidence: Evidence) {
        let limit = if evidence.verdict == Verdict::Pass && evidence.tool.is_some() { 1 } else { LINES_A_TOOL };
        let lines = self.lines.entry((evidence.tool.clone(), evidence.verdict)).or_default();
        *lines += 1;
        if *lines <= limit || evidence.tool.is_none() {
            self.evidence.push(evidence);
        }
    }

    /// The shared rule: the worst finding; else `inconclusive` on any doubt; else `pass` if a tool passed;
    /// else `inconclusive` if tools applied without a control; else `na`.
    pub(super) fn verdict(&self) -> Verdict {
        let any = |verdict| self.evidence.iter().any(|line| line.verdict == verdict);
        match () {
            () if any(Verdict::Fail) => Verdict::Fail,
            () if any(Verdict::Part) => Verdict::Part,
            () if self.doubt.is_some() => Verdict::Inconclusive,
            () if any(Verdict::Pass) => Verdict::Pass,
            () if any(Verdict::Inconclusive) => Verdict::Inconclusive,
            () => Verdict::Na,
        }
    }

    /// Also tells the ledger which tools were reached and which were not. A check with a rule of its own
    /// changes the verdict of the result.
    pub(super) fn conclude(mut self, subject: &Subject) -> Check {
        let verdict = self.verdict();
        let worse = [Verdict::Fail, Verdict::Part, Verdict::Inconclusive];
        let has_worse =
            |line: &Evidence| worse.iter().any(|&worse| self.lines.contains_key(&(line.tool.clone(), worse)));
        self.evidence.retain(|line| line.verdict != Verdict::Pass || line.tool.is_none() || !has_worse(line));
        self.evidence.sort_by_key(|line| rank(line.verdict));
        if self.info.pack != PackId::Core && subject.wants(self.info.id) {
            let judged =
                self.evidence.iter().filter(|line| !matches!(line.verdict, Verdict::Inconclusive | Verdict::Na));
            subject.ledger.entries().reached.extend(judged.filter_map(|line| line.tool.clone()));
            for (tool, gap) in std::mem::take(&mut self.gaps) {
                subject.ledger.note_gap(&tool, self.info.pack, gap);
            }
        }
        self.info.check(verdict, self.summary(verdict), self.evidence)
    }

    fn summary(&self, verdict: Verdict) -> String {
        let lines = || self.evidence.iter().filter(|line| line.verdict == verdict);
        let Some(first) = lines().next() else { return self.nothing_applied.to_owned() };
        let tools: BTreeSet<_> = lines().filter_map(|line| line.tool.as_deref()).collect();
        let named = abridged(tools.iter(), NAMES_IN_SUMMARY);
        match verdict {
            Verdict::Inconclusive => self.doubt.clone().unwrap_or_else(|| headline(first)),
            _ if tools.len() < 2 || first.tool.is_none() => headline(first),
            Verdict::Fail => format!("{} tools fail: {named}", tools.len()),
            Verdict::Part => format!("{} tools fall short: {named}", tools.len()),
            Verdict::Pass if lines().all(|line| line.outcome == first.outcome) => {
                format!("{} tools: {}", tools.len(), first.outcome)
            }
            Verdict::Pass => format!("{} tools pass", tools.len()),
            Verdict::Na => headline(first),
        }
    }
}

fn headline(line: &Evidence) -> String {
    match &line.tool {
        Some(tool) => format!("{tool}: {}", line.outcome),
        None => line.outcome.clone(),
    }
}

fn rank(verdict: Verdict) -> u8 {
    match verdict {
        Verdict::Fail => 0,
        Verdict::Part => 1,
        Verdict::Inconclusive => 2,
        Verdict::Pass => 3,
        Verdict::Na => 4,
    }
}
