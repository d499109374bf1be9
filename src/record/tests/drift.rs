use serde_json::{Value, json};

use crate::record::{ToolDigest, drift};

/// Breaking changes start with `!`.
fn differences(before: &Value, after: &Value) -> Vec<String> {
    let found = drift::between(&ToolDigest::of("t", before), &ToolDigest::of("t", after));
    found.iter().map(|it| format!("{}{}", if it.breaking { "!" } else { "" }, it.what)).collect()
}

fn taking(properties: Value, required: &[&str]) -> Value {
    json!({ "inputSchema": { "type": "object", "properties": properties, "required": required } })
}

#[test]
fn order_is_no_change() {
    let before = taking(json!({ "a": { "enum": [1, 2] }, "b": {} }), &["a", "b"]);
    let after = taking(json!({ "b": {}, "a": { "enum": [2, 1] } }), &["b", "a"]);
    assert_eq!(ToolDigest::of("t", &before).hash, ToolDigest::of("t", &after).hash);
}

#[test]
fn a_parameter_breaks_callers_when_it_admits_less() {
    let cases = [
        (json!({ "type": "string" }), json!({ "type": "number" }), "!", "went from string to number"),
        (json!({ "type": "integer" }), json!({ "type": "number" }), "", "went from integer to number"),
        (
            json!({ "type": "string" }),
            json!({ "anyOf": [{ "type": "string" }, { "type": "null" }] }),
            "",
            "went from string to null or string",
        ),
        (json!({ "enum": ["x", "y"] }), json!({ "enum": ["x"] }), "!", "has a stricter `enum`"),
        (json!({ "enum": ["x"] }), json!({ "enum": ["x", "y"] }), "", "has a looser `enum`"),
        (json!({ "maxLength": 9 }), json!({ "maxLength": 5 }), "!", "has a stricter `maxLength`"),
        (json!({ "minimum": 9 }), json!({ "minimum": 5 }), "", "has a looser `minimum`"),
        (json!({ "description": "x" }), json!({ "description": "y" }), "", "has a changed description"),
    ];
    for (before, after, mark, what) in cases {
        let found = differences(&taking(json!({ "a": before }), &[]), &taking(json!({ "a": after }), &[]));
        assert_eq!(found, [format!("{mark}input schema: `a` {what}")]);
    }
}

#[test]
fn added_removed_and_newly_required_parameters_are_named() {
    let before = taking(json!({ "gone": {}, "kept": {} }), &[]);
    let options = json!({ "properties": { "inner": {} }, "required": ["inner"] });
    let after = taking(json!({ "kept": {}, "needed": {}, "options": options }), &["kept", "needed"]);
    let expected = [
        "!input schema: `gone` was removed",
        "!input schema: `kept` is now required",
        "!input schema: `needed` was added as required",
        "input schema: `options` was added as optional",
    ];
    assert_eq!(differences(&before, &after), expected);
}

#[test]
fn references_are_followed_even_when_they_recur_or_dangle() {
    let schema = |required: &[&str]| {
        let properties = json!({ "text": {}, "again": { "$ref": "#/$defs/loop" }, "lost": { "$ref": "#/none" } });
        json!({ "inputSchema": {
            "$defs": { "edit": { "properties": properties, "required": required }, "loop": { "$ref": "#/$defs/loop" } },
            "properties": { "edits": { "items": { "$ref": "#/$defs/edit" } } },
        } })
    };
    assert_eq!(differences(&schema(&[]), &schema(&["text"])), ["!input schema: `edits[].text` is now required"]);
}

#[test]
fn descriptions_annotations_and_outputs_are_told_apart() {
    let before = json!({ "description": "x", "annotations": { "readOnlyHint": true }, "outputSchema": { "properties": { "id": {} } } });
    let after = json!({ "description": "y", "inputSchema": null });
    let expected = [
        "annotations: `readOnlyHint` went from true to unset",
        "description changed",
        "input schema changed",
        "!output schema: `id` was removed",
    ];
    assert_eq!(differences(&before, &after), expected);
}
