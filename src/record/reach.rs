//! How much of a server was tested, and what it was seen to touch.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Counts tools only: no resources or prompts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Coverage {
    pub(crate) tools: usize,
    pub(crate) tested: usize,
}

/// What one operation was seen to touch.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Reach {
    /// Null: at start-up, or outside any call.
    pub(crate) tool: Option<String>,
    /// As `host:port`.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) hosts: BTreeSet<String>,
    /// Of its HTTP requests.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) methods: BTreeSet<String>,
    /// The names of the credentials that it sent.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) credentials: BTreeSet<String>,
    /// Which credential went to which host.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) sends: BTreeSet<Sent>,
    /// The names of the programs that it started.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) programs: BTreeSet<String>,
    /// Folders, with placeholders.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) reads: BTreeSet<String>,
    /// Folders, with placeholders.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) writes: BTreeSet<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Sent {
    pub(crate) credential: String,
    pub(crate) host: String,
}
