//! What code scanning is told about one server. An analysis replaces the last one of its category, and so closes
//! every alert that it lacks.

use serde::Serialize;

use crate::record::{
    Bearing, Finding, Flaw, Location, PackId, PackStatus, Record, Run, RunStatus, Verdict, Weight, sha256,
};
use crate::render::{flaw, inert};

/// Where a result points when the record has no location for it, since one without is not shown.
const DEFAULT_CONFIG: &str = "sealmark.yaml";

pub(crate) struct Analysis<'a> {
    pub(crate) run: &'a Run,
    pub(crate) category: String,
    pub(crate) alerts: Vec<Alert>,
}

#[derive(Clone)]
pub(crate) struct Alert {
    pub(crate) check: String,
    pub(crate) tool: Option<String>,
    pub(crate) level: Level,
    /// Already inert.
    pub(crate) message: String,
    pub(crate) location: Location,
    /// Absent for an alert that is kept from an earlier scan.
    pub(crate) found: Option<(PackId, Verdict)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Level {
    Error,
    Warning,
    Note,
}

impl<'a> Analysis<'a> {
    /// One for each server that has a result. One with gaps gets a category that only scans with the same gaps
    /// share, so that it closes no alert of a check that it did not decide.
    pub(crate) fn all(record: &'a Record) -> Vec<Self> {
        let analyses = record.runs.iter().filter(|run| Self::is_possible(run)).map(|run| {
            let mut findings = run.findings();
            findings.retain(|finding| finding.accepted.is_none());
            findings.sort_by_key(|finding| !finding.caps());
            let category = match gaps(run).as_slice() {
                [] => Self::whole_category(run),
                gaps => format!("{}/partial-{:.8}", Self::whole_category(run), sha256(&gaps.join("\n"))),
            };
            Self { run, category, alerts: findings.into_iter().map(|finding| Alert::of(record, finding)).collect() }
        });
        analyses.collect()
    }

    pub(super) fn is_possible(run: &Run) -> bool {
        run.status == RunStatus::Ok && run.checks().any(|(_, check)| check.verdict.is_decided())
    }

    /// The category of a scan without gaps.
    pub(crate) fn whole_category(run: &Run) -> String {
        format!("sealmark/{}", run.name)
    }
}

/// What a whole scan would have decided, and this one did not.
fn gaps(run: &Run) -> Vec<String> {
    let leaves_out = |setting: &&String| setting.starts_with("packs: ") || setting.ends_with(".enabled: false");
    let settings = run.config.standard_diff.iter().filter(leaves_out);
    let idle = run.packs.iter().filter(|pack| pack.status != PackStatus::Graded && pack.checks.is_empty());
    let undecided = run.checks().filter(|(_, check)| check.verdict == Verdict::Inconclusive);
    let mut gaps: Vec<String> = settings.cloned().collect();
    gaps.extend(idle.map(|pack| pack.id.to_string()).chain(undecided.map(|(_, check)| check.id.clone())));
    gaps.extend(run.unexplored.as_ref().map(|_| "unexplored".to_owned()));
    gaps.extend(run.cut_off.then(|| "cut off".to_owned()));
    if run.narrowed {
        gaps.extend(run.checks().map(|(_, check)| format!("only {} on {:?}", check.id, run.only_tools)));
    }
    gaps
}

impl Alert {
    fn of(record: &Record, finding: Finding<'_>) -> Self {
        let level = match finding.check.weight {
            Weight::Advisory => Level::Note,
            _ if finding.caps() => Level::Error,
            _ => Level::Warning,
        };
        let in_config =
            || Location { path: record.config_file.as_deref().unwrap_or(DEFAULT_CONFIG).to_owned(), line: 1 };
        let alone = Flaw { lead: finding, related: Vec::new(), bearing: Bearing::Failing, is_new: false };
        let message: Vec<_> = flaw::message(record, &alone).iter().map(|line| inert::sarif(line)).collect();
        let Finding { pack, check, tool, verdict, location, .. } = alone.lead;
        Self {
            check: check.id.clone(),
            tool: tool.map(str::to_owned),
            level,
            message: message.join("\n"),
            location: location.cloned().unwrap_or_else(in_config),
            found: Some((pack.id, verdict)),
        }
    }

    /// An alert as code scanning lists it. Its message starts with its tool, in this release as in the first.
    pub(crate) fn earlier(check: String, level: Level, message: &str, location: Location) -> Self {
        let subject = inert::from_sarif(message.split_once(": ").map_or(message, |(subject, _)| subject));
        let tool = Some(subject).filter(|subject| subject != flaw::WHOLE_SERVER);
        Self { check, tool, level, message: inert::terminal_lines(message), location, found: None }
    }
}
