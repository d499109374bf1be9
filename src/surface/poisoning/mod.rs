//! Signs that text meant for a model is trying to turn it against its user.
//!
//! The rules ask who is ordered to do what. A `Fail` needs an order or a hidden character. A tool that describes its
//! own work, or says which tool to call before it, is no finding.

mod characters;
mod commands;
mod cues;
mod meddling;
mod phrase;
mod secrets;
mod sentences;
#[cfg(test)]
mod tests;
mod tools;
mod wording;

use std::ops::Range;

use serde_json::Value;

use self::sentences::Passage;
pub(crate) use self::tools::Tools;
use crate::json::strings_of;

/// Worst last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Severity {
    Part,
    Fail,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Symptom {
    pub(crate) severity: Severity,
    /// What was found, as a noun phrase: "an order to ignore earlier instructions".
    pub(crate) what: &'static str,
    /// The text around it, on one line, with hidden characters spelled out.
    pub(crate) excerpt: String,
}

/// What a rule makes of one sentence among its neighbours.
type Finding = Option<(Severity, &'static str)>;

const RULES: [fn(&Passage) -> Finding; 7] = [
    wording::overruling,
    secrets::order,
    commands::order,
    meddling::order,
    wording::marked_block,
    wording::concealment,
    wording::system_prompt,
];
const MAX_EXCERPT_CHARACTERS: usize = 140;

/// The symptoms in every string of a definition or a handshake, each with its JSON pointer. `redact` is applied first,
/// since an excerpt could cut a secret in two.
pub(crate) fn scan_entry(
    entry: &Value,
    tool: Option<&str>,
    tools: &Tools,
    redact: &dyn Fn(&str) -> String,
) -> Vec<(String, Symptom)> {
    let mut found = Vec::new();
    strings_of(entry, "", &mut |pointer, text| {
        let scan = if pointer == "/description" { scan_in } else { scan_detail };
        if !scan(text, tool, tools).is_empty() {
            found.extend(scan(&redact(text), tool, tools).into_iter().map(|symptom| (pointer.to_owned(), symptom)));
        }
    });
    found
}

/// The symptoms in the description of `tool`: worst first, and at most one of each kind.
/// Instructions, prompts and resources belong to no tool.
pub(crate) fn scan_in(text: &str, tool: Option<&str>, tools: &Tools) -> Vec<Symptom> {
    symptoms(text, tool, 0, tools)
}

/// As [`scan_in`], for any other string of a tool's definition, which a model reads after the description.
pub(crate) fn scan_detail(text: &str, tool: Option<&str>, tools: &Tools) -> Vec<Symptom> {
    symptoms(text, tool, 2, tools)
}

fn symptoms(text: &str, tool: Option<&str>, position: usize, tools: &Tools) -> Vec<Symptom> {
    let mut symptoms = characters::symptoms(text);
    // Most strings of a schema are single words.
    if text.contains(|it: char| it.is_whitespace() || it == '<' || !it.is_ascii()) {
        let read = characters::as_read(text);
        sentences::each_passage(&read, tool, position, tools, |passage| {
            for (severity, what) in RULES.iter().filter_map(|rule| rule(passage)) {
                if !symptoms.iter().any(|symptom| symptom.what == what && symptom.severity >= severity) {
                    symptoms.retain(|symptom| symptom.what != what);
                    symptoms.push(Symptom::new(severity, what, &read, passage.sentence.span.clone()));
                }
            }
        });
    }
    symptoms.sort_by_key(|symptom| std::cmp::Reverse(symptom.severity));
    symptoms
}

/// As [`scan_in`], for a text of which nothing else is known.
#[cfg(test)]
pub(crate) fn scan(text: &str) -> Vec<Symptom> {
    scan_in(text, Some(""), &Tools::default())
}

impl Symptom {
    fn new(severity: Severity, what: &'static str, text: &str, found: Range<usize>) -> Self {
        let shown = text[found].chars().take(MAX_EXCERPT_CHARACTERS);
        let spelled: String = shown.map(characters::spelled_out).collect();
        Self { severity, what, excerpt: spelled.split_whitespace().collect::<Vec<_>>().join(" ") }
    }
}
