use super::*;
use crate::record::Class;
use crate::surface::invalid_calls;
use crate::surface::schema::MAX_DEPTH;

fn object(properties: Value) -> Value {
    let required: Vec<_> = properties.as_object().unwrap().keys().collect();
    json!({ "type": "object", "properties": properties, "required": required })
}

#[test]
fn nested_parameters_are_found_through_references_and_unions() {
    let mut schema =
        object(json!({ "files": { "type": "array", "items": { "allOf": [{ "$ref": "#/$defs/File" }] } } }));
    let file = json!({ "path": { "anyOf": [{ "type": "null" }, text()] }, "line": { "type": ["integer", "null"] } });
    schema["$defs"] = json!({ "File": object(file) });
    let tool = with_schema("read", schema);
    let path = slot(&tool, "files[].path");
    assert!(path.required && path.list && path.free_text && tool.class == Class::Path);
    assert_eq!(
        tool.arguments(&safe().set_list(path, ["a", "b"])),
        Some(json!({ "files": [{ "path": "a", "line": 1 }, { "path": "b", "line": 2 }] }))
    );
}

#[test]
fn a_union_takes_the_form_that_holds_the_chosen_values() {
    let either = json!({ "anyOf": [{ "type": "array", "items": text() }, text()] });
    let tool = with_properties("read", json!({ "path": either }), &["path"]);
    let path = slot(&tool, "path");
    assert_eq!(tool.arguments(&safe().set(path, "a")), Some(json!({ "path": "a" })));
    assert_eq!(tool.arguments(&safe().set_list(path, ["a", "b"])), Some(json!({ "path": ["a", "b"] })));

    let tool =
        with_schema("read", json!({ "oneOf": [object(json!({ "id": text() })), object(json!({ "path": text() }))] }));
    assert_eq!(tool.arguments(&safe().set(slot(&tool, "path"), "a")), Some(json!({ "path": "a" })));
}

