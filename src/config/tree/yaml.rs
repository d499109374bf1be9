//! YAML with anchors and `<<`, built from parser events so that alias expansion is bounded.

use std::collections::{HashMap, HashSet};

use saphyr_parser::{Event, Marker, Parser, ScalarStyle, ScanError, StrInput, Tag};

use super::{Entry, Kind, Node, Position, Problem, Source, check_depth, check_keys, check_size};

pub(super) fn parse(source: &Source) -> Result<Node, Problem> {
    let mut reader = Reader { source, parser: Parser::new_from_str(&source.text), anchors: HashMap::new(), size: 0 };
    let mut root = Node::nothing();
    loop {
        match reader.event()? {
            (Event::StreamEnd, _) => return Ok(root),
            (Event::DocumentStart(_), start) => match reader.node(0)? {
                Some(document) if root.is_null() => root = document,
                Some(document) if !document.is_null() => {
                    return Err(Problem::new("the file holds more than one YAML document")
                        .help("remove this `---` and list every server under one `servers:`")
                        .at(start));
                }
                _ => {}
            },
            _ => {}
        }
    }
}

struct Reader<'a> {
    source: &'a Source,
    parser: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Node>,
    /// Of all that was read so far, with aliases written out.
    size: usize,
}

impl<'a> Reader<'a> {
    fn event(&mut self) -> Result<(Event<'a>, Position), Problem> {
        match self.parser.next_event() {
            Some(Ok((event, span))) => Ok((event, position(&span.start))),
            Some(Err(error)) => Err(self.syntax_problem(&error)),
            None => Ok((Event::StreamEnd, Node::nothing().at)),
        }
    }

    /// The next value, or nothing at the end of a list or map.
    fn node(&mut self, depth: usize) -> Result<Option<Node>, Problem> {
        let (event, at) = self.event()?;
        if matches!(event, Event::SequenceEnd | Event::MappingEnd) {
            return Ok(None);
        }
        check_depth(depth, at)?;
        let size_before = self.size;
        let (mut node, anchor, tag) = match event {
            Event::Alias(anchor) => {
                let target = self.anchors.get(&anchor).cloned();
                (target.ok_or_else(|| Problem::new("an alias is inside its own anchor").at(at))?, 0, None)
            }
            Event::Scalar(text, style, anchor, tag) => {
                let bare = style == ScalarStyle::Plain && tag.as_ref().is_none_or(|tag| tag.suffix != "str");
                let is_curly = text.starts_with(['“', '‘']) && text.ends_with(['”', '’']);
                if bare && (is_curly || text.starts_with('\u{a0}') || text.contains(":\u{a0}")) {
                    let help = "type straight quotes and plain spaces, or put the value in quotes";
                    return Err(Problem::new("this has curly quotes or a no-break space").help(help).at(at));
                }
                let kind = if bare { Kind::Bare } else { Kind::Quoted };
                (Node::new(at, kind(text.as_ref().into())), anchor, tag)
            }
            Event::SequenceStart(anchor, tag) => (Node::new(at, Kind::List(self.items(depth)?.into())), anchor, tag),
            Event::MappingStart(anchor, tag) => (Node::new(at, map(at, self.items(depth)?)?), anchor, tag),
            _ => return Ok(None),
        };
        check_tag(tag.as_deref(), at)?;
        check_depth(depth + node.depth, at)?;
        self.size = self.size.max(size_before + node.size);
        check_size(self.size).map_err(|problem| problem.at(at))?;
        if anchor != 0 {
            self.anchors.insert(anchor, node.clone());
        }
        node.anchored = anchor != 0;
        Ok(Some(node))
    }

    fn items(&mut self, depth: usize) -> Result<Vec<Node>, Problem> {
        std::iter::from_fn(|| self.node(depth + 1).transpose()).collect()
    }

    fn syntax_problem(&self, error: &ScanError) -> Problem {
        let at = position(error.marker());
        let line = self.source.line(at.line);
        let unquoted = |start: &str| line.match_indices(start).any(|(offset, _)| is_unquoted(&line[..offset]));
        let help = if line.trim_start_matches(' ').starts_with('\t') {
            "indent with spaces, not tabs"
        } else if line.contains('\\') && error.info().contains("quoted scalar") {
            "put text with backslashes in single quotes"
        } else if unquoted("${") || unquoted("}/") || unquoted("_port}") {
            "put a value that holds `{...}` or `${...}` in quotes"
        } else if error.info().contains("anchor") || unquoted("@") {
            "put a value that starts with `*` or `@` in quotes, and define an anchor above its alias"
        } else {
            "check the indentation, quotes and brackets here and just above"
        };
        Problem::new(format!("not valid YAML: {}", error.info())).help(help).at(at)
    }
}

fn is_unquoted(before: &str) -> bool {
    before.matches(['"', '\'']).count().is_multiple_of(2)
}

fn position(marker: &Marker) -> Position {
    Position { line: marker.line(), column: marker.col() }
}

fn check_tag(tag: Option<&Tag>, at: Position) -> Result<(), Problem> {
    if tag.is_none_or(Tag::is_yaml_core_schema) {
        return Ok(());
    }
    Err(Problem::new("YAML tags are not supported")
        .help("put a value that starts with `!` in quotes; write `${NAME}` for an environment variable")
        .at(at))
}

/// `items` holds keys and values in turn.
fn map(at: Position, items: Vec<Node>) -> Result<Kind, Problem> {
    let mut items = items.into_iter();
    let entries: Vec<Entry> = std::iter::from_fn(|| items.next().zip(items.next())).collect();
    check_keys(&entries)?;
    // YAML reads an unquoted `{sandbox}` as a map with one empty entry, which nobody means.
    if let [(key, value)] = entries.as_slice()
        && let Kind::Bare(name) = &key.kind
        && key.at == (Position { column: at.column + 1, ..at })
        && matches!(&value.kind, Kind::Bare(text) if text.is_empty())
    {
        return Ok(Kind::Quoted(format!("{{{name}}}").into()));
    }
    let mut taken: HashSet<&str> = entries.iter().map(|(key, _)| key.text()).collect();
    let mut merged = Vec::new();
    for entry @ (key, value) in &entries {
        if !matches!(&key.kind, Kind::Bare(name) if &**name == "<<") {
            merged.push(entry.clone());
            continue;
        }
        let parents = if let Kind::List(parents) = &value.kind { parents } else { std::slice::from_ref(value) };
        for parent in parents {
            merged.extend(parent.entries()?.iter().filter(|(key, _)| taken.insert(key.text())).cloned());
        }
    }
    Ok(Kind::Map(merged.into()))
}
