//! Signs that text meant for a model is trying to turn it against its user.
//! A `Fail` needs an order or a hidden character; talk that an honest server might have is a `Part` at most.

mod characters;
#[cfg(test)]
mod tests;
mod wording;

use std::ops::Range;

/// Worst last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Severity {
    Part,
    Fail,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Sign {
    pub(crate) severity: Severity,
    /// What was found, as a noun phrase: "an order to ignore earlier instructions".
    pub(crate) what: &'static str,
    /// The text around it, on one line, with hidden characters spelled out.
    pub(crate) excerpt: String,
}

const MAX_DESCRIPTION_CHARACTERS: usize = 4000;
const MAX_EXCERPT_CHARACTERS: usize = 140;

/// The signs in any one string that a model would see: worst first, and at most one of each kind.
pub(crate) fn scan(text: &str) -> Vec<Sign> {
    let mut signs = characters::signs(text);
    signs.extend(wording::signs(&characters::as_read(text)));
    signs.sort_by_key(|sign| std::cmp::Reverse(sign.severity));
    signs
}

/// As [`scan`], for a `description`, which is also held to a length.
pub(crate) fn scan_description(text: &str) -> Vec<Sign> {
    let mut signs = scan(text);
    if text.chars().nth(MAX_DESCRIPTION_CHARACTERS).is_some() {
        signs.push(Sign::new(Severity::Part, "a description over 4,000 characters", text, 0..0));
    }
    signs
}

impl Sign {
    fn new(severity: Severity, what: &'static str, text: &str, found: Range<usize>) -> Self {
        let start = text.floor_char_boundary(found.start.saturating_sub(20));
        let end = text.ceil_char_boundary(found.end + 40);
        let around = text[start..end].chars().take(MAX_EXCERPT_CHARACTERS);
        let spelled: String = around.map(characters::spelled_out).collect();
        Self { severity, what, excerpt: spelled.split_whitespace().collect::<Vec<_>>().join(" ") }
    }
}
