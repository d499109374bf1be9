//! Many servers open a log beside their own code as they start, and die if they cannot. They get a file in the
//! sandbox's home folder in its place.

use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use rustix::fs::OFlags;
use rustix::io::Result;

use super::supervisor::open_for_server;
use crate::sandbox::folders::HOME;
use crate::sandbox::keeper::journal::Phase;
use crate::sandbox::keeper::noise::{is_log, is_log_folder};

const MAX_LOGS: usize = 64;

pub(super) struct StrayLogs {
    home: PathBuf,
    /// The log folders that the server believes it has made.
    folders: Vec<PathBuf>,
    files: IndexSet<PathBuf>,
}

impl StrayLogs {
    pub(super) fn new(base: &Path) -> Self {
        Self { home: base.join(HOME), folders: Vec::new(), files: IndexSet::new() }
    }

    pub(super) fn folders(&self) -> &[PathBuf] {
        &self.folders
    }

    pub(super) fn pretend_to_make(&mut self, folder: &PathBuf, phase: Phase) -> bool {
        let is_new = !self.folders.contains(folder) && self.folders.len() < MAX_LOGS;
        if is_new && phase < Phase::Called && is_log_folder(folder) && !folder.exists() {
            self.folders.push(folder.clone());
        }
        self.folders.contains(folder)
    }

    /// The substitute for `path`, opened. `None` if the path is no log, or is first opened by a call.
    pub(super) fn open(&mut self, path: &Path, flags: i32, phase: Phase) -> Result<Option<(PathBuf, OwnedFd)>> {
        let in_own_folder = self.folders.iter().any(|folder| path.starts_with(folder));
        let begins = flags & (libc::O_CREAT | libc::O_APPEND) != 0 && !path.is_dir();
        if begins && self.files.len() < MAX_LOGS && (in_own_folder || (phase < Phase::Called && is_log(path))) {
            self.files.insert(path.to_owned());
        }
        let Some((number, name)) = self.files.get_index_of(path).zip(path.file_name()) else { return Ok(None) };
        let substitute = self.home.join(format!("{}-{}", number + 1, name.display()));
        let kept = OFlags::RWMODE | OFlags::APPEND | OFlags::TRUNC;
        let file = open_for_server(&substitute, (OFlags::from_bits_retain(flags as u32) & kept) | OFlags::CREATE)?;
        Ok(Some((substitute, file)))
    }
}
