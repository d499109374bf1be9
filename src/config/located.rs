//! Wrappers for values in the config's types: one keeps its position, one takes an item for a list, and one
//! takes `true` for a map of options.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::problem::{Position, Problem};

/// The names by which the decoder knows the wrappers.
pub(super) const LOCATED: &str = "$Located";
pub(super) const SWITCHED: &str = "$Switched";
pub(super) const ONE_OR_MANY: &str = "$OneOrMany";

/// Equal to another wherever the two were written.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(transparent)]
pub(super) struct Located<T> {
    pub(super) value: T,
    /// Absent for the value of a flag.
    #[serde(skip)]
    pub(super) at: Option<Position>,
}

pub(super) type Text = Located<String>;

impl<T> Located<T> {
    pub(super) fn flag(value: T) -> Self {
        Self { value, at: None }
    }

    pub(super) fn problem(&self, message: impl Into<String>) -> Problem {
        Problem::new(message).at(self.at)
    }
}

impl<T: PartialEq> PartialEq for Located<T> {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl<T: Eq> Eq for Located<T> {}

impl<T: std::hash::Hash> std::hash::Hash for Located<T> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.value.hash(state);
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Located<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_newtype_struct(LOCATED, Reader::<Self>(PhantomData))
    }
}

impl<T: JsonSchema> JsonSchema for Located<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<T>()
    }
}

/// Stands in the schema for text that may be typed as a number or a boolean.
#[derive(JsonSchema)]
#[schemars(inline, description = "", extend("type" = ["string", "number", "boolean", "null"]))]
pub(super) struct Scalar;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(transparent)]
pub(super) struct OneOrMany<T>(pub(super) Vec<T>);

impl<T> Default for OneOrMany<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for OneOrMany<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_newtype_struct(ONE_OR_MANY, Reader::<Self>(PhantomData))
    }
}

impl<T: JsonSchema> JsonSchema for OneOrMany<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("OneOrMany_{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({ "anyOf": [generator.subschema_for::<T>(), generator.subschema_for::<Vec<T>>()] })
    }
}

/// A feature that is written as `true`, as `false`, or as its options, which switch it on.
#[derive(Clone, Debug, Default)]
pub(super) struct Switched<T> {
    pub(super) on: bool,
    pub(super) options: T,
}

impl<T: Default> From<bool> for Switched<T> {
    fn from(on: bool) -> Self {
        Self { on, options: T::default() }
    }
}

impl<T: Serialize + Default + PartialEq> Serialize for Switched<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.on && self.options != T::default() {
            self.options.serialize(serializer)
        } else {
            serializer.serialize_bool(self.on)
        }
    }
}

impl<'de, T: Deserialize<'de> + Default> Deserialize<'de> for Switched<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_newtype_struct(SWITCHED, Reader::<Self>(PhantomData))
    }
}

impl<T: JsonSchema> JsonSchema for Switched<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("Switched_{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        json_schema!({ "anyOf": [{ "type": "boolean" }, generator.subschema_for::<T>()] })
    }
}

struct Reader<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de> + Default> Visitor<'de> for Reader<Switched<T>> {
    type Value = Switched<T>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("`true`, `false` or a map")
    }

    fn visit_bool<E: Error>(self, on: bool) -> Result<Self::Value, E> {
        Ok(on.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
        Ok(Switched { on: true, options: T::deserialize(MapAccessDeserializer::new(map))? })
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for Reader<Located<T>> {
    type Value = Located<T>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("one entry, from a position to a value")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let ((line, column), value) = map.next_entry()?.ok_or_else(|| A::Error::invalid_length(0, &self))?;
        Ok(Located { value, at: Some(Position { line, column }) })
    }
}

impl<'de, T: Deserialize<'de>> Visitor<'de> for Reader<OneOrMany<T>> {
    type Value = OneOrMany<T>;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a value or a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(items)).map(OneOrMany)
    }
}
