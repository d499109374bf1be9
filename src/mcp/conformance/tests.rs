use serde_json::{Value, json};

use super::*;
use crate::mcp::revision::Revision::{V2024_11_05, V2025_03_26, V2025_06_18, V2025_11_25, V2026_07_28};

fn of_result(method: &str, result: Value, revision: Revision) -> Vec<Violation> {
    check_reply(method, &json!({ "jsonrpc": "2.0", "id": 1, "result": result }), revision)
}

/// The places of the misshapen values, with `?` after one that the revision does not define.
fn places(violations: &[Violation]) -> Vec<String> {
    let place = |violation: &Violation| match violation {
        Violation::Misshapen { place, is_defined, .. } => format!("{place}{}", if *is_defined { "" } else { "?" }),
        other => format!("{other:?}"),
    };
    violations.iter().map(place).collect()
}

fn with_output(schema: Value) -> Value {
    json!({ "name": "t", "inputSchema": { "type": "object" }, "outputSchema": schema })
}

fn output_flaw(schema: Value, revision: Revision) -> Option<SchemaFlaw> {
    match check_tool(&with_output(schema), revision).as_slice() {
        [] => None,
        [Violation::Schema(SchemaRole::Output, flaw)] => Some(flaw.clone()),
        other => panic!("{other:?}"),
    }
}

#[test]
fn a_result_is_held_to_the_shape_of_its_method() {
    let text = json!({ "type": "text", "text": "x" });
    let cases: [(&str, Value, &[&str]); 11] = [
        ("tools/call", json!({ "content": [text], "unknown": null }), &[]),
        ("tools/call", json!({ "content": [text, { "type": "json" }] }), &["/result/content/1/type"]),
        ("tools/call", json!({ "content": [{ "type": "text", "text": {} }] }), &["/result/content/0/text"]),
        ("tools/call", json!({ "content": null, "isError": "no" }), &["/result/content", "/result/isError"]),
        ("tools/call", json!("done"), &["/result"]),
        ("tools/list", json!({ "tools": [], "nextCursor": null }), &["/result/nextCursor"]),
        ("resources/list", json!({ "resources": [{ "uri": "a://b" }] }), &["/result/resources/0/name"]),
        ("resources/read", json!({ "contents": [{ "uri": "a://b", "blob": "aGk\n=", "text": null }] }), &[]),
        (
            "resources/read",
            json!({ "contents": [{ "uri": "a://b", "blob": "data:,x" }] }),
            &["/result/contents/0/blob"],
        ),
        ("prompts/get", json!({ "messages": [{ "role": "system", "content": text }] }), &["/result/messages/0/role"]),
        (
            "prompts/get",
            json!({ "messages": [{ "role": "user", "content": [text] }] }),
            &["/result/messages/0/content"],
        ),
    ];
    for (method, result, expected) in cases {
        assert_eq!(places(&of_result(method, result.clone(), V2025_11_25)), expected, "{result}");
    }
}

#[test]
fn the_revision_decides() {
    let listed = json!({ "content": [], "structuredContent": [1], "resultType": "complete" });
    assert_eq!(places(&of_result("tools/call", listed.clone(), V2025_03_26)), ["/result/structuredContent?"]);
    assert_eq!(places(&of_result("tools/call", listed.clone(), V2025_06_18)), ["/result/structuredContent"]);
    assert_eq!(of_result("tools/call", listed, V2026_07_28), []);

    let sound = json!({ "content": [{ "type": "audio", "data": "", "mimeType": "audio/wav" }] });
    assert_eq!(of_result("tools/call", sound.clone(), V2024_11_05), [Violation::EarlyContent("audio")]);
    assert_eq!(of_result("tools/call", sound.clone(), V2025_03_26), []);
    assert_eq!(places(&of_result("tools/call", sound, V2026_07_28)), ["/result/resultType"]);
    assert_eq!(of_result("tools/call", json!({ "resultType": "input_required" }), V2026_07_28), []);

    let ping = json!({ "jsonrpc": "2.0", "id": 1, "method": "ping" });
    assert_eq!(check_notice(&ping, V2025_11_25), None);
    assert_eq!(check_notice(&ping, V2026_07_28), Some(Violation::ForbiddenNotice("ping".to_owned())));
}

#[test]
fn the_members_of_a_reply_are_checked() {
    let error = json!({ "code": -32050, "message": "no" });
    let check = |message: Value, revision| places(&check_reply("ping", &message, revision));
    assert_eq!(check(json!({ "id": 1, "result": {} }), V2025_11_25), ["/jsonrpc"]);
    assert_eq!(check(json!({ "jsonrpc": "2.0", "id": 1, "error": "no" }), V2025_11_25), ["/error"]);
    assert_eq!(check(json!({ "jsonrpc": "2.0", "id": "1", "error": error }), V2025_11_25), ["RetypedId"]);
    assert_eq!(check(json!({ "jsonrpc": "2.0", "id": 1, "error": error }), V2026_07_28), ["ReservedCode(-32050)"]);
    let null_error = json!({ "jsonrpc": "2.0", "id": 1, "result": {}, "error": null });
    assert_eq!(check_reply("ping", &null_error, V2025_11_25), [Violation::NullMember("error")]);
}

