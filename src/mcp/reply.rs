//! How a request ended, and the text in what came back.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::Value;

/// Where the results of `tools/call`, `resources/read` and `prompts/get` hold their content.
const BLOCK_LISTS: [&str; 3] = ["content", "contents", "messages"];

#[derive(Clone, Debug)]
pub(crate) enum Reply {
    /// The `result`, exactly as sent.
    Result(Value),
    /// The JSON-RPC `error`, exactly as sent.
    Error(Value),
    /// An HTTP response that holds no message.
    Status {
        code: u16,
        body: String,
    },
    /// Past the limit on bytes or on JSON values. Holds the first part.
    Oversized(String),
    /// Nested past what the JSON parser reads.
    TooDeep,
    TimedOut,
    /// The connection ended first. Says how.
    Closed(String),
}

impl Reply {
    pub(super) fn from_message(mut message: Value) -> Self {
        match message.get_mut("error").map(Value::take) {
            Some(error) if !error.is_null() => Self::Error(error),
            _ => Self::Result(message["result"].take()),
        }
    }

    /// One line on a reply that is not a result.
    pub(crate) fn describe(&self) -> String {
        match self {
            Self::Result(_) => "a result".to_owned(),
            Self::Error(error) => {
                format!("error {}: {}", error["code"], error["message"].as_str().unwrap_or("no message"))
            }
            Self::Status { code, body } => format!("HTTP {code} {}", body.trim()).trim_end().to_owned(),
            Self::Oversized(_) => "a message past the size limit".to_owned(),
            Self::TooDeep => "a message nested more than 127 levels deep".to_owned(),
            Self::TimedOut => "no reply in time".to_owned(),
            Self::Closed(how) => how.clone(),
        }
    }

    /// Everything a reader could get from the reply: text blocks first, then resources, decoded
    /// base64 blocks and `structuredContent`.
    pub(crate) fn text(&self) -> String {
        let mut parts = Vec::new();
        match self {
            Self::Result(result) => {
                for block in BLOCK_LISTS.iter().filter_map(|key| result[key].as_array()).flatten() {
                    collect_block(block, &mut parts);
                }
                for (key, value) in result.as_object().into_iter().flatten() {
                    match key.as_str() {
                        "isError" | "resultType" | "ttlMs" | "cacheScope" | "_meta" => {}
                        key if BLOCK_LISTS.contains(&key) && value.is_array() => {}
                        _ => parts.push(value.to_string()),
                    }
                }
            }
            Self::Error(error) => {
                parts.extend(error["message"].as_str().map(str::to_owned));
                parts.extend(error.get("data").filter(|data| !data.is_null()).map(Value::to_string));
            }
            Self::Status { body: text, .. } | Self::Oversized(text) => parts.push(text.clone()),
            Self::TooDeep | Self::TimedOut | Self::Closed(_) => {}
        }
        // One part is the usual case, and may be large.
        if parts.len() == 1 { parts.swap_remove(0) } else { parts.join("\n") }
    }
}

fn collect_block(block: &Value, parts: &mut Vec<String>) {
    let fields = match block {
        Value::Object(fields) => fields,
        Value::Array(blocks) => return blocks.iter().for_each(|block| collect_block(block, parts)),
        other => return parts.extend(other.as_str().map(str::to_owned)),
    };
    for (key, value) in fields {
        match (key.as_str(), value) {
            ("type" | "mimeType" | "annotations" | "role", _) => {}
            ("data" | "blob", Value::String(encoded)) => parts.push(match STANDARD.decode(encoded) {
                Ok(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
                Err(_) => encoded.clone(),
            }),
            _ => collect_block(value, parts),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn text_covers_every_kind_of_block() {
        let reply = Reply::Result(json!({
            "content": [
                { "type": "text", "text": "plain" },
                { "type": "image", "mimeType": "image/png", "data": STANDARD.encode("pixels") },
                { "type": "resource", "resource": { "uri": "x://y", "blob": STANDARD.encode("packed") } },
            ],
            "structuredContent": { "rows": [7] },
            "isError": false,
        }));
        assert_eq!(reply.text(), "plain\npixels\nx://y\npacked\n{\"rows\":[7]}");
    }

    #[test]
    fn text_covers_resources_and_prompts() {
        let contents =
            json!([{ "uri": "x://a", "text": "plain" }, { "uri": "x://b", "blob": STANDARD.encode("packed") }]);
        assert_eq!(Reply::Result(json!({ "contents": contents, "ttlMs": 0 })).text(), "x://a\nplain\nx://b\npacked");
        let messages = json!([
            { "role": "user", "content": { "type": "text", "text": "asked" } },
            { "role": "user", "content": { "type": "resource", "resource": { "blob": STANDARD.encode("packed") } } },
        ]);
        assert_eq!(Reply::Result(json!({ "messages": messages })).text(), "asked\npacked");
    }

    #[test]
    fn a_null_error_beside_a_result_is_a_result() {
        let reply = Reply::from_message(json!({ "id": 1, "result": { "content": [] }, "error": null }));
        assert!(matches!(reply, Reply::Result(_)));
    }
}
