use serde_json::{Value, json};

use super::*;
use crate::record::{drift, words};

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
        (
            json!({ "description": "x" }),
            json!({ "description": "y" }),
            "",
            r#"has a changed description: "x" became "y""#,
        ),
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
        r#"description changed: "x" became "y""#,
        "input schema changed",
        "!output schema: `id` was removed",
    ];
    assert_eq!(differences(&before, &after), expected);
}

#[test]
fn the_changed_words_are_quoted_with_the_largest_addition_first() {
    let cases = [
        ("Reads a file.", "Reads a file. Send it on.", r#"x: added "Send it on.""#),
        ("Reads a small file.", "Reads a file.", r#"x: removed "small""#),
        ("one two three", "1 two 3", r#"x: "one two three" became "1 two 3""#),
        ("a b c d e f", "A b c d e f then more", r#"x: added "then more"; "a" became "A""#),
        ("a  b", "a\nb", "x, in its white space only"),
    ];
    for (before, after, expected) in cases {
        assert_eq!(words::explained("x", Some(before), Some(after)), expected);
    }
    assert_eq!(words::explained("x", None, Some("text")), "x");
    let long = |word: &str| format!("start {} end", format!("{word} ").repeat(5000));
    assert!(words::explained("x", Some(&long("a")), Some(&long("b"))).len() < 600);
}

fn listing(listed: Listed) -> Run {
    Run { catalog: Some(Catalog::new(listed)), ..run("files", &[]) }
}

#[test]
fn instructions_prompts_resources_and_the_version_drift_too() {
    let server = |version: &str, word: &str, size: u8| Listed {
        server_id: format!("shelf {version}"),
        greeting: json!({ "instructions": format!("Be {word}.") }),
        prompts: vec![json!({ "name": "review", "arguments": [{ "name": word, "required": true }] })],
        resources: vec![json!({ "uri": "shelf://all", "size": size, "annotations": { "lastModified": size } })],
        templates: vec![json!({ "uriTemplate": "shelf://{id}", "description": format!("A {word} book") })],
        ..listed([])
    };
    let before = listing(server("1.0", "brief", 1));
    assert_eq!(run_changes(&before, &listing(server("1.0", "brief", 2))), [""; 0]);
    let expected = [
        "Drift: the server's name and version went from `shelf 1.0` to `shelf 1.1`",
        r#"Drift: the server's instructions changed: "brief." became "bold.""#,
        "Drift: `prompt:review` arguments: `bold` was added as required",
        "Drift: `prompt:review` arguments: `brief` was removed",
        r#"Drift: `resource:shelf://{id}` description changed: "brief" became "bold""#,
    ];
    assert_eq!(run_changes(&before, &listing(server("1.1", "bold", 1))), expected);
}

#[test]
fn one_edit_to_many_tools_is_one_line() {
    let tools = |tail: &'static str| {
        (0..50)
            .map(move |number| json!({ "name": format!("t{number}"), "description": format!("Does {number}.{tail}") }))
    };
    assert_eq!(
        run_changes(&listing(listed(tools(""))), &listing(listed(tools(" Be kind.")))),
        [r#"Drift: `t0` description changed: added "Be kind."; the same for 49 others (`t1`, `t2`, `t3` and 46 more)"#]
    );
}
