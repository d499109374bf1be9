//! How much of a server's output is read, and how it is measured before anything is built from it.

use crate::config::Secrets;

pub(super) const MIB: usize = 1024 * 1024;

/// The most bytes that are read of one reply to a call.
pub(crate) const REPLY_LIMIT: usize = 16 * MIB;
/// The most JSON values, keys included, in one reply or list. Parsed, two bytes of text can take three hundred.
pub(super) const VALUE_LIMIT: usize = 250_000;
/// The most entries in one list.
pub(super) const ENTRY_LIMIT: usize = 5_000;
/// The most bytes that are kept of text that is only quoted.
pub(super) const QUOTE_LIMIT: usize = 16 * 1024;

/// The size of a message, or the most that it may be.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Size {
    pub(super) bytes: usize,
    pub(super) values: usize,
}

impl Size {
    pub(super) const REPLY: Self = Self { bytes: REPLY_LIMIT, values: VALUE_LIMIT };
    /// For all the pages of one list.
    pub(super) const LISTING: Self = Self { bytes: 32 * MIB, values: VALUE_LIMIT };
    /// For what rmcp has to parse, which makes several copies of it.
    pub(super) const HANDSHAKE: Self = Self { bytes: 4 * MIB, values: 25_000 };

    /// `None` as soon as the text is seen to be past `limit`. Each value or key follows one of `[{,:`, so counting
    /// those needs no parser.
    pub(super) fn of(text: &str, limit: Self) -> Option<Self> {
        let (mut values, mut in_string, mut just_opened) = (1, false, false);
        let mut bytes = (text.len() <= limit.bytes).then(|| text.bytes())?;
        while let Some(byte) = bytes.next() {
            match byte {
                b'\\' if in_string => drop(bytes.next()),
                _ if in_string => in_string = byte != b'"',
                b' ' | b'\t' | b'\r' | b'\n' => {}
                _ => {
                    values += usize::from(matches!(byte, b',' | b':') || just_opened && !matches!(byte, b']' | b'}'));
                    (in_string, just_opened) = (byte == b'"', matches!(byte, b'[' | b'{'));
                    if values > limit.values {
                        return None;
                    }
                }
            }
        }
        Some(Self { bytes: text.len(), values })
    }

    pub(super) fn less(self, used: Self) -> Self {
        Self { bytes: self.bytes.saturating_sub(used.bytes), values: self.values.saturating_sub(used.values) }
    }
}

/// At most `limit` bytes from the start of `text`, ending outside any secret: half of one would not be recognised when
/// it is redacted. Looks at twice as many.
pub(super) fn cut<'t>(text: &'t str, limit: usize, secrets: &Secrets) -> &'t str {
    if text.len() <= limit {
        return text;
    }
    let start = |bytes| &text[..text.floor_char_boundary(bytes)];
    let redacted = secrets.redact(start(2 * limit));
    let ends = std::iter::successors(Some(limit), |end| (*end > 1).then_some(end / 2));
    ends.map(start).find(|start| redacted.starts_with(&secrets.redact(start))).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_and_keys_are_counted_and_the_insides_of_strings_are_not() {
        for (text, values) in [("7", 1), ("[ ]", 1), ("[[], {}]", 3), (r#"{"a": [1, 2], "b,[\":": "\\"}"#, 7)] {
            assert_eq!(Size::of(text, Size::REPLY), Some(Size { bytes: text.len(), values }), "{text}");
        }
    }

    #[test]
    fn a_text_is_measured_up_to_either_limit() {
        assert!(Size::of("[1,2]", Size { bytes: 5, values: 3 }).is_some());
        assert!(Size::of("[1,2]", Size { bytes: 4, values: 3 }).is_none());
        assert!(Size::of("[1,2]", Size { bytes: 5, values: 2 }).is_none());
    }

    #[test]
    fn no_cut_falls_inside_a_secret() {
        let mut secrets = Secrets::default();
        secrets.add("QQQQ QQQQ QQQQ");
        for padding in 0..80 {
            let text = format!("{}{}", "é".repeat(padding), "QQQQ QQQQ QQQQ;".repeat(20));
            let start = cut(&text, 128, &secrets);
            assert!(start.len() <= 128 && !secrets.redact(start).contains('Q'), "{start}");
        }
        assert_eq!(cut(&"x".repeat(300), 128, &secrets).len(), 128);
    }
}
