//! Names what changed between two definitions of an operation, and which changes break its callers.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::digest::{LOWER_BOUNDS, Parameter, UPPER_BOUNDS};
use super::{ToolDigest, words};

pub(super) struct Difference {
    pub(super) what: String,
    /// A call or a reader that worked before may now fail.
    pub(super) breaking: bool,
}

fn compatible(what: String) -> Difference {
    Difference { what, breaking: false }
}

pub(super) fn between(before: &ToolDigest, after: &ToolDigest) -> Vec<Difference> {
    if before.hash == after.hash {
        return Vec::new();
    }
    let mut differences = Vec::new();
    for (field, old, new) in changed(&before.fields, &after.fields) {
        let (label, details) = match field {
            "inputSchema" => ("input schema", input_changes(&before.inputs, &after.inputs)),
            "arguments" => (field, input_changes(&before.inputs, &after.inputs)),
            "outputSchema" => ("output schema", output_changes(&before.outputs, &after.outputs)),
            "annotations" => (field, hint_changes(&before.hints, &after.hints)),
            _ => (field, Vec::new()),
        };
        if details.is_empty() {
            let (old, new) = (text(old, before.texts.get(field)), text(new, after.texts.get(field)));
            differences.push(compatible(words::explained(&format!("{label} changed"), old, new)));
        }
        differences.extend(
            details.into_iter().map(|detail| Difference { what: format!("{label}: {}", detail.what), ..detail }),
        );
    }
    if differences.is_empty() {
        differences.push(compatible("definition changed".to_owned()));
    }
    differences
}

/// The text that has this hash: empty if there is no hash, and `None` if the record did not keep it.
fn text<'a>(hash: Option<&String>, kept: Option<&'a String>) -> Option<&'a str> {
    hash.map_or(Some(""), |_| kept.map(String::as_str))
}

fn description_change(old: &Parameter, new: &Parameter) -> String {
    let [old, new] = [old, new].map(|parameter| text(parameter.description.as_ref(), parameter.text.as_ref()));
    words::explained("has a changed description", old, new)
}

/// Each key whose value differs, with the value before and after.
fn changed<'a, T: PartialEq>(
    before: &'a BTreeMap<String, T>,
    after: &'a BTreeMap<String, T>,
) -> impl Iterator<Item = (&'a str, Option<&'a T>, Option<&'a T>)> {
    let keys: BTreeSet<&String> = before.keys().chain(after.keys()).collect();
    keys.into_iter().map(|key| (key.as_str(), before.get(key), after.get(key))).filter(|(_, old, new)| old != new)
}

/// As [`changed`], without the members of an object that was itself added or removed.
fn changed_parameters<'a>(
    before: &'a BTreeMap<String, Parameter>,
    after: &'a BTreeMap<String, Parameter>,
) -> impl Iterator<Item = (&'a str, Option<&'a Parameter>, Option<&'a Parameter>)> {
    changed(before, after).filter(|(name, ..)| {
        let parent = name.rsplit_once('.').map(|(parent, _)| parent.trim_end_matches("[]"));
        parent.is_none_or(|parent| before.contains_key(parent) == after.contains_key(parent))
    })
}

fn hint_changes(before: &BTreeMap<String, bool>, after: &BTreeMap<String, bool>) -> Vec<Difference> {
    let shown = |hint: Option<&bool>| hint.map_or("unset".to_owned(), bool::to_string);
    changed(before, after)
        .map(|(hint, old, new)| compatible(format!("`{hint}` went from {} to {}", shown(old), shown(new))))
        .collect()
}

fn input_changes(before: &BTreeMap<String, Parameter>, after: &BTreeMap<String, Parameter>) -> Vec<Difference> {
    let mut differences = Vec::new();
    for (name, old, new) in changed_parameters(before, after) {
        let mut note =
            |what: &str, breaking| differences.push(Difference { what: format!("`{name}` {what}"), breaking });
        match (old, new) {
            (_, None) => note("was removed", true),
            (None, Some(new)) if new.required => note("was added as required", true),
            (None, Some(_)) => note("was added as optional", false),
            (Some(old), Some(new)) => {
                if old.required != new.required {
                    note(if new.required { "is now required" } else { "is now optional" }, new.required);
                }
                if old.types != new.types {
                    note(&type_change(old, new), !admits_all(new, old));
                }
                for (keyword, old, new) in changed(&old.constraints, &new.constraints) {
                    let narrower = narrows(keyword, old, new);
                    note(&format!("has a {} `{keyword}`", if narrower { "stricter" } else { "looser" }), narrower);
                }
                if old.description != new.description {
                    note(&description_change(old, new), false);
                }
            }
        }
    }
    differences
}

fn output_changes(before: &BTreeMap<String, Parameter>, after: &BTreeMap<String, Parameter>) -> Vec<Difference> {
    let describe = |(name, old, new): (&str, Option<&Parameter>, Option<&Parameter>)| {
        let (what, breaking) = match (old, new) {
            (_, None) => ("was removed".to_owned(), true),
            (None, Some(_)) => ("was added".to_owned(), false),
            (Some(old), Some(new)) if old.required && !new.required => ("may now be absent".to_owned(), true),
            (Some(old), Some(new)) if old.types != new.types => (type_change(old, new), !admits_all(old, new)),
            (Some(old), Some(new)) if old.description != new.description => (description_change(old, new), false),
            // Only one of the records kept the text.
            (Some(old), Some(new)) if (old.required, &old.constraints) == (new.required, &new.constraints) => {
                return None;
            }
            (Some(_), Some(_)) => ("changed".to_owned(), false),
        };
        Some(Difference { what: format!("`{name}` {what}"), breaking })
    };
    changed_parameters(before, after).filter_map(describe).collect()
}

fn type_change(old: &Parameter, new: &Parameter) -> String {
    let shown = |parameter: &Parameter| match Vec::from_iter(parameter.types.iter().map(String::as_str)).as_slice() {
        [] => "any type".to_owned(),
        types => types.join(" or "),
    };
    format!("went from {} to {}", shown(old), shown(new))
}

fn admits_all(wide: &Parameter, narrow: &Parameter) -> bool {
    let admits = |name: &String| wide.types.contains(name) || (name == "integer" && wide.types.contains("number"));
    wide.types.is_empty() || (!narrow.types.is_empty() && narrow.types.iter().all(admits))
}

fn narrows(keyword: &str, old: Option<&Value>, new: Option<&Value>) -> bool {
    match (old, new) {
        (_, None) => false,
        (Some(Value::Array(old)), Some(Value::Array(new))) => !old.iter().all(|value| new.contains(value)),
        (Some(old), Some(new)) if LOWER_BOUNDS.contains(&keyword) => new.as_f64() > old.as_f64(),
        (Some(old), Some(new)) if UPPER_BOUNDS.contains(&keyword) => new.as_f64() < old.as_f64(),
        (_, Some(_)) => true,
    }
}
