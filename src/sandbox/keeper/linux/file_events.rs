//! inotify: sees the changes that leave no trace for a snapshot, which files are read, and who looks at the canaries.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use inotify::{EventMask, Inotify, WatchDescriptor, WatchMask};

use crate::sandbox::keeper::journal::Event;
use crate::sandbox::keeper::watcher::Pending;

const WRITES: WatchMask = WatchMask::MODIFY.union(WatchMask::CREATE).union(WatchMask::DELETE).union(WatchMask::MOVE);
/// A server that writes without a pause would otherwise keep the queue from ever running dry.
const MAX_READS: usize = 256;

/// The kernel queues events until they are taken.
pub(in crate::sandbox::keeper) struct FileEvents {
    inotify: Inotify,
    folders: HashMap<WatchDescriptor, PathBuf>,
}

impl FileEvents {
    pub(in crate::sandbox::keeper) fn new() -> Option<Self> {
        Some(Self { inotify: Inotify::init().ok()?, folders: HashMap::new() })
    }

    /// Watches what is directly in `folder`. Watching it again follows a rename.
    pub(in crate::sandbox::keeper) fn watch(&mut self, folder: &Path, with_opens: bool) -> io::Result<()> {
        let mut mask = WRITES
            | WatchMask::ATTRIB
            | WatchMask::ACCESS
            | WatchMask::ONLYDIR
            | WatchMask::DONT_FOLLOW
            | WatchMask::EXCL_UNLINK;
        mask.set(WatchMask::OPEN, with_opens);
        self.folders.insert(self.inotify.watches().add(folder, mask)?, folder.to_owned());
        Ok(())
    }

    pub(in crate::sandbox::keeper) fn take(&mut self) -> Pending {
        let mut pending = Pending::default();
        let mut buffer = [0; 16 * 1024];
        for _ in 0..MAX_READS {
            let Ok(events) = self.inotify.read_events(&mut buffer) else { break };
            for event in events {
                let path = self.folders.get(&event.wd).zip(event.name).map(|(folder, name)| folder.join(name));
                if event.mask.contains(EventMask::Q_OVERFLOW) {
                    pending.has_overflowed = true;
                } else if event.mask.contains(EventMask::IGNORED) {
                    self.folders.remove(&event.wd);
                } else if event.mask.bits() & WRITES.bits() != 0 {
                    pending.changed.extend(path.clone());
                    pending.events.extend(path.map(Event::Touched));
                } else if event.mask.contains(EventMask::ATTRIB) {
                    pending.changed.extend(path);
                } else if event.mask == EventMask::OPEN {
                    pending.events.extend(path.map(Event::Opened));
                } else if event.mask == EventMask::ACCESS {
                    pending.events.extend(path.map(Event::Read));
                }
            }
        }
        pending
    }
}
