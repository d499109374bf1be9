//! What the record keeps of an operation's definition: enough to say later what changed, and in which words.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::phrase::clipped;

/// Past these limits a change is still found by the hashes, but not described.
const MAX_PARAMETERS: usize = 100;
const MAX_DEPTH: usize = 4;
const MAX_ALTERNATIVES: usize = 16;
const MAX_CONSTRAINT_BYTES: usize = 2000;
const MAX_TEXT_CHARACTERS: usize = 32_000;
/// The top-level fields that a person or a model reads.
const TEXTS: [&str; 2] = ["description", "title"];

pub(super) const LOWER_BOUNDS: [&str; 4] = ["minimum", "exclusiveMinimum", "minLength", "minItems"];
pub(super) const UPPER_BOUNDS: [&str; 4] = ["maximum", "exclusiveMaximum", "maxLength", "maxItems"];
const OTHER_CONSTRAINTS: [&str; 3] = ["enum", "const", "pattern"];

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ToolDigest {
    pub(crate) name: String,
    /// SHA-256 of the whole definition, whatever the order of its keys.
    pub(crate) hash: String,
    /// A short hash of each top-level field, such as `description` and `inputSchema`.
    #[serde(default)]
    pub(super) fields: BTreeMap<String, String>,
    /// The `description` and the `title`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) texts: BTreeMap<String, String>,
    /// The annotations that are true or false.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) hints: BTreeMap<String, bool>,
    /// The input schema's properties, or a prompt's arguments. A nested one is named like `edits[].oldText`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) inputs: BTreeMap<String, Parameter>,
    /// The output schema's properties.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) outputs: BTreeMap<String, Parameter>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(super) struct Parameter {
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(super) required: bool,
    /// Empty: any type.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(super) types: BTreeSet<String>,
    /// The keywords that limit its values, such as `enum` and `maxLength`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) constraints: BTreeMap<String, Value>,
    /// A short hash of its description.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) description: Option<String>,
    /// The description itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(super) text: Option<String>,
}

impl ToolDigest {
    /// Digests one entry of a list of tools, prompts or resources.
    pub(crate) fn of(name: &str, definition: &Value) -> Self {
        let mut definition = definition.clone();
        canonicalise(&mut definition);
        let mut inputs = parameters(&definition["inputSchema"]);
        inputs.extend(items(&definition["arguments"]).take(MAX_PARAMETERS).filter_map(|argument| {
            Some((argument["name"].as_str()?.to_owned(), parameter(&[argument], argument["required"] == true)))
        }));
        Self {
            name: name.to_owned(),
            hash: sha256(&definition.to_string()),
            fields: entries(&definition).map(|(key, value)| (key.clone(), short_hash(value))).collect(),
            texts: TEXTS.into_iter().filter_map(|key| Some((key.to_owned(), kept_text(&definition[key])?))).collect(),
            hints: entries(&definition["annotations"])
                .filter_map(|(key, value)| Some((key.clone(), value.as_bool()?)))
                .collect(),
            inputs,
            outputs: parameters(&definition["outputSchema"]),
        }
    }

    pub(crate) fn description(&self) -> Option<&str> {
        self.texts.get("description").map(String::as_str)
    }

    /// Its own description and title, and those of its parameters, each with a name for the place.
    pub(crate) fn descriptions(&self) -> impl Iterator<Item = (String, &str)> {
        let own = self.texts.iter().map(|(field, text)| (field.clone(), text.as_str()));
        let parameters = self
            .inputs
            .iter()
            .filter_map(|(name, parameter)| Some((format!("description of `{name}`"), parameter.text.as_deref()?)));
        own.chain(parameters)
    }
}

pub(super) fn kept_text(value: &Value) -> Option<String> {
    Some(clipped(value.as_str()?, MAX_TEXT_CHARACTERS).into_owned())
}

/// In hex.
pub(crate) fn sha256(text: &str) -> String {
    hex(&Sha256::digest(text))
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 0xf]);
    digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect()
}

fn short_hash(value: &Value) -> String {
    format!("{:.16}", sha256(&value.to_string()))
}

/// Orders what has no order in a schema, since some servers build these from hash sets.
fn canonicalise(value: &mut Value) {
    match value {
        Value::Object(object) => {
            object.sort_keys();
            for (key, member) in object {
                canonicalise(member);
                if let ("required" | "enum" | "type", Value::Array(set)) = (key.as_str(), member) {
                    set.sort_by_cached_key(Value::to_string);
                }
            }
        }
        Value::Array(items) => items.iter_mut().for_each(canonicalise),
        _ => {}
    }
}

fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

/// Breadth first, so that the limit drops the deepest ones.
fn parameters(root: &Value) -> BTreeMap<String, Parameter> {
    let mut found = BTreeMap::new();
    let mut pending = VecDeque::from([(String::new(), root, 1)]);
    while let Some((prefix, schema, depth)) = pending.pop_front() {
        for object in alternatives(root, schema) {
            for (name, property) in entries(&object["properties"]) {
                let path = format!("{prefix}{name}");
                if found.len() == MAX_PARAMETERS {
                    return found;
                } else if found.contains_key(&path) {
                    continue;
                }
                let forms = alternatives(root, property);
                if depth < MAX_DEPTH {
                    pending.push_back((format!("{path}."), property, depth + 1));
                    let element = forms.iter().find_map(|form| form.get("items"));
                    pending.extend(element.map(|element| (format!("{path}[]."), element, depth + 1)));
                }
                found.insert(path, parameter(&forms, items(&object["required"]).any(|listed| listed == name)));
            }
        }
    }
    found
}

fn parameter(forms: &[&Value], required: bool) -> Parameter {
    let keyword = |name: &str| forms.iter().find_map(|form| form.get(name));
    let types = forms.iter().flat_map(|form| items(&form["type"]).chain([&form["type"]]));
    let constraints = LOWER_BOUNDS.iter().chain(&UPPER_BOUNDS).chain(&OTHER_CONSTRAINTS).filter_map(|&name| {
        let value = keyword(name).filter(|value| value.to_string().len() <= MAX_CONSTRAINT_BYTES)?;
        Some((name.to_owned(), value.clone()))
    });
    Parameter {
        required,
        types: types.filter_map(Value::as_str).map(str::to_owned).collect(),
        constraints: constraints.collect(),
        description: keyword("description").map(short_hash),
        text: keyword("description").and_then(kept_text),
    }
}

/// The schema and those it stands for through `$ref`, `anyOf`, `oneOf` and `allOf`.
fn alternatives<'a>(root: &'a Value, schema: &'a Value) -> Vec<&'a Value> {
    let mut forms = vec![schema];
    let mut next = 0;
    while let Some(&form) = forms.get(next) {
        let target = form["$ref"].as_str().and_then(|reference| root.pointer(reference.strip_prefix('#')?));
        let branches = ["anyOf", "oneOf", "allOf"].into_iter().flat_map(|keyword| items(&form[keyword]));
        forms.extend(target.into_iter().chain(branches).take(MAX_ALTERNATIVES - forms.len()));
        next += 1;
    }
    forms
}