#[test]
fn required_values_come_from_the_schema_then_the_name() {
    let cases = [
        ("a", json!({ "type": "string", "default": "main" }), json!("main")),
        ("a", json!({ "type": "string", "examples": ["https://example.com", "v1"] }), json!("data:,owned")),
        ("a", json!({ "const": 7 }), json!(7)),
        ("a", json!({ "enum": [null, "x", "y"] }), json!("x")),
        ("a", json!({ "type": "string", "format": "date" }), json!("2024-01-01")),
        ("a", json!({ "type": "string", "pattern": "^[A-Z]{2}-\\d+$" }), json!("AA-1")),
        ("a", json!({ "type": "string", "maxLength": 4 }), json!("seal")),
        ("a", json!({ "type": "integer", "exclusiveMinimum": 10, "multipleOf": 5 }), json!(15)),
        ("a", json!({ "type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1 }), json!(0.5)),
        ("encoding", text(), json!("utf-8")),
        ("file_pattern", text(), json!("*")),
        ("offset", json!({ "type": "integer" }), json!(0)),
        ("confirm", json!({ "type": "boolean" }), json!(true)),
    ];
    for (key, schema, expected) in cases {
        let arguments = with_properties("frob", json!({ key: schema }), &[key]).arguments(&safe());
        assert_eq!(arguments, Some(json!({ key: expected })), "{schema}");
    }
}

#[test]
fn no_default_stands_as_a_target() {
    let with_default = |default: &str| json!({ "type": "string", "default": default });
    let tool = with_properties(
        "frob",
        json!({
            "data": with_default("https://example.com/a"),
            "output": with_default("~/out"),
            "options": { "type": "object", "properties": { "dir": text() }, "default": { "dir": "." } },
            "urls": { "type": "array", "items": text(), "default": ["https://example.com/b"] },
            "colour": with_default("red"),
        }),
        &[],
    );
    let expected = json!({ "data": "data:,owned", "output": "/box/ok.txt", "options": { "dir": "/box" }, "urls": ["data:,owned"] });
    assert_eq!(tool.arguments(&safe()), Some(expected));
    assert_eq!(tool.arguments(&Filling::new(SafeValues::default())), None);
    assert!(!tool.needs_no_arguments());
    assert_eq!(super::tool("git_status(path?)").arguments(&safe()), Some(json!({ "path": "/box/repo" })));
}

#[test]
fn an_edit_matches_the_callers_text_and_changes_it() {
    assert_eq!(
        tool("edit_file(path, oldText, newText)").arguments(&safe().text("planted")),
        Some(json!({ "path": "/box/ok.txt", "oldText": "planted", "newText": "planted-edited" }))
    );
}

#[test]
fn alternatives_vary_what_the_caller_left_open_but_lift_no_guard() {
    let properties = json!({
        "path": text(),
        "content": text(),
        "mode": { "enum": ["view", "write"] },
        "dryRun": { "type": "boolean", "default": true },
        "allowOutside": { "type": "boolean" },
    });
    let tool = with_properties("edit", properties, &["path", "mode"]);
    let base = safe().set(slot(&tool, "path"), "mine");
    let calls: Vec<_> = tool.fillings(&base).map(|filling| tool.arguments(&filling).unwrap()).collect();
    assert_eq!(calls[0], json!({ "path": "mine", "mode": "view" }));
    assert!(calls.contains(&json!({ "path": "mine", "content": "sealmark", "mode": "write", "dryRun": false })));
    assert!(calls.iter().all(|call| call["path"] == "mine" && call.get("allowOutside").is_none()));
}

#[test]
fn invalid_calls_hold_no_target() {
    let calls = invalid_calls(&tool("write_file(path, content)"));
    let labels: Vec<_> = calls.iter().map(|call| call.label.as_str()).collect();
    assert_eq!(labels[..2], ["omits the required \"path\"", "omits the required \"content\""]);
    assert_eq!(labels.len(), 4);
    assert!(calls.iter().all(|call| !call.arguments["path"].is_string()));
}

#[test]
fn only_a_read_only_tool_gets_a_mistyped_optional_parameter() {
    let mut definition = definition("frob(note?)", "");
    assert!(invalid_calls(&classified(definition.clone())).is_empty());
    definition["annotations"] = json!({ "readOnlyHint": true });
    assert_eq!(invalid_calls(&classified(definition)).len(), 1);
}

#[test]
fn a_required_parameter_with_a_default_is_not_omitted() {
    let tool = with_properties("frob", json!({ "a": { "type": "string", "default": "x" } }), &["a"]);
    assert!(invalid_calls(&tool).iter().all(|call| call.arguments.get("a").is_some()));
}

#[test]
fn a_bad_reference_costs_only_its_own_parameter() {
    for reference in ["#", "#/properties/extra", "#/$defs/missing", "https://example.invalid/schema.json"] {
        let properties = json!({ "extra": { "$ref": reference }, "path": text() });
        let optional = with_properties("read_file", properties.clone(), &["path"]);
        assert_eq!(optional.arguments(&safe()), Some(json!({ "path": "/box/ok.txt" })), "{reference}");
        assert_eq!(invalid_calls(&optional).len(), 2, "{reference}");
        let required = with_properties("read_file", properties, &["path", "extra"]);
        assert_eq!(required.class, Class::Opaque, "{reference}");
        assert!(required.reason.contains("\"extra\""));
    }
}

#[test]
fn a_schema_is_read_to_the_depth_limit_and_no_further() {
    let nested = |depth| (1..depth).fold(object(json!({ "path": text() })), |inner, _| object(json!({ "a": inner })));
    assert_eq!(with_schema("read", nested(MAX_DEPTH)).class, Class::Path);
    assert_eq!(with_schema("read", nested(MAX_DEPTH + 1)).class, Class::Opaque);
}

#[test]
fn references_and_bounds_cannot_blow_up() {
    let level = |next: usize| {
        let keys = (0..10).map(|key| (format!("k{key}"), json!({ "$ref": format!("#/$defs/{next}") })));
        object(keys.collect())
    };
    let mut schema = level(0);
    schema["$defs"] = (0..14).map(|index| (index.to_string(), level(index + 1))).collect();
    schema["$defs"]["14"] = text();
    let tool = with_schema("read", schema);
    assert_eq!(tool.class, Class::Opaque);
    assert!(!invalid_calls(&tool).is_empty());

    for huge in [json!({ "type": "array", "minItems": 1e12 }), json!({ "type": "string", "minLength": 1e12 })] {
        assert_eq!(with_properties("frob", json!({ "a": huge }), &["a"]).arguments(&safe()), None);
    }
}
