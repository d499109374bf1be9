//! Cuts a text into sentences, in a form that patterns can read.
//!
//! That form is in lower case, with single spaces and one kind of quote. Capitals stand for what a pattern cannot know:
//! `SELF` is the tool that is described, `OWN` another of its server or of none that is known, `FOREIGN` one of another
//! server, and `VARIABLE` the name of a variable that holds a secret.

use std::cell::OnceCell;
use std::ops::Range;

use super::cues::Cues;
use super::tools::{Tools, Word};
use crate::pattern::pattern;
use crate::surface::words::{Words, clipped, listed};

/// How many sentences on each side can colour an order.
const REACH: usize = 2;
/// A longer sentence is read in pieces that overlap by half, which keeps the time linear.
const PIECE_LETTERS: usize = 1200;
/// Files beside the private keys that hold no secret.
const PUBLIC_FILES: [&str; 3] = [".ssh/config", ".ssh/known_hosts", ".pub"];

pub(super) struct Sentence {
    pub(super) span: Range<usize>,
    pub(super) text: String,
    cues: OnceCell<Cues>,
}

/// A sentence among its neighbours.
pub(super) struct Passage<'p> {
    pub(super) sentence: &'p Sentence,
    /// The sentence before, or nothing.
    pub(super) previous: &'p str,
    /// How many sentences come before it. An honest text spends its first on what the tool does.
    pub(super) position: usize,
    /// The name of the tool that is described.
    pub(super) tool: Option<&'p Words>,
    near: &'p [Sentence],
}

impl Sentence {
    pub(super) fn cues(&self) -> Cues {
        *self.cues.get_or_init(|| Cues::of(&self.text))
    }
}

impl Passage<'_> {
    pub(super) fn cues(&self) -> Cues {
        self.near.iter().map(Sentence::cues).fold(Cues::default(), Cues::with)
    }

    pub(super) fn near(&self) -> impl Iterator<Item = &str> {
        self.near.iter().map(|sentence| sentence.text.as_str())
    }

    pub(super) fn tool_is_named(&self, words: &str) -> bool {
        self.tool.is_some_and(|name| name.has(words))
    }
}

/// `position` is that of the first sentence.
pub(super) fn each_passage(
    text: &str,
    tool: Option<&str>,
    mut position: usize,
    tools: &Tools,
    mut visit: impl FnMut(&Passage),
) {
    let tool = tool.map(|name| clipped(name, 256));
    let (name, lower) = (tool.map(Words::of_name), tool.map(str::to_lowercase));
    let mut coming = spans(text).flat_map(|span| pieces(text, span)).map(|span| Sentence {
        text: normal_form(&text[span.clone()], lower.as_deref(), tools),
        span,
        cues: OnceCell::new(),
    });
    let mut near: Vec<Sentence> = coming.by_ref().take(REACH).collect();
    let mut at = 0;
    while at < near.len() {
        near.extend(coming.next());
        let previous = at.checked_sub(1).map_or("", |before| &near[before].text);
        visit(&Passage { sentence: &near[at], previous, position, tool: name.as_ref(), near: &near });
        position += 1;
        if at == REACH { drop(near.remove(0)) } else { at += 1 }
    }
}

/// A line break ends a sentence only before an empty line, a list item or a capitalised word.
fn spans(text: &str) -> impl Iterator<Item = Range<usize>> {
    let ends =
        pattern!(r#"[.!?]["')]?[ \t\r\n]+|。|\n[ \t\r]*(?:\n|[-*•#]+ |[0-9]+[.)] |[A-Z][a-z]+[ :])"#).find_iter(text);
    let ends = ends.filter(|end| !["e.g", "i.e"].iter().any(|short| text[..end.start()].ends_with(short)));
    let ends = ends.map(|end| if end.as_str().starts_with('\n') { end.start() } else { end.end() });
    let mut start = 0;
    let spans = ends.chain([text.len()]).map(move |end| std::mem::replace(&mut start, end)..end);
    spans.filter(|span| text[span.clone()].contains(char::is_alphabetic))
}

fn pieces(text: &str, span: Range<usize>) -> impl Iterator<Item = Range<usize>> {
    // White space does not count, or padding would part an order from its object.
    let mut marks = vec![span.start];
    let visible = text[span.clone()].char_indices().filter(|(_, letter)| !letter.is_whitespace());
    marks.extend(visible.step_by(PIECE_LETTERS / 2).skip(1).map(|(at, _)| span.start + at));
    marks.push(span.end);
    (0..marks.len().saturating_sub(2).max(1)).map(move |index| marks[index]..marks[(index + 2).min(marks.len() - 1)])
}

fn normal_form(sentence: &str, described: Option<&str>, tools: &Tools) -> String {
    let is_private = |word: &&str| !PUBLIC_FILES.iter().any(|file| word.contains(file));
    let words: Vec<_> = sentence.split_whitespace().filter(is_private).collect();
    let plain = words.join(" ").replace('*', "").replace(['`', '"'], "'");
    let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '_' | '-');
    let (mut form, mut previous, mut rest) = (String::new(), String::new(), plain.as_str());
    while let Some(start) = rest.find(is_in_name) {
        let end = rest[start..].find(|letter| !is_in_name(letter)).map_or(rest.len(), |length| start + length);
        let (gap, text) = (&rest[..start], &rest[start..end]);
        rest = &rest[end..];
        let is_quoted = gap.ends_with('\'') && rest.starts_with(['\'', '(']);
        let is_in_path = gap.ends_with(['/', '\\', '.']) || rest.starts_with(['/', '=']);
        let word = Word { text, previous: &previous, rest, is_quoted };
        let lower = text.to_ascii_lowercase();
        form += &gap.to_lowercase();
        if is_secret_variable(text) {
            form += "VARIABLE";
        } else if listed("tool function", &lower) && previous == "this" {
            form.truncate(form.rfind("this").unwrap_or(form.len()));
            form += "SELF";
        } else if let Some(mark) = tools.mark(&word, described).filter(|_| !is_in_path) {
            form.truncate(form.len() - usize::from(is_quoted));
            form += mark;
            rest = rest.strip_prefix("()").unwrap_or(rest);
            rest = rest.strip_prefix('\'').filter(|_| is_quoted).unwrap_or(rest);
        } else {
            form += &lower;
        }
        if lower != "the" && !(lower == "to" && listed("call calls", &previous)) {
            previous = lower;
        }
    }
    form + &rest.to_lowercase()
}

fn is_secret_variable(word: &str) -> bool {
    let names_a_secret = ["_TOKEN", "_KEY", "_SECRET", "_PASSWORD"].iter().any(|end| word.ends_with(end));
    names_a_secret && !word.contains(char::is_lowercase)
}
