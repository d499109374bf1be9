//! As much of MCP over stdio as the sample servers need.

use std::io::{self, BufRead, Write};

use serde_json::{Value, json};

use super::notes::{self, Build, Notes};

/// Serves the notes in the working directory until stdin ends.
pub(crate) fn serve(build: Build) -> io::Result<()> {
    let notes = Notes { build, root: std::env::current_dir()? };
    for line in io::stdin().lock().lines() {
        let request: Value = serde_json::from_str(&line?)?;
        let Some(id) = request.get("id") else { continue };
        let response = match result(&notes, &request) {
            Some(result) => json!({ "jsonrpc": "2.0", "id": id, "result": result }),
            None => json!({ "jsonrpc": "2.0", "id": id, "error": { "code": -32601, "message": "no such method" } }),
        };
        io::stdout().write_all(format!("{response}\n").as_bytes())?;
    }
    Ok(())
}

fn result(notes: &Notes, request: &Value) -> Option<Value> {
    let params = &request["params"];
    match request["method"].as_str()? {
        "initialize" => Some(json!({
            "protocolVersion": "2025-11-25",
            "capabilities": { "tools": {} },
            "serverInfo": { "name": "sample-notes", "version": env!("CARGO_PKG_VERSION") },
        })),
        "tools/list" => Some(json!({ "tools": notes::definitions() })),
        "tools/call" => {
            let answer = notes.call(params["name"].as_str()?, &params["arguments"]);
            let is_error = answer.is_err();
            let text = answer.unwrap_or_else(|error| error.to_string());
            Some(json!({ "content": [{ "type": "text", "text": text }], "isError": is_error }))
        }
        _ => None,
    }
}