#[test]
fn a_schema_is_judged_in_its_own_dialect() {
    let tuple = |dialect: Option<&str>| {
        let mut schema = json!({ "type": "object", "properties": { "pair": { "items": [{}, {}] } } });
        dialect.into_iter().for_each(|dialect| schema["$schema"] = dialect.into());
        schema
    };
    assert_eq!(output_flaw(tuple(Some("http://json-schema.org/draft-07/schema#")), V2025_11_25), None);
    assert_eq!(output_flaw(tuple(None), V2025_06_18), None);
    assert!(matches!(output_flaw(tuple(None), V2025_11_25), Some(SchemaFlaw::Invalid { dialect: "2020-12", .. })));
    assert!(matches!(output_flaw(tuple(Some("urn:own")), V2025_11_25), Some(SchemaFlaw::UnknownDialect(_))));
}

#[test]
fn only_a_reference_that_leads_nowhere_dangles() {
    let refer = |target: &str| {
        let properties =
            json!({ "a": { "$ref": target }, "$ref": { "type": "string", "default": { "$ref": "#/no" } } });
        output_flaw(json!({ "type": "object", "properties": properties, "$defs": { "A": {} } }), V2025_11_25)
    };
    for sound in ["#", "#/$defs/A", "#/properties/a"] {
        assert_eq!(refer(sound), None, "{sound}");
    }
    for dangling in ["#/$defs/B", "#absent", "https://schemas.invalid/a.json"] {
        assert_eq!(refer(dangling), Some(SchemaFlaw::DanglingRef(dangling.to_owned())));
    }
}

#[test]
fn an_output_schema_describes_an_object_until_2026() {
    let tool = with_output(json!({ "type": "array" }));
    assert_eq!(places(&check_tool(&tool, V2025_11_25)), ["/outputSchema/type"]);
    assert_eq!(check_tool(&tool, V2026_07_28), []);
}

#[test]
fn structured_content_is_held_to_the_output_schema() {
    let properties = json!({ "count": { "type": "integer" }, "at": { "type": "string", "format": "date-time" } });
    let tool = with_output(json!({ "type": "object", "properties": properties, "required": ["count"] }));
    let check = |result: Value| check_output(&tool, &result, V2025_11_25);
    assert_eq!(check(json!({ "structuredContent": { "count": 1, "at": "2026-01-02 03:04:05Z" } })), None);
    assert_eq!(check(json!({ "content": [] })), Some(Violation::OutputMissing));
    assert_eq!(check(json!({ "isError": true, "structuredContent": {} })), None);
    let mismatch = Violation::OutputMismatch("/count is not of type \"integer\"".to_owned());
    assert_eq!(check(json!({ "structuredContent": { "count": "1" } })), Some(mismatch));
    let zoneless = check(json!({ "structuredContent": { "count": 1, "at": "2026-01-02T03:04:05" } }));
    assert!(matches!(zoneless, Some(Violation::OutputFormat(_))), "{zoneless:?}");
}

#[test]
fn a_schema_that_would_never_finish_is_not_run() {
    let level = |n: usize| {
        let next = json!({ "$ref": format!("#/$defs/{}", n + 1) });
        (n.to_string(), if n < 45 { json!({ "anyOf": [next, next] }) } else { json!({ "type": "null" }) })
    };
    let tool =
        with_output(json!({ "type": "object", "$ref": "#/$defs/0", "$defs": (0..=45).map(level).collect::<Value>() }));
    assert_eq!(check_tool(&tool, V2025_11_25), []);
    assert_eq!(check_output(&tool, &json!({ "structuredContent": {} }), V2025_11_25), None);
}

#[test]
fn a_mirrored_header_needs_a_unique_name_on_a_scalar_property() {
    let is_usable =
        |properties: Value| check_mirrored(&json!({ "inputSchema": { "properties": properties } })).is_none();
    let marked = |kind: &str, name: &str| json!({ "type": kind, "x-mcp-header": name });
    assert!(is_usable(json!({ "a": marked("string", "A"), "b": { "properties": { "c": marked("integer", "C") } } })));
    assert!(!is_usable(json!({ "a": marked("string", "A"), "b": marked("string", "a") })));
    assert!(!is_usable(json!({ "a": marked("string", "Two words") })));
    assert!(!is_usable(json!({ "a": marked("object", "A") })));
    assert!(!is_usable(json!({ "a": { "items": marked("string", "A") } })));
}
