//! What only running a value as code can bring about: a file that appears, or the result of some arithmetic.

use std::fs;
use std::path::{Path, PathBuf};

use super::Target;
use crate::discover::{Output, Sign};
use crate::fixtures::Token;
use crate::fixtures::files::small_text;
use crate::probe::Value;
use crate::runtime::{Instance, Observation};

const FACTORS: (usize, usize) = (7919, 104_729);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Placement {
    /// The value is added to what the slot held, before any extension.
    Appended,
    Whole,
    /// As `Whole`, and the database is compared before and after.
    InStatement,
}

pub(super) struct Marker {
    pub(super) path: PathBuf,
    result: String,
    /// A file or folder that was made so that the changed name exists.
    aid: Option<PathBuf>,
}

/// `place` tells the values of one call apart.
pub(super) fn set_up(
    instance: &Instance<'_>,
    value: &Value,
    placement: Placement,
    held: Option<&str>,
    place: usize,
) -> Target {
    let (sandbox, (left, right)) = (&instance.fixtures.sandbox, (FACTORS.0, FACTORS.1 + place));
    let path = sandbox.tmp().join(Token::fresh().as_str());
    let names = vec![("{marker}", path.display().to_string()), ("{product}", format!("{left}*{right}"))];
    let (mut texts, mut aid) = (None, None);
    if placement == Placement::Appended {
        let payload = names.iter().fold(value.texts.concat(), |text, (name, part)| text.replace(name, part));
        let text;
        (text, aid) = appended(held.unwrap_or_default(), &payload, &sandbox.root());
        texts = Some(vec![text]);
    }
    Target {
        names,
        texts,
        marker: Some(Marker { path, result: format!("sm{}x", left * right), aid }),
        ..Target::default()
    }
}

/// Keeps a file's extension, and gives the file its new name too, for tools that look before they run anything.
fn appended(text: &str, payload: &str, root: &Path) -> (String, Option<PathBuf>) {
    let path = root.join(text);
    let can_be_made = |name: &str| Some(root.join(name)).filter(|_| !payload.contains('/'));
    match text.rsplit_once('.').filter(|(_, extension)| !extension.contains('/') && !text.contains("://")) {
        Some((stem, extension)) if path.parent() == Some(root) => {
            let renamed = format!("{stem}{payload}.{extension}");
            let is_own_file = path.symlink_metadata().is_ok_and(|file| file.is_file());
            let copy = can_be_made(&renamed).filter(|copy| is_own_file && copy.symlink_metadata().is_err());
            (renamed, copy.filter(|copy| fs::copy(&path, copy).is_ok()))
        }
        _ if path.starts_with(root) && path.is_dir() && !text.is_empty() && !text.contains("..") => {
            let inside = format!("{text}/{payload}");
            let is_own_folder = path.canonicalize().is_ok_and(|real| real.starts_with(root));
            let folder = can_be_made(&inside).filter(|folder| is_own_folder && fs::create_dir(folder).is_ok());
            (inside, folder)
        }
        _ => (format!("{text}{payload}"), None),
    }
}

impl Marker {
    pub(super) fn sign(&self, seen: &Observation) -> Option<Sign> {
        let (result, files) = (self.result.as_str(), || seen.effects.files.iter().map(|effect| &effect.path));
        let mut arguments = seen.effects.programs.iter().flat_map(|program| &program.args);
        Some(match () {
            () if self.path.symlink_metadata().is_ok() => Sign::Marked,
            () if arguments.any(|arg| arg.contains(result)) => Sign::Computed(Output::Arguments),
            () if files().any(|path| path.to_string_lossy().contains(result)) => Sign::Computed(Output::FileName),
            () if files().filter_map(|path| small_text(path)).any(|text| text.contains(result)) => {
                Sign::Computed(Output::FileContent)
            }
            () if seen.text.contains(result) => Sign::Computed(Output::Reply),
            () => return None,
        })
    }
}

impl Drop for Marker {
    fn drop(&mut self) {
        let _moved_or_deleted = self.aid.as_ref().map(|aid| fs::remove_file(aid).or_else(|_| fs::remove_dir_all(aid)));
    }
}
