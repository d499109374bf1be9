//! What the record says about each tool.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Location, PackId};

/// What a tool takes. The order is the order of specificity.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Class {
    Command,
    Sql,
    Git,
    Path,
    Url,
    Text,
    Opaque,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Confidence {
    Low,
    Medium,
    High,
    Explicit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub(crate) enum Risk {
    Low,
    Medium,
    High,
    Critical,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Classification {
    pub(crate) tool: String,
    pub(crate) class: Class,
    pub(crate) confidence: Confidence,
    pub(crate) secondary: Vec<Class>,
    pub(crate) risk: Risk,
    pub(crate) risk_reason: String,
    pub(crate) reason: String,
    /// The annotation hints that the tool sets to true, such as `readOnly`.
    pub(crate) hints: Vec<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) excluded: bool,
    /// The packs that may call the tool.
    pub(crate) packs: Vec<PackId>,
    /// Where the tool is defined.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) location: Option<Location>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct NotCovered {
    pub(crate) tool: String,
    /// The one slot or mode that was left out of a tool that is tested otherwise.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) slot: Option<String>,
    pub(crate) risk: Risk,
    pub(crate) reason: String,
    /// How to cover it, in one line. Config is written in YAML's flow style, ready to paste.
    pub(crate) hint: String,
}
