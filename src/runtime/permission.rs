//! The one place that decides whether an operation may be called.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use super::Conditions;
use crate::record::PackId;
use crate::surface::Operation;

impl Conditions {
    /// In a sealed instance anything goes but commands. Elsewhere the classification decides, with two exceptions:
    /// `{}` to what only reads, and the user's own probes.
    pub(super) fn permits(&self, pack: PackId, operation: &Operation, args: &Value, is_sealed: bool) -> bool {
        let is_classified_for_it = operation.packs().contains(&pack);
        match pack {
            _ if !operation.may_be_called() => false,
            PackId::Core => is_sealed || !self.explored,
            PackId::Custom => self.has_probe(operation.name()),
            PackId::Exec => (is_classified_for_it || is_sealed) && self.may_run_commands(),
            _ if is_sealed => self.may_explore(operation),
            PackId::Effects if args.as_object().is_some_and(Map::is_empty) && operation.takes_empty_call() => true,
            _ => is_classified_for_it,
        }
    }

    pub(crate) fn may_explore(&self, operation: &Operation) -> bool {
        self.explored && operation.may_be_called() && (!operation.runs_commands() || self.may_run_commands())
    }

    /// Every pack that may call the operation outside a sealed instance.
    pub(crate) fn packs_for(&self, operation: &Operation) -> BTreeSet<PackId> {
        let name = operation.name();
        let is_watched = operation.takes_empty_call() || self.plain_probes().any(|(_, probe)| probe.tool == name);
        let by_exception = [(is_watched, PackId::Effects), (self.has_probe(name), PackId::Custom)];
        let by_exception = by_exception.into_iter().filter(|(applies, _)| *applies && operation.may_be_called());
        operation.packs().into_iter().chain(by_exception.map(|(_, pack)| pack)).collect()
    }
}
