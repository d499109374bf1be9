//! What to pin on which line, worst first. A check run and workflow commands carry the same annotations.

mod tool;

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::clip;
use crate::phrase::abridged;
use crate::record::{Location, Reason, ReasonKind, Record, Run, RunStatus};
use crate::render::{self, inert};

/// How many tools a notice names for one reason.
const NAMED: usize = 8;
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
        let (advisory, others): (Vec<_>, Vec<_>) =
            tool::annotations(record).into_iter().partition(|annotation| annotation.level == Level::Notice);
        all.extend(others.into_iter().chain(Self::of_gate(record)));
        let mut runs: Vec<&Run> = record.runs.iter().collect();
        runs.sort_by_key(|run| Reverse(run.not_covered.iter().map(|tool| tool.risk).max()));
        let mut advice = render::explore_advice(record);
        all.extend(runs.into_iter().filter_map(|run| Self::of_gaps(run, &mut advice)).chain(advisory));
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

    /// What can fail the gate with no finding or change to show for it.
    fn of_gate(record: &Record) -> Vec<Self> {
        let is_provisional = |run: &&Run| run.packs.iter().flat_map(|pack| &pack.grade).any(|grade| grade.provisional);
        let provisional: HashSet<&String> = record.runs.iter().filter(is_provisional).map(|run| &run.name).collect();
        let is_unexplained = |reason: &&Reason| match reason.kind {
            ReasonKind::Interrupted | ReasonKind::Misconfigured | ReasonKind::ServerFailed => false,
            ReasonKind::Grade => reason.server.as_ref().is_some_and(|server| provisional.contains(server)),
            other => !other.is_change(),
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

    /// Takes the advice, which is given once.
    fn of_gaps(run: &Run, advice: &mut Option<String>) -> Option<Self> {
        let mut gaps: Vec<_> = run.not_covered.iter().collect();
        gaps.sort_by_key(|gap| Reverse(gap.risk));
        let title = match render::gap_tally(gaps.iter().copied()) {
            Some(tally) => format!("{}: {tally} not covered", run.name),
            None => format!("{}: not covered", run.name),
        };
        let mut lines = vec![title.clone()];
        lines.extend(advice.take_if(|_| !gaps.is_empty()));
        lines.extend(render::uncovered(gaps).into_iter().map(|group| {
            let names = group.gaps.iter().map(|gap| format!("{} ({})", render::gap_name(gap), gap.risk));
            format!("{}: {}", abridged(names, NAMED), group.reason)
        }));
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
