//! Walks over the strings of a JSON value.

use serde_json::Value;

pub(crate) fn map_strings(value: Value, change: &dyn Fn(String) -> String) -> Value {
    match value {
        Value::String(text) => change(text).into(),
        Value::Array(items) => items.into_iter().map(|item| map_strings(item, change)).collect(),
        Value::Object(fields) => fields.into_iter().map(|(key, field)| (key, map_strings(field, change))).collect(),
        other => other,
    }
}

/// Visits every key and string in `value`, with its JSON pointer. Long keys are cut in the pointer.
pub(crate) fn strings_of<'v>(value: &'v Value, pointer: &str, visit: &mut dyn FnMut(&str, &'v str)) {
    match value {
        Value::String(text) => visit(pointer, text),
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate().filter(|(_, item)| !item.is_number()) {
                strings_of(item, &format!("{pointer}/{index}"), visit);
            }
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                let pointer = format!("{pointer}/{key:.64}");
                visit(&pointer, key);
                strings_of(field, &pointer, visit);
            }
        }
        _ => {}
    }
}
