//! The logs that a server began before any call. Adding lines to one is no effect of a call.

use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use super::snapshot::{Companion, read_start};

/// A file that is written anew is told from one that grew by its first bytes.
const HEAD_BYTES: u64 = 16 * 1024;

#[derive(Default)]
pub(super) struct Logs(HashMap<PathBuf, Option<Seen>>);

struct Seen {
    inode: u64,
    mode: u32,
    size: u64,
    head: Vec<u8>,
}

impl Logs {
    pub(super) fn add(&mut self, path: PathBuf, companion: &mut impl Companion) {
        if let Some(seen) = look(&path, companion) {
            self.0.insert(path, Some(seen));
        }
    }

    pub(super) fn contains(&self, path: &Path) -> bool {
        self.0.contains_key(path)
    }

    /// Whether `path` is a log that has only grown since this was last asked.
    pub(super) fn was_appended_to(&mut self, path: &Path, companion: &mut impl Companion) -> bool {
        let Some(seen) = self.0.get_mut(path) else { return false };
        let before = std::mem::replace(seen, look(path, companion));
        before.zip(seen.as_ref()).is_some_and(|(before, now)| {
            (before.inode, before.mode) == (now.inode, now.mode)
                && now.size > before.size
                && now.head.starts_with(&before.head)
        })
    }
}

fn look(path: &Path, companion: &mut impl Companion) -> Option<Seen> {
    let found = path.symlink_metadata().ok().filter(std::fs::Metadata::is_file)?;
    let head = companion.reading(path, || read_start(path, HEAD_BYTES)).ok()?;
    Some(Seen { inode: found.ino(), mode: found.mode(), size: found.len(), head })
}
