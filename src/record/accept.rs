//! Findings that the config accepts: they keep their verdict and grade, and count as passes for the gate alone.

use std::collections::HashSet;

use jiff::civil::Date;

use super::{Acceptance, AcceptanceStatus, Check, Grade, Pack, PackStatus, Record, Run, RunStatus, Verdict, grade};

impl Acceptance {
    fn covers(&self, check: &Check, tool: Option<&str>) -> bool {
        self.check == check.id && (self.tool.is_none() || self.tool.as_deref() == tool)
    }

    fn key(&self) -> (&str, Option<&str>) {
        (&self.check, self.tool.as_deref())
    }
}

impl Record {
    /// Marks each `accept` entry as used, unused or expired.
    pub(crate) fn review_acceptances(&mut self, today: Date) {
        for entry in self.runs.iter_mut().flat_map(|run| &mut run.accept) {
            let is_expired = entry.until.is_some_and(|last_day| last_day < today);
            entry.status = if is_expired { AcceptanceStatus::Expired } else { AcceptanceStatus::Unused };
        }
        self.mark_used_acceptances();
    }

    /// Marks each entry that has not expired as used, if a finding needs it.
    pub(crate) fn mark_used_acceptances(&mut self) {
        for run in &mut self.runs {
            let mut entries = std::mem::take(&mut run.accept);
            for entry in entries.iter_mut().filter(|entry| entry.status == AcceptanceStatus::Unused) {
                let mut checks = run.checks().map(|(_, check)| check).filter(|check| check.id == entry.check);
                if checks.any(|check| {
                    check.shortfalls().into_keys().chain(run.doubts(check)).any(|tool| entry.covers(check, tool))
                }) {
                    entry.status = AcceptanceStatus::Used;
                }
            }
            run.accept = entries;
        }
    }

    /// The expired and unused entries, each once. Servers inherit entries, so one is unused only if
    /// every server that has it was scanned and none needed it.
    pub(crate) fn stale_acceptances(&self) -> Vec<&Acceptance> {
        let entries = || self.runs.iter().flat_map(|run| run.accept.iter().map(move |entry| (run, entry)));
        let maybe_needed: HashSet<_> = entries()
            .filter(|(run, entry)| {
                let was_left_out = !run.config.standard && run.checks().all(|(_, check)| check.id != entry.check);
                entry.status == AcceptanceStatus::Used || run.status != RunStatus::Ok || run.narrowed || was_left_out
            })
            .map(|(_, entry)| entry.key())
            .collect();
        let whole_config = self.unselected.is_empty();
        let mut seen = HashSet::new();
        entries()
            .map(|(_, entry)| entry)
            .filter(|entry| match entry.status {
                AcceptanceStatus::Expired => true,
                AcceptanceStatus::Unused => whole_config && !maybe_needed.contains(&entry.key()),
                AcceptanceStatus::Used => false,
            })
            .filter(|entry| seen.insert((entry.key(), entry.until)))
            .collect()
    }
}

impl Run {
    pub(crate) fn acceptance(&self, check: &Check, tool: Option<&str>) -> Option<&Acceptance> {
        self.accept.iter().find(|entry| entry.status != AcceptanceStatus::Expired && entry.covers(check, tool))
    }

    /// The check's verdict once accepted tools count as passing.
    pub(crate) fn gate_verdict(&self, check: &Check) -> Verdict {
        self.verdict_without(check, &|tool| self.acceptance(check, tool).is_some())
    }

    /// The check's verdict once the excused tools count as passing.
    pub(super) fn verdict_without(&self, check: &Check, is_excused: &dyn Fn(Option<&str>) -> bool) -> Verdict {
        let shortfalls = check.shortfalls();
        let open = shortfalls.iter().filter(|(tool, _)| !is_excused(**tool));
        match open.map(|(_, shortfall)| shortfall.verdict).min_by_key(|verdict| verdict.score()) {
            Some(worst) if worst.score() > check.verdict.score() => worst,
            None if self.doubts(check).any(|tool| !is_excused(tool)) => Verdict::Inconclusive,
            None if !shortfalls.is_empty() => Verdict::Pass,
            _ => check.verdict,
        }
    }

    /// The tools whose probes had no result, where a finding hides that. A tool that lacks a control is not among
    /// them: it is listed under "Not covered", and does not keep a check from passing.
    fn doubts<'c>(&self, check: &'c Check) -> impl Iterator<Item = Option<&'c str>> {
        let lines =
            check.evidence.iter().filter(|line| line.verdict == Verdict::Inconclusive && check.verdict.is_finding());
        let is_listed = |tool: &str| self.not_covered.iter().any(|entry| entry.tool == tool && entry.slot.is_none());
        lines.map(|line| line.tool.as_deref()).filter(move |tool| !tool.is_some_and(is_listed))
    }

    pub(super) fn as_gated(&self, pack: &Pack) -> (PackStatus, Option<Grade>) {
        if pack.checks.is_empty() {
            return (pack.status, pack.grade.clone());
        }
        grade::assess(pack.checks.iter().map(|check| (check, self.gate_verdict(check))))
    }
}
