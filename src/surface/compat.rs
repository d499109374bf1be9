//! What a tool's definition costs a client: the parts that MCP allows and a widely used client or model API rejects,
//! and the room that it takes in a model's context.

use serde_json::Value;

use super::Tool;

/// For a tool's name and for a property's key.
const LONGEST_NAME: usize = 64;
const COMBINATORS: [&str; 3] = ["anyOf", "oneOf", "allOf"];
/// Keywords that hold a schema or a list of them, and those that hold schemas by name.
const NESTING: [&str; 7] = ["items", "prefixItems", "additionalProperties", "anyOf", "oneOf", "allOf", "not"];
const NESTING_BY_NAME: [&str; 4] = ["properties", "patternProperties", "$defs", "definitions"];
/// The usual figure for English and for JSON. In other scripts a character is about a token.
const ASCII_PER_TOKEN: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Incompatibility {
    LongName,
    NameCharacters,
    PropertyKey(String),
    RootCombinator(&'static str),
    /// Holds the JSON pointer of the first such schema.
    ArrayWithoutItems(String),
}

/// At most one of each kind.
pub(crate) fn incompatibilities(tool: &Tool) -> Vec<Incompatibility> {
    let is_made_of = |text: &str, marks: &str| {
        !text.is_empty() && text.chars().all(|letter| letter.is_ascii_alphanumeric() || marks.contains(letter))
    };
    let schema = tool.input_schema();
    let mut keys = schema["properties"].as_object().into_iter().flat_map(|properties| properties.keys());
    let odd_key = keys.find(|key| key.len() > LONGEST_NAME || !is_made_of(key, "_.-"));
    [
        (tool.name.chars().count() > LONGEST_NAME).then_some(Incompatibility::LongName),
        (!is_made_of(&tool.name, "_-")).then_some(Incompatibility::NameCharacters),
        odd_key.cloned().map(Incompatibility::PropertyKey),
        COMBINATORS.into_iter().find(|keyword| schema.get(keyword).is_some()).map(Incompatibility::RootCombinator),
        array_without_items(schema).map(Incompatibility::ArrayWithoutItems),
    ]
    .into_iter()
    .flatten()
    .collect()
}

fn array_without_items(schema: &Value) -> Option<String> {
    if let Value::Array(schemas) = schema {
        return schemas
            .iter()
            .enumerate()
            .find_map(|(index, inner)| Some(format!("/{index}{}", array_without_items(inner)?)));
    }
    let kind = &schema["type"];
    let is_array = kind == "array" || kind.as_array().is_some_and(|kinds| kinds.iter().any(|kind| kind == "array"));
    if is_array && schema.get("items").is_none() {
        return Some(String::new());
    }
    schema.as_object()?.iter().find_map(|(keyword, inner)| {
        let rest = if NESTING_BY_NAME.contains(&keyword.as_str()) {
            inner
                .as_object()?
                .iter()
                .find_map(|(name, inner)| array_without_items(inner).map(|rest| format!("/{name}{rest}")))
        } else {
            NESTING.contains(&keyword.as_str()).then(|| array_without_items(inner))?
        };
        Some(format!("/{keyword}{}", rest?))
    })
}

/// An estimate for what a client shows the model: the name, the description and the input schema.
pub(crate) fn tokens(definition: &Value) -> usize {
    let weight = |text: &str| text.chars().map(|it| if it.is_ascii() { 1 } else { ASCII_PER_TOKEN }).sum::<usize>();
    let text = |key| definition[key].as_str().unwrap_or_default();
    let parts = [text("name"), text("description"), &definition["inputSchema"].to_string()].map(weight);
    parts.iter().sum::<usize>().div_ceil(ASCII_PER_TOKEN)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::Incompatibility::*;
    use super::*;

    fn found(name: &str, schema: Value) -> Vec<Incompatibility> {
        incompatibilities(&Tool::read(json!({ "name": name, "inputSchema": schema })).unwrap())
    }

    #[test]
    fn a_name_has_64_plain_characters_at_most() {
        assert_eq!(found(&"a-_9".repeat(16), json!({})), []);
        assert_eq!(found(&"a".repeat(65), json!({})), [LongName]);
        assert_eq!(found("files.read", json!({})), [NameCharacters]);
    }

    #[test]
    fn keys_and_combinators_count_only_at_the_top() {
        let odd = json!({ "properties": { "a.b": {}, "$filter": {} }, "oneOf": [] });
        assert_eq!(found("t", odd.clone()), [PropertyKey("$filter".to_owned()), RootCombinator("oneOf")]);
        assert_eq!(found("t", json!({ "properties": { "inner": odd } })), []);
    }

    #[test]
    fn an_array_needs_items_at_any_depth_but_not_in_data() {
        let nested = json!({ "properties": { "rows": { "type": "array", "items": { "anyOf": [{ "type": ["array", "null"] }] } } } });
        assert_eq!(found("t", nested), [ArrayWithoutItems("/properties/rows/items/anyOf/0".to_owned())]);
        assert_eq!(found("t", json!({ "properties": { "shape": { "default": { "type": "array" } } } })), []);
    }

    #[test]
    fn other_scripts_take_more_tokens() {
        let of = |text: &str| tokens(&json!({ "name": "ab", "description": text, "inputSchema": {} }));
        assert_eq!([of(&"a".repeat(400)), of(&"字".repeat(400))], [101, 401]);
    }
}
