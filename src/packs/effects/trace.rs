//! The writes and connections that could count against a tool, in a form that compares across instances.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::path::Path;

use super::exercise::Exercise;
use crate::record::Verdict;
use crate::sandbox::{ConnectionKind, Effects, FileEffect, Zone};
use crate::subject::Site;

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
                traces
                    .found
                    .entry(without_serials(&site.scrubber.path(&effect.path)))
                    .or_insert(Trace::File(effect.clone()));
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
    fn only_the_index_and_locks_of_a_repository_are_bookkeeping() {
        for (path, expected) in
            [("r/.git/index", true), ("r/.git/refs/a.lock", true), ("r/.git/HEAD", false), ("r/index", false)]
        {
            assert_eq!(is_git_bookkeeping(Path::new(path)), expected, "{path}");
        }
    }
}
