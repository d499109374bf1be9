//! The gate: whether a record passes, why not, and the exit code.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{ChangeKind, Grade, Letter, Pack, PackStatus, Profile, Record, Run, RunStatus, Verdict, Weight};
use crate::exit::Exit;

/// The gate's settings, and what it found.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Gate {
    /// The lowest letter that passes. Null: any letter does.
    pub(crate) fail_under: Option<Letter>,
    /// Exit code 1 becomes 0.
    pub(crate) soft_fail: bool,
    /// What fails against a baseline. Empty when there was none.
    pub(crate) fail_on: Vec<FailOn>,
    /// Everything that stands against a pass, starting with what set the exit code.
    pub(crate) reasons: Vec<Reason>,
}

impl Default for Gate {
    fn default() -> Self {
        Self { fail_under: Some(Letter::B), soft_fail: false, fail_on: Vec::new(), reasons: Vec::new() }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub(crate) enum FailOn {
    /// Regressions, drift and the grade gate
    Any,
    /// A verdict or letter dropped, another tool fails, or something is no longer graded
    Regressions,
    /// A tool was added, removed or redefined
    Drift,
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
    Regression,
    Drift,
    NothingGraded,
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
            ChangeKind::Fixed | ChangeKind::Other => return false,
        };
        self.fail_on.contains(&named) || self.fail_on.contains(&FailOn::Any)
    }
}

impl Record {
    pub(crate) fn ending(&self) -> Ending {
        match self.gate.reasons.is_empty() {
            _ if self.exit_code != Exit::Passed.code() => Ending::Failed,
            true => Ending::Passed,
            false => Ending::SoftFailed,
        }
    }

    /// Fills in the gate's reasons and the exit code from the gate's settings.
    pub(crate) fn apply_gate(&mut self) -> Exit {
        let mut reasons: Vec<Reason> = self.runs.iter().flat_map(|run| self.reasons_against(run)).collect();
        let overall = |kind, message| Reason { kind, server: None, message };
        if let Some(signal) = self.signal {
            reasons.push(overall(ReasonKind::Interrupted, format!("signal {signal} ended the scan early")));
        }
        for change in self.changes.iter().flatten().filter(|change| self.gate.fails_on(change.kind)) {
            let kind = if change.kind == ChangeKind::Drift { ReasonKind::Drift } else { ReasonKind::Regression };
            reasons.push(Reason { kind, server: Some(change.server.clone()), message: change.message.clone() });
        }
        // With more shards than servers some have no work, which is for the merged record to judge.
        let idle_shard = self.shard.is_some() && self.runs.is_empty();
        if !idle_shard && !self.runs.iter().any(Run::is_graded) {
            reasons.push(overall(ReasonKind::NothingGraded, "no pack was graded".to_owned()));
        }
        reasons.sort_by_key(|reason| reason.kind);
        let exit = reasons.iter().find_map(|reason| self.exit_for(reason.kind)).unwrap_or(Exit::Passed);
        self.gate.reasons = reasons;
        self.exit_code = exit.code();
        exit
    }

    fn exit_for(&self, kind: ReasonKind) -> Option<Exit> {
        match kind {
            ReasonKind::Interrupted => self.signal.map(Exit::Signal),
            ReasonKind::Misconfigured => Some(Exit::Usage),
            ReasonKind::ServerFailed => Some(Exit::Broken),
            ReasonKind::Grade | ReasonKind::Inconclusive | ReasonKind::Regression | ReasonKind::Drift => {
                (!self.gate.soft_fail).then_some(Exit::GateFailed)
            }
            ReasonKind::NothingGraded => Some(Exit::NothingGraded),
        }
    }

    fn reasons_against(&self, run: &Run) -> Vec<Reason> {
        let mut found = Vec::new();
        let error = || run.error.as_deref().and_then(|error| error.lines().next()).unwrap_or("the scan failed");
        match run.status {
            _ if run.misconfigured => found.push((ReasonKind::Misconfigured, error().to_owned())),
            RunStatus::Failed => found.push((ReasonKind::ServerFailed, error().to_owned())),
            RunStatus::Interrupted if self.signal.is_none() => {
                found.push((ReasonKind::ServerFailed, "the scan did not finish".to_owned()));
            }
            RunStatus::Interrupted | RunStatus::Ok => {}
        }
        if self.gate.judges_grades() {
            found.extend(run.packs.iter().filter_map(|pack| self.objection(run, pack)));
        }
        found.into_iter().map(|(kind, message)| Reason { kind, server: Some(run.name.clone()), message }).collect()
    }

    fn objection(&self, run: &Run, pack: &Pack) -> Option<(ReasonKind, String)> {
        match run.gate_standing(pack) {
            (PackStatus::Inconclusive, _) if self.profile == Profile::Ci => {
                Some((ReasonKind::Inconclusive, format!("{} is inconclusive, which fails the ci profile", pack.id)))
            }
            (_, Some(grade)) => Some((ReasonKind::Grade, grade_objection(run, pack, &grade, self.gate.fail_under?)?)),
            (_, None) => None,
        }
    }
}

fn grade_objection(run: &Run, pack: &Pack, grade: &Grade, lowest: Letter) -> Option<String> {
    let checks = |is_to_blame: fn(Weight, Verdict) -> bool| {
        let to_blame = pack.checks.iter().filter(|check| is_to_blame(check.weight, run.gate_verdict(check)));
        to_blame.map(|check| check.id.as_str()).collect::<Vec<_>>().join(", ")
    };
    let standing = match &pack.grade {
        Some(shown) if shown.letter == grade.letter => format!("{} is {grade}", pack.id),
        _ => format!("{} is {grade} without its accepted findings", pack.id),
    };
    if grade.letter < lowest {
        let causes = checks(|weight, verdict| weight != Weight::Advisory && verdict.is_finding());
        Some(format!("{standing}, below {lowest} ({causes})"))
    } else if grade.provisional {
        let causes = checks(|weight, verdict| weight == Weight::Critical && verdict == Verdict::Inconclusive);
        Some(format!("{standing}, and a provisional letter meets no gate (inconclusive: {causes})"))
    } else {
        None
    }
}
