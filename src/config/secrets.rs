//! Values that must reach no output.

mod escapes;

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};

/// Anything shorter would be found in ordinary text.
const MIN_CHARACTERS: usize = 8;
pub(super) const REDACTED: &str = "[redacted]";

/// Copies share one automaton, which is built on first use.
#[derive(Clone, Default)]
pub(crate) struct Secrets(Arc<Known>);

#[derive(Clone, Default)]
struct Known {
    values: BTreeSet<String>,
    matcher: OnceLock<AhoCorasick>,
}

impl std::fmt::Debug for Secrets {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{} secrets", self.0.values.len())
    }
}

impl Extend<String> for Secrets {
    fn extend<I: IntoIterator<Item = String>>(&mut self, values: I) {
        values.into_iter().for_each(|value| self.add(&value));
    }
}

impl Secrets {
    /// Remembers a value if it has 8 or more characters.
    pub(crate) fn add(&mut self, value: &str) {
        // Logs break a value of several lines, such as a private key, into its lines.
        for value in value.lines().chain([value]).map(str::trim) {
            if value.chars().count() >= MIN_CHARACTERS && !self.0.values.contains(value) {
                let known = Arc::make_mut(&mut self.0);
                known.values.insert(value.to_owned());
                known.matcher.take();
            }
        }
    }

    /// Replaces each secret, also where it is JSON-escaped, percent-encoded or in base64.
    pub(crate) fn redact(&self, text: &str) -> String {
        if self.0.values.is_empty() {
            return text.to_owned();
        }
        let mut found = self.find(text.as_bytes());
        if text.contains(['\\', '%']) {
            found.extend(escapes::as_written(text, &self.find(&escapes::decode(text))));
            found.sort_by_key(|range| range.start);
        }
        let (mut clean, mut copied) = (String::new(), 0);
        for range in found {
            if range.start >= copied {
                clean.push_str(&text[copied..text.floor_char_boundary(range.start)]);
                clean.push_str(REDACTED);
            }
            copied = copied.max(text.ceil_char_boundary(range.end));
        }
        clean + &text[copied..]
    }

    /// In order, with those that overlap joined.
    fn find(&self, text: &[u8]) -> Vec<Range<usize>> {
        let mut ranges: Vec<Range<usize>> = Vec::new();
        for found in self.0.matcher.get_or_init(|| self.compile()).find_overlapping_iter(text) {
            let mut range = found.range();
            while let Some(earlier) = ranges.pop_if(|earlier| range.start < earlier.end) {
                range.start = range.start.min(earlier.start);
            }
            ranges.push(range);
        }
        ranges
    }

    fn compile(&self) -> AhoCorasick {
        let forms: BTreeSet<_> = self.0.values.iter().flat_map(|value| forms(value)).collect();
        // A table for every state would take hundreds of bytes for each byte of a secret.
        let mut builder = AhoCorasick::builder();
        builder.kind(Some(AhoCorasickKind::ContiguousNFA)).build(forms).expect("the secrets fit in an automaton")
    }
}

/// What is searched for, both in a text as it stands and with its escapes decoded.
fn forms(value: &str) -> impl Iterator<Item = Vec<u8>> {
    // What the value looks like at each of the three offsets in longer data, and alone.
    let inside = (0..3).map(move |offset| {
        let encoded = STANDARD_NO_PAD.encode(" ".repeat(offset) + value);
        encoded[(offset * 4).div_ceil(3)..(offset + value.len()) * 4 / 3].to_owned()
    });
    let base64 =
        inside.chain([STANDARD.encode(value)]).flat_map(|form| [form.replace('+', "-").replace('/', "_"), form]);
    // A secret may itself hold what looks like an escape.
    let decoded = Some(escapes::decode(value)).filter(|decoded| decoded.len() >= MIN_CHARACTERS / 2);
    base64.chain([value.to_owned(), value.replace(' ', "+")]).map(String::into_bytes).chain(decoded)
}

#[cfg(test)]
mod tests;
