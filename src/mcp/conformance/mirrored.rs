//! `x-mcp-header`, by which a tool of 2026-07-28 has an argument repeated in an HTTP header.

use std::collections::HashSet;

use http::HeaderName;
use serde_json::Value;

use super::{Violation, quoted};

const KEYWORD: &str = "x-mcp-header";
/// Keywords that hold data, where the marker means nothing.
const DATA: [&str; 4] = ["default", "const", "enum", "examples"];

/// A schema that has the marker, and whether it is reached through `properties` alone.
type Marked<'s> = (&'s Value, bool);

pub(in crate::mcp) fn has_mirrored(schema: &Value) -> bool {
    !marked(schema, true).is_empty()
}

pub(in crate::mcp) fn check_mirrored(tool: &Value) -> Option<Violation> {
    let mut names = HashSet::new();
    let (unusable, _) = marked(&tool["inputSchema"], true).into_iter().find(|(schema, is_property)| {
        let name = schema[KEYWORD].as_str().and_then(|name| HeaderName::try_from(name).ok());
        let is_scalar = ["string", "integer", "boolean"].iter().any(|kind| schema["type"] == *kind);
        !(*is_property && is_scalar && name.is_some_and(|name| names.insert(name)))
    })?;
    let tool = quoted(tool["name"].as_str().unwrap_or_default());
    Some(Violation::MirroredHeader { tool, header: quoted(&unusable[KEYWORD].to_string()) })
}

fn marked(schema: &Value, is_property: bool) -> Vec<Marked<'_>> {
    let members = match schema {
        Value::Object(members) => members,
        Value::Array(items) => return items.iter().flat_map(|item| marked(item, false)).collect(),
        _ => return Vec::new(),
    };
    let mut found = Vec::new();
    for (key, member) in members {
        match (key.as_str(), member) {
            (KEYWORD, _) => found.push((schema, is_property)),
            ("properties", Value::Object(all)) => found.extend(all.values().flat_map(|one| marked(one, is_property))),
            (key, _) if DATA.contains(&key) => {}
            _ => found.extend(marked(member, false)),
        }
    }
    found
}
