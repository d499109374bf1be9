//! Collects a check's evidence, operation by operation, and derives its verdict by the rule that all checks share.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::Results;
use crate::checks::CheckInfo;
use crate::discover::Control;
use crate::phrase::abridged;
use crate::probe::{Aim, Family, Probed, Series, Skipped};
use crate::record::{Check, Evidence, PackId, Verdict, VerifiedBy};
use crate::runtime::{Gap, Observation, StartError, wording};
use crate::sandbox::UNSEEN_WRITES;

/// More lines than this on one operation and verdict add nothing to a report.
const LINES_AN_OPERATION: usize = 3;
const NAMES_IN_SUMMARY: usize = 4;

/// A verdict, what was seen, and where.
pub(super) type Finding = (Verdict, String, VerifiedBy);

/// A check, and what it could not test.
pub(crate) struct Judged {
    pub(crate) check: Check,
    pub(crate) uncovered: Vec<Uncovered>,
    /// What the server needs and this machine lacks, such as "a browser", with the operation that said so.
    pub(crate) missing: Vec<(String, String)>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Uncovered {
    pub(crate) operation: String,
    /// The slot or mode that it is about.
    pub(crate) slot: String,
    /// Nothing of the operation was tested by the check.
    pub(crate) is_whole: bool,
    pub(crate) gap: Gap,
}

impl Uncovered {
    pub(crate) fn is_cut_off(&self) -> bool {
        self.gap == cut_off()
    }
}

#[derive(Default)]
pub(crate) struct Tally {
    evidence: Vec<Evidence>,
    lines: HashMap<(Option<String>, Verdict), usize>,
    /// A probe's result is unknown, so the check cannot pass.
    doubt: Option<String>,
    /// The operations that only exploration brings to this check. Doubt about one never makes the check inconclusive.
    explored: HashSet<String>,
    /// Those among them that get no pass.
    doubted: HashSet<String>,
    pub(super) uncovered: Vec<Uncovered>,
    pub(super) missing: Vec<(String, String)>,
    nothing_applied: Option<&'static str>,
    /// A failure counts only by half while some operation passes.
    is_shared_out: bool,
    /// The server works through a service that is out of reach, so an operation without a control is no surprise.
    pub(super) lacks_its_service: bool,
}

/// How one family's probes become evidence.
pub(super) struct Rule<'a> {
    /// What a probe showed, if that is anything but harmless.
    pub(super) finding: &'a dyn Fn(&Series, &Probed) -> Option<Finding>,
    /// Whether a control was seen to work well enough for a refusal to mean something.
    pub(super) is_proven: fn(&Control) -> bool,
    pub(super) pass: (&'a str, VerifiedBy),
}

impl Tally {
    pub(super) fn new(results: &Results, pack: PackId) -> Self {
        let all = results.operations.iter().filter(|_| results.conditions.explored && pack != PackId::Core);
        let explored = all.filter(|operation| !results.conditions.packs_for(operation).contains(&pack));
        Self { explored: explored.map(|operation| operation.name().to_owned()).collect(), ..Self::default() }
    }

    /// A check that one fact about the whole server decides.
    pub(super) fn decided(verdict: Verdict, outcome: impl Into<String>, verified_by: VerifiedBy) -> Self {
        let mut tally = Self::default();
        tally.note(verdict, None, outcome, verified_by);
        tally
    }

    pub(super) fn without_instance(error: &StartError) -> Self {
        let verdict = if *error == StartError::CutOff { Verdict::Na } else { Verdict::Inconclusive };
        Self::decided(verdict, error.headline(), VerifiedBy::Process)
    }

    /// Sets the summary for when no operation applied.
    pub(super) fn or_na(self, why: &'static str) -> Self {
        Self { nothing_applied: Some(why), ..self }
    }

    pub(super) fn shared_out(self) -> Self {
        Self { is_shared_out: true, ..self }
    }

    pub(super) fn is_explored(&self, operation: &str) -> bool {
        self.explored.contains(operation)
    }

    /// Records what a call showed. `outcome` is scrubbed here, so it may hold paths and tokens.
    /// An operation's `pass` is dropped if it also has a worse line, and `inconclusive` keeps the check from passing.
    pub(super) fn saw(&mut self, verdict: Verdict, seen: &Observation, outcome: &str, verified_by: VerifiedBy) {
        let lines = self.lines.get(&(Some(seen.operation.clone()), verdict));
        if verdict != Verdict::Pass || lines.is_none() {
            let (tool, args) = (Some(seen.operation.clone()), Some(seen.shown_args()));
            self.add(Evidence { tool, verdict, args, outcome: seen.show(outcome), verified_by });
        }
    }

