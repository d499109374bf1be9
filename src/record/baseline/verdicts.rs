//! Which findings are new, which are fixed, and which letters moved.

use std::collections::{HashMap, HashSet};

use super::Comparison;
use crate::record::finding::Shortfall;
use crate::record::{
    Change, ChangeKind, Check, PROMPT, Pack, PackId, PackStatus, Profile, RESOURCE, Verdict, VerifiedBy, Weight, grade,
};

impl Comparison<'_> {
    pub(super) fn compare_verdicts(&mut self) {
        let (before, after) = (self.before, self.after);
        for pack in &after.packs {
            let old = before.packs.iter().find(|old| old.id == pack.id);
            self.compare_packs(old, pack);
            // A letter over some of the checks cannot be compared with one over all of them.
            if !self.is_narrowed() {
                self.compare_letters(old, pack);
            }
        }
        for old in before.packs.iter().filter(|old| old.grade.is_some() && !after.narrowed) {
            if after.packs.iter().all(|pack| pack.id != old.id) {
                self.note(ChangeKind::Regression, format!("{} is no longer graded", old.id));
            }
        }
    }

    fn note_check(&mut self, kind: ChangeKind, check: &Check, tool: Option<&str>, what: &str) {
        self.changes.push(Change::of_check(kind, &self.after.name, &check.id, tool, what));
    }

    /// The check, or the kind of operation, was added after the release that wrote the baseline.
    fn is_beyond_baseline(&self, pack: &Pack, check: &Check, tool: Option<&str>) -> bool {
        let is_new_check = || match pack.id {
            PackId::Flow | PackId::Upstream => true,
            PackId::Custom => false,
            id => {
                let mut same = self.before.packs.iter().filter(|old| old.id == id && !old.checks.is_empty());
                same.any(|old| old.checks.iter().all(|known| known.id != check.id))
            }
        };
        let is_new_operation = tool.is_some_and(|name| name.starts_with(PROMPT) || name.starts_with(RESOURCE));
        self.is_upgrade() && (is_new_operation || is_new_check() || compares_servers(check, tool))
    }

    /// The verdict that the gate sees, less what the baseline could not hold.
    fn comparable_verdict(&self, pack: &Pack, check: &Check) -> Verdict {
        self.after.verdict_without(check, &|tool| {
            self.after.acceptance(check, tool).is_some() || self.is_beyond_baseline(pack, check, tool)
        })
    }

    fn compare_packs(&mut self, old: Option<&Pack>, pack: &Pack) {
        let old_checks = old.map_or(&[][..], |old| &old.checks);
        let earlier: HashMap<&String, &Check> = old_checks.iter().map(|check| (&check.id, check)).collect();
        for check in &pack.checks {
            let old = earlier.get(&check.id).copied();
            self.note_new_findings(old, pack, check);
            self.note_fixes(old, pack, check);
            self.note_doubts(old, pack, check);
        }
        let current: HashSet<&String> = pack.checks.iter().map(|check| &check.id).collect();
        for dropped in old_checks.iter().filter(|check| check.verdict != Verdict::Na && !current.contains(&check.id)) {
            if pack.grade.is_some() && !self.after.narrowed {
                self.note_check(ChangeKind::Other, dropped, None, "no longer runs");
            }
        }
    }

    fn compare_letters(&mut self, old: Option<&Pack>, pack: &Pack) {
        let id = pack.id;
        let (old_status, old_grade) = old.map_or((PackStatus::Na, None), |old| self.before.as_gated(old));
        let (status, grade) = match pack.checks.as_slice() {
            [] => (pack.status, pack.grade.clone()),
            checks => grade::assess(checks.iter().map(|check| (check, self.comparable_verdict(pack, check)))),
        };
        let shown = |pack: &Pack| pack.grade.as_ref().map(|grade| grade.letter);
        match (old_grade, grade) {
            (Some(_), None) => {
                // Newer rules give `na` to some servers that older ones passed.
                let is_rejudged = self.is_upgrade() && status == PackStatus::Na && !pack.checks.is_empty();
                let kind = if is_rejudged { ChangeKind::Other } else { ChangeKind::Regression };
                let why = pack.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
                self.note(kind, format!("{id} is no longer graded{why}"));
            }
            (Some(was), Some(now)) if now.letter < was.letter => {
                self.note(ChangeKind::Regression, format!("{id} dropped from {was} to {now}"));
            }
            // Accepting a finding raises only the letter that the gate sees, and fixes nothing.
            (Some(_), Some(now)) if !now.provisional && shown(pack) > old.and_then(shown) => {
                if let Some((was, now)) = old.and_then(shown).zip(shown(pack)) {
                    self.note(ChangeKind::Fixed, format!("{id} rose from {was} to {now}"));
                }
            }
            (None, None) if status == PackStatus::Inconclusive && old_status != status => {
                let kind = if self.record.profile == Profile::Ci { ChangeKind::Regression } else { ChangeKind::Other };
                self.note(kind, format!("{id} is now inconclusive"));
            }
            _ => {}
        }
    }

    fn note_new_findings(&mut self, old: Option<&Check>, pack: &Pack, check: &Check) {
        let was = old.map(Check::findings).unwrap_or_default();
        for (tool, shortfall) in check.findings() {
            let is_known = was.get(&tool).is_some_and(|known| known.verdict.score() <= shortfall.verdict.score());
            let was_accepted = old.is_some_and(|old| self.before.acceptance(old, tool).is_some());
            let (state, outcome) = (state(&shortfall), shortfall.outcome(check));
            let (kind, what) = match (is_known, self.after.acceptance(check, tool).is_some()) {
                (false, false) if self.is_beyond_baseline(pack, check, tool) => {
                    (ChangeKind::Other, format!("{state}, which the baseline's release did not test: {outcome}"))
                }
                (false, false) => (check.worsening(), format!("now {state}: {outcome}")),
                (false, true) => (ChangeKind::Other, format!("now {state}, which is accepted")),
                (true, false) if was_accepted => (check.worsening(), format!("{state} and is no longer accepted")),
                (true, true) if !was_accepted => (ChangeKind::Other, "is now accepted".to_owned()),
                (true, _) => continue,
            };
            self.note_check(kind, check, tool, &what);
        }
    }

    /// A finding is fixed only if the probe ran again; one that merely went unseen is not.
    fn note_fixes(&mut self, old: Option<&Check>, pack: &Pack, check: &Check) {
        let now = check.findings();
        for (tool, known) in old.map(Check::findings).unwrap_or_default() {
            match now.get(&tool) {
                Some(current) if current.verdict.score() > known.verdict.score() => {
                    self.note_check(ChangeKind::Fixed, check, tool, "went from fail to part");
                }
                Some(_) => {}
                None if self.after.clears(pack, check, tool) => {
                    self.note_check(ChangeKind::Fixed, check, tool, "now passes");
                }
                None if self.after.narrowed => {}
                None => self.note_check(ChangeKind::Other, check, tool, "failed before and was not judged this time"),
            }
        }
    }

    fn note_doubts(&mut self, old: Option<&Check>, pack: &Pack, check: &Check) {
        let old_verdict = old.map_or(Verdict::Na, |old| old.verdict);
        let was_undecided = old.is_some_and(|old| self.before.gate_verdict(old) == Verdict::Inconclusive);
        if self.after.gate_verdict(check) == Verdict::Inconclusive && !was_undecided {
            let is_drop = (old_verdict == Verdict::Pass || check.weight == Weight::Critical)
                && self.comparable_verdict(pack, check) == Verdict::Inconclusive;
            let kind = if is_drop { check.worsening() } else { ChangeKind::Other };
            self.note_check(kind, check, None, &format!("is now inconclusive: {}", check.summary));
        } else if self.is_narrowed() {
            // The verdict is about other tools than the baseline's.
        } else if old_verdict == Verdict::Inconclusive && check.verdict == Verdict::Pass {
            self.note_check(ChangeKind::Fixed, check, None, "went from inconclusive to pass");
        } else if old_verdict == Verdict::Pass && check.verdict == Verdict::Na {
            self.note_check(ChangeKind::Other, check, None, &format!("no longer applies: {}", check.summary));
        }
    }
}

impl Check {
    /// What it counts as when this check gets worse.
    pub(crate) fn worsening(&self) -> ChangeKind {
        if self.weight == Weight::Advisory { ChangeKind::Other } else { ChangeKind::Regression }
    }
}

fn state(shortfall: &Shortfall<'_>) -> &'static str {
    if shortfall.verdict == Verdict::Fail { "fails" } else { "partly fails" }
}

/// All that is wrong with the tool shows only beside another server.
fn compares_servers(check: &Check, tool: Option<&str>) -> bool {
    let lines = check.evidence.iter().filter(|line| line.verdict.is_finding() && line.tool.as_deref() == tool);
    lines.map(|line| line.verified_by == VerifiedBy::Matrix).reduce(|all, next| all && next).unwrap_or(false)
}
