//! From the bytes of a line, a body or an event to JSON, within a limit.

use std::borrow::Cow;

use regex::Captures;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::limits::Size;
use crate::pattern::pattern;

/// One JSON value as it came off the wire: a message, a batch, or something else.
pub(super) struct Parsed {
    pub(super) value: Value,
    pub(super) size: Size,
    /// It held something that is not Unicode, which was replaced.
    pub(super) was_mended: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Unreadable {
    TooLarge,
    /// Nested past what the JSON parser reads.
    TooDeep,
    NotJson,
}

/// The text, with what is not UTF-8 replaced as clients do it. `None` if that would grow it past `limit` bytes.
pub(super) fn decode(bytes: &[u8], limit: usize) -> Option<Cow<'_, str>> {
    if let Ok(text) = str::from_utf8(bytes) {
        return Some(text.into());
    }
    let grown = bytes.utf8_chunks().map(|chunk| chunk.valid().len() + char::REPLACEMENT_CHARACTER.len_utf8());
    (grown.sum::<usize>() <= limit).then(|| String::from_utf8_lossy(bytes))
}

/// Reads JSON as JavaScript does: it accepts half of a surrogate pair, which is what cutting a string through an emoji
/// leaves.
pub(super) fn parse(text: &str, limit: Size) -> Result<Parsed, Unreadable> {
    let Some(size) = Size::of(text, limit) else { return Err(Unreadable::TooLarge) };
    let escapes = || pattern!(r"(?i-u)\\\\|\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|(\\ud[89a-f][0-9a-f]{2})");
    let mend = |found: &Captures| if found.get(1).is_some() { "\u{fffd}".to_owned() } else { found[0].to_owned() };
    let read = |text: &str, was_mended| serde_json::from_str(text).map(|value| Parsed { value, size, was_mended });
    read(text, false).or_else(|_| read(&escapes().replace_all(text, mend), true)).map_err(|error| {
        // serde_json gives this error no kind of its own.
        if error.to_string().starts_with("recursion limit") { Unreadable::TooDeep } else { Unreadable::NotJson }
    })
}

/// The length of the JSON value that `text` starts with, whatever follows it. Builds nothing.
pub(super) fn value_length(text: &str) -> Option<usize> {
    let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
    values.next()?.ok().map(|_| values.byte_offset())
}

/// The id of a message that is too large or too deep to be read. Builds nothing.
pub(super) fn id_of(text: &str) -> Option<u64> {
    #[derive(Deserialize)]
    struct Head {
        id: u64,
    }
    serde_json::from_str::<Head>(text).ok().map(|head| head.id)
}

pub(super) fn is_message(value: &Value) -> bool {
    let has = |key| value.get(key).is_some();
    if has("jsonrpc") {
        has("method") || has("id") || has("error") || has("result")
    } else {
        has("id") && (has("result") || has("error"))
    }
}

pub(super) fn is_message_or_batch(value: &Value) -> bool {
    value.as_array().map_or_else(|| is_message(value), |batch| !batch.is_empty() && batch.iter().all(is_message))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_a_surrogate_pair_is_read_and_other_escapes_are_kept() {
        let parsed = parse(r#""\ud83d \ud83d\ude00 \\ud83d""#, Size::REPLY).unwrap();
        assert_eq!((parsed.value, parsed.was_mended), ("\u{fffd} 😀 \\ud83d".into(), true));
    }

    #[test]
    fn bytes_count_as_what_they_are_replaced_by() {
        assert_eq!(decode(b"caf\xe9", 6).unwrap(), "caf\u{fffd}");
        assert!(decode(&[0xff; 4], 11).is_none());
    }
}
