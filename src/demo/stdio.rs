//! As much of MCP over stdio as the sample servers need.

use std::io::{self, Write};

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};

use super::notes::Notes;
use super::{Sample, weather};

enum Tools {
    Notes(Notes),
    Weather,
}

/// Serves until stdin ends. Notes are kept in the working directory.
pub(crate) async fn serve(sample: Sample) -> io::Result<()> {
    let tools = match sample {
        Sample::Weather => Tools::Weather,
        _ => Tools::Notes(Notes { is_flawed: sample == Sample::Flawed, root: std::env::current_dir()? }),
    };
    let mut lines = BufReader::new(tokio::io::stdin()).lines();
    while let Some(line) = lines.next_line().await? {
        let request: Value = serde_json::from_str(&line)?;
        let Some(id) = request.get("id") else { continue };
        let response = match result(&tools, &request).await {
            Some(result) => json!({ "jsonrpc": "2.0", "id": id, "result": result }),
            None => json!({ "jsonrpc": "2.0", "id": id, "error": { "code": -32601, "message": "no such method" } }),
        };
        io::stdout().write_all(format!("{response}\n").as_bytes())?;
    }
    Ok(())
}

async fn result(tools: &Tools, request: &Value) -> Option<Value> {
    match (request["method"].as_str()?, tools) {
        ("initialize", _) => Some(json!({
            "protocolVersion": "2025-11-25",
            "capabilities": { "tools": {} },
            "serverInfo": { "name": "sealmark-sample", "version": env!("CARGO_PKG_VERSION") },
        })),
        ("tools/list", Tools::Notes(notes)) => Some(json!({ "tools": notes.definitions() })),
        ("tools/list", Tools::Weather) => Some(json!({ "tools": weather::definitions() })),
        ("tools/call", _) => {
            let (name, args) = (request["params"]["name"].as_str()?, &request["params"]["arguments"]);
            let answer = match tools {
                Tools::Notes(notes) => notes.call(name, args),
                Tools::Weather => weather::call(name, args).await,
            };
            let is_error = answer.is_err();
            let text = answer.unwrap_or_else(|error| error.to_string());
            Some(json!({ "content": [{ "type": "text", "text": text }], "isError": is_error }))
        }
        _ => None,
    }
}
