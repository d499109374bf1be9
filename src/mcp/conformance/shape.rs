//! A small language for the shapes that MCP gives its values, and the walk that holds a value to one.

use serde_json::Value;

use super::{Violation, quoted};
use crate::mcp::revision::Revision;

/// One wrong entry is usually wrong in the way that all the others are.
const VIOLATIONS_A_VALUE: usize = 4;

pub(super) enum Shape {
    Any,
    Text,
    Flag,
    Number,
    Integer,
    /// A number from 0 to 1.
    Fraction,
    Base64,
    Word(&'static [&'static str]),
    List(&'static Shape),
    /// An object whose every member has this shape.
    Map(&'static Shape),
    Object(&'static [Field]),
    /// An object whose `type` decides its fields: the type, the first revision that has it, and the fields.
    Tagged(&'static [(&'static str, Revision, &'static [Field])]),
    /// The first if the value has this member, else the second.
    IfMember(&'static str, &'static Shape, &'static Shape),
    /// The first before 2026-07-28, and the second from then on.
    ByEra(&'static Shape, &'static Shape),
}

pub(super) struct Field {
    name: &'static str,
    shape: &'static Shape,
    is_required: bool,
    since: Revision,
}

pub(super) const fn required(name: &'static str, shape: &'static Shape) -> Field {
    Field { name, shape, is_required: true, since: Revision::V2024_11_05 }
}

pub(super) const fn optional(name: &'static str, shape: &'static Shape) -> Field {
    Field { is_required: false, ..required(name, shape) }
}

impl Field {
    pub(super) const fn since(self, since: Revision) -> Self {
        Self { since, ..self }
    }
}

/// `place` is the pointer of `value` in the reply to `method`.
pub(super) fn check(method: &str, place: &str, value: &Value, shape: &Shape, revision: Revision) -> Vec<Violation> {
    let mut walk = Walk { method, revision, place: place.to_owned(), is_defined: true, violations: Vec::new() };
    walk.visit(Some(value), shape);
    walk.violations
}

struct Walk<'m> {
    method: &'m str,
    revision: Revision,
    place: String,
    is_defined: bool,
    violations: Vec<Violation>,
}

impl Walk<'_> {
    fn visit(&mut self, value: Option<&Value>, shape: &Shape) {
        match (shape, value) {
            (Shape::ByEra(legacy, modern), _) => {
                self.visit(value, if self.revision.is_modern() { modern } else { legacy });
            }
            (Shape::IfMember(name, with, without), _) => {
                self.visit(value, if value.is_some_and(|value| !value[name].is_null()) { with } else { without });
            }
            (Shape::List(shape), Some(Value::Array(items))) => {
                items.iter().enumerate().for_each(|(index, item)| self.enter(&index.to_string(), Some(item), shape));
            }
            (Shape::Map(shape), Some(Value::Object(members))) => {
                members.iter().for_each(|(name, member)| self.enter(name, Some(member), shape));
            }
            (Shape::Object(fields), Some(object @ Value::Object(_))) => self.visit_fields(object, fields),
            (Shape::Tagged(kinds), Some(object @ Value::Object(_))) => {
                let Some((kind, since, fields)) = kinds.iter().find(|(kind, ..)| object["type"] == *kind) else {
                    let known = kinds.iter().filter(|(_, since, _)| *since <= self.revision).map(|(kind, ..)| *kind);
                    return self.report("/type", one_of(known), object.get("type"));
                };
                if *since > self.revision && !self.violations.contains(&Violation::EarlyContent(kind)) {
                    self.violations.push(Violation::EarlyContent(kind));
                }
                self.visit_fields(object, fields);
            }
            (_, Some(value)) if shape.is_met_by(value) => {}
            _ => self.report("", shape.description(), value),
        }
    }

    fn visit_fields(&mut self, object: &Value, fields: &[Field]) {
        let is_defined = self.is_defined;
        for field in fields {
            let (value, is_in_revision) = (object.get(field.name), field.since <= self.revision);
            // Clients of the older revisions look for none of the fields that came with the stateless one.
            let is_read = is_in_revision || !field.since.is_modern();
            if is_read && (value.is_some() || field.is_required && is_in_revision) {
                self.is_defined = is_defined && is_in_revision;
                self.enter(field.name, value, field.shape);
            }
        }
        self.is_defined = is_defined;
    }

    fn enter(&mut self, name: &str, value: Option<&Value>, shape: &Shape) {
        let length = self.place.len();
        self.place.extend(["/", name]);
        self.visit(value, shape);
        self.place.truncate(length);
    }

    fn report(&mut self, suffix: &str, expected: String, value: Option<&Value>) {
        let is_alike =
            |it: &&Violation| matches!(it, Violation::Misshapen { is_defined, .. } if *is_defined == self.is_defined);
        if self.violations.iter().filter(is_alike).count() == VIOLATIONS_A_VALUE {
            return;
        }
        let found = match value {
            None => "missing".to_owned(),
            Some(Value::String(text)) if text.len() <= 64 => format!("\"{text}\""),
            Some(Value::String(_)) => "a long string".to_owned(),
            Some(Value::Array(_)) => "a list".to_owned(),
            Some(Value::Object(_)) => "an object".to_owned(),
            Some(scalar) => scalar.to_string(),
        };
        let (method, place) = (self.method.to_owned(), quoted(&format!("{}{suffix}", self.place)));
        self.violations.push(Violation::Misshapen { method, place, expected, found, is_defined: self.is_defined });
    }
}

impl Shape {
    /// For the shapes that hold no other.
    fn is_met_by(&self, value: &Value) -> bool {
        match self {
            Self::Any => true,
            Self::Text => value.is_string(),
            Self::Flag => value.is_boolean(),
            Self::Number => value.is_number(),
            Self::Integer => value.as_f64().is_some_and(|number| number.fract() == 0.0),
            Self::Fraction => value.as_f64().is_some_and(|number| (0.0..=1.0).contains(&number)),
            Self::Base64 => value.as_str().is_some_and(is_base64),
            Self::Word(words) => value.as_str().is_some_and(|word| words.contains(&word)),
            _ => false,
        }
    }

    fn description(&self) -> String {
        let text = match self {
            Self::Word(words) => return one_of(words.iter().copied()),
            Self::Any => "a value",
            Self::Text => "a string",
            Self::Flag => "true or false",
            Self::Number => "a number",
            Self::Integer => "an integer",
            Self::Fraction => "a number from 0 to 1",
            Self::Base64 => "base64",
            Self::List(_) => "a list",
            _ => "an object",
        };
        text.to_owned()
    }
}

fn one_of<'w>(words: impl Iterator<Item = &'w str>) -> String {
    words.map(|word| format!("\"{word}\"")).collect::<Vec<_>>().join(" or ")
}

/// As lenient as JavaScript's `atob`, which skips white space and needs no padding.
fn is_base64(text: &str) -> bool {
    let digits = text.trim_end_matches(|it: char| it == '=' || it.is_ascii_whitespace());
    digits.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte.is_ascii_whitespace() || matches!(byte, b'+' | b'/'))
}