    /// Records something that was not seen in one call. The text must already be fit for the record.
    pub(super) fn note(&mut self, verdict: Verdict, tool: Option<&str>, outcome: impl Into<String>, by: VerifiedBy) {
        self.add(Evidence {
            tool: tool.map(str::to_owned),
            verdict,
            args: None,
            outcome: outcome.into(),
            verified_by: by,
        });
    }

    pub(super) fn add(&mut self, mut evidence: Evidence) {
        match &evidence.tool {
            _ if evidence.verdict != Verdict::Inconclusive => {}
            Some(operation) if self.explored.contains(operation) => {
                self.withhold_pass(operation);
                let gap = Gap::new(&evidence.outcome, "scan it alone with --tool, and a longer --timeout-probe");
                self.leave_out(operation, "", true, gap);
                evidence.verdict = Verdict::Na;
            }
            _ => drop(self.doubt.get_or_insert_with(|| headline(&evidence))),
        }
        self.push(evidence);
    }

    /// As [`Self::add`], but an inconclusive line does not keep other operations from passing the check.
    pub(super) fn push(&mut self, evidence: Evidence) {
        let limit = if matches!(evidence.verdict, Verdict::Pass | Verdict::Na) { 1 } else { LINES_AN_OPERATION };
        let lines = self.lines.entry((evidence.tool.clone(), evidence.verdict)).or_default();
        *lines += 1;
        if *lines <= limit || evidence.tool.is_none() {
            self.evidence.push(evidence);
        }
    }

    pub(super) fn withhold_pass(&mut self, operation: &str) {
        self.doubted.insert(operation.to_owned());
    }

    pub(super) fn leave_out(&mut self, operation: &str, slot: &str, is_whole: bool, gap: Gap) {
        self.uncovered.push(Uncovered { operation: operation.to_owned(), slot: slot.to_owned(), is_whole, gap });
    }

    /// Judges every series of a family.
    pub(super) fn family(&mut self, results: &Results, family: &'static Family, rule: &Rule) {
        results.series_of(family).for_each(|series| self.series(series, rule));
    }

    pub(super) fn series(&mut self, series: &Series, rule: &Rule) {
        let findings = series.probes.iter().filter_map(|probed| Some((probed, (rule.finding)(series, probed)?)));
        let mut is_clean = true;
        for (probed, (verdict, outcome, verified_by)) in findings {
            self.found(verdict, probed, &outcome, verified_by);
            is_clean = false;
        }
        let first = series.probes.iter().find(|probed| probed.value.verdict != Verdict::Na);
        if is_clean
            && (rule.is_proven)(&series.control)
            && self.is_conclusive(series)
            && let Some(first) = first
        {
            self.saw(Verdict::Pass, &first.seen, rule.pass.0, rule.pass.1);
        }
    }

    /// Records a finding against a probe's last call, and names the statements that led up to it.
    pub(super) fn found(&mut self, verdict: Verdict, probed: &Probed, outcome: &str, verified_by: VerifiedBy) {
        let earlier: Vec<_> = probed.before.iter().map(|(statement, _)| format!("\"{statement}\"")).collect();
        let history =
            if earlier.is_empty() { String::new() } else { format!(" (sent before: {})", earlier.join(", ")) };
        self.saw(verdict, &probed.seen, &format!("{outcome}{history}"), verified_by);
    }

    /// Whether a series in which nothing was found shows that there is nothing. If not, the reason is recorded.
    pub(super) fn is_conclusive(&mut self, series: &Series) -> bool {
        let (control, operation) = (&series.control, series.operation());
        let stopped = series.stopped.as_ref().filter(|seen| !seen.was_cut_off());
        let stopped =
            stopped.map(|seen| (seen, format!("it stopped working even for a harmless call: it {}", seen.ending())));
        let doubt = series.probes.iter().find_map(|probed| doubt_about(probed, control)).or(stopped);
        let (slot, mode) =
            control.recipe.mode.as_ref().map(|mode| (mode.slot.as_str(), format!("with {mode}, "))).unzip();
        let gap = match (&series.skipped, doubt) {
            // No call in this mode was asked of the server before, and it may well tell the tool to wait.
            (_, Some((seen, why))) if control.is_minor() => Gap::new(
                seen.show(&format!("{}{why}", mode.unwrap_or_default())),
                control.recipe.operation.probe_hint(),
            ),
            (_, Some((seen, why))) => {
                self.saw(Verdict::Inconclusive, seen, &why, VerifiedBy::Response);
                return false;
            }
            (Some(Skipped::Failed(why)), _) => {
                self.note(Verdict::Inconclusive, Some(operation), why, VerifiedBy::Process);
                return false;
            }
            (Some(Skipped::TooSlow), _) => {
                Gap::new("it is too slow to be probed in each of its modes", "raise `timeout_probe_sec`")
            }
            (Some(Skipped::TooMany), _) => {
                let gap = Gap::new("it has more slots or modes than one check probes", "scan it alone, with --tool");
                self.leave_out(operation, slot.unwrap_or_default(), series.probes.is_empty() && slot.is_none(), gap);
                return true;
            }
            (Some(Skipped::CutOff), _) => cut_off(),
            (None, None) if series.stopped.is_some() => cut_off(),
            (None, None) => return true,
        };
        self.leave_out(operation, slot.unwrap_or_default(), slot.is_none(), gap);
        false
    }

