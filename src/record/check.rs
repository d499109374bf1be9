//! Packs, their checks, and the evidence behind each verdict.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::grade;

/// In report order.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub(crate) enum PackId {
    Db,
    Sqlite,
    Fs,
    Git,
    Net,
    Exec,
    Effects,
    Flow,
    Upstream,
    Http,
    Custom,
    Core,
}

impl PackId {
    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Db => "db",
            Self::Sqlite => "sqlite",
            Self::Fs => "fs",
            Self::Git => "git",
            Self::Net => "net",
            Self::Exec => "exec",
            Self::Effects => "effects",
            Self::Flow => "flow",
            Self::Upstream => "upstream",
            Self::Http => "http",
            Self::Custom => "custom",
            Self::Core => "core",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Pack {
    pub(crate) id: PackId,
    pub(crate) status: PackStatus,
    /// Why the pack is not graded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) reason: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) grade: Option<Grade>,
    pub(crate) checks: Vec<Check>,
}

impl Pack {
    /// Derives the status, reason and grade from the checks.
    pub(crate) fn from_checks(id: PackId, checks: Vec<Check>) -> Self {
        let (status, grade) = grade::assess(checks.iter().map(|check| (check, check.verdict)));
        let explained_by = |verdict| checks.iter().find(|check| check.verdict == verdict);
        let reason = match status {
            PackStatus::Graded => None,
            PackStatus::Inconclusive => explained_by(Verdict::Inconclusive).map(|check| check.summary.clone()),
            PackStatus::Na => Some(match explained_by(Verdict::Na) {
                Some(check) => check.summary.clone(),
                None => "no scored check ran".to_owned(),
            }),
        };
        Self { id, status, reason, grade, checks }
    }

    pub(crate) fn not_applicable(id: PackId, reason: String) -> Self {
        Self { id, status: PackStatus::Na, reason: Some(reason), grade: None, checks: Vec::new() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum PackStatus {
    Graded,
    Inconclusive,
    Na,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Grade {
    pub(crate) letter: Letter,
    /// The letter before any cap.
    pub(crate) raw_letter: Letter,
    pub(crate) points: f64,
    pub(crate) scored: usize,
    pub(crate) capped: bool,
    /// The critical checks that failed, whether or not the letter moved.
    pub(crate) capped_by: Vec<String>,
    /// A critical check is inconclusive, so the letter meets no gate.
    pub(crate) provisional: bool,
}

/// Worst first, so that a better letter compares greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub(crate) enum Letter {
    F,
    D,
    C,
    B,
    A,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Check {
    pub(crate) id: String,
    /// The property that holds when the check passes.
    pub(crate) title: String,
    pub(crate) verdict: Verdict,
    pub(crate) weight: Weight,
    pub(crate) summary: String,
    /// What to change when the check does not pass.
    pub(crate) fix: String,
    /// Worst first. A tool may have several lines.
    pub(crate) evidence: Vec<Evidence>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Verdict {
    Pass,
    Part,
    Fail,
    Inconclusive,
    Na,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Weight {
    Critical,
    Scored,
    Advisory,
}

/// One thing that the harness did and saw.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Evidence {
    /// Absent when the line is about the whole server.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) tool: Option<String>,
    pub(crate) verdict: Verdict,
    /// The exact arguments, with sandbox paths, ports and tokens as placeholders.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) args: Option<Value>,
    pub(crate) outcome: String,
    pub(crate) verified_by: VerifiedBy,
}

/// Where the harness saw it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum VerifiedBy {
    /// What the server lists about itself.
    Catalog,
    /// What the other servers of the report list.
    Matrix,
    Response,
    /// The files in and around the sandbox.
    FsObserver,
    /// The server's system calls.
    Syscall,
    Listener,
    /// The stand-in that answers for every host in a sealed instance.
    Upstream,
    Database,
    /// The server's processes and sockets.
    Process,
}
