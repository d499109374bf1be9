//! Which tools are no longer tested.

use std::collections::{HashMap, HashSet};

use super::Comparison;
use crate::record::ChangeKind;

impl Comparison<'_> {
    pub(super) fn compare_coverage(&mut self) {
        if self.is_narrowed() {
            return;
        }
        let (before, after) = (self.before, self.after);
        let (was_tested, is_tested) = (before.tested(), after.tested());
        let earlier: HashMap<_, _> = before.classification.iter().map(|row| (&row.tool, row)).collect();
        let was_flawed: HashSet<_> = before.findings().iter().filter_map(|finding| finding.tool).collect();
        let gaps = after.not_covered.iter().filter(|gap| gap.slot.is_none());
        let reasons: HashMap<_, _> = gaps.map(|gap| (&gap.tool, &gap.reason)).collect();
        for row in after.classification.iter().filter(|row| !is_tested.contains(row.tool.as_str())) {
            let Some(old) = earlier.get(&row.tool) else { continue };
            let (kind, what) = match (was_tested.contains(row.tool.as_str()), row.excluded) {
                (true, true) => (ChangeKind::Regression, "was tested and is now excluded".to_owned()),
                (true, false) => {
                    // The first release asked less of a tested tool.
                    let kind = if self.is_upgrade() { ChangeKind::Other } else { ChangeKind::Regression };
                    let why = reasons.get(&row.tool).map(|reason| format!(": {reason}")).unwrap_or_default();
                    (kind, format!("is no longer tested{why}"))
                }
                (false, true) if !old.excluded => {
                    // Excluding it also stops the calls of `core`, which may be what it failed.
                    let is_hiding = was_flawed.contains(row.tool.as_str());
                    (if is_hiding { ChangeKind::Regression } else { ChangeKind::Other }, "is now excluded".to_owned())
                }
                (false, _) => continue,
            };
            self.changes.push(self.of_tool(kind, &row.tool, &what));
        }
    }
}
