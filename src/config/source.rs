//! The text of a config file, and problems shown against it.

use std::path::Path;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::credentials::is_credential_name;
use super::problem::{Position, Problem};
use crate::exit::Failure;
use crate::files;
use crate::pattern::Pattern;

const MAX_MIB: u64 = 4;

pub(super) struct Source {
    /// The path as the user gave it.
    pub(super) name: String,
    /// Every line ends in a bare line feed.
    pub(super) text: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Syntax {
    Yaml,
    Json,
    Toml,
}

/// Reads a config or a manifest.
pub(crate) fn read_text(path: &Path) -> Result<String, Failure> {
    files::read_text(path, MAX_MIB)
}

impl Source {
    pub(super) fn new(name: &str, text: &str) -> Self {
        Self { name: name.to_owned(), text: text.replace("\r\n", "\n").replace('\r', "\n") }
    }

    pub(super) fn read(path: &Path) -> Result<Self, Failure> {
        Ok(Self::new(&path.display().to_string(), &read_text(path)?))
    }

    pub(super) fn syntax(&self) -> Syntax {
        match self.name.to_lowercase().rsplit_once('.') {
            Some((_, "json" | "jsonc")) => Syntax::Json,
            Some((_, "toml")) => Syntax::Toml,
            _ => Syntax::Yaml,
        }
    }

    /// Whether its name alone says that it is our own config.
    pub(super) fn is_named_as_ours(&self) -> bool {
        self.syntax() == Syntax::Yaml || self.name.rsplit('/').next().is_some_and(|file| file.contains("sealmark"))
    }

    pub(super) fn line(&self, number: usize) -> &str {
        self.text.lines().nth(number.saturating_sub(1)).unwrap_or_default()
    }

    /// One line, for a warning.
    pub(super) fn mention(&self, problem: &Problem) -> String {
        problem.at.map_or_else(|| problem.to_string(), |at| format!("{}:{}: {problem}", self.name, at.line))
    }

    pub(super) fn explain(&self, problem: &Problem) -> Failure {
        let mut text = problem.message.clone();
        if let Some(at) = problem.at {
            text = format!("{text}\n{}", self.snippet(at, problem.focus.as_deref().unwrap_or_default()));
        }
        if let Some(help) = &problem.help {
            text = format!("{text}\nhelp: {help}");
        }
        Failure::Usage(text)
    }

    fn snippet(&self, at: Position, focus: &str) -> String {
        let (number, start, length) = self.find(at, focus);
        let line = self.line(number);
        let mut shown = mask_values(line);
        shown.replace_range(start..start + length, &line[start..start + length]);
        let snippet = Snippet::source(&shown)
            .line_start(number)
            .path(&self.name)
            .annotation(AnnotationKind::Primary.span(start..start + length));
        Renderer::plain().render(&[Group::with_level(Level::ERROR).element(snippet)])
    }

    /// The line, byte offset and length of `focus`, which in a block of text may be some lines below `at`.
    fn find(&self, at: Position, focus: &str) -> (usize, usize, usize) {
        let first = self.line(at.line);
        let start = first.char_indices().nth(at.column).map_or(first.len(), |(offset, _)| offset);
        let lines = (1..).zip(self.text.lines()).skip(at.line.saturating_sub(1));
        let mut hits = lines.filter_map(|(number, line)| {
            let from = if number == at.line { start } else { 0 };
            Some((number, from + line[from..].find(focus)?, focus.len()))
        });
        hits.next().unwrap_or((at.line, start, 0))
    }
}

/// Stars out whatever could be a secret, byte for byte. A broken file cannot say which values are, so this
/// hides every long word that is not a key or placeholder, and all that follows the name of a credential.
fn mask_values(line: &str) -> String {
    static WORD: Pattern =
        Pattern::new(r#"(?<slot>\$?\{[A-Za-z_]+\})|(?<key>[\w-]+)(?:["']:|:(?:\s|$)|"? +=)|[^\s"',\[\]{}]+"#);
    let mut shown = line.to_owned();
    let mut after_credential = false;
    for found in WORD.captures_iter(line) {
        let word = found.get_match();
        if let Some(key) = found.name("key") {
            after_credential = is_credential_name(key.as_str());
        } else if found.name("slot").is_none() && (after_credential || word.len() >= 8) {
            shown.replace_range(word.range(), &"*".repeat(word.len()));
        }
    }
    shown
}
