//! The gate's settings, and the kinds of reason for which it fails.

mod reasons;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ChangeKind, Letter};

/// The gate's settings, and what it found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Gate {
    /// The lowest letter that passes. Null: any letter does.
    pub(crate) fail_under: Option<Letter>,
    /// The lowest share of its tools, in percent, that each server must have had tested.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) min_coverage: Option<f64>,
    /// Exit code 1 becomes 0.
    pub(crate) soft_fail: bool,
    /// What fails against a baseline. Empty when there was none.
    pub(crate) fail_on: Vec<FailOn>,
    /// Everything that stands against a pass, starting with what set the exit code.
    pub(crate) reasons: Vec<Reason>,
}

impl Default for Gate {
    fn default() -> Self {
        Self {
            fail_under: Some(Letter::B),
            min_coverage: None,
            soft_fail: false,
            fail_on: Vec::new(),
            reasons: Vec::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum FailOn {
    /// Regressions, drift, reach and the grade gate
    Any,
    /// A verdict or letter dropped, another tool fails, or something is no longer graded or tested
    Regressions,
    /// A tool, prompt or resource was added, removed or redefined, or the instructions or version changed
    Drift,
    /// A server uses a host, method, credential, program or folder that it did not before
    Reach,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Reason {
    pub(crate) kind: ReasonKind,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) server: Option<String>,
    /// One line, which does not repeat the server's name.
    pub(crate) message: String,
}

/// In the order in which they decide the exit code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum ReasonKind {
    Interrupted,
    Misconfigured,
    ServerFailed,
    Grade,
    Inconclusive,
    Coverage,
    Reach,
    Regression,
    Drift,
    /// Exploration was asked for and not done.
    Unexplored,
    /// A server lists nothing, or was explored without any of its tools being tested.
    NothingTested,
    NothingGraded,
}

impl ReasonKind {
    /// The reason repeats an entry of the record's changes.
    pub(crate) fn is_change(self) -> bool {
        matches!(self, Self::Reach | Self::Regression | Self::Drift)
    }
}

/// A scan's result in three colours.
#[derive(Clone, Copy)]
pub(crate) enum Ending {
    Passed,
    /// `--soft-fail` let it through: neither green nor in the way.
    SoftFailed,
    Failed,
}

/// What the command line changes about a gate.
pub(crate) struct GateFlags<'a> {
    pub(crate) fail_under: Option<Option<Letter>>,
    pub(crate) min_coverage: Option<f64>,
    pub(crate) soft_fail: Option<bool>,
    pub(crate) fail_on: &'a [FailOn],
    pub(crate) has_baseline: bool,
}

impl Gate {
    /// The gate to apply, where `self` is the default or that of a saved record.
    pub(crate) fn with(&self, flags: &GateFlags<'_>) -> Result<Self, String> {
        let mut fail_on = if flags.fail_on.is_empty() { self.fail_on.clone() } else { flags.fail_on.to_vec() };
        if !flags.has_baseline && self.fail_on.is_empty() {
            // Without a baseline, all that is left of `any` is the grade gate.
            if !fail_on.is_empty() && !fail_on.contains(&FailOn::Any) {
                let fix = "pass --baseline FILE, after making one with --write-baseline FILE";
                return Err(format!("--fail-on needs a baseline to compare with: {fix}"));
            }
            fail_on.clear();
        } else if fail_on.is_empty() {
            fail_on.push(FailOn::Regressions);
        }
        fail_on.sort();
        fail_on.dedup();
        Ok(Self {
            fail_under: flags.fail_under.unwrap_or(self.fail_under),
            min_coverage: flags.min_coverage.or(self.min_coverage).filter(|percent| *percent > 0.0),
            soft_fail: flags.soft_fail.unwrap_or(self.soft_fail),
            fail_on,
            reasons: Vec::new(),
        })
    }

    /// A baseline replaces the grade gate, unless `--fail-on any` keeps it.
    pub(crate) fn judges_grades(&self) -> bool {
        self.fail_on.is_empty() || self.fail_on.contains(&FailOn::Any)
    }

    pub(crate) fn fails_on(&self, kind: ChangeKind) -> bool {
        let named = match kind {
            ChangeKind::Regression => FailOn::Regressions,
            ChangeKind::Drift => FailOn::Drift,
            ChangeKind::Reach => FailOn::Reach,
            ChangeKind::Fixed | ChangeKind::Other => return false,
        };
        self.fail_on.contains(&named) || self.fail_on.contains(&FailOn::Any)
    }
}
