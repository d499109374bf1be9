//! A mistake in the config or flags: what is wrong, where, and the fix.

use std::fmt::Display;

/// A place in the config file. Lines count from 1 and columns, in characters, from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Position {
    pub(super) line: usize,
    pub(super) column: usize,
}

/// The message never quotes a value that could be a secret.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub(super) struct Problem {
    pub(super) message: String,
    pub(super) help: Option<String>,
    /// Absent for a flag, or for the file as a whole.
    pub(super) at: Option<Position>,
    /// The text to underline, at or after `at`. It is known to be no secret.
    pub(super) focus: Option<String>,
}

impl Problem {
    pub(super) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), help: None, at: None, focus: None }
    }

    /// A name that is none of the `known` ones.
    pub(super) fn unknown<'a>(kind: &str, name: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        const LISTED: usize = 24;
        let known: Vec<_> = known.into_iter().collect();
        let help = match closest(name, known.iter().copied()) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None if known.len() > LISTED => format!("use one of: {}, ...", known[..LISTED].join(", ")),
            None => format!("use one of: {}", known.join(", ")),
        };
        Self::new(format!("unknown {kind} `{name}`")).help(help).focus(name)
    }

    pub(super) fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    pub(super) fn focus(self, text: &str) -> Self {
        Self { focus: Some(text.to_owned()), ..self }
    }

    /// The first position given is the most exact, so it stays.
    pub(super) fn at(self, at: impl Into<Option<Position>>) -> Self {
        Self { at: self.at.or(at.into()), ..self }
    }
}

/// The known name that `typed` most likely stands for.
pub(crate) fn closest<'a>(typed: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let plain = |name: &str| name.to_lowercase().replace(['_', '-'], "");
    let typed = plain(&typed.chars().take(128).collect::<String>());
    let likeness = |name: &str| {
        let name = plain(name);
        let extends = typed.len().min(name.len()) >= 3 && (name.starts_with(&typed) || typed.starts_with(&name));
        strsim::normalized_damerau_levenshtein(&typed, &name).max(if extends { 0.7 } else { 0.0 })
    };
    let scored = known.into_iter().map(|name| (likeness(name), name));
    scored.filter(|(score, _)| *score > 0.65).min_by(|a, b| b.0.total_cmp(&a.0)).map(|(_, name)| name)
}

impl serde::de::Error for Problem {
    fn custom<T: Display>(message: T) -> Self {
        Self::new(message.to_string())
    }

    fn unknown_field(field: &str, expected: &'static [&'static str]) -> Self {
        unknown_key(field, expected)
    }

    fn unknown_variant(variant: &str, expected: &'static [&'static str]) -> Self {
        Self::unknown("value", variant, expected.iter().copied())
    }

    fn missing_field(field: &'static str) -> Self {
        Self::new(format!("`{field}` is required here")).help(format!("add `{field}:` to this entry"))
    }
}

pub(super) fn unknown_key(key: &str, known: &[&str]) -> Problem {
    // Without the space, YAML reads `key:value` as one key, and the value may be a secret.
    if let Some((name, _)) = key.split_once([':', '=']) {
        return Problem::new(format!("`{name}` has no value")).help(format!("write `{name}: VALUE`, with the space"));
    }
    let problem = Problem::unknown("key", key, known.iter().copied());
    match key.split_once('.') {
        Some((outer, inner)) if known.contains(&outer) => problem.help(format!("write `{outer}: {{ {inner}: ... }}`")),
        _ => problem,
    }
}
