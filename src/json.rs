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

/// Every value that holds no other, under the name of its slot: `path`, `options.cwd`, `files[].path`.
pub(crate) fn leaves(value: &Value) -> Vec<(String, &Value)> {
    fn collect<'v>(value: &'v Value, name: &str, found: &mut Vec<(String, &'v Value)>) {
        match value {
            Value::Array(items) => items.iter().for_each(|item| collect(item, &item_name(name, item), found)),
            Value::Object(fields) => {
                fields.iter().for_each(|(key, field)| collect(field, &field_name(name, key), found))
            }
            _ => found.push((name.to_owned(), value)),
        }
    }
    let mut found = Vec::new();
    collect(value, "", &mut found);
    found
}

/// The first value of a slot, as [`leaves`] names it.
pub(crate) fn leaf_mut<'v>(value: &'v mut Value, slot: &str) -> Option<&'v mut Value> {
    fn find<'v>(value: &'v mut Value, name: &str, slot: &str) -> Option<&'v mut Value> {
        match value {
            Value::Array(items) => items.iter_mut().find_map(|item| {
                let name = item_name(name, item);
                find(item, &name, slot)
            }),
            Value::Object(fields) => {
                fields.iter_mut().find_map(|(key, field)| find(field, &field_name(name, key), slot))
            }
            _ => (name == slot).then_some(value),
        }
    }
    find(value, "", slot)
}

/// A string as it is, and any other value as JSON.
pub(crate) fn as_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

fn item_name(list: &str, item: &Value) -> String {
    format!("{list}{}", if item.is_object() { "[]" } else { "" })
}

fn field_name(object: &str, key: &str) -> String {
    if object.is_empty() { key.to_owned() } else { format!("{object}.{key}") }
}
