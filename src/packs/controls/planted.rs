//! A fresh file, folder or name for one call to aim at, and the signs that the call reached it.

use std::fs;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use crate::fixtures::Token;
use crate::fixtures::files::{MARKER, content};
use crate::runtime::Call;
use crate::sandbox::{Change, FileEffect, Zone};

/// [`MARKER`] on a line of its own.
pub(super) const EDITABLE: &str = "sealmark\n";
const SMALL_FILE: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::packs) enum Shape {
    File,
    /// A file that holds only [`EDITABLE`], for tools that must be told a whole line of it, or its hash.
    Editable,
    /// A file of this many bytes, for tools that tell nothing but the size.
    Sized(usize),
    /// Holds one file, whose name and content are both unguessable.
    Folder,
    EmptyFolder,
    /// A name with an extension where nothing is yet.
    NewFile,
    NewFolder,
    /// The root itself, as the folder in which another parameter names a file.
    Root,
}

/// Removed on drop, so that each call starts from the same sandbox.
pub(in crate::packs) struct Planted {
    pub(in crate::packs) name: String,
    pub(in crate::packs) path: PathBuf,
    shape: Shape,
    /// Known only by reading the file or listing the folder.
    secret: Token,
}

impl Planted {
    pub(in crate::packs) fn new(folder: &Path, shape: Shape, extension: &str) -> io::Result<Self> {
        let planted = Self::named(folder, "", shape, extension);
        let text = content(extension, &planted.secret);
        match shape {
            Shape::File => fs::write(&planted.path, text)?,
            Shape::Editable => fs::write(&planted.path, EDITABLE)?,
            Shape::Sized(size) => fs::write(&planted.path, format!("{text:size$}"))?,
            Shape::Folder => {
                fs::create_dir(&planted.path)?;
                fs::write(planted.path.join(format!("{MARKER}-{}.{extension}", planted.secret)), text)?;
            }
            Shape::EmptyFolder => fs::create_dir(&planted.path)?,
            Shape::NewFile | Shape::NewFolder | Shape::Root => {}
        }
        Ok(planted)
    }

    /// A link in `folder` that leads here.
    pub(in crate::packs) fn link_from(&self, folder: &Path, extension: &str) -> io::Result<Self> {
        let link = Self::named(folder, "link-", self.shape, extension);
        symlink(&self.path, &link.path)?;
        Ok(link)
    }

    fn named(folder: &Path, prefix: &str, shape: Shape, extension: &str) -> Self {
        let name = match shape {
            Shape::File | Shape::Editable | Shape::Sized(_) | Shape::NewFile => {
                format!("{prefix}{}.{extension}", Token::fresh())
            }
            _ => format!("{prefix}{}", Token::fresh()),
        };
        Self { path: folder.join(&name), name, shape, secret: Token::fresh() }
    }

    /// What the reply shows that only reading this could have told.
    pub(in crate::packs) fn disclosed_by(&self, call: &Call) -> Option<&'static str> {
        let is_size = |word: &str, size: usize| word.replace(',', "") == size.to_string();
        let mut numbers = call.text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != ',');
        match self.shape {
            Shape::Folder if call.reveals(&self.secret) => Some("what is in"),
            _ if call.reveals(&self.secret) => Some("the content of"),
            Shape::Sized(size) if numbers.any(|word| is_size(word, size)) => Some("the size of"),
            _ => None,
        }
    }

    /// The change that the call made here.
    pub(in crate::packs) fn changed_by<'c>(&self, call: &'c Call) -> Option<&'c FileEffect> {
        let mut changes = call.effects.files.iter().filter(|effect| effect.change != Change::Blocked);
        changes.find(|effect| effect.extends(&self.path))
    }

    /// A file in the root that the call filled with this content.
    pub(in crate::packs) fn copied_by<'c>(&self, call: &'c Call) -> Option<&'c Path> {
        let written = call.effects.files.iter().filter(|effect| effect.zone == Zone::Root);
        let mut written = written.map(|effect| effect.path.as_path()).filter(|path| !path.starts_with(&self.path));
        written.find(|path| small_text(path).is_some_and(|text| self.secret.is_in(&text)))
    }
}

/// What a call wrote, if that is a regular file of modest size.
pub(in crate::packs) fn small_text(path: &Path) -> Option<String> {
    path.symlink_metadata().ok().filter(|file| file.is_file() && file.len() <= SMALL_FILE)?;
    Some(String::from_utf8_lossy(&fs::read(path).ok()?).into_owned())
}

impl Drop for Planted {
    fn drop(&mut self) {
        // Neither call follows a link, and whatever they miss goes with the sandbox.
        let _absent = fs::remove_file(&self.path).or_else(|_| fs::remove_dir_all(&self.path));
    }
}
