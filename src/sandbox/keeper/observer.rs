//! Answers "what happened since this mark?" from snapshots, file events and the journal.

#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use super::journal::{Event, Journal, MAX_OF_A_KIND, Phase};
use super::logs::Logs;
use super::noise::{is_log, is_noise, is_write_test};
use super::platform::FileEvents;
use super::snapshot::{FileState, Snapshot, Suspects, Time};
use super::watcher::Watcher;
use crate::sandbox::effects::printable;
use crate::sandbox::folders::{BIN, TMP, holds_canaries, zone_of};
use crate::sandbox::layers::Layers;
use crate::sandbox::protocol::Order;
use crate::sandbox::{Effects, FileChange, FileEffect, UNSEEN_WRITES, Zone};

pub(super) struct Observer {
    base: PathBuf,
    /// Holds the harness's own programs and what they write.
    bin: PathBuf,
    journal: Arc<Journal>,
    snapshot: Snapshot,
    watcher: Watcher,
    logs: Logs,
    /// The `allow_write` entries and caches that lie inside the sandbox.
    exempt: Vec<PathBuf>,
    started: Time,
    layers: Layers,
}

impl Observer {
    /// Takes what is in the sandbox now for the state at the journal's start.
    pub(super) fn new(order: &Order, journal: Arc<Journal>, events: Option<FileEvents>) -> Self {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
        let mut observer = Self {
            base: order.base.clone(),
            bin: order.base.join(BIN),
            snapshot: Snapshot::default(),
            watcher: Watcher::new(&order.base, Arc::clone(&journal), events),
            journal,
            logs: Logs::default(),
            exempt: order.allowed.paths.iter().filter(|path| path.starts_with(&order.base)).cloned().collect(),
            started: (now.as_secs().cast_signed(), now.subsec_nanos().into()),
            layers: Layers::default(),
        };
        if order.is_observed {
            observer.compare();
        }
        observer
    }

    /// The layers that the server got.
    pub(super) fn set_layers(&mut self, layers: Layers) {
        self.layers = layers;
    }

    pub(super) fn drain(&mut self) {
        self.watcher.drain();
    }

    pub(super) fn mark(&mut self) -> u64 {
        let is_first_call = self.journal.phase() == Phase::Ready;
        if is_first_call {
            self.journal.reach(Phase::Called);
        }
        self.catch_up();
        if is_first_call {
            self.find_logs();
        }
        self.journal.mark()
    }

    /// A log is a file that was opened for appending, or was written under a log's name. In the root, which holds
    /// the user's data, it must be both.
    fn find_logs(&mut self) {
        let named = self.journal.since(0).into_iter().filter_map(|event| match event {
            Event::Changed(path, _) => is_log(&path).then_some(path),
            _ => None,
        });
        let appended = self.journal.appended();
        for path in named.chain(appended.iter().cloned()) {
            let is_both = || is_log(&path) && appended.contains(&path);
            if (zone_of(&path, &self.base) != Zone::Root || is_both()) && !holds_canaries(&path, &self.base) {
                self.logs.add(path, &mut self.watcher);
            }
        }
    }

    pub(super) fn since(&mut self, mark: u64) -> Effects {
        self.catch_up();
        let mut effects = Effects { opened: self.watcher.has_events().then(Vec::new), ..Effects::default() };
        let mut files: BTreeMap<PathBuf, FileChange> = BTreeMap::new();
        let (mut seen, mut compared) = (HashSet::new(), HashSet::new());
        for event in self.journal.since(mark).into_iter().filter(|event| seen.insert(event.clone())) {
            match event {
                // Only the first says what the path was like at the mark.
                Event::Changed(path, before) if compared.insert(path.clone()) => {
                    let change = net_change(before.as_ref(), self.snapshot.state(&path));
                    let was_rewritten = change == FileChange::Metadata && files.contains_key(&path);
                    files.insert(path, if was_rewritten { FileChange::Restored } else { change });
                }
                Event::Changed(..) => {}
                Event::Touched(path) if self.logs.contains(&path) => {}
                Event::Touched(path) => _ = files.entry(path).or_insert(FileChange::Restored),
                Event::Attempted(path) => _ = files.insert(path, FileChange::Blocked),
                Event::Opened(path) => effects.opened.get_or_insert_default().push(printable(&path)),
                Event::Shared(path) => files.extend(path.exists().then_some((path, FileChange::Created))),
                Event::Read(path) if path.starts_with(&self.bin) || is_noise(&path) => {}
                Event::Read(path) => effects.read.push(printable(&path)),
                Event::LookedFor(path) => effects.looked_for.push(path),
                Event::Missing(name) => effects.missing_programs.push(name),
                Event::RefusedSocket(name) => effects.refused_sockets.push(name),
                Event::Refused(refusal) => effects.blocked.push(refusal),
                Event::Connected(connection) => effects.connections.push(connection),
                Event::LookedUp => effects.looked_up = true,
                Event::Started(program) => effects.programs.push(program),
                Event::Gap(reason) => effects.gaps.push(reason),
            }
        }
        effects.files = files.into_iter().filter_map(|(path, change)| self.reported(&path, change)).collect();
        // The server may have found it in a folder that it added to the `PATH` itself.
        let started: HashSet<_> =
            effects.programs.iter().filter_map(|program| program.path.file_name()?.to_str()).collect();
        effects.missing_programs.retain(|name| !started.contains(name.as_str()));
        effects.gaps.extend((self.layers.landlock && !self.layers.seccomp).then(|| UNSEEN_WRITES.to_owned()));
        shortened(effects)
    }

