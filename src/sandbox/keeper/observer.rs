//! Answers "what happened since this mark?" from snapshots, file events and the journal.

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use super::journal::{Event, Journal, MAX_OF_A_KIND};
use super::noise::is_noise;
use super::platform::FileEvents;
use super::snapshot::{Companion, FileState, Snapshot, Suspects, Time};
use crate::sandbox::effects::printable;
use crate::sandbox::folders::{CANARY, SIBLING, zone_of};
use crate::sandbox::protocol::Order;
use crate::sandbox::{Change, Effects, FileEffect, Zone};

pub(super) struct Observer {
    snapshot: Snapshot,
    watcher: Watcher,
    /// The `allow_write` entries and caches that lie inside the sandbox.
    exempt: Vec<PathBuf>,
    started: Time,
    /// Whether the journal lists every file that the server opens for writing.
    has_write_log: bool,
}

/// The kernel's file events, where there are any.
struct Watcher {
    base: PathBuf,
    journal: Arc<Journal>,
    events: Option<FileEvents>,
    /// Whether the snapshot may be out of date.
    stale: bool,
}

impl Observer {
    /// Nothing is read until the first mark, so a start costs nothing.
    pub(super) fn new(order: &Order, journal: Arc<Journal>, events: Option<FileEvents>) -> Self {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        Self {
            snapshot: Snapshot::default(),
            watcher: Watcher { base: order.base.clone(), journal, events, stale: true },
            exempt: order.allowed.paths.iter().filter(|path| path.starts_with(&order.base)).cloned().collect(),
            started: (now.as_secs().cast_signed(), now.subsec_nanos().into()),
            has_write_log: false,
        }
    }

    pub(super) fn has_events(&self) -> bool {
        self.watcher.events.is_some()
    }

    pub(super) fn trust_write_log(&mut self, is_complete: bool) {
        self.has_write_log = is_complete;
    }

    pub(super) fn mark(&mut self) -> u64 {
        self.catch_up();
        self.watcher.journal.mark()
    }

    pub(super) fn since(&mut self, mark: u64) -> Effects {
        self.catch_up();
        let mut effects = Effects { opened: self.has_events().then(Vec::new), ..Effects::default() };
        let mut files: BTreeMap<PathBuf, Change> = BTreeMap::new();
        let (mut seen, mut compared) = (HashSet::new(), HashSet::new());
        for event in self.watcher.journal.since(mark).into_iter().filter(|event| seen.insert(event.clone())) {
            match event {
                // Only the first says what the path was like at the mark.
                Event::Changed(path, before) if compared.insert(path.clone()) => {
                    let change = net_change(before.as_ref(), self.snapshot.state(&path));
                    let was_rewritten = change == Change::Metadata && files.contains_key(&path);
                    files.insert(path, if was_rewritten { Change::Restored } else { change });
                }
                Event::Changed(..) => {}
                Event::Touched(path) => _ = files.entry(path).or_insert(Change::Restored),
                Event::Attempted(path) => _ = files.insert(path, Change::Blocked),
                Event::Opened(path) => effects.opened.get_or_insert_default().push(printable(&path)),
                Event::Refused(refusal) => effects.blocked.push(refusal),
                Event::Connected(connection) => effects.connections.push(connection),
                Event::LookedUp => effects.looked_up = true,
                Event::Started(program) => effects.programs.push(program),
                Event::Gap(reason) => effects.gaps.push(reason),
            }
        }
        effects.files = files.into_iter().filter_map(|(path, change)| self.reported(&path, change)).collect();
        shortened(effects)
    }

    fn reported(&self, path: &Path, change: Change) -> Option<FileEffect> {
        let zone = zone_of(path, &self.watcher.base);
        // No setting hides a change to the canaries.
        let is_exempt = zone != Zone::Outside && self.exempt.iter().any(|allowed| path.starts_with(allowed));
        (!is_exempt && !is_noise(path)).then(|| FileEffect { path: printable(path), zone, change })
    }

    fn catch_up(&mut self) {
        let watcher = &mut self.watcher;
        watcher.drain(None);
        let written = self.has_write_log.then(|| watcher.journal.written()).flatten();
        let needs_walk = std::mem::take(&mut watcher.stale) || watcher.events.is_none() || written.is_none();
        let suspects = written.map_or(Suspects::ChangedAfter(self.started), Suspects::Listed);
        let events = if needs_walk {
            self.snapshot.walk(&watcher.base.clone(), &suspects, watcher)
        } else {
            self.snapshot.recheck(&suspects, watcher)
        };
        for event in events {
            // A gap is found, and so reported, again only by another walk.
            watcher.stale |= matches!(event, Event::Gap(_));
            watcher.journal.record(event);
        }
    }
}

/// A mark that spans many calls could otherwise hand the scanner the whole journal.
fn shortened(mut effects: Effects) -> Effects {
    fn cut<T>(list: &mut Vec<T>) -> bool {
        list.drain(list.len().min(MAX_OF_A_KIND)..).len() > 0
    }
    // Caches are what goes first.
    effects.files.sort_by_key(|file| matches!(file.zone, Zone::Home | Zone::Temp));
    let Effects { files, connections, programs, blocked, .. } = &mut effects;
    if cut(files) | cut(connections) | cut(programs) | cut(blocked) {
        effects.gaps.push(format!("only the first {MAX_OF_A_KIND} effects of each kind are listed"));
    }
    effects.files.sort_by(|one, other| one.path.cmp(&other.path));
    effects
}

fn net_change(before: Option<&FileState>, now: Option<&FileState>) -> Change {
    match (before, now) {
        _ if before == now => Change::Restored,
        (None, _) => Change::Created,
        (_, None) => Change::Deleted,
        (Some(before), Some(now)) if before.content == now.content => Change::Metadata,
        _ => Change::Modified,
    }
}

impl Watcher {
    fn holds_canaries(&self, path: &Path) -> bool {
        path.strip_prefix(&self.base).is_ok_and(|inside| inside.starts_with(CANARY) || inside.starts_with(SIBLING))
    }

    /// Moves the kernel's queue to the journal, without the open of a file that the snapshot has just read.
    fn drain(&mut self, own_read: Option<&Path>) {
        let Some(events) = &mut self.events else { return };
        let pending = events.take();
        self.stale |= pending.any_change;
        for event in pending.events {
            if !matches!(&event, Event::Opened(path) if Some(path.as_path()) == own_read) {
                self.journal.record(event);
            }
        }
    }
}

impl Companion for Watcher {
    fn entering(&mut self, folder: &Path) {
        let with_opens = self.holds_canaries(folder);
        if let Some(Err(error)) = self.events.as_mut().map(|events| events.watch(folder, with_opens))
            && folder.exists()
        {
            self.stale = true;
            self.journal.record(Event::Gap(format!("{} could not be watched: {error}", folder.display())));
        }
    }

    fn reading<T>(&mut self, file: &Path, read: impl FnOnce() -> T) -> T {
        if !self.holds_canaries(file) {
            return read();
        }
        self.drain(None);
        let result = read();
        self.drain(Some(file));
        result
    }
}

/// What the kernel queued since it was last asked.
#[derive(Default)]
pub(super) struct Pending {
    pub(super) events: Vec<Event>,
    /// Also true for a change of mode or time, which only a snapshot can tell from one that changes nothing.
    pub(super) any_change: bool,
}
