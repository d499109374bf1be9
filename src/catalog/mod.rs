//! Tools and their schemas: class, confidence and risk, filled arguments, and the gate. No I/O.

use serde_json::Value;

use crate::config::{SqlTool, ToolSettings};
use crate::record::{Class, Classification, Confidence, NotCovered, PackId};

/// One readable entry of a `tools/list` result.
#[derive(Clone, Debug)]
pub(crate) struct Tool {
    pub(crate) name: String,
    /// The entry exactly as the server sent it.
    pub(crate) definition: Value,
}

/// The hints that a tool states. `None` means that it says nothing.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Annotations {
    pub(crate) read_only: Option<bool>,
    pub(crate) destructive: Option<bool>,
    pub(crate) idempotent: Option<bool>,
    pub(crate) open_world: Option<bool>,
}

impl Tool {
    /// Fails, with the reason, only when the entry has no usable name.
    pub(crate) fn read(definition: Value) -> Result<Self, String> {
        todo!()
    }
}

#[derive(Clone, Debug)]
pub(crate) struct ClassifiedTool {
    pub(crate) tool: Tool,
    pub(crate) class: Class,
    pub(crate) confidence: Confidence,
    pub(crate) secondary: Vec<Class>,
    pub(crate) excluded: bool,
}

/// Classifies each tool. The error is a setting that names a parameter the tool lacks.
pub(crate) fn classify(
    tools: Vec<Tool>,
    settings: &ToolSettings,
    sql_tools: &[SqlTool],
) -> Result<Vec<ClassifiedTool>, String> {
    todo!()
}

impl ClassifiedTool {
    /// The gate, as far as class and confidence decide it: the packs that may call this tool.
    pub(crate) fn packs(&self) -> Vec<PackId> {
        todo!()
    }

    /// The record's row, with [`Self::packs`] as its packs.
    pub(crate) fn row(&self) -> Classification {
        todo!()
    }

    /// Why the classification alone leaves the tool, or a secondary class of it, unprobed.
    pub(crate) fn not_covered(&self) -> Option<NotCovered> {
        todo!()
    }
}
