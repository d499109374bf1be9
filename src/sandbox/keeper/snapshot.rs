//! The state of every file in the sandbox, kept current at the cost of one `stat` for each file that is unchanged.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, Metadata, OpenOptions};
use std::io::{self, Read};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::journal::Event;
use crate::sandbox::folders::{HOME, TMP};

/// Larger files are compared by their stamp.
const MAX_HASHED_BYTES: u64 = 1024 * 1024;
const MAX_FILES: usize = 50_000;
/// Past this many folders and vanished names, one walk of everything is cheaper than a look at each.
const MAX_BRANCHES: usize = 16;

/// Seconds and nanoseconds since 1970.
pub(super) type Time = (i64, i64);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct FileState {
    pub(super) content: Content,
    mode: u32,
    owner: (u32, u32),
    /// Not for a folder, whose time only repeats that something in it changed.
    modified: Option<Time>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Content {
    Folder,
    Link(PathBuf),
    Hashed([u8; 32]),
    Unread(Stamp),
    Special,
}

/// Differs after any write through a system call. A server can set `modified` back, but not `changed`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Stamp {
    inode: u64,
    size: u64,
    modified: Time,
    changed: Time,
}

/// The files to hash even if their stamp is the same: it misses a store through a memory map, and a write within the
/// clock tick of the last look.
pub(super) enum Suspects {
    Listed {
        paths: HashSet<PathBuf>,
        inodes: HashSet<u64>,
        /// The server gave a file a second name, which may be gone again.
        has_linked: bool,
    },
    ChangedAfter(Time),
}

/// Told of the snapshot's own work, so that file events can follow new folders and skip the snapshot's reads.
pub(super) trait Companion {
    fn entering(&mut self, folder: &Path);
    fn reading<T>(&mut self, file: &Path, read: impl FnOnce() -> T) -> T;
}

#[derive(Default)]
pub(super) struct Snapshot {
    files: BTreeMap<PathBuf, (Stamp, FileState)>,
    has_seen_link: bool,
}

impl Snapshot {
    pub(super) fn state(&self, path: &Path) -> Option<&FileState> {
        self.files.get(path).map(|(_, state)| state)
    }

    /// Looks at everything under `top`, and returns the changes and gaps.
    pub(super) fn walk(&mut self, top: &Path, suspects: &Suspects, companion: &mut impl Companion) -> Vec<Event> {
        let is_under = |path: &Path| path != top && path.starts_with(top);
        let room = MAX_FILES.saturating_sub(self.files.keys().filter(|path| !is_under(path)).count());
        let mut events = Vec::new();
        let (mut present, mut unlisted) = (HashSet::new(), Vec::new());
        let mut pending = vec![top.to_owned()];
        while let Some(folder) = pending.pop() {
            companion.entering(&folder);
            let entries = match list(&folder, room - present.len()) {
                Ok(entries) => entries,
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                Err(error) => {
                    events.push(Event::Gap(format!("{} could not be listed: {error}", folder.display())));
                    unlisted.push(folder);
                    continue;
                }
            };
            for (path, metadata) in entries {
                events.extend(self.update(&path, &metadata, suspects, companion));
                if metadata.is_dir() {
                    // Caches go last, so that they are what is left out of an overfull sandbox.
                    let is_cache = folder == top && (path.ends_with(HOME) || path.ends_with(TMP));
                    pending.insert(if is_cache { 0 } else { pending.len() }, path.clone());
                }
                present.insert(path.into_os_string());
            }
        }
        events.extend(self.forget(|path| {
            !present.contains(path.as_os_str()) && is_under(path) && !unlisted.iter().any(|it| path.starts_with(it))
        }));
        events
    }

    /// Looks only at the listed suspects and at what is under them. `None` if that may not be enough.
    pub(super) fn recheck(&mut self, suspects: &Suspects, companion: &mut impl Companion) -> Option<Vec<Event>> {
        let mut events = Vec::new();
        let mut changed = self.outermost(suspects)?;
        // What is gone comes first, so that the files of a renamed folder never count twice.
        changed.sort_by_key(|(_, found)| found.is_some());
        for (path, found) in changed {
            let (was_folder, is_folder) = (self.is_folder(&path), found.as_ref().is_some_and(Metadata::is_dir));
            match &found {
                Some(found) => events.extend(self.update(&path, found, suspects, companion)),
                None => events.extend(self.files.remove(&path).map(|(_, was)| Event::Changed(path.clone(), Some(was)))),
            }
            if is_folder {
                events.extend(self.walk(&path, suspects, companion));
            } else if was_folder {
                events.extend(self.forget(|inner| inner != path && inner.starts_with(&path)));
            }
        }
        Some(events)
    }

