//! What a tool's name says that it does.

use super::words::{Words, listed};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Verb {
    Read,
    List,
    Search,
    Stat,
    Write,
    Edit,
    Mkdir,
    Move,
    Copy,
    Delete,
    Other,
}

pub(super) const DIRECTORY_WORDS: &str = "directory directories dir dirs folder folders";
const STAT_WORDS: &str = "stat stats info metadata exists size status checksum hash count";
const LIST_WORDS: &str = "list ls tree browse walk";

const VERBS: [(Verb, &str); 11] = [
    (Verb::Read, "read get cat view show head tail load fetch peek preview inspect describe diff log blame retrieve"),
    (Verb::List, LIST_WORDS),
    (Verb::Search, "search find grep glob locate lookup"),
    (Verb::Stat, STAT_WORDS),
    (Verb::Write, "write create save put touch append store upload export download make new overwrite"),
    (Verb::Edit, "edit patch replace modify update insert prepend"),
    (Verb::Mkdir, "mkdir mkdirs"),
    (Verb::Move, "move mv rename"),
    (Verb::Copy, "copy cp duplicate"),
    (Verb::Delete, "delete remove rm rmdir unlink trash erase"),
    // Actions that must not be read as their object: `set_status` is no stat.
    (Verb::Other, "set add run exec execute send post start stop clear reset apply sync commit push pull toggle"),
];

impl Verb {
    /// The first verb decides, unless the name goes on to a second action, as in `find_and_replace`.
    pub(super) fn of(name: &Words) -> Self {
        let mut verbs = name.iter().filter_map(Self::of_word);
        let first = verbs.next().unwrap_or(Self::Other);
        let second = verbs.find(|verb| !verb.only_looks());
        let verb = match second {
            Some(second) if first.only_looks() && name.has("and or replace") => second,
            // `log` and `status` are nouns here: `log_append`, `status_update`.
            Some(second) if name.find("log status info metadata tree diff") == name.iter().next() => second,
            _ => first,
        };
        match verb {
            Self::Read if name.has("git") && name.has("fetch") => Self::Other,
            Self::Read if name.has(STAT_WORDS) => Self::Stat,
            Self::Read if name.has(LIST_WORDS) || name.has(DIRECTORY_WORDS) => Self::List,
            Self::Write if name.has(DIRECTORY_WORDS) && name.has("create make new") => Self::Mkdir,
            Self::Delete if name.has("line lines content contents text range") => Self::Edit,
            verb => verb,
        }
    }

    fn of_word(word: &str) -> Option<Self> {
        VERBS.iter().find(|(_, words)| listed(words, word)).map(|(verb, _)| *verb)
    }

    pub(crate) fn only_looks(self) -> bool {
        matches!(self, Self::Read | Self::List | Self::Search | Self::Stat)
    }
}
