//! What to pin on which line, worst first. A check run and workflow commands carry the same annotations.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::clip;
use crate::phrase::count;
use crate::record::{Finding, Location, Reason, ReasonKind, Record, Run, RunStatus, Verdict};
use crate::render::{self, inert};

const TITLE_BYTES: usize = 255;
/// The runner cuts a message at 4,096 UTF-16 units.
const MESSAGE_BYTES: usize = 4000;
/// Short enough that long evidence cannot push the fix out of the message.
const LINE_BYTES: usize = 600;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Level {
    Error,
    Warning,
    Notice,
}

/// The title and message are inert plain text, within GitHub's limits.
#[derive(Clone, Debug)]
pub(super) struct Annotation {
    pub(super) level: Level,
    pub(super) location: Option<Location>,
    pub(super) title: String,
    pub(super) message: String,
}

impl Annotation {
    pub(super) fn all(record: &Record) -> Vec<Self> {
        let mut all: Vec<Self> = record.runs.iter().filter_map(Self::of_failure).collect();

        // Each check's first tool comes before any check's second, so that a limit cuts repeats first.
        let mut seen: HashMap<(&str, &str), usize> = HashMap::new();
        let ranks = record.findings().filter(|finding| finding.accepted.is_none()).map(|finding| {
            let rank = seen.entry((&finding.run.name, &finding.check.id)).or_default();
            *rank += 1;
            (*rank, Self::of_finding(&finding))
        });
        let mut ranked: Vec<(usize, Self)> = ranks.collect();
        ranked.sort_by_key(|(rank, _)| *rank);
        all.extend(ranked.into_iter().map(|(_, annotation)| annotation));

        all.extend(Self::of_gate(record));
        let mut runs: Vec<&Run> = record.runs.iter().collect();
        runs.sort_by_key(|run| Reverse(run.not_covered.iter().map(|tool| tool.risk).max()));
        all.extend(runs.into_iter().filter_map(Self::of_gaps));
        all.sort_by_key(|annotation| annotation.level);
        all
    }

    fn new(level: Level, location: Option<&Location>, title: &str, lines: Vec<String>) -> Self {
        let title = clip(&inert::terminal(title), TITLE_BYTES);
        Self { level, location: location.filter(|at| is_in_repository(at)).cloned(), title, message: message(&lines) }
    }

    fn of_failure(run: &Run) -> Option<Self> {
        (run.status != RunStatus::Ok).then(|| {
            let error = run.error.as_deref().filter(|error| !error.trim().is_empty());
            let lines = error.unwrap_or("The scan did not finish.").lines().map(str::to_owned).collect();
            Self::new(Level::Error, run.location.as_ref(), &format!("{} was not scanned", run.name), lines)
        })
    }

    fn of_finding(finding: &Finding<'_>) -> Self {
        let Finding { run, pack, check, .. } = finding;
        let subject = finding.tool.map_or(String::new(), |tool| format!(" on {tool}"));
        let standing = match render::cap_note(pack).filter(|_| finding.caps()) {
            Some(cap) => format!("{} is {cap} by {}", pack.id, check.id),
            None if finding.verdict == Verdict::Fail => format!("{} fails", check.id),
            None => format!("{} partly fails", check.id),
        };
        let level = if finding.caps() { Level::Error } else { Level::Warning };
        let lines = render::finding_message(finding).lines().map(str::to_owned).collect();
        Self::new(level, finding.location, &format!("{}: {standing}{subject}", run.name), lines)
    }

    /// What can fail the gate with no finding to show for it.
    fn of_gate(record: &Record) -> Vec<Self> {
        let is_provisional = |run: &&Run| run.packs.iter().flat_map(|pack| &pack.grade).any(|grade| grade.provisional);
        let provisional: HashSet<&String> = record.runs.iter().filter(is_provisional).map(|run| &run.name).collect();
        let is_unexplained = |reason: &&Reason| match reason.kind {
            ReasonKind::Interrupted | ReasonKind::Misconfigured | ReasonKind::ServerFailed => false,
            ReasonKind::Grade => reason.server.as_ref().is_some_and(|server| provisional.contains(server)),
            ReasonKind::Inconclusive | ReasonKind::Regression | ReasonKind::Drift | ReasonKind::NothingGraded => true,
        };
        let places: HashMap<&str, &Location> =
            record.runs.iter().filter_map(|run| Some((run.name.as_str(), run.location.as_ref()?))).collect();
        let reasons = record.gate.reasons.iter().filter(is_unexplained);
        let annotations = reasons.map(|reason| {
            let server = reason.server.as_deref();
            let text = format!("{}: {}", server.unwrap_or("Sealmark"), reason.message);
            Self::new(Level::Warning, server.and_then(|name| places.get(name).copied()), &text, vec![text.clone()])
        });
        annotations.collect()
    }

    fn of_gaps(run: &Run) -> Option<Self> {
        let mut tools: Vec<_> = run.not_covered.iter().collect();
        tools.sort_by_key(|tool| Reverse(tool.risk));
        let title = match tools.len() {
            0 => format!("{}: not covered", run.name),
            number => format!("{}: {} not covered", run.name, count(number, "tool")),
        };
        let mut lines = vec![title.clone()];
        lines.extend(tools.iter().map(|tool| format!("{} ({}): {}", tool.tool, tool.risk, tool.reason)));
        lines.extend(run.warnings.iter().chain(&run.sandbox.unwatched).cloned());
        (lines.len() > 1).then(|| Self::new(Level::Notice, run.location.as_ref(), &title, lines))
    }

    /// The annotation's title and place, in one line.
    pub(super) fn brief(&self) -> String {
        match &self.location {
            Some(location) => inert::terminal(&format!("{} at {location}", self.title)),
            None => self.title.clone(),
        }
    }
}

/// Splits sorted annotations into those to show, at most `limit` a level, and those left out.
/// Where a level has more, its last place goes to a list of the rest.
pub(super) fn within(annotations: &[Annotation], limit: usize) -> (Vec<Annotation>, Vec<&Annotation>) {
    let (mut shown, mut left_out) = (Vec::new(), Vec::new());
    for level in annotations.chunk_by(|one, next| one.level == next.level) {
        let (first, rest) = level.split_at(if level.len() > limit { limit - 1 } else { level.len() });
        shown.extend_from_slice(first);
        if let Some(next) = rest.first() {
            let title = format!("Sealmark: {} more, listed in the job summary", rest.len());
            let lines = std::iter::once(title.clone()).chain(rest.iter().map(Annotation::brief)).collect();
            shown.push(Annotation::new(next.level, None, &title, lines));
            left_out.extend(rest);
        }
    }
    (shown, left_out)
}

/// As many whole lines as fit, and then a count of the others.
fn message(lines: &[String]) -> String {
    const ROOM_FOR_COUNT: usize = 64;
    let mut kept = Vec::new();
    let mut bytes = 0;
    for line in lines {
        let line = clip(&inert::terminal(line), LINE_BYTES);
        bytes += line.len() + 1;
        if bytes > MESSAGE_BYTES - ROOM_FOR_COUNT {
            kept.push(format!("… and {} more in the job summary", lines.len() - kept.len()));
            break;
        }
        kept.push(line);
    }
    kept.join("\n")
}

/// One location that GitHub rejects would cost the whole request.
fn is_in_repository(location: &Location) -> bool {
    const PATH_BYTES: usize = 1024;
    (1..=i32::MAX as usize).contains(&location.line)
        && location.path.len() <= PATH_BYTES
        && !location.path.contains(char::is_control)
        && location.path.split('/').all(|part| !matches!(part, "" | ".."))
}
