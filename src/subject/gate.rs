//! The one place that decides whether a pack may call a tool.

use serde_json::{Map, Value};

use super::Subject;
use crate::catalog::ClassifiedTool;
use crate::record::PackId;

/// The classification decides, with two exceptions: `{}` to a read-only tool, and the user's own probes.
pub(super) fn allows(subject: &Subject, pack: PackId, tool: &ClassifiedTool, args: &Value) -> bool {
    let classified_for_it = tool.packs().contains(&pack);
    let is_empty_call = || takes_empty_call(tool) && args.as_object().is_some_and(Map::is_empty);
    match pack {
        _ if tool.packs().is_empty() => false,
        PackId::Exec => classified_for_it && subject.may_run_commands(),
        PackId::Effects => classified_for_it || is_empty_call() || subject.has_probe(tool.name()),
        PackId::Custom => subject.has_probe(tool.name()),
        _ => classified_for_it,
    }
}

/// Whether `{}` is a harmless call, whatever the tool's class.
pub(crate) fn takes_empty_call(tool: &ClassifiedTool) -> bool {
    !tool.packs().is_empty() && tool.tool.is_read_only() && tool.needs_no_arguments()
}

impl Subject {
    /// Only with `--active`, and only inside the sandbox.
    pub(crate) fn may_run_commands(&self) -> bool {
        self.harness.options.active && self.out_of_sight().is_none()
    }
}
