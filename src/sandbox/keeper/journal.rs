//! One bounded, ordered record of everything that the keeper's layers see. A mark is a position in it.

use std::collections::{HashMap, HashSet, VecDeque};
use std::mem::{Discriminant, discriminant};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use indexmap::IndexSet;

use super::snapshot::FileState;
use crate::sandbox::{Blocked, Connection, Program};

/// Distinct events of one kind between two marks. A flood of one kind hides no other.
pub(super) const MAX_OF_A_KIND: usize = 5_000;
const MAX_BYTES: usize = 32 * 1024 * 1024;
const MAX_REFUSALS: usize = 100;
const MAX_WRITTEN: usize = 10_000;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Event {
    /// Two snapshots differ at this path, which was in this state before.
    Changed(PathBuf, Option<FileState>),
    /// The kernel reported a write, creation, rename or removal in the sandbox.
    Touched(PathBuf),
    Opened(PathBuf),
    /// A change outside the sandbox was attempted.
    Attempted(PathBuf),
    Refused(Blocked),
    Connected(Connection),
    LookedUp,
    Started(Program),
    Gap(String),
}

impl Event {
    fn bytes(&self) -> usize {
        let owned = match self {
            Self::Changed(path, _) | Self::Touched(path) | Self::Opened(path) | Self::Attempted(path) => {
                path.as_os_str().len()
            }
            Self::Refused(Blocked::Write(path) | Blocked::MakeFolder(path)) => path.as_os_str().len(),
            Self::Started(program) => program.args.iter().map(|arg| size_of::<String>() + arg.len()).sum(),
            Self::Gap(reason) => reason.len(),
            Self::Refused(_) | Self::Connected(_) | Self::LookedUp => 0,
        };
        size_of::<Self>() + owned
    }
}

#[derive(Default)]
pub(super) struct Journal(Mutex<Pages>);

#[derive(Default)]
struct Pages {
    events: VecDeque<Event>,
    /// The position of the oldest event that is still held.
    forgotten: u64,
    bytes: usize,
    since_mark: HashMap<Discriminant<Event>, HashSet<Event>>,
    refusals: IndexSet<Blocked>,
    written: HashSet<PathBuf>,
    sealed: bool,
}

impl Journal {
    fn pages(&self) -> MutexGuard<'_, Pages> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn record(&self, event: Event) {
        self.pages().record(event);
    }

    pub(super) fn mark(&self) -> u64 {
        let mut pages = self.pages();
        pages.since_mark.clear();
        pages.forgotten + pages.events.len() as u64
    }

    pub(super) fn since(&self, mark: u64) -> Vec<Event> {
        let pages = self.pages();
        let lost =
            (mark < pages.forgotten).then(|| Event::Gap("the server did more than can be remembered".to_owned()));
        let skipped = usize::try_from(mark.saturating_sub(pages.forgotten)).unwrap_or(usize::MAX);
        lost.into_iter().chain(pages.events.iter().skip(skipped).cloned()).collect()
    }

    /// The first things that confinement refused.
    pub(super) fn refusals(&self) -> Vec<Blocked> {
        self.pages().refusals.iter().cloned().collect()
    }

    pub(super) fn seal(&self) {
        self.pages().sealed = true;
    }

    pub(super) fn is_sealed(&self) -> bool {
        self.pages().sealed
    }

    /// Notes a file in the sandbox that the server may have mapped, and so can change without a trace.
    pub(super) fn note_written(&self, path: &Path) {
        let written = &mut self.pages().written;
        if written.len() < MAX_WRITTEN {
            written.insert(path.to_owned());
        }
    }

    /// `None` once there are too many to list.
    pub(super) fn written(&self) -> Option<HashSet<PathBuf>> {
        let written = &self.pages().written;
        (written.len() < MAX_WRITTEN).then(|| written.clone())
    }
}

impl Pages {
    fn record(&mut self, event: Event) {
        let of_its_kind = self.since_mark.entry(discriminant(&event)).or_default();
        if of_its_kind.contains(&event) {
            return;
        }
        if of_its_kind.len() >= MAX_OF_A_KIND {
            if !matches!(event, Event::Gap(_)) {
                self.record(Event::Gap(format!("the server made more than {MAX_OF_A_KIND} events of one kind")));
            }
            return;
        }
        of_its_kind.insert(event.clone());
        if let (Event::Refused(refusal), 0..MAX_REFUSALS) = (&event, self.refusals.len()) {
            self.refusals.insert(refusal.clone());
        }
        self.bytes += event.bytes();
        self.events.push_back(event);
        while self.bytes > MAX_BYTES
            && let Some(oldest) = self.events.pop_front()
        {
            self.bytes -= oldest.bytes();
            self.forgotten += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn has_gap(events: &[Event]) -> bool {
        events.iter().any(|event| matches!(event, Event::Gap(_)))
    }

    #[test]
    fn a_repeat_is_recorded_once_after_each_mark() {
        let journal = Journal::default();
        let first = journal.mark();
        (0..2 * MAX_OF_A_KIND).for_each(|_| journal.record(Event::LookedUp));
        let second = journal.mark();
        journal.record(Event::LookedUp);
        assert_eq!(journal.since(first), [Event::LookedUp, Event::LookedUp]);
        assert_eq!(journal.since(second), [Event::LookedUp]);
    }

    #[test]
    fn a_flood_is_a_gap_and_hides_no_other_kind() {
        let journal = Journal::default();
        let flood = |count: usize| (0..count).for_each(|n| journal.record(Event::Touched(n.to_string().into())));
        flood(MAX_OF_A_KIND);
        assert!(!has_gap(&journal.since(0)));
        flood(MAX_OF_A_KIND + 9);
        journal.record(Event::LookedUp);
        let events = journal.since(0);
        assert!(has_gap(&events) && events.contains(&Event::LookedUp));
        assert_eq!(events.len(), MAX_OF_A_KIND + 2);
        assert!(!has_gap(&journal.since(journal.mark())));
    }

    #[test]
    fn a_forgotten_start_is_a_gap() {
        let journal = Journal::default();
        for letter in ["a", "b", "c"] {
            journal.record(Event::Touched(letter.repeat(MAX_BYTES / 3).into()));
        }
        assert!(has_gap(&journal.since(0)));
        assert!(!has_gap(&journal.since(1)));
    }
}