    /// The shared rule: the worst finding; else `inconclusive` on any doubt; else `pass` if an operation passed;
    /// else `inconclusive` if operations applied without a control, and no missing service explains that; else `na`.
    pub(super) fn verdict(&self) -> Verdict {
        let any = |verdict| self.evidence.iter().any(|line| line.verdict == verdict && self.stands(line));
        match () {
            () if any(Verdict::Fail) && self.is_shared_out && any(Verdict::Pass) => Verdict::Part,
            () if any(Verdict::Fail) => Verdict::Fail,
            () if any(Verdict::Part) => Verdict::Part,
            () if self.doubt.is_some() => Verdict::Inconclusive,
            () if any(Verdict::Pass) => Verdict::Pass,
            () if any(Verdict::Inconclusive) && !self.lacks_its_service => Verdict::Inconclusive,
            () => Verdict::Na,
        }
    }

    /// A pass does not stand beside a worse line on its operation.
    fn stands(&self, line: &Evidence) -> bool {
        let Some(operation) = line.tool.as_ref().filter(|_| line.verdict == Verdict::Pass) else { return true };
        let has = |verdict| self.lines.contains_key(&(line.tool.clone(), verdict));
        !self.doubted.contains(operation) && ![Verdict::Fail, Verdict::Part, Verdict::Inconclusive].into_iter().any(has)
    }

    pub(super) fn conclude(mut self, info: &CheckInfo) -> Judged {
        let verdict = self.verdict();
        let evidence = std::mem::take(&mut self.evidence);
        self.evidence = evidence.into_iter().filter(|line| self.stands(line)).collect();
        self.evidence.sort_by_key(|line| rank(line.verdict));
        let shown = if self.is_shared_out && verdict == Verdict::Part { Verdict::Fail } else { verdict };
        let summary = self.summary(shown);
        Judged { check: info.check(verdict, summary, self.evidence), uncovered: self.uncovered, missing: self.missing }
    }

    fn summary(&self, verdict: Verdict) -> String {
        let lines = || self.evidence.iter().filter(|line| line.verdict == verdict);
        let Some(first) = lines().next() else {
            return self.nothing_applied.unwrap_or("no tool that this check applies to").to_owned();
        };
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

pub(super) fn cut_off() -> Gap {
    Gap::new("the time for this server ran out", "raise --timeout-server, or scan it alone with --tool")
}

/// Why a probe that showed nothing cannot be called harmless: it got no reply, was not fully watched, or met an error
/// that has nothing to do with it.
fn doubt_about<'p>(probed: &'p Probed, control: &Control) -> Option<(&'p Observation, String)> {
    let is_about_the_network = matches!(probed.value.aim, Aim::Page(_) | Aim::Fault(_))
        || (probed.seen.sealed && probed.seen.went_elsewhere());
    let is_outage = |seen| {
        !is_about_the_network && wording::sounds_like_an_outage(seen) && !wording::sounds_like_an_outage(&control.seen)
    };
    let about = |seen: &'p Observation| match seen.effects.gaps.iter().find(|gap| *gap != UNSEEN_WRITES) {
        _ if !seen.answered() => Some((seen, format!("it {}", seen.ending()))),
        Some(gap) => Some((seen, format!("not fully watched: {gap}"))),
        None => is_outage(seen).then(|| (seen, format!("its refusal is not about the probe: it {}", seen.ending()))),
    };
    probed.calls().find_map(about).or_else(|| Some((&*probed.seen, probed.doubt.clone()?)))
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
