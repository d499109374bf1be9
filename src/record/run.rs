//! What was learned about one server.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Catalog, Classification, Coverage, Location, NotCovered, Pack, Reach};

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Run {
    pub(crate) name: String,
    /// The server's place in the whole config, from 0, which orders merged shards.
    #[serde(default)]
    pub(crate) order: usize,
    pub(crate) status: RunStatus,
    /// Why the run failed, with the end of the server's stderr. May have several lines.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) error: Option<String>,
    /// The run failed because its configuration does not fit the server.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) misconfigured: bool,
    /// The server's line in the config, else the workflow file or package manifest.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) location: Option<Location>,
    /// Where each prompt and resource is defined. A tool's place is in its classification.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(crate) definitions: BTreeMap<String, Location>,
    /// The flags of `sealmark run` that scan this server again, a word each.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) rerun: Vec<String>,
    pub(crate) config: ConfigSummary,
    pub(crate) sandbox: SandboxTier,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) catalog: Option<Catalog>,
    pub(crate) classification: Vec<Classification>,
    /// Whether every operation was open to be called, in sealed instances.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) explored: bool,
    /// Why exploration was asked for and not done.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) unexplored: Option<String>,
    /// Whether the time for this server ran out before every probe was sent.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) cut_off: bool,
    /// Whether `--tool` or `--check` left part of the scan out.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) narrowed: bool,
    /// The names that `--tool` gave. Empty: every tool.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) only_tools: Vec<String>,
    /// Absent if no tool list was read, and in records of methodology 0.3-draft+1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) coverage: Option<Coverage>,
    /// Sorted by tool. Absent if the server was not watched, and in records of methodology 0.3-draft+1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) reach: Option<Vec<Reach>>,
    pub(crate) packs: Vec<Pack>,
    /// Riskiest tool first.
    pub(crate) not_covered: Vec<NotCovered>,
    /// Gaps that every report states in its headline, such as a pack that lacks its placeholder.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) warnings: Vec<String>,
    /// The config's `accept` entries.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) accept: Vec<Acceptance>,
    #[serde(default)]
    pub(crate) duration_ms: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum RunStatus {
    #[default]
    Ok,
    Failed,
    Interrupted,
}

/// Whether the run used the standard settings, and how it differed if not.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ConfigSummary {
    pub(crate) standard: bool,
    pub(crate) hash: String,
    pub(crate) standard_diff: Vec<String>,
}

/// How well the server was confined and watched.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct SandboxTier {
    pub(crate) confined: bool,
    pub(crate) observer: ObserverKind,
    /// What this tier could not see or stop. Reports list it under "Not covered".
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) unwatched: Vec<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ObserverKind {
    Kernel,
    Snapshot,
    #[default]
    None,
}

/// A finding that the config declares to be by design.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Acceptance {
    pub(crate) check: String,
    /// Absent: every tool.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) tool: Option<String>,
    pub(crate) reason: String,
    /// The last day on which the entry counts.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub(crate) until: Option<jiff::civil::Date>,
    #[serde(default)]
    pub(crate) status: AcceptanceStatus,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum AcceptanceStatus {
    Used,
    #[default]
    Unused,
    Expired,
}
