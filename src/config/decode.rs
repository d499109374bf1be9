//! Reads serde types out of a [`Node`]. The type decides what a scalar is, so `1.10` stays `1.10` where text
//! is wanted, and every error has its position.

use serde::de::value::{MapDeserializer, SeqDeserializer, StrDeserializer};
use serde::de::{DeserializeOwned, Deserializer, IntoDeserializer, Visitor};

use super::located::{LOCATED, ONE_OR_MANY, SWITCHED};
use super::problem::Problem;
use super::tree::{Entry, Kind, Node};

/// Reads the entries of a map that `T` has fields for, and adds the names of those fields to `known`.
/// Unlike `#[serde(flatten)]`, this lets several types share a map without losing positions.
pub(super) fn part<T: DeserializeOwned>(node: &Node, known: &mut Vec<&'static str>) -> Result<T, Problem> {
    T::deserialize(Part { node, known })
}

struct Part<'a> {
    node: &'a Node,
    known: &'a mut Vec<&'static str>,
}

impl<'de> Deserializer<'de> for Part<'de> {
    type Error = Problem;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        self.node.deserialize_any(visitor)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Problem> {
        self.known.extend(fields);
        visit_entries(self.node.entries()?.iter().filter(|(key, _)| fields.contains(&key.text())), visitor)
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit unit_struct
        newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

fn visit_entries<'de, V: Visitor<'de>>(
    entries: impl Iterator<Item = &'de Entry>,
    visitor: V,
) -> Result<V::Value, Problem> {
    visitor.visit_map(MapDeserializer::new(entries.map(|(key, value)| (key, value))))
}

impl Node {
    pub(super) fn boolean(&self) -> Option<bool> {
        match self.text().to_lowercase().as_str() {
            "true" | "yes" | "on" => Some(true),
            "false" | "no" | "off" => Some(false),
            _ => None,
        }
    }

    fn scalar(&self) -> Result<&str, Problem> {
        match self.kind {
            Kind::Bare(_) | Kind::Quoted(_) => Ok(self.text()),
            Kind::List(_) | Kind::Map(_) => Err(self.mismatch("text").help("give one value, in quotes")),
        }
    }

    fn here<T>(&self, result: Result<T, Problem>) -> Result<T, Problem> {
        result.map_err(|problem| problem.at(self.at))
    }
}

impl<'de> IntoDeserializer<'de, Problem> for &'de Node {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> Deserializer<'de> for &'de Node {
    type Error = Problem;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        match &self.kind {
            _ if self.is_null() => self.here(visitor.visit_unit()),
            Kind::Bare(text) => self.here(match (text.to_lowercase().parse(), text.parse::<serde_json::Number>()) {
                (Ok(boolean), _) => visitor.visit_bool(boolean),
                (_, Ok(number)) => number.deserialize_any(visitor).map_err(|error| Problem::new(error.to_string())),
                _ => visitor.visit_str(text),
            }),
            Kind::Quoted(_) => self.deserialize_str(visitor),
            Kind::List(_) => self.deserialize_seq(visitor),
            Kind::Map(_) => self.deserialize_map(visitor),
        }
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        visitor.visit_bool(self.boolean().ok_or_else(|| self.mismatch("`true` or `false`"))?)
    }

    fn deserialize_u16<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        visitor.visit_u16(self.text().parse().map_err(|_| self.mismatch("a whole number below 65536"))?)
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        let not_a_number = |_| self.mismatch("a number").help("write it with no unit, such as `30` or `2.5`");
        visitor.visit_f64(self.text().parse().map_err(not_a_number)?)
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        self.here(visitor.visit_str(self.scalar()?))
    }

    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        self.deserialize_str(visitor)
    }

    fn deserialize_identifier<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        self.deserialize_str(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        if self.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        self.here(visitor.visit_seq(SeqDeserializer::new(self.items()?.iter())))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Problem> {
        self.here(visit_entries(self.entries()?.iter(), visitor))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Problem> {
        self.entries().map_err(|problem| problem.help(format!("its keys are: {}", fields.join(", "))))?;
        self.deserialize_map(visitor)
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Problem> {
        let typed = self.scalar()?;
        let variant = variants.iter().copied().find(|variant| variant.eq_ignore_ascii_case(typed));
        self.here(visitor.visit_enum(StrDeserializer::new(variant.unwrap_or(typed))))
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Result<V::Value, Problem> {
        self.here(match name {
            LOCATED => {
                let position = vec![self.at.line, self.at.column];
                visitor.visit_map(MapDeserializer::new(std::iter::once((position, self))))
            }
            ONE_OR_MANY if self.is_null() || matches!(self.kind, Kind::List(_)) => self.deserialize_seq(visitor),
            ONE_OR_MANY => visitor.visit_seq(SeqDeserializer::new(std::iter::once(self))),
            SWITCHED if matches!(self.kind, Kind::Map(_)) => self.deserialize_map(visitor),
            SWITCHED => match self.boolean() {
                Some(on) => visitor.visit_bool(on),
                None => Err(self.mismatch("`true`, `false` or a map of options")),
            },
            _ => visitor.visit_newtype_struct(self),
        })
    }

    serde::forward_to_deserialize_any! {
        i8 i16 i32 i64 u8 u32 u64 f32 char bytes byte_buf unit unit_struct tuple tuple_struct ignored_any
    }
}
