//! A parsed YAML, JSON or TOML document in which every value keeps its position and its text as typed.

mod json;
mod toml;
mod yaml;

use std::collections::HashMap;
use std::rc::Rc;

use super::located::Text;
use super::problem::{Position, Problem};
use super::source::{Source, Syntax};

const MAX_DEPTH: usize = 64;
/// The most that a config may hold once aliases and shared settings are written out.
const MAX_EXPANDED_BYTES: usize = 16 << 20;
/// What a value counts for besides its text, so that empty ones are not free.
const BYTES_PER_VALUE: usize = 16;

#[derive(Clone, Debug)]
pub(super) struct Node {
    pub(super) at: Position,
    pub(super) kind: Kind,
    /// Whether it defines a YAML anchor.
    pub(super) anchored: bool,
    /// Its size with every alias written out.
    pub(super) size: usize,
    depth: usize,
}

#[derive(Clone, Debug)]
pub(super) enum Kind {
    /// Unquoted, so it may also stand for a number, a boolean or nothing.
    Bare(Rc<str>),
    Quoted(Rc<str>),
    List(Rc<[Node]>),
    /// Each key is text, and occurs once.
    Map(Rc<[Entry]>),
}

pub(super) type Entry = (Node, Node);

pub(super) fn parse(source: &Source) -> Result<Node, Problem> {
    let parsed = match source.syntax() {
        Syntax::Json => json::parse(&source.text),
        Syntax::Toml => toml::parse(&source.text),
        Syntax::Yaml => yaml::parse(source),
    };
    parsed.map_err(|problem| paste_damage(&source.text).unwrap_or(problem))
}

/// What copying from a web page or a chat leaves behind. Parsers stumble over it far from where it is.
fn paste_damage(text: &str) -> Option<Problem> {
    (1..).zip(text.lines()).find_map(|(number, line)| {
        let (cause, fix) = if line.starts_with("```") {
            ("the file has a Markdown code fence", "remove the lines that start with three backticks")
        } else if line.trim_start_matches(' ').starts_with('\u{a0}')
            || [":\u{a0}", "=\u{a0}", "\u{a0}="].iter().any(|it| line.contains(it))
        {
            ("this line has a no-break space", "type a plain space in its place")
        } else if line.trim_start().starts_with('“') || line.contains(": “") || line.contains("= “") {
            ("this line has curly quotes", "type straight ones in their place")
        } else {
            return None;
        };
        Some(Problem::new(cause).help(fix).at(Position { line: number, column: 0 }))
    })
}

impl Node {
    pub(super) fn new(at: Position, kind: Kind) -> Self {
        let (text, children): (&str, Vec<&Self>) = match &kind {
            Kind::Bare(text) | Kind::Quoted(text) => (text, Vec::new()),
            Kind::List(items) => ("", items.iter().collect()),
            Kind::Map(entries) => ("", entries.iter().flat_map(|(key, value)| [key, value]).collect()),
        };
        let size = BYTES_PER_VALUE + text.len() + children.iter().map(|child| child.size).sum::<usize>();
        let depth = children.iter().map(|child| child.depth + 1).max().unwrap_or(0);
        Self { at, kind, anchored: false, size, depth }
    }

    fn nothing() -> Self {
        Self::new(Position { line: 1, column: 0 }, Kind::Bare("".into()))
    }

    /// Empty for a list or a map.
    pub(super) fn text(&self) -> &str {
        match &self.kind {
            Kind::Bare(text) | Kind::Quoted(text) => text,
            Kind::List(_) | Kind::Map(_) => "",
        }
    }

    pub(super) fn located(&self) -> Text {
        self.with_text(self.text())
    }

    /// Text that was derived from this value, and so is reported at its position.
    pub(super) fn with_text(&self, text: impl Into<String>) -> Text {
        Text { value: text.into(), at: Some(self.at) }
    }

    pub(super) fn is_null(&self) -> bool {
        matches!(&self.kind, Kind::Bare(text) if matches!(&**text, "" | "~" | "null" | "Null" | "NULL"))
    }

    /// The entries of a map, of which a key with nothing after it has none.
    pub(super) fn entries(&self) -> Result<&[Entry], Problem> {
        match &self.kind {
            Kind::Map(entries) => Ok(entries),
            _ if self.is_null() => Ok(&[]),
            _ => Err(self.mismatch("a map").help("write one `name: value` a line, indented, with no leading dash")),
        }
    }

    /// The items of a list, of which a key with nothing after it has none.
    pub(super) fn items(&self) -> Result<&[Self], Problem> {
        match &self.kind {
            Kind::List(items) => Ok(items),
            _ if self.is_null() => Ok(&[]),
            _ => Err(self.mismatch("a list").help("write `[first, second]`, or one `- item` a line")),
        }
    }

    pub(super) fn get(&self, key: &str) -> Option<&Self> {
        self.entries().ok()?.iter().find(|(name, _)| name.text() == key).map(|(_, value)| value)
    }

    pub(super) fn mismatch(&self, expected: &str) -> Problem {
        let found = match self.kind {
            _ if self.is_null() => "nothing",
            Kind::Bare(_) | Kind::Quoted(_) => "text",
            Kind::List(_) => "a list",
            Kind::Map(_) => "a map",
        };
        Problem::new(format!("expected {expected}, found {found}")).at(self.at)
    }
}

pub(super) fn check_size(size: usize) -> Result<(), Problem> {
    if size <= MAX_EXPANDED_BYTES {
        return Ok(());
    }
    let limit = MAX_EXPANDED_BYTES >> 20;
    Err(Problem::new(format!("with aliases and shared settings written out, the config is over {limit} MiB"))
        .help("repeat less, or split it into several files"))
}

fn check_depth(depth: usize, at: Position) -> Result<(), Problem> {
    if depth <= MAX_DEPTH {
        return Ok(());
    }
    Err(Problem::new(format!("values are nested more than {MAX_DEPTH} deep")).help("flatten this value").at(at))
}

fn check_keys(entries: &[Entry]) -> Result<(), Problem> {
    let mut lines = HashMap::new();
    for (key, _) in entries {
        if matches!(key.kind, Kind::List(_) | Kind::Map(_)) {
            return Err(key.mismatch("a name").help("put a value that starts with `{` or `[` in quotes"));
        }
        if let Some(first) = lines.insert(key.text(), key.at.line) {
            return Err(Problem::new(format!("duplicate key `{}`, first used on line {first}", key.text()))
                .help("rename or remove one of the two")
                .at(key.at));
        }
    }
    Ok(())
}
