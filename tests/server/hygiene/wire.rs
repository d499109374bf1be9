//! A server with one read-only tool, which sends what a case in `tests/clients/cases.json` says.
//!
//! A case may set the `version`; fields of the `tool`, of the `list`, of a call's `result` and of its `reply`; members
//! to `omit`; text `before` and `after` that reply; and the `prompts`, which are declared and not served if null.

use std::io::{BufRead, Write};

use serde_json::{Value, json};

use crate::kit::{LEGACY, MODERN, text};

pub(super) fn serve(name: &str) -> ! {
    let cases: Vec<Value> = serde_json::from_str(include_str!("../../clients/cases.json")).unwrap();
    let case = cases.iter().find(|case| case["name"] == name).unwrap();
    for line in std::io::stdin().lock().lines().map_while(Result::ok) {
        let request: Value = serde_json::from_str(&line).unwrap();
        if request.get("id").is_none() && case["answersNotifications"] != true {
            continue;
        }
        let mut line = reply(case, &request).to_string();
        if request["method"] == "tools/call" {
            line = format!("{}{line}{}", text(case, "before"), text(case, "after"));
        }
        let bytes = if case["latin1"] == true { line.chars().map(|it| it as u8).collect() } else { line.into_bytes() };
        std::io::stdout().write_all(&[&bytes[..], b"\n"].concat()).unwrap();
    }
    std::process::exit(0)
}

fn reply(case: &Value, request: &Value) -> Value {
    let version = case["version"].as_str().unwrap_or(LEGACY);
    let mut capabilities = json!({ "tools": {} });
    if case.get("prompts").is_some() {
        capabilities["prompts"] = json!({});
    }
    let tool = json!({
        "name": "count_books",
        "description": "Counts the books on the shelf.",
        "inputSchema": { "type": "object", "properties": {} },
        "annotations": { "readOnlyHint": true },
    });
    let method = text(request, "method");
    let mut result = match method {
        "initialize" if version != MODERN => {
            let server = json!({ "name": "wire", "version": "1" });
            json!({ "protocolVersion": version, "capabilities": capabilities, "serverInfo": server })
        }
        "server/discover" if version == MODERN => {
            json!({ "supportedVersions": [MODERN], "capabilities": capabilities })
        }
        "tools/list" => with(json!({ "tools": [with(tool, &case["tool"])] }), &case["list"]),
        "tools/call" => with(json!({ "content": [{ "type": "text", "text": "3" }] }), &case["result"]),
        "prompts/list" if case["prompts"].is_array() => json!({ "prompts": case["prompts"] }),
        "prompts/get" => json!({ "messages": [] }),
        _ => return json!({ "jsonrpc": "2.0", "id": request["id"], "error": { "code": -32601, "message": "unknown" } }),
    };
    if version == MODERN {
        result = with(result, &json!({ "resultType": "complete", "ttlMs": 0, "cacheScope": "public" }));
    }
    let mut reply = json!({ "jsonrpc": "2.0", "id": request["id"], "result": result });
    if method.starts_with("tools/") {
        reply = with(reply, &case["reply"]);
        for name in case["omit"].as_array().into_iter().flatten().filter_map(Value::as_str) {
            reply.as_object_mut().unwrap().remove(name);
            reply["result"].as_object_mut().unwrap().remove(name);
        }
    }
    reply
}

fn with(mut object: Value, more: &Value) -> Value {
    object.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
    object
}
