//! Compares a record with an earlier one, server by server. Each submodule compares one aspect.

mod catalog;
mod coverage;
mod reach;
mod saving;
mod verdicts;

use std::collections::{HashMap, HashSet};

use super::{Catalog, Change, ChangeKind, Record, Run, RunStatus};

const FROM_FIRST_RELEASE: &str = "the baseline is from an earlier release, which kept no reach, texts, prompts or \
    resources, so those were not compared; write it again with --write-baseline";

impl Record {
    pub(crate) fn changes_since(&self, baseline: &Self) -> Vec<Change> {
        let earlier: HashMap<&String, &Run> = baseline.runs.iter().map(|run| (&run.name, run)).collect();
        let nothing = Run::default();
        let (mut changes, mut is_upgrade) = (Vec::new(), false);
        for after in &self.runs {
            let before = earlier.get(&after.name).copied();
            let mut comparison =
                Comparison { before: before.unwrap_or(&nothing), after, record: self, changes: &mut changes };
            if before.is_none() {
                comparison.note(ChangeKind::Other, "the server is not in the baseline".to_owned());
            }
            is_upgrade |= comparison.is_upgrade();
            comparison.compare_runs();
        }
        let configured: HashSet<&String> = self.runs.iter().map(|run| &run.name).chain(&self.unselected).collect();
        for lost in baseline.runs.iter().filter(|run| run.is_graded() && !configured.contains(&run.name)) {
            changes.push(Change::new(ChangeKind::Regression, &lost.name, "the server is no longer scanned".to_owned()));
        }
        changes.extend(is_upgrade.then(|| Change::new(ChangeKind::Other, "", FROM_FIRST_RELEASE.to_owned())));
        changes.sort_by_key(|change| change.kind);
        changes
    }

    /// Whether `--tool` or `--check` left part of any scan out.
    pub(crate) fn is_narrowed(&self) -> bool {
        self.runs.iter().any(|run| run.narrowed)
    }
}

/// One server, then and now.
struct Comparison<'a> {
    before: &'a Run,
    after: &'a Run,
    /// The record that holds `after`.
    record: &'a Record,
    changes: &'a mut Vec<Change>,
}

impl Comparison<'_> {
    fn note(&mut self, kind: ChangeKind, message: String) {
        self.changes.push(Change::new(kind, &self.after.name, message));
    }

    fn of_tool(&self, kind: ChangeKind, tool: &str, what: &str) -> Change {
        Change { tool: Some(tool.to_owned()), ..Change::new(kind, &self.after.name, format!("`{tool}` {what}")) }
    }

    /// The baseline could not hold all that this scan found.
    fn is_upgrade(&self) -> bool {
        let is_old = |run: &Run| run.catalog.as_ref().map(Catalog::is_from_first_release);
        (is_old(self.before), is_old(self.after)) == (Some(true), Some(false))
    }

    /// Either scan left part of the server out on purpose, so what one lacks says nothing.
    fn is_narrowed(&self) -> bool {
        self.before.narrowed || self.after.narrowed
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
        self.compare_verdicts();
        self.compare_coverage();
        self.compare_reach();
        self.compare_catalogs();
    }
}