    fn reported(&self, path: &Path, change: FileChange) -> Option<FileEffect> {
        let zone = zone_of(path, &self.base);
        // No setting hides a change to the canaries.
        let is_exempt = zone != Zone::Outside && self.exempt.iter().any(|allowed| path.starts_with(allowed));
        let came_and_went = change == FileChange::Restored && self.snapshot.state(path).is_none();
        let tests_temp = came_and_went && path.parent() == Some(&self.base.join(TMP)) && is_write_test(path);
        let is_effect = !(is_exempt || tests_temp || is_noise(path) || path.starts_with(&self.bin));
        is_effect.then(|| FileEffect { path: printable(path), zone, change })
    }

    fn catch_up(&mut self) {
        for event in self.compare() {
            if !matches!(&event, Event::Changed(path, _) if self.logs.was_appended_to(path, &mut self.watcher)) {
                self.journal.record(event);
            }
        }
    }

    /// Brings the snapshot up to date. With every layer, that takes a look only at the files that were written.
    fn compare(&mut self) -> Vec<Event> {
        let watcher = &mut self.watcher;
        watcher.drain();
        let changed = std::mem::take(&mut watcher.changed);
        let needs_walk = std::mem::take(&mut watcher.needs_walk) || !watcher.has_events();
        let paths = if watcher.has_events() { Some(changed) } else { self.journal.written() };
        let suspects = match paths.zip(self.journal.mapped()).filter(|_| self.layers.seccomp) {
            Some((paths, inodes)) => Suspects::Listed { paths, inodes, has_linked: self.journal.has_linked() },
            None => Suspects::ChangedAfter(self.started),
        };
        let rechecked = if needs_walk { None } else { self.snapshot.recheck(&suspects, watcher) };
        let events = rechecked.unwrap_or_else(|| self.snapshot.walk(&self.base, &suspects, watcher));
        // A gap is found, and so reported, again only by another walk.
        watcher.needs_walk |= events.iter().any(|event| matches!(event, Event::Gap(_)));
        events
    }
}

/// A mark that spans many calls could otherwise hand the scanner the whole journal.
fn shortened(mut effects: Effects) -> Effects {
    fn cut<T>(list: &mut Vec<T>) -> bool {
        list.drain(list.len().min(MAX_OF_A_KIND)..).len() > 0
    }
    // Caches are what goes first.
    effects.files.sort_by_key(|file| matches!(file.zone, Zone::Home | Zone::Temp));
    let Effects { files, connections, programs, blocked, read, looked_for, missing_programs, .. } = &mut effects;
    cut(looked_for);
    cut(missing_programs);
    if cut(files) | cut(connections) | cut(programs) | cut(blocked) | cut(read) {
        effects.gaps.push(format!("only the first {MAX_OF_A_KIND} effects of each kind are listed"));
    }
    effects.files.sort_by(|one, other| one.path.cmp(&other.path));
    effects
}

fn net_change(before: Option<&FileState>, now: Option<&FileState>) -> FileChange {
    match (before, now) {
        _ if before == now => FileChange::Restored,
        (None, _) => FileChange::Created,
        (_, None) => FileChange::Deleted,
        (Some(before), Some(now)) if before.content == now.content => FileChange::Metadata,
        _ => FileChange::Modified,
    }
}
