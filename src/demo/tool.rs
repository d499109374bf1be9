//! What the tools of all samples have in common: each parameter is a required string.

use std::io;

use serde_json::{Value, json};

pub(super) fn definition(name: &str, description: &str, parameters: &[&str], annotations: Value) -> Value {
    let properties: Value = parameters.iter().map(|name| (*name, json!({ "type": "string" }))).collect();
    json!({
        "name": name,
        "description": description,
        "inputSchema": { "type": "object", "properties": properties, "required": parameters },
        "annotations": annotations,
    })
}

pub(super) fn argument<'a>(args: &'a Value, name: &str) -> io::Result<&'a str> {
    args[name].as_str().ok_or_else(|| io::Error::other(format!("{name} must be a string")))
}
