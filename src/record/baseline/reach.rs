//! What a server touches now and did not before, and whether the server or the scan is the cause.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::Comparison;
use crate::phrase::abridged;
use crate::record::{ChangeKind, Reach, Run, Touch};

const NAMED: usize = 6;

/// Why something is in the reach of one scan and not of the other.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cause {
    /// The server did not touch it before.
    New,
    /// Only other tools did.
    Shared,
    NewlyTested,
    Gone,
    NoLongerTested,
}

impl Cause {
    /// The words before and after the action.
    fn phrasing(self) -> (&'static str, &'static str) {
        match self {
            Self::New => ("now ", ""),
            Self::Shared => ("now also ", ", as the server did before"),
            Self::NewlyTested => ("", "; this shows because more is tested than in the baseline"),
            Self::Gone => ("no longer ", ""),
            Self::NoLongerTested => ("", " in the baseline; this does not show because less is tested now"),
        }
    }
}

impl Comparison<'_> {
    pub(super) fn compare_reach(&mut self) {
        let (before, after) = (self.before, self.after);
        let (old, new) = match (&before.reach, &after.reach) {
            (Some(old), Some(new)) => (old, new),
            (Some(_), None) if !after.narrowed => {
                return self
                    .note(ChangeKind::Reach, "the server is no longer watched, so its reach is unknown".to_owned());
            }
            (None, Some(_)) if before.catalog.is_some() && !self.is_upgrade() => {
                return self.note(ChangeKind::Other, "reach was not compared, as the baseline has none".to_owned());
            }
            // All that a new server touches is new.
            (None, Some(new)) if before.name.is_empty() => (&Vec::new(), new),
            _ => return,
        };
        let (was_reached, is_reached) = (all_touches(old), all_touches(new));
        let earlier: HashMap<_, _> = old.iter().map(|row| (&row.tool, row)).collect();

        let tested_more = tested_only_in(after, before);
        // Exploring names hosts that a plain scan sees only as addresses, so neither can stand for the other.
        let looks_closer = before.catalog.is_some()
            && (before.explored != after.explored || before.sandbox.observer != after.sandbox.observer);
        for row in new {
            let own: HashSet<_> = earlier.get(&row.tool).into_iter().flat_map(|row| row.touches()).collect();
            let is_newly_tested = looks_closer || row.tool.as_deref().is_some_and(|tool| tested_more.contains(tool));
            self.note_touches(row, |touch| match (was_reached.contains(touch), is_newly_tested) {
                (false, false) => Some(Cause::New),
                (false, true) => Some(Cause::NewlyTested),
                (true, false) if earlier.contains_key(&row.tool) && !own.contains(touch) => Some(Cause::Shared),
                (true, _) => None,
            });
        }

        let tested_less = tested_only_in(before, after);
        for row in old.iter().filter(|_| !after.narrowed) {
            let is_untested = looks_closer || row.tool.as_deref().is_some_and(|tool| tested_less.contains(tool));
            let cause = if is_untested { Cause::NoLongerTested } else { Cause::Gone };
            self.note_touches(row, |touch| (!is_reached.contains(touch)).then_some(cause));
        }
    }

    /// One change for each cause and verb.
    fn note_touches(&mut self, row: &Reach, cause_of: impl Fn(&Touch<'_>) -> Option<Cause>) {
        let differing: Vec<_> = row.touches().filter_map(|touch| Some((cause_of(&touch)?, touch))).collect();
        // "Sends a key to a host" says that the host is contacted.
        let sent_to = differing.iter().filter_map(|&(cause, touch)| match touch {
            Touch::Credential { host, .. } => Some((cause, Touch::Host(host?))),
            _ => None,
        });
        let implied: BTreeSet<_> = sent_to.collect();
        let mut groups: BTreeMap<_, Vec<String>> = BTreeMap::new();
        for (cause, touch) in differing.iter().filter(|entry| !implied.contains(entry)) {
            groups.entry((*cause, touch.action())).or_default().push(touch.object());
        }
        for ((cause, action), objects) in groups {
            let (lead, tail) = cause.phrasing();
            let what = format!("{lead}{} {}{tail}", action.verb(), abridged(objects.iter(), NAMED));
            let kind = if cause == Cause::New { ChangeKind::Reach } else { ChangeKind::Other };
            match &row.tool {
                Some(tool) => self.changes.push(self.of_tool(kind, tool, &what)),
                None => self.note(kind, format!("at start-up or between calls, the server {what}")),
            }
        }
    }
}

fn all_touches(rows: &[Reach]) -> HashSet<Touch<'_>> {
    rows.iter().flat_map(Reach::touches).collect()
}

/// The operations that both scans list, and that only `one` tested or only `other` excluded.
fn tested_only_in<'a>(one: &'a Run, other: &'a Run) -> HashSet<&'a str> {
    let (in_one, in_other) = (one.tested(), other.tested());
    let listed = other.catalog.iter().flat_map(|catalog| catalog.operations()).map(|entry| entry.name.as_str());
    let excluded = other.classification.iter().filter(|row| row.excluded).map(|row| row.tool.as_str());
    listed.filter(|name| in_one.contains(name) && !in_other.contains(name)).chain(excluded).collect()
}
