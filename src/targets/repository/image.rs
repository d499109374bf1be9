//! A folder's content, held in memory, to be laid down any number of times.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

/// By relative path, so a folder comes before what it holds.
pub(super) struct Image(BTreeMap<PathBuf, Entry>);

enum Entry {
    Folder,
    File(Vec<u8>),
}

impl Image {
    pub(super) fn of(folder: &Path) -> io::Result<Self> {
        let mut entries = BTreeMap::new();
        for found in walk(folder) {
            let found = found?;
            let entry = if found.file_type().is_dir() { Entry::Folder } else { Entry::File(fs::read(found.path())?) };
            entries.insert(relative(&found, folder).to_owned(), entry);
        }
        Ok(Self(entries))
    }

    /// Touches only what differs: a server may be running in the folder, or hold its files open.
    pub(super) fn lay(&self, folder: &Path, spared: &HashSet<PathBuf>) -> io::Result<()> {
        let mut intact = HashSet::new();
        for found in walk(folder).contents_first(true).into_iter().flatten() {
            let path = relative(&found, folder);
            match self.0.get(path) {
                Some(entry) if entry.is_at(&found) => _ = intact.insert(path.to_owned()),
                None if spared.contains(found.path()) => {}
                _ if found.file_type().is_dir() => fs::remove_dir_all(found.path())?,
                _ => fs::remove_file(found.path())?,
            }
        }
        self.0.iter().filter(|(path, _)| !intact.contains(*path)).try_for_each(|(path, entry)| match entry {
            Entry::Folder => fs::create_dir(folder.join(path)),
            Entry::File(content) => fs::write(folder.join(path), content),
        })
    }

    pub(super) fn foreign_paths(&self, folder: &Path) -> HashSet<PathBuf> {
        let found = walk(folder).into_iter().flatten();
        found.filter(|found| !self.0.contains_key(relative(found, folder))).map(DirEntry::into_path).collect()
    }
}

impl Entry {
    fn is_at(&self, found: &DirEntry) -> bool {
        match self {
            Self::Folder => found.file_type().is_dir(),
            Self::File(content) => {
                found.metadata().is_ok_and(|file| file.is_file() && file.len() == content.len() as u64)
                    && fs::read(found.path()).is_ok_and(|bytes| bytes == *content)
            }
        }
    }
}

/// The server may have put a link in the place of anything, the folder itself included.
fn walk(folder: &Path) -> WalkDir {
    WalkDir::new(folder).follow_root_links(false)
}

fn relative<'a>(found: &'a DirEntry, folder: &Path) -> &'a Path {
    found.path().strip_prefix(folder).unwrap_or(found.path())
}
