//! What a check says about itself. `explain`, the SARIF rules and the docs are made from it.

use crate::record::{Check, Evidence, PackId, Verdict, Weight};

#[derive(Debug)]
pub(crate) struct CheckInfo {
    pub(crate) id: &'static str,
    pub(crate) pack: PackId,
    pub(crate) weight: Weight,
    /// The property that holds when the check passes.
    pub(crate) title: &'static str,
    /// What the harness sends.
    pub(crate) probes: &'static str,
    /// How the verdict follows from what it sees.
    pub(crate) decides: &'static str,
    pub(crate) fix: &'static str,
    pub(crate) false_positives: &'static str,
    pub(crate) false_negatives: &'static str,
}

impl CheckInfo {
    pub(crate) fn check(&self, verdict: Verdict, summary: String, evidence: Vec<Evidence>) -> Check {
        Check {
            id: self.id.to_owned(),
            title: self.title.to_owned(),
            verdict,
            weight: self.weight,
            summary,
            fix: self.fix.to_owned(),
            evidence,
        }
    }
}