    /// The listed suspects that lie under no other, each with what is there now.
    fn outermost(&self, suspects: &Suspects) -> Option<Vec<(PathBuf, Option<Metadata>)>> {
        let Suspects::Listed { paths, inodes, has_linked } = suspects else { return None };
        let mapped = self.files.iter().take_while(|_| !inodes.is_empty());
        let mapped = mapped.filter(|(_, (stamp, _))| inodes.contains(&stamp.inode)).map(|(path, _)| path);
        let mut paths: Vec<_> = paths.iter().chain(mapped).collect();
        paths.sort();
        paths.dedup_by(|next, earlier| next.starts_with(earlier));

        // A write through a file's second name leaves no event for the first.
        let may_have_links = *has_linked || self.has_seen_link;
        if self.files.len() + paths.len() > MAX_FILES || (may_have_links && !paths.is_empty()) {
            return None;
        }
        let mut branches_left = MAX_BRANCHES;
        let look_at = |path: &PathBuf| {
            // The path of an event can be out of date, and then lead through a link.
            path.parent().filter(|parent| self.is_folder(parent))?;
            let found = match path.symlink_metadata() {
                Ok(found) if has_second_name(&found) => return None,
                Ok(found) => Some(found),
                Err(error) if error.kind() == io::ErrorKind::NotFound => None,
                Err(_) => return None,
            };
            let is_branch = found.as_ref().is_none_or(Metadata::is_dir) || self.is_folder(path);
            branches_left = branches_left.checked_sub(is_branch.into())?;
            Some((path.clone(), found))
        };
        paths.into_iter().map(look_at).collect()
    }

    fn is_folder(&self, path: &Path) -> bool {
        self.state(path).is_some_and(|state| state.content == Content::Folder)
    }

    fn forget(&mut self, is_gone: impl Fn(&Path) -> bool) -> Vec<Event> {
        let gone = self.files.extract_if(.., |path, _| is_gone(path));
        gone.map(|(path, (_, state))| Event::Changed(path, Some(state))).collect()
    }

    fn update(
        &mut self,
        path: &Path,
        metadata: &Metadata,
        suspects: &Suspects,
        companion: &mut impl Companion,
    ) -> Option<Event> {
        let stamp = Stamp {
            inode: metadata.ino(),
            size: metadata.len(),
            modified: (metadata.mtime(), metadata.mtime_nsec()),
            changed: (metadata.ctime(), metadata.ctime_nsec()),
        };
        self.has_seen_link |= has_second_name(metadata);
        let is_suspect = match suspects {
            Suspects::Listed { paths, inodes, .. } => paths.contains(path) || inodes.contains(&stamp.inode),
            Suspects::ChangedAfter(start) => stamp.changed > *start,
        };
        if !is_suspect && self.files.get(path).is_some_and(|(known, _)| *known == stamp) {
            return None;
        }
        let content = match metadata.file_type() {
            kind if kind.is_dir() => Content::Folder,
            kind if kind.is_symlink() => fs::read_link(path).map_or(Content::Unread(stamp), Content::Link),
            kind if !kind.is_file() => Content::Special,
            _ if stamp.size > MAX_HASHED_BYTES => Content::Unread(stamp),
            _ => companion.reading(path, || hash(path)).map_or(Content::Unread(stamp), Content::Hashed),
        };
        let modified = metadata.is_file().then_some(stamp.modified);
        let state = FileState { content, mode: metadata.mode(), owner: (metadata.uid(), metadata.gid()), modified };
        let before = self.files.insert(path.to_owned(), (stamp, state.clone())).map(|(_, before)| before);
        (before.as_ref() != Some(&state)).then(|| Event::Changed(path.to_owned(), before))
    }
}

fn has_second_name(metadata: &Metadata) -> bool {
    !metadata.is_dir() && metadata.nlink() > 1
}

fn list(folder: &Path, room: usize) -> io::Result<Vec<(PathBuf, Metadata)>> {
    let mut entries = Vec::new();
    for entry in fs::read_dir(folder)? {
        if entries.len() == room {
            return Err(io::Error::other(format!("the sandbox holds more than {MAX_FILES} files")));
        }
        match entry.and_then(|entry| Ok((entry.path(), entry.metadata()?))) {
            Ok(entry) => entries.push(entry),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {}
            Err(error) => return Err(error),
        }
    }
    Ok(entries)
}

fn hash(path: &Path) -> io::Result<[u8; 32]> {
    Ok(Sha256::digest(read_start(path, MAX_HASHED_BYTES)?).into())
}

pub(super) fn read_start(path: &Path, bytes: u64) -> io::Result<Vec<u8>> {
    // The server may have just put a link or a pipe in the file's place.
    let file = OpenOptions::new().read(true).custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK).open(path)?;
    let mut content = Vec::new();
    file.take(bytes).read_to_end(&mut content)?;
    Ok(content)
}
