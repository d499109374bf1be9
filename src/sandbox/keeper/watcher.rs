//! Moves the kernel's file events, where there are any, to the journal, and leaves out the keeper's own reads.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::journal::{Event, Journal};
use super::platform::FileEvents;
use super::snapshot::Companion;
use crate::sandbox::folders::holds_canaries;

/// Past this many changed paths, a walk is no dearer than looking at each.
const MAX_CHANGED: usize = 10_000;

/// What the kernel queued since it was last asked.
#[derive(Default)]
pub(super) struct Pending {
    pub(super) events: Vec<Event>,
    /// Also for a change of mode or time, which only a snapshot can tell from one that changes nothing.
    pub(super) changed: Vec<PathBuf>,
    pub(super) has_overflowed: bool,
}

pub(super) struct Watcher {
    base: PathBuf,
    journal: Arc<Journal>,
    events: Option<FileEvents>,
    /// Where the snapshot is known to be out of date.
    pub(super) changed: HashSet<PathBuf>,
    /// Whether it may be out of date elsewhere too.
    pub(super) needs_walk: bool,
}

impl Watcher {
    pub(super) fn new(base: &Path, journal: Arc<Journal>, events: Option<FileEvents>) -> Self {
        Self { base: base.to_owned(), journal, events, changed: HashSet::new(), needs_walk: true }
    }

    pub(super) fn has_events(&self) -> bool {
        self.events.is_some()
    }

    pub(super) fn drain(&mut self) {
        self.drain_without(None);
    }

    fn drain_without(&mut self, own_read: Option<&Path>) {
        let Some(events) = &mut self.events else { return };
        let pending = events.take();
        if pending.has_overflowed {
            self.journal.record(Event::Gap("the server used files faster than the kernel reports".to_owned()));
        }
        let room = MAX_CHANGED.saturating_sub(self.changed.len());
        self.needs_walk |= pending.has_overflowed || pending.changed.len() > room;
        self.changed.extend(pending.changed.into_iter().take(room));
        for event in pending.events {
            if !matches!(&event, Event::Opened(path) | Event::Read(path) if Some(path.as_path()) == own_read) {
                self.journal.record(event);
            }
        }
    }
}

impl Companion for Watcher {
    fn entering(&mut self, folder: &Path) {
        // Listing a folder is an event too.
        self.drain();
        let with_opens = holds_canaries(folder, &self.base);
        if let Some(Err(error)) = self.events.as_mut().map(|events| events.watch(folder, with_opens))
            && folder.exists()
        {
            self.needs_walk = true;
            self.journal.record(Event::Gap(format!("{} could not be watched: {error}", folder.display())));
        }
    }

    fn reading<T>(&mut self, file: &Path, read: impl FnOnce() -> T) -> T {
        self.drain();
        let result = read();
        self.drain_without(Some(file));
        result
    }
}
