//! The report as plain data, with grading, the gate and baseline comparison. It does no I/O.

mod accept;
mod baseline;
mod catalog;
mod change;
mod check;
mod coverage;
mod digest;
mod drift;
mod finding;
mod flaw;
mod gate;
mod grade;
mod merge;
mod names;
mod reach;
mod run;
#[cfg(test)]
pub(crate) mod sample;
mod saved;
#[cfg(test)]
mod tests;
mod tool;
mod words;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use catalog::*;
pub(crate) use change::*;
pub(crate) use check::*;
pub(crate) use coverage::Coverage;
pub(crate) use digest::{ToolDigest, hex, sha256};
pub(crate) use finding::Finding;
pub(crate) use flaw::{Bearing, Flaw};
pub(crate) use gate::*;
pub(crate) use reach::*;
pub(crate) use run::*;
pub(crate) use saved::WHERE_FROM;
pub(crate) use tool::*;

pub(crate) const SCHEMA: &str = "sealmark.report/1";
pub(crate) const METHODOLOGY: &str = "0.3-draft+2";

/// The result of one scan. Every report format is made from it.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Record {
    pub(crate) schema: String,
    /// The version of Sealmark that wrote the record.
    pub(crate) version: String,
    pub(crate) methodology: String,
    pub(crate) exit_code: u8,
    pub(crate) profile: Profile,
    /// The config file, relative to the repository root.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) config_file: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) shard: Option<Shard>,
    /// The signal that ended the scan early.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) signal: Option<u8>,
    /// The config's servers that `--server` or `--shard` left out. A baseline does not miss them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) unselected: Vec<String>,
    #[serde(default)]
    pub(crate) gate: Gate,
    /// What differs from the baseline. Absent when there was none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) changes: Option<Vec<Change>>,
    /// One entry a server, in config order.
    pub(crate) runs: Vec<Run>,
}

impl Record {
    pub(crate) fn new(profile: Profile, runs: Vec<Run>) -> Self {
        Self {
            schema: SCHEMA.to_owned(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            methodology: METHODOLOGY.to_owned(),
            exit_code: 0,
            profile,
            config_file: None,
            shard: None,
            signal: None,
            unselected: Vec::new(),
            gate: Gate::default(),
            changes: None,
            runs,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Profile {
    Standard,
    Ci,
}

/// Part `index` (from 1) of `count`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Shard {
    pub(crate) index: usize,
    pub(crate) count: usize,
}

/// A line in a file, with the path relative to the repository root.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Location {
    pub(crate) path: String,
    pub(crate) line: usize,
}
