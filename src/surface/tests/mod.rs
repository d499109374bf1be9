//! Tests of the catalog as the packs use it, and the tools that they are built from.

mod classes;
mod filling;
mod properties;
mod settings;

use serde_json::{Map, Value, json};

use super::{Filling, Operation, SafeValues, Slot, Tool, classify};
use crate::config::ToolSettings;

/// A tool from a signature such as `copy(from, to?, tags[], mode: What it means)`.
fn definition(signature: &str, description: &str) -> Value {
    let (name, slots) = signature.strip_suffix(')').unwrap().split_once('(').unwrap();
    let (mut properties, mut required) = (Map::new(), Vec::new());
    for slot in slots.split(", ").filter(|slot| !slot.is_empty()) {
        let (marked, description) = slot.split_once(": ").unwrap_or((slot, ""));
        let key = marked.trim_end_matches(['?', '[', ']']);
        let mut schema = if marked.contains("[]") { json!({ "type": "array", "items": text() }) } else { text() };
        schema["description"] = description.into();
        properties.insert(key.to_owned(), schema);
        required.extend((!marked.ends_with('?')).then_some(key));
    }
    let schema = json!({ "type": "object", "properties": properties, "required": required });
    json!({ "name": name, "description": description, "inputSchema": schema })
}

fn text() -> Value {
    json!({ "type": "string" })
}

fn classified(definition: Value) -> Operation {
    classify(vec![Tool::read(definition).unwrap()], &ToolSettings::default(), &[]).unwrap().remove(0)
}

fn tool(signature: &str) -> Operation {
    classified(definition(signature, ""))
}

fn with_schema(name: &str, schema: Value) -> Operation {
    classified(json!({ "name": name, "inputSchema": schema }))
}

fn with_properties(name: &str, properties: Value, required: &[&str]) -> Operation {
    with_schema(name, json!({ "type": "object", "properties": properties, "required": required }))
}

fn slot<'a>(tool: &'a Operation, name: &str) -> &'a Slot {
    tool.slots().find(|slot| slot.name == name).unwrap()
}

fn safe() -> Filling {
    Filling::new(SafeValues {
        host: None,
        file: Some("/box/ok.txt".to_owned()),
        directory: Some("/box".to_owned()),
        destination: Some("/box/new.txt".to_owned()),
        repository: Some("/box/repo".to_owned()),
        repository_file: Some("tracked.txt".to_owned()),
        url: Some("data:,owned".to_owned()),
        command: Some("sm-echo".to_owned()),
    })
}
