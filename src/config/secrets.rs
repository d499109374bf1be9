//! Values that must reach no output.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use regex::{Regex, RegexBuilder};

/// Anything shorter would be found in ordinary text.
const MIN_CHARACTERS: usize = 8;
const REDACTED: &str = "[redacted]";

#[derive(Clone, Default)]
pub(crate) struct Secrets {
    values: BTreeSet<String>,
    matcher: OnceLock<Regex>,
}

impl std::fmt::Debug for Secrets {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{} secrets", self.values.len())
    }
}

impl Secrets {
    /// Remembers a value if it has 8 or more characters.
    pub(crate) fn add(&mut self, value: &str) {
        // Logs break a value of several lines, such as a private key, into its lines.
        for value in value.lines().chain([value]).map(str::trim) {
            if value.chars().count() >= MIN_CHARACTERS && self.values.insert(value.to_owned()) {
                self.matcher.take();
            }
        }
    }

    /// Replaces each secret, also where it is JSON-escaped, percent-encoded or in base64.
    pub(crate) fn redact(&self, text: &str) -> String {
        if self.values.is_empty() {
            return text.to_owned();
        }
        let matcher = self.matcher.get_or_init(|| self.compile());
        let mut clean = String::new();
        let (mut copied, mut from) = (0, 0);
        while let Some(found) = matcher.find_at(text, from) {
            if found.start() >= copied {
                clean.push_str(&text[copied..found.start()]);
                clean.push_str(REDACTED);
            }
            copied = copied.max(found.end());
            // Another secret may start inside this one.
            from = text.ceil_char_boundary(found.start() + 1);
        }
        clean + &text[copied..]
    }

    fn compile(&self) -> Regex {
        let mut forms: Vec<String> =
            self.values.iter().flat_map(|value| base64_forms(value).chain([value.clone()])).collect();
        // The first alternative that matches wins, and one secret may be the start of another.
        forms.sort_by_key(|form| std::cmp::Reverse(form.len()));
        let patterns: Vec<String> = forms.iter().map(|form| form.chars().map(spellings).collect()).collect();
        let mut builder = RegexBuilder::new(&patterns.join("|"));
        builder.size_limit(usize::MAX).dfa_size_limit(32 << 20).build().expect("every character is escaped")
    }
}

/// What the value looks like alone in base64, and at each of the three offsets in longer data.
fn base64_forms(value: &str) -> impl Iterator<Item = String> {
    let inside = (0..3).map(move |offset| {
        let encoded = STANDARD_NO_PAD.encode(" ".repeat(offset) + value);
        encoded[(offset * 4).div_ceil(3)..(offset + value.len()) * 4 / 3].to_owned()
    });
    inside.chain([STANDARD.encode(value)])
}

/// A pattern for the character as itself and as JSON, URLs and URL-safe base64 write it.
fn spellings(character: char) -> String {
    let itself = character.to_string();
    if character.is_ascii_alphanumeric() {
        return itself;
    }
    let percent: String = itself.bytes().map(|byte| format!("%{byte:02x}")).collect();
    let unicode: String = itself.encode_utf16().map(|unit| format!(r"\\+u{unit:04x}")).collect();
    let other = match character {
        '\n' => r"|\\+n",
        '\r' => r"|\\+r",
        '\t' => r"|\\+t",
        ' ' => r"|\+",
        '+' => "|-",
        '/' => "|_",
        _ => "",
    };
    format!(r"(?:\\*{}|(?i-u:{percent}|{unicode}){other})", regex::escape(&itself))
}

#[cfg(test)]
mod tests;
