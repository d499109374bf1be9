//! One annotation for each tool, with its flaw and all that changed about it inside.

use std::collections::{HashMap, HashSet};

use indexmap::IndexMap;

use super::{Annotation, Level};
use crate::record::{Bearing, Change, ChangeKind, Flaw, Folded, Location, Record};
use crate::render::{self, flaw};

/// A server's name, and one of its tools or else the check, if any, that is about all of it.
type Subject<'a> = (&'a str, Result<&'a str, Option<&'a str>>);

#[derive(Default)]
struct Draft<'a> {
    flaw: Option<Flaw<'a>>,
    changes: Vec<Folded<'a>>,
}

/// Each check's first tool comes before any check's second, so that a limit cuts repeats first.
pub(super) fn annotations(record: &Record) -> Vec<Annotation> {
    let places: HashMap<_, _> = record.runs.iter().map(|run| (run.name.as_str(), (run, run.locations()))).collect();
    let mut seen: HashMap<_, usize> = HashMap::new();
    let ranked = drafts(record).into_iter().map(|((server, subject), draft)| {
        let rank = seen.entry((server, draft.flaw.as_ref().map(|flaw| &flaw.lead.check.id))).or_default();
        *rank += 1;
        let location = places.get(server).and_then(|(run, defined)| {
            subject.ok().and_then(|tool| defined.get(tool).copied()).or(run.location.as_ref())
        });
        (*rank, draft.finish(record, server, location))
    });
    let mut ranked: Vec<_> = ranked.collect();
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, annotation)| annotation).collect()
}

fn drafts(record: &Record) -> IndexMap<Subject<'_>, Draft<'_>> {
    let mut flaws = record.flaws();
    flaws.retain(|flaw| flaw.bearing != Bearing::Accepted);
    flaws.sort_by_key(Flaw::urgency);
    let mut told = HashSet::new();
    let mut drafts: IndexMap<Subject<'_>, Draft<'_>> = IndexMap::new();
    for flaw in flaws {
        let (server, lead) = (flaw.lead.run.name.as_str(), &flaw.lead);
        for finding in flaw.related.iter().chain([lead]) {
            told.insert((server, Some(finding.check.id.as_str()), finding.tool));
        }
        let subject = lead.tool.ok_or(Some(lead.check.id.as_str()));
        drafts.entry((server, subject)).or_default().flaw = Some(flaw);
    }
    let regressed = drafts.iter().filter(|(_, draft)| draft.flaw.as_ref().is_some_and(|flaw| flaw.is_new));
    let regressed: HashSet<_> = regressed.map(|((server, _), _)| *server).collect();
    let is_told = |change: &Change| match (change.kind, change.check.as_deref(), change.tool.as_deref()) {
        // A new flaw says what it does to the letter. The comment has any other regression of its server.
        (ChangeKind::Regression, None, None) => regressed.contains(change.server.as_str()),
        (_, check, tool) => told.contains(&(change.server.as_str(), check, tool)),
    };
    let changes = record.changes.iter().flatten();
    let changes = changes.filter(|change| change.kind == ChangeKind::Reach || record.gate.fails_on(change.kind));
    for line in Change::fold(changes.filter(|change| !is_told(change))) {
        let subject = (line.change.server.as_str(), line.change.tool.as_deref().ok_or(None));
        drafts.entry(subject).or_default().changes.push(line);
    }
    drafts
}

impl Draft<'_> {
    fn finish(self, record: &Record, server: &str, location: Option<&Location>) -> Annotation {
        let change_level = self.changes.iter().map(|line| match line.change.kind {
            kind if record.gate.fails_on(kind) => Level::Error,
            _ => Level::Warning,
        });
        let change_level = change_level.min();
        let changes: Vec<_> = self.changes.iter().map(render::change_sentence).collect();
        let since = changes.iter().map(|change| format!("Since the baseline: {change}."));
        let leading = self.flaw.as_ref().filter(|flaw| change_level.is_none_or(|changed| level(flaw) <= changed));
        let told = self.flaw.iter().flat_map(|flaw| flaw::message(record, flaw));
        match leading {
            Some(flaw) => {
                let title = format!("{server}: {}", flaw::what_happened(&flaw.lead));
                let title = match flaw.bearing {
                    Bearing::Failing => title,
                    _ => format!("{} in {title}", flaw::label(flaw)),
                };
                let mut lines: Vec<_> = told.collect();
                lines.splice(1..1, since);
                Annotation::new(level(flaw), location, &title, lines)
            }
            None => {
                let title = format!("{server}: {}", changes.first().map_or("", String::as_str));
                Annotation::new(change_level.unwrap_or(Level::Warning), location, &title, since.chain(told).collect())
            }
        }
    }
}

fn level(flaw: &Flaw<'_>) -> Level {
    match flaw.bearing {
        Bearing::Failing if flaw.is_new || flaw.is_critical() => Level::Error,
        Bearing::Advisory => Level::Notice,
        _ => Level::Warning,
    }
}
