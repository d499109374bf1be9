//! `/dev/shm`, where locks and shared memory live. A server gets the names that it creates itself, and no others.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::writes::Act;
use crate::sandbox::folders::{self, SHARED_MEMORY};
use crate::sandbox::keeper::journal::Event;

const MAX_NAMES: usize = 10_000;

#[derive(Default)]
pub(in crate::sandbox::keeper) struct SharedMemory(Mutex<HashSet<PathBuf>>);

impl SharedMemory {
    fn own(&self) -> MutexGuard<'_, HashSet<PathBuf>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether the path is the server's own, or becomes its own by this act.
    pub(super) fn admits(&self, path: &Path, act: Act) -> bool {
        let Some(top) = path.ancestors().find(|top| top.parent() == Some(Path::new(SHARED_MEMORY))) else {
            return false;
        };
        let mut own = self.own();
        if matches!(act, Act::Remove) && !top.is_dir() {
            // Another program may take the name next.
            return own.remove(top);
        }
        own.contains(top)
            || (act.creates() && own.len() < MAX_NAMES && top.symlink_metadata().is_err() && own.insert(top.to_owned()))
    }

    /// A semaphore is a file only by the C library's choice.
    pub(super) fn event(path: PathBuf, act: Act) -> Option<Event> {
        let is_semaphore = path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"sem."));
        (act.creates() && !is_semaphore && !path.exists()).then_some(Event::Shared(path))
    }

    /// For when the server's tree is gone.
    pub(in crate::sandbox::keeper) fn clear(&self) {
        for path in self.own().drain() {
            if std::fs::remove_file(&path).is_err() {
                folders::remove(&path);
            }
        }
    }
}
