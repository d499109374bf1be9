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
    Read(PathBuf),
    LookedFor(PathBuf),
    /// A program that is in no folder of the `PATH`.
    Missing(String),
    /// A file is being created in `/dev/shm`.
    Shared(PathBuf),
    /// A change outside the sandbox was attempted.
    Attempted(PathBuf),
    Refused(Blocked),
    RefusedSocket(String),
    Connected(Connection),
    LookedUp,
    Started(Program),
    Gap(String),
}

impl Event {
    fn bytes(&self) -> usize {
        let owned = match self {
            Self::Changed(path, _)
            | Self::Touched(path)
            | Self::Opened(path)
            | Self::Read(path)
            | Self::LookedFor(path)
            | Self::Shared(path)
            | Self::Attempted(path)
            | Self::Refused(Blocked::Write(path) | Blocked::MakeFolder(path)) => path.as_os_str().len(),
            Self::Started(program) => program.args.iter().map(|arg| size_of::<String>() + arg.len()).sum(),
            Self::Gap(text) | Self::Missing(text) | Self::RefusedSocket(text) => text.len(),
            Self::Refused(_) | Self::Connected(_) | Self::LookedUp => 0,
        };
        size_of::<Self>() + owned
    }
}

/// How far a server has come.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Phase {
    #[default]
    Starting,
    /// The handshake is done, and nothing has been called.
    Ready,
    Called,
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
    /// Opened for appending before any call.
    appended: HashSet<PathBuf>,
    mapped: HashSet<u64>,
    has_linked: bool,
    phase: Phase,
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

    pub(super) fn programs_started(&self) -> usize {
        self.pages().events.iter().filter(|event| matches!(event, Event::Started(_))).count()
    }

    /// The first things that confinement refused.
    pub(super) fn refusals(&self) -> Vec<Blocked> {
        self.pages().refusals.iter().cloned().collect()
    }

    pub(super) fn reach(&self, phase: Phase) {
        let mut pages = self.pages();
        pages.phase = pages.phase.max(phase);
    }

    pub(super) fn phase(&self) -> Phase {
        self.pages().phase
    }

    /// Notes a file in the sandbox that the server can write from now on.
    pub(super) fn note_written(&self, path: &Path, appends: bool) {
        let mut pages = self.pages();
        if pages.written.len() < MAX_WRITTEN {
            pages.written.insert(path.to_owned());
            if appends && pages.phase < Phase::Called {
                pages.appended.insert(path.to_owned());
            }
        }
    }

    /// Notes that the server gives a file of the sandbox a second name.
    pub(super) fn note_link(&self) {
        self.pages().has_linked = true;
    }

    pub(super) fn has_linked(&self) -> bool {
        self.pages().has_linked
    }

    pub(super) fn appended(&self) -> HashSet<PathBuf> {
        self.pages().appended.clone()
    }

    /// Notes the inode of a file in the sandbox that the server has mapped, and so can change without a trace.
    pub(super) fn note_mapped(&self, inode: u64) {
        let mapped = &mut self.pages().mapped;
        if mapped.len() < MAX_WRITTEN {
            mapped.insert(inode);
        }
    }

    /// `None` once there are too many to list.
    pub(super) fn mapped(&self) -> Option<HashSet<u64>> {
        let mapped = &self.pages().mapped;
        (mapped.len() < MAX_WRITTEN).then(|| mapped.clone())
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
            // No check passes because a path was not named.
            if !matches!(event, Event::Gap(_) | Event::LookedFor(_) | Event::Missing(_)) {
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
