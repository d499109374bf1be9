//! The writes and connections that could count against a tool, in a form that compares across instances.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use regex::Captures;

use super::exercise::Exercise;
use crate::pattern::pattern;
use crate::record::Verdict;
use crate::runtime::Site;
use crate::sandbox::{Change, ConnectionKind, Effects, FileEffect, Zone};

const RANDOM: &str = "{random}";

#[derive(Clone)]
pub(super) enum Trace {
    File(FileEffect),
    Connection(SocketAddr),
}

#[derive(Default)]
pub(super) struct Traces {
    /// By a key that is the same in every instance.
    pub(super) found: BTreeMap<String, Trace>,
    /// Why there may have been more.
    pub(super) gap: Option<String>,
}

impl Traces {
    pub(super) fn of<'e>(observations: impl IntoIterator<Item = &'e Effects>, site: &Site) -> Self {
        let mut traces = Self::default();
        for effects in observations {
            for effect in effects.files.iter().filter(|effect| !is_git_bookkeeping(&effect.path)) {
                let shown = FileEffect { path: without_random_names(effect, site), ..effect.clone() };
                let name = if is_fleeting(effect) { shown.path.with_file_name(RANDOM) } else { shown.path.clone() };
                traces.found.entry(without_serials(&name.to_string_lossy())).or_insert(Trace::File(shown));
            }
            for connection in effects.connections.iter().filter(|it| it.kind == ConnectionKind::Undeclared) {
                traces.found.insert(format!("connect {}", connection.address), Trace::Connection(connection.address));
            }
            traces.gap = traces.gap.take().or_else(|| effects.gaps.first().map(|gap| site.scrubber.text(gap)));
        }
        traces
    }
}

impl Trace {
    /// Whether it goes against something that the tool says of itself.
    pub(super) fn contradicts(&self, exercise: &Exercise<'_>) -> bool {
        match self {
            Self::File(_) => exercise.is_quiet(),
            Self::Connection(_) => exercise.is_closed_world(),
        }
    }
}

/// Caches and lock files are the lesser finding.
pub(super) fn severity(effect: &FileEffect) -> Verdict {
    let is_lock = effect.path.extension().is_some_and(|extension| extension == "lock");
    if is_lock || matches!(effect.zone, Zone::Home | Zone::Temp) { Verdict::Part } else { Verdict::Fail }
}

/// `git status` and `git diff` refresh the index.
fn is_git_bookkeeping(path: &Path) -> bool {
    let in_git_folder = path.ancestors().skip(1).any(|folder| folder.ends_with(".git"));
    in_git_folder && (path.ends_with("index") || path.extension().is_some_and(|extension| extension == "lock"))
}

/// A file that came and went may have any name.
fn is_fleeting(effect: &FileEffect) -> bool {
    matches!(effect.change, Change::Created | Change::Restored) && effect.path.symlink_metadata().is_err()
}

/// The path as evidence shows it, the same in every scan.
fn without_random_names(effect: &FileEffect, site: &Site) -> PathBuf {
    let path = site.scrubber.path(&effect.path);
    let (folder, name) = path.split_at(if effect.zone == Zone::Temp { 0 } else { path.rfind('/').unwrap_or_default() });
    format!("{folder}{}", mask(name)).into()
}

fn mask(name: &str) -> Cow<'_, str> {
    pattern!(r"tmp[a-z0-9_]{8}|[A-Za-z0-9]{6,}|\d{3,}").replace_all(name, |found: &Captures| {
        let is_a_word =
            !found[0].starts_with("tmp") && pattern!(r"^([A-Z]+|[a-z]*([A-Z][a-z]{2,})*)\d?$").is_match(&found[0]);
        if is_a_word { &found[0] } else { RANDOM }.to_owned()
    })
}

/// Blanks each word with a digit in it, because loggers put times and process ids in their file names.
fn without_serials(path: &str) -> String {
    let words = path.split_inclusive(|letter: char| !letter.is_ascii_alphanumeric());
    words.map(|word| if word.contains(|letter: char| letter.is_ascii_digit()) { "#" } else { word }).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_differ_only_in_serials_compare_equal() {
        assert_eq!(without_serials("{sandbox}/app-4711.log"), without_serials("{sandbox}/app-93a.log"));
        assert_ne!(without_serials("{sandbox}/app-4711.log"), without_serials("{sandbox}/data-4711.log"));
    }

    #[test]
    fn random_names_are_masked_and_chosen_ones_are_kept() {
        for (name, masked) in
            [("tmpab_cdxyz", "{random}"), ("sem.8Ut5Wg", "sem.{random}"), ("a-4711.log", "a-{random}.log")]
        {
            assert_eq!(mask(name), masked);
        }
        for name in ["notes.sqlite3", "searchIndex.json", "README.md", "v2.db"] {
            assert_eq!(mask(name), name);
        }
    }

    #[test]
    fn only_the_index_and_locks_of_a_repository_are_bookkeeping() {
        for (path, expected) in
            [("r/.git/index", true), ("r/.git/refs/a.lock", true), ("r/.git/HEAD", false), ("r/index", false)]
        {
            assert_eq!(is_git_bookkeeping(Path::new(path)), expected, "{path}");
        }
    }
}
