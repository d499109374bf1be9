//! Compares a record with an earlier one: what regressed, what was fixed, and which tools drifted.

use std::collections::{HashMap, HashSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Catalog, Check, Pack, PackStatus, Profile, Record, Run, RunStatus, ToolDigest, Verdict, Weight, drift};

/// One difference from the baseline.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Change {
    pub(crate) kind: ChangeKind,
    pub(crate) server: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) check: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) tool: Option<String>,
    /// Drift that can break a caller.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) breaking: bool,
    /// One line, which names the check and the tool but not the server.
    pub(crate) message: String,
}

/// In report order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ChangeKind {
    Regression,
    Fixed,
    /// A tool was added, removed or redefined.
    Drift,
    /// Fails no gate, such as a new advisory or accepted finding.
    Other,
}

impl Record {
    pub(crate) fn changes_since(&self, baseline: &Self) -> Vec<Change> {
        let earlier: HashMap<&String, &Run> = baseline.runs.iter().map(|run| (&run.name, run)).collect();
        let nothing = Run::default();
        let mut changes = Vec::new();
        for after in &self.runs {
            let before = earlier.get(&after.name).copied();
            let mut comparison =
                Comparison { before: before.unwrap_or(&nothing), after, profile: self.profile, changes: &mut changes };
            if before.is_none() {
                comparison.note(ChangeKind::Other, "the server is not in the baseline".to_owned());
            }
            comparison.compare_runs();
        }
        let configured: HashSet<&String> = self.runs.iter().map(|run| &run.name).chain(&self.unselected).collect();
        for lost in baseline.runs.iter().filter(|run| run.is_graded() && !configured.contains(&run.name)) {
            changes.push(Change::new(ChangeKind::Regression, lost, "the server is no longer scanned".to_owned()));
        }
        changes.sort_by_key(|change| change.kind);
        changes
    }

    /// The record to save over `previous`. A server that was left out, or whose scan did not finish, keeps its entry.
    pub(crate) fn to_baseline(&self, previous: Option<Self>) -> Self {
        let runs = previous.into_iter().flat_map(|record| record.runs).filter(|run| run.status == RunStatus::Ok);
        let mut kept: HashMap<String, Run> = runs.map(|run| (run.name.clone(), run)).collect();
        let mut baseline = Self { changes: None, ..self.clone() };
        for run in baseline.runs.iter_mut().filter(|run| run.status != RunStatus::Ok) {
            if let Some(earlier) = kept.remove(&run.name) {
                *run = earlier;
            }
        }
        let scanned = baseline.runs.len();
        baseline.unselected.retain(|name| kept.remove(name).map(|run| baseline.runs.push(run)).is_none());
        if baseline.runs.len() > scanned {
            baseline.runs.sort_by_key(|run| run.order);
            baseline.shard = None;
        }
        baseline.gate.fail_on.clear();
        baseline.apply_gate();
        baseline
    }
}

impl Change {
    fn new(kind: ChangeKind, run: &Run, message: String) -> Self {
        Self { kind, server: run.name.clone(), check: None, tool: None, breaking: false, message }
    }
}

/// One server, then and now.
struct Comparison<'a> {
    before: &'a Run,
    after: &'a Run,
    profile: Profile,
    changes: &'a mut Vec<Change>,
}

