//! The one place that decides whether a pack may call a tool.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use super::Subject;
use crate::record::PackId;
use crate::surface::Operation;

/// The classification decides, with two exceptions: `{}` to a read-only tool, and the user's own probes.
pub(super) fn allows(subject: &Subject, pack: PackId, tool: &Operation, args: &Value) -> bool {
    let classified_for_it = tool.packs().contains(&pack);
    let is_empty_call = || takes_empty_call(tool) && args.as_object().is_some_and(Map::is_empty);
    match pack {
        _ if tool.packs().is_empty() => false,
        PackId::Exec => classified_for_it && subject.may_run_commands(),
        _ => {
            classified_for_it
                || (pack == PackId::Effects && is_empty_call())
                || by_probe(subject, tool).any(|it| it == pack)
        }
    }
}

/// The packs that send the user's probes of the tool.
fn by_probe(subject: &Subject, tool: &Operation) -> impl Iterator<Item = PackId> {
    let effects = subject.plain_probes(tool.name()).next().map(|_| PackId::Effects);
    effects.into_iter().chain(subject.has_probe(tool.name()).then_some(PackId::Custom))
}

/// Whether `{}` is a harmless call, whatever the tool's class.
pub(crate) fn takes_empty_call(tool: &Operation) -> bool {
    !tool.packs().is_empty() && tool.tool.is_read_only() && tool.needs_no_arguments()
}

impl Subject {
    /// Every pack that may call the tool in some way.
    pub(crate) fn packs_for(&self, tool: &Operation) -> BTreeSet<PackId> {
        let by_exception = by_probe(self, tool).chain(takes_empty_call(tool).then_some(PackId::Effects));
        tool.packs().iter().copied().chain(by_exception.filter(|_| !tool.packs().is_empty())).collect()
    }

    /// Only with `--active`, and only inside the sandbox.
    pub(crate) fn may_run_commands(&self) -> bool {
        self.harness.options.active && self.out_of_sight().is_none()
    }
}
