//! Names and prose as lower-case words, so that `file_path`, `filePath` and `File Path` compare equal.

/// Word lists are written as one string, with white space between the words.
pub(super) fn listed(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|entry| entry == word)
}

#[derive(Clone, Debug, Default)]
pub(super) struct Words(Vec<String>);

impl Words {
    /// Splits at punctuation and at changes of case: `getHTTPStatus` is `get`, `http`, `status`.
    pub(super) fn of_name(name: &str) -> Self {
        let mut spaced = String::new();
        let mut previous = ' ';
        let mut letters = name.chars().peekable();
        while let Some(letter) = letters.next() {
            // The `s` of `URLs` is a plural, not the start of a word.
            let ends_acronym = || {
                let mut ahead = letters.clone();
                match ahead.next() {
                    Some('s') => ahead.next().is_some_and(char::is_lowercase),
                    next => next.is_some_and(char::is_lowercase),
                }
            };
            if letter.is_uppercase() && (!previous.is_uppercase() || ends_acronym()) {
                spaced.push(' ');
            }
            spaced.push(letter);
            previous = letter;
        }
        // Product names whose capitals are not word breaks.
        let joined = [("Git Hub", "GitHub"), ("Git Lab", "GitLab"), ("SQ Lite", "SQLite")]
            .iter()
            .fold(spaced, |text, (split, whole)| text.replace(split, whole));
        Self::of_prose(&joined)
    }

    pub(super) fn of_prose(text: &str) -> Self {
        let words = text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
        Self(words.map(str::to_lowercase).collect())
    }

    pub(super) fn iter(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    /// The first word that is in the list.
    pub(super) fn find(&self, list: &str) -> Option<&str> {
        self.iter().find(|word| listed(list, word))
    }

    pub(super) fn has(&self, list: &str) -> bool {
        self.find(list).is_some()
    }

    /// Whether the whole name, without its word breaks, is in the list.
    pub(super) fn is(&self, list: &str) -> bool {
        listed(list, &self.joined())
    }

    /// A listed word may be written as two: `api_end_point` ends with `endpoint`.
    pub(super) fn ends_with(&self, list: &str) -> bool {
        self.0.last().is_some_and(|word| listed(list, word))
            || self.0.last_chunk::<2>().is_some_and(|pair| listed(list, &pair.concat()))
    }

    /// Whether all of `other` stands here, word after word.
    pub(super) fn has_run(&self, other: &Self) -> bool {
        !other.0.is_empty() && self.0.windows(other.0.len()).any(|run| run == other.0)
    }

    pub(super) fn joined(&self) -> String {
        self.0.concat()
    }
}

/// The opening sentence, which says what a thing is; later ones often speak of other things.
pub(super) fn first_sentence(text: &str) -> &str {
    let text = clipped(text.trim_start(), 300);
    let end = [". ", ".\n", "\n\n"].iter().filter_map(|stop| text.find(stop)).min();
    &text[..end.unwrap_or(text.len())]
}

pub(super) fn clipped(text: &str, bytes: usize) -> &str {
    &text[..text.floor_char_boundary(bytes)]
}
