//! How much of a server was tested.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Check, Pack, PackId, Record, Run, Verdict, VerifiedBy};

/// Counts tools only: no resources or prompts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Coverage {
    pub(crate) tools: usize,
    pub(crate) tested: usize,
}

impl Coverage {
    /// A server with no tools has none untested.
    pub(super) fn is_below(self, percent: f64) -> bool {
        self.tested as f64 * 100.0 < percent * self.tools as f64
    }
}

impl Record {
    pub(crate) fn tool_coverage(&self) -> Coverage {
        self.runs.iter().map(Run::tool_coverage).fold(Coverage::default(), |sum, next| Coverage {
            tools: sum.tools.saturating_add(next.tools),
            tested: sum.tested.saturating_add(next.tested),
        })
    }
}

impl Run {
    /// As the scan counted it; for a record without the count, as its evidence shows.
    pub(crate) fn tool_coverage(&self) -> Coverage {
        self.coverage.unwrap_or_else(|| {
            let tested = self.tested();
            let tested = self.classification.iter().filter(|row| tested.contains(row.tool.as_str())).count();
            Coverage { tools: self.classification.len(), tested }
        })
    }

    /// The tools, prompts and resources that a pack other than `core` has a verdict on, less those not covered.
    pub(crate) fn tested(&self) -> HashSet<&str> {
        let lines = self.checks().filter(|(pack, _)| pack.id != PackId::Core).flat_map(|(_, check)| &check.evidence);
        let mut tested: HashSet<_> =
            lines.filter(|line| line.verdict.is_decided()).filter_map(|line| line.tool.as_deref()).collect();
        // A record without the count has no `slot` either, and also lists tools of which only a part was left out.
        for name in self.untested().filter(|_| self.coverage.is_some()) {
            tested.remove(name);
        }
        tested
    }

    /// The check ran on the tool, or on the whole server, and found nothing wrong with it.
    pub(crate) fn clears(&self, pack: &Pack, check: &Check, tool: Option<&str>) -> bool {
        let own = || check.evidence.iter().filter(|line| line.tool.as_deref() == tool).map(|line| line.verdict);
        if own().any(|verdict| verdict.is_finding() || verdict == Verdict::Inconclusive) {
            return false;
        }
        let Some(name) = tool else { return check.verdict.is_decided() && !self.narrowed };
        if own().any(|verdict| verdict == Verdict::Pass) {
            return true;
        }
        // Some checks look at every tool, and name only those at fault.
        let passes = || check.evidence.iter().filter(|line| line.verdict == Verdict::Pass);
        let names_no_pass = passes().all(|line| line.tool.is_none());
        let looks_at_all = match pack.id {
            PackId::Core => own().next().is_none() && (names_no_pass || self.untested().all(|other| other != name)),
            _ => check.verdict == Verdict::Pass && names_no_pass,
        };
        let only_reads =
            check.evidence.iter().all(|line| matches!(line.verified_by, VerifiedBy::Catalog | VerifiedBy::Matrix));
        let is_excluded = self.classification.iter().any(|row| row.excluded && row.tool == name);
        check.verdict.is_decided() && looks_at_all && !self.narrowed && (only_reads || !is_excluded)
    }

    /// The tools, prompts and resources that are listed as not covered at all.
    pub(crate) fn untested(&self) -> impl Iterator<Item = &str> {
        self.not_covered.iter().filter(|gap| gap.slot.is_none()).map(|gap| gap.tool.as_str())
    }

    /// No tool, prompt or resource.
    pub(crate) fn lists_nothing(&self) -> bool {
        let catalog = self.catalog.as_ref().filter(|catalog| !catalog.is_from_first_release());
        catalog.is_some_and(|catalog| catalog.operations().next().is_none())
    }
}
