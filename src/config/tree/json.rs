//! JSON as editors write it, with comments and trailing commas.

use jsonc_parser::ast::Value;
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions};

use super::{Kind, Node, Position, Problem, check_depth, check_keys, check_size};

pub(super) fn parse(text: &str) -> Result<Node, Problem> {
    let options = ParseOptions { allow_missing_commas: false, ..ParseOptions::default() };
    let mut cursor = Cursor { text, offset: 0, at: Position { line: 1, column: 0 } };
    let parsed = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &options).map_err(|error| {
        Problem::new(format!("not valid JSON: {}", error.kind().to_string().to_lowercase()))
            .help("look for a missing comma, quote or bracket here or just above; a backslash is written `\\\\`")
            .at(cursor.advance(error.range().start))
    })?;
    let root = parsed.value.map_or_else(|| Ok(Node::nothing()), |value| cursor.node(&value, 0))?;
    check_size(root.size)?;
    Ok(root)
}

/// Turns byte offsets, met in order, into positions.
struct Cursor<'a> {
    text: &'a str,
    offset: usize,
    at: Position,
}

impl Cursor<'_> {
    fn advance(&mut self, offset: usize) -> Position {
        for character in self.text.get(self.offset..offset).unwrap_or_default().chars() {
            self.at = match character {
                '\n' => Position { line: self.at.line + 1, column: 0 },
                _ => Position { column: self.at.column + 1, ..self.at },
            };
        }
        self.offset = offset;
        self.at
    }

    fn node(&mut self, value: &Value, depth: usize) -> Result<Node, Problem> {
        let at = self.advance(value.start());
        check_depth(depth, at)?;
        let kind = match value {
            Value::StringLit(string) => Kind::Quoted(string.value.as_ref().into()),
            Value::NumberLit(number) => Kind::Bare(number.value.into()),
            Value::BooleanLit(boolean) => Kind::Bare(boolean.value.to_string().into()),
            Value::NullKeyword(_) => Kind::Bare("".into()),
            Value::Array(array) => {
                Kind::List(array.elements.iter().map(|item| self.node(item, depth + 1)).collect::<Result<_, _>>()?)
            }
            Value::Object(object) => {
                let mut entries = Vec::new();
                for property in &object.properties {
                    let key = Node::new(self.advance(property.start()), Kind::Quoted(property.name.as_str().into()));
                    entries.push((key, self.node(&property.value, depth + 1)?));
                }
                check_keys(&entries)?;
                Kind::Map(entries.into())
            }
        };
        Ok(Node::new(at, kind))
    }
}
