//! The record as a baseline: a file that is committed, and so changes only when the result does.

use std::collections::{BTreeSet, HashMap};

use serde_json::{Value, json};

use crate::record::{Gate, Profile, Record, Run, RunStatus};

impl Record {
    /// The record to save over `previous`. A server keeps its old entry if it was left out, if its scan did not
    /// finish, or if only the wording of its evidence differs.
    pub(crate) fn to_baseline(&self, previous: Option<Self>) -> Self {
        let runs = previous.into_iter().flat_map(|record| record.runs).filter(|run| run.status == RunStatus::Ok);
        let mut kept: HashMap<String, Run> = runs.map(|run| (run.name.clone(), run)).collect();
        let mut baseline = Self { changes: None, profile: Profile::Standard, gate: Gate::default(), ..self.clone() };
        for run in &mut baseline.runs {
            run.drop_circumstances();
            let still_holds = |earlier: &Run| run.status != RunStatus::Ok || earlier.substance() == run.substance();
            if let Some(earlier) = kept.remove(&run.name).filter(still_holds) {
                *run = Run { order: run.order, ..earlier };
            }
        }
        let scanned = baseline.runs.len();
        baseline.unselected.retain(|name| kept.remove(name).map(|run| baseline.runs.push(run)).is_none());
        if baseline.runs.len() > scanned {
            baseline.runs.sort_by_key(|run| run.order);
            baseline.shard = None;
        }
        baseline.apply_gate();
        baseline
    }
}

impl Run {
    /// When and how the scan was started.
    fn drop_circumstances(&mut self) {
        (self.duration_ms, self.rerun) = (0, Vec::new());
        if let Some(catalog) = &mut self.catalog {
            catalog.cached_at.clear();
        }
    }

    /// All that a comparison reads. Sentences and line numbers may vary without it.
    fn substance(&self) -> Value {
        let checks = self.checks().map(|(_, check)| {
            let lines: BTreeSet<_> = check.evidence.iter().map(|line| (&line.tool, line.verdict.to_string())).collect();
            json!([check.id, check.verdict, check.weight, lines])
        });
        let checks: Vec<_> = checks.collect();
        let packs: Vec<_> = self.packs.iter().map(|pack| (pack.id, pack.status)).collect();
        let tools: BTreeSet<_> = self.classification.iter().map(|row| (&row.tool, row.class, row.excluded)).collect();
        let gaps: BTreeSet<_> = self.not_covered.iter().map(|gap| (&gap.tool, &gap.slot)).collect();
        let catalog = self.catalog.as_ref().map(|catalog| {
            let hashes: BTreeSet<_> = catalog.operations().map(|entry| &entry.hash).collect();
            let is_old = catalog.is_from_first_release();
            json!([catalog.server_id, catalog.protocol_version, catalog.instructions, hashes, is_old])
        });
        let setup = json!([self.config, self.sandbox, self.explored, self.unexplored, self.narrowed, self.accept]);
        json!([setup, catalog, tools, gaps, self.coverage, self.reach, packs, checks])
    }
}