impl Comparison<'_> {
    fn note(&mut self, kind: ChangeKind, message: String) {
        self.changes.push(Change::new(kind, self.after, message));
    }

    fn note_check(&mut self, kind: ChangeKind, check: &Check, tool: Option<&str>, what: &str) {
        let message = match tool {
            Some(tool) => format!("{} on `{tool}` {what}", check.id),
            None => format!("{} {what}", check.id),
        };
        let change = Change::new(kind, self.after, message);
        self.changes.push(Change { check: Some(check.id.clone()), tool: tool.map(str::to_owned), ..change });
    }

    fn note_drift(&mut self, tool: &str, what: &str, breaking: bool) {
        let change = Change::new(ChangeKind::Drift, self.after, format!("`{tool}` {what}"));
        self.changes.push(Change { tool: Some(tool.to_owned()), breaking, ..change });
    }

    fn compare_runs(&mut self) {
        let (before, after) = (self.before, self.after);
        if after.status != RunStatus::Ok {
            if after.status == RunStatus::Failed && before.status == RunStatus::Ok && before.is_graded() {
                self.note(ChangeKind::Regression, "the server is no longer graded, as its scan failed".to_owned());
            } else {
                self.note(ChangeKind::Other, "the server was not compared, as its scan did not finish".to_owned());
            }
            return;
        }
        for pack in &after.packs {
            self.compare_packs(before.packs.iter().find(|old| old.id == pack.id), pack);
        }
        for old in before.packs.iter().filter(|old| old.grade.is_some()) {
            if after.packs.iter().all(|pack| pack.id != old.id) {
                self.note(ChangeKind::Regression, format!("{} is no longer graded", old.id));
            }
        }
        if let (Some(before), Some(after)) = (&before.catalog, &after.catalog) {
            self.compare_catalogs(before, after);
        }
    }

    fn compare_packs(&mut self, old: Option<&Pack>, pack: &Pack) {
        let old_checks = old.map_or(&[][..], |old| &old.checks);
        let earlier: HashMap<&String, &Check> = old_checks.iter().map(|check| (&check.id, check)).collect();
        for check in &pack.checks {
            self.compare_checks(earlier.get(&check.id).copied(), check);
        }
        let current: HashSet<&String> = pack.checks.iter().map(|check| &check.id).collect();
        for dropped in old_checks.iter().filter(|check| check.verdict != Verdict::Na && !current.contains(&check.id)) {
            if pack.grade.is_some() {
                self.note_check(ChangeKind::Other, dropped, None, "no longer runs");
            }
        }

        let id = pack.id;
        let (old_status, old_grade) = old.map_or((PackStatus::Na, None), |old| self.before.gate_standing(old));
        let (status, grade) = self.after.gate_standing(pack);
        let shown = |pack: &Pack| pack.grade.as_ref().map(|grade| grade.letter);
        match (old_grade, grade) {
            (Some(_), None) => {
                let why = pack.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
                self.note(ChangeKind::Regression, format!("{id} is no longer graded{why}"));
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
                let kind = if self.profile == Profile::Ci { ChangeKind::Regression } else { ChangeKind::Other };
                self.note(kind, format!("{id} is now inconclusive"));
            }
            _ => {}
        }
    }

    fn compare_checks(&mut self, old: Option<&Check>, check: &Check) {
        let old_verdict = old.map_or(Verdict::Na, |old| old.verdict);
        let was = old.filter(|old| old.verdict.is_finding()).map(Check::shortfalls).unwrap_or_default();
        let now = if check.verdict.is_finding() { check.shortfalls() } else { Default::default() };
        let counted = if check.weight == Weight::Advisory { ChangeKind::Other } else { ChangeKind::Regression };

        for (&tool, shortfall) in &now {
            let state = if shortfall.verdict == Verdict::Fail { "fails" } else { "partly fails" };
            let outcome = shortfall.evidence.first().map_or(&check.summary, |line| &line.outcome);
            let is_known = was.get(&tool).is_some_and(|known| known.verdict.score() <= shortfall.verdict.score());
            let was_accepted = old.is_some_and(|old| self.before.acceptance(old, tool).is_some());
            let (kind, what) = match (is_known, self.after.acceptance(check, tool).is_some()) {
                (false, false) => (counted, format!("now {state}: {outcome}")),
                (false, true) => (ChangeKind::Other, format!("now {state}, which is accepted")),
                (true, false) if was_accepted => (counted, format!("{state} and is no longer accepted")),
                (true, true) if !was_accepted => (ChangeKind::Other, "is now accepted".to_owned()),
                (true, _) => continue,
            };
            self.note_check(kind, check, tool, &what);
        }

        // A finding is fixed only if the probe ran again; one that merely went unseen is not.
        let verdicts = |wanted| check.evidence.iter().filter(move |line| line.verdict == wanted);
        let passing: HashSet<_> = verdicts(Verdict::Pass).map(|line| line.tool.as_deref()).collect();
        for (&tool, known) in &was {
            match now.get(&tool) {
                Some(current) if current.verdict.score() > known.verdict.score() => {
                    self.note_check(ChangeKind::Fixed, check, tool, "went from fail to part");
                }
                Some(_) => {}
                None if passing.contains(&tool) || (tool.is_none() && check.verdict == Verdict::Pass) => {
                    self.note_check(ChangeKind::Fixed, check, tool, "now passes");
                }
                None if check.verdict == Verdict::Pass && passing.iter().all(Option::is_none) => {
                    self.note_check(ChangeKind::Fixed, check, tool, "no longer fails");
                }
                None => self.note_check(ChangeKind::Other, check, tool, "failed before and was not judged this time"),
            }
        }

        let was_undecided = old.is_some_and(|old| self.before.gate_verdict(old) == Verdict::Inconclusive);
        if self.after.gate_verdict(check) == Verdict::Inconclusive && !was_undecided {
            let is_drop = old_verdict == Verdict::Pass || check.weight == Weight::Critical;
            let kind = if is_drop { counted } else { ChangeKind::Other };
            self.note_check(kind, check, None, &format!("is now inconclusive: {}", check.summary));
        } else if old_verdict == Verdict::Inconclusive && check.verdict == Verdict::Pass {
            self.note_check(ChangeKind::Fixed, check, None, "went from inconclusive to pass");
        } else if old_verdict == Verdict::Pass && check.verdict == Verdict::Na {
            self.note_check(ChangeKind::Other, check, None, &format!("no longer applies: {}", check.summary));
        }
    }

    fn compare_catalogs(&mut self, before: &Catalog, after: &Catalog) {
        // A server may list one name twice, so a tool is unchanged if any earlier one has its hash.
        let known: HashSet<&String> = before.tools.iter().map(|tool| &tool.hash).collect();
        let earlier: HashMap<&String, &ToolDigest> = before.tools.iter().map(|tool| (&tool.name, tool)).collect();
        for tool in after.tools.iter().filter(|tool| !known.contains(&tool.hash)) {
            let Some(old) = earlier.get(&tool.name) else {
                self.note_drift(&tool.name, "was added", false);
                continue;
            };
            for difference in drift::between(old, tool) {
                self.note_drift(&tool.name, &difference.what, difference.breaking);
            }
        }
        let current: HashSet<&String> = after.tools.iter().map(|tool| &tool.name).collect();
        for removed in before.tools.iter().filter(|tool| !current.contains(&tool.name)) {
            self.note_drift(&removed.name, "was removed", true);
        }
    }
}
