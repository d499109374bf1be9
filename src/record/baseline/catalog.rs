//! Drift: what changed in all that the server says about itself.

use std::collections::{HashMap, HashSet};

use super::Comparison;
use crate::record::{Catalog, Change, ChangeKind, ToolDigest, drift, words};

impl Comparison<'_> {
    pub(super) fn compare_catalogs(&mut self) {
        let (Some(before), Some(after)) = (&self.before.catalog, &self.after.catalog) else { return };
        if before.is_saved_list() || after.is_saved_list() {
            return self.compare_lists(&before.tools, &after.tools);
        }
        let others = before.others.as_ref().zip(after.others.as_ref());
        // The first release held the version, but did not count it as drift.
        self.compare_identity(before, after, if others.is_some() { ChangeKind::Drift } else { ChangeKind::Other });
        if others.is_some() && before.instructions != after.instructions {
            let [old, new] = [before, after].map(|catalog| catalog.instructions.as_deref().or(Some("")));
            self.note(ChangeKind::Drift, words::explained("the server's instructions changed", old, new));
        }
        self.compare_lists(&before.tools, &after.tools);
        if let Some((before, after)) = others {
            self.compare_lists(before, after);
        }
    }

    fn compare_identity(&mut self, before: &Catalog, after: &Catalog, kind: ChangeKind) {
        let (old, new) = (&before.server_id, &after.server_id);
        if old != new {
            self.note(kind, format!("the server's name and version went from `{old:.200}` to `{new:.200}`"));
        }
        let (old, new) = (&before.protocol_version, &after.protocol_version);
        if old != new {
            self.note(ChangeKind::Other, format!("the MCP revision went from {old:.40} to {new:.40}"));
        }
    }

    fn compare_lists(&mut self, before: &[ToolDigest], after: &[ToolDigest]) {
        // A server may list one name twice, so an entry is unchanged if any earlier one has its hash.
        let known: HashSet<&String> = before.iter().map(|entry| &entry.hash).collect();
        let earlier: HashMap<&String, &ToolDigest> = before.iter().map(|entry| (&entry.name, entry)).collect();
        for entry in after.iter().filter(|entry| !known.contains(&entry.hash)) {
            let Some(old) = earlier.get(&entry.name) else {
                self.note_drift(&entry.name, "was added", false);
                continue;
            };
            for difference in drift::between(old, entry) {
                self.note_drift(&entry.name, &difference.what, difference.breaking);
            }
        }
        let current: HashSet<&String> = after.iter().map(|entry| &entry.name).collect();
        for removed in before.iter().filter(|entry| !current.contains(&entry.name)) {
            self.note_drift(&removed.name, "was removed", true);
        }
    }

    fn note_drift(&mut self, name: &str, what: &str, breaking: bool) {
        self.changes.push(Change { breaking, ..self.of_tool(ChangeKind::Drift, name, what) });
    }
}
