//! A file that is written whole or not at all.

use std::fmt;
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
use std::path::{Path, PathBuf};

use anyhow::Context;
use tempfile::NamedTempFile;

use crate::exit::Failure;

pub(crate) struct Destination(PathBuf);

impl Destination {
    /// Makes the file's folder, and proves that it is writable.
    pub(crate) fn prepare(path: &Path) -> Result<Self, Failure> {
        let file = Self(path.to_owned());
        let writable = if path.is_dir() || path.as_os_str().as_encoded_bytes().ends_with(b"/") {
            Err(io::Error::other("it is a folder"))
        } else if file.is_stream() {
            Ok(())
        } else {
            file.draft().map(drop)
        };
        writable.map_err(|error| Failure::Usage(format!("cannot write {file}: {error}. Name a writable place.")))?;
        Ok(file)
    }

    pub(crate) fn write(&self, content: impl AsRef<[u8]>) -> anyhow::Result<()> {
        let content = content.as_ref();
        let write = || {
            if self.is_stream() {
                return std::fs::write(&self.0, content);
            }
            let mut draft = self.draft()?;
            if let Ok(existing) = self.0.metadata() {
                // Only root may give a file away, and only root would otherwise take it over.
                let _not_permitted = fchown(draft.as_file(), Some(existing.uid()), Some(existing.gid()));
                draft.as_file().set_permissions(existing.permissions())?;
            }
            draft.write_all(content)?;
            draft.persist(self.resolved()).map(drop).map_err(|failure| failure.error)
        };
        write().with_context(|| format!("cannot write {self}"))
    }

    /// `report.sarif` becomes `report.2.sarif`.
    pub(crate) fn numbered(&self, number: usize) -> Self {
        if self.is_stream() {
            return Self(self.0.clone());
        }
        let extension = self.0.extension().map(|extension| format!(".{}", extension.display())).unwrap_or_default();
        Self(self.0.with_extension(format!("{number}{extension}")))
    }

    /// The file that is there now, if any.
    pub(crate) fn existing(&self) -> Option<&Path> {
        (!self.is_stream() && self.0.exists()).then_some(&self.0)
    }

    pub(crate) fn remove(&self) -> anyhow::Result<()> {
        std::fs::remove_file(&self.0).with_context(|| format!("cannot remove {self}"))
    }

    /// A device or a pipe, which a rename would replace.
    fn is_stream(&self) -> bool {
        let names_descriptor = ["/dev/stdout", "/dev/stderr", "/dev/fd"].iter().any(|name| self.0.starts_with(name));
        names_descriptor || self.0.metadata().is_ok_and(|file| !file.is_file() && !file.is_dir())
    }

    /// A link stays a link.
    fn resolved(&self) -> PathBuf {
        self.0.canonicalize().unwrap_or_else(|_| self.0.clone())
    }

    fn draft(&self) -> io::Result<NamedTempFile> {
        let path = self.resolved();
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder)?;
        // The umask applies, as it does to any new file.
        tempfile::Builder::new().prefix(".sealmark-").permissions(PermissionsExt::from_mode(0o666)).tempfile_in(folder)
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.display().fmt(formatter)
    }
}
