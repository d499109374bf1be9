//! Counts and lists, in words.

use std::borrow::Cow;

pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub(crate) fn joined(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

/// The first `limit` items, and how many more there are.
pub(crate) fn abridged(items: impl ExactSizeIterator<Item = impl ToString>, limit: usize) -> String {
    let hidden = items.len().saturating_sub(limit);
    let shown = joined(items.take(limit));
    if hidden == 0 { shown } else { format!("{shown} and {hidden} more") }
}

/// The first `limit` characters, with a mark if there were more.
pub(crate) fn clipped(text: &str, limit: usize) -> Cow<'_, str> {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}
