//! TOML, as Codex keeps its servers in.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use super::{Kind, Node, Position, Problem, check_depth, check_size};

pub(super) fn parse(text: &str) -> Result<Node, Problem> {
    let lines = Lines::of(text);
    let table = DeTable::parse(text).map_err(|error| {
        Problem::new(format!("not valid TOML: {}", error.message().trim_end()))
            .help("text goes in quotes, and text with backslashes in single quotes")
            .at(error.span().map(|span| lines.position(span.start)))
    })?;
    let root = Node::new(lines.position(0), lines.map(table.get_ref(), 0)?);
    check_size(root.size)?;
    Ok(root)
}

/// Turns byte offsets into positions. A table's parts may be spread over the file, so they come in any order.
struct Lines<'a> {
    text: &'a str,
    starts: Vec<usize>,
}

impl<'a> Lines<'a> {
    fn of(text: &'a str) -> Self {
        let starts = std::iter::once(0).chain(text.match_indices('\n').map(|(offset, _)| offset + 1));
        Self { text, starts: starts.collect() }
    }

    fn position(&self, offset: usize) -> Position {
        // Counting to the end of a very long line for each of its values would take quadratic time.
        const FURTHEST_COLUMN: usize = 1024;
        let line = self.starts.partition_point(|start| *start <= offset);
        let before = self.text.get(self.starts[line - 1]..offset).unwrap_or_default();
        Position { line, column: before.chars().take(FURTHEST_COLUMN).count() }
    }

    fn map(&self, table: &DeTable, depth: usize) -> Result<Kind, Problem> {
        let mut written: Vec<_> = table.iter().collect();
        written.sort_by_key(|(key, _)| key.span().start);
        let entries = written.into_iter().map(|(key, value)| {
            let name = Node::new(self.position(key.span().start), Kind::Quoted(key.get_ref().as_ref().into()));
            Ok((name, self.node(value, depth + 1)?))
        });
        entries.collect::<Result<_, _>>().map(Kind::Map)
    }

    fn node(&self, value: &Spanned<DeValue>, depth: usize) -> Result<Node, Problem> {
        let at = self.position(value.span().start);
        check_depth(depth, at)?;
        let kind = match value.get_ref() {
            DeValue::String(text) => Kind::Quoted(text.as_ref().into()),
            DeValue::Array(items) => {
                Kind::List(items.iter().map(|item| self.node(item, depth + 1)).collect::<Result<_, _>>()?)
            }
            DeValue::Table(table) => self.map(table, depth)?,
            _ => Kind::Bare(self.text[value.span()].into()),
        };
        Ok(Node::new(at, kind))
    }
}
