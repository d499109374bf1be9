//! The smallest MCP server that is correct, for the test servers to build on.

use std::collections::HashMap;
use std::io::BufRead;
use std::sync::OnceLock;

use serde_json::{Map, Value, json};

pub(crate) const MODERN: &str = "2026-07-28";
pub(crate) const LEGACY: &str = "2025-11-25";

/// Text for a success, or for a result with `isError`.
pub(crate) type Answer = Result<String, Box<dyn std::error::Error>>;

/// Sees each request first. What it returns is sent as the `result`, or as the `error` if it has that key.
type Hook = Box<dyn Fn(&Value) -> Option<Value> + Send + Sync>;

pub(crate) struct Tool {
    pub(crate) definition: Value,
    handler: Box<dyn Fn(&Value) -> Answer + Send + Sync>,
}

impl Tool {
    /// A tool whose `params` are required strings.
    pub(crate) fn new(name: &str, params: &[&str], handler: impl Fn(&Value) -> Answer + Send + Sync + 'static) -> Self {
        let properties: Map<_, _> =
            params.iter().map(|name| ((*name).to_owned(), json!({ "type": "string" }))).collect();
        let definition = json!({
            "name": name,
            "description": format!("The tool called {name}."),
            "inputSchema": { "type": "object", "properties": properties, "required": params },
        });
        Self { definition, handler: Box::new(handler) }
    }

    pub(crate) fn describe(mut self, description: &str) -> Self {
        self.definition["description"] = description.into();
        self
    }

    /// Adds an optional parameter, or replaces the schema of a required one.
    pub(crate) fn param(mut self, name: &str, schema: Value) -> Self {
        self.definition["inputSchema"]["properties"][name] = schema;
        self
    }

    /// Sets an annotation such as `openWorldHint`.
    pub(crate) fn hint(mut self, name: &str, value: bool) -> Self {
        self.definition["annotations"][name] = value.into();
        self
    }

    pub(crate) fn read_only(self) -> Self {
        self.hint("readOnlyHint", true)
    }
}

/// A string argument, or the empty string.
pub(crate) fn text<'a>(args: &'a Value, name: &str) -> &'a str {
    args[name].as_str().unwrap_or_default()
}

#[derive(Default)]
pub(crate) struct Server {
    pub(crate) tools: Vec<Tool>,
    /// Speaks only 2026-07-28.
    pub(crate) modern: bool,
    /// Passes arguments to the tools without validating them.
    pub(crate) lenient: bool,
    pub(crate) hook: Option<Hook>,
    /// By name, so that the benchmark of thousands of tools measures the scanner.
    pub(crate) places: OnceLock<HashMap<String, usize>>,
}

impl Server {
    pub(crate) fn of(tools: impl IntoIterator<Item = Tool>) -> Self {
        Self { tools: tools.into_iter().collect(), ..Self::default() }
    }

    pub(crate) fn hooked(mut self, hook: impl Fn(&Value) -> Option<Value> + Send + Sync + 'static) -> Self {
        self.hook = Some(Box::new(hook));
        self
    }

    pub(crate) fn serve_stdio(&self) {
        for line in std::io::stdin().lock().lines().map_while(Result::ok) {
            if let Some(response) = self.respond(&serde_json::from_str(&line).unwrap()) {
                println!("{response}");
            }
        }
    }

    /// `None` for a message that needs no response, and for a request whose hook returned `null`.
    pub(crate) fn respond(&self, request: &Value) -> Option<Value> {
        let (id, method) = (request.get("id")?, request["method"].as_str()?);
        let result = match self.hook.as_ref().and_then(|hook| hook(request)) {
            Some(Value::Null) => return None,
            Some(result) if result.get("error").is_some() => {
                return Some(json!({ "jsonrpc": "2.0", "id": id, "error": result["error"] }));
            }
            Some(result) => Ok(result),
            None => self.result(method, &request["params"]),
        };
        Some(match result {
            Ok(mut result) => {
                if self.modern {
                    result["resultType"] = "complete".into();
                }
                json!({ "jsonrpc": "2.0", "id": id, "result": result })
            }
            Err((code, message)) => {
                json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": message } })
            }
        })
    }

    fn result(&self, method: &str, params: &Value) -> Result<Value, (i32, &'static str)> {
        let info = json!({ "name": "test-server", "version": "1.0.0" });
        let capabilities = json!({ "tools": {} });
        match method {
            _ if self.modern && params["_meta"]["io.modelcontextprotocol/protocolVersion"] != MODERN => {
                Err((-32602, "the request names no supported protocol version"))
            }
            "initialize" if !self.modern => {
                Ok(json!({ "protocolVersion": LEGACY, "capabilities": capabilities, "serverInfo": info }))
            }
            "server/discover" if self.modern => Ok(json!({
                "supportedVersions": [MODERN],
                "capabilities": capabilities,
                "ttlMs": 0,
                "cacheScope": "public",
                "_meta": { "io.modelcontextprotocol/serverInfo": info },
            })),
            "ping" if !self.modern => Ok(json!({})),
            "tools/list" => {
                let tools: Vec<_> = self.tools.iter().map(|tool| &tool.definition).collect();
                Ok(json!({ "tools": tools, "ttlMs": 0, "cacheScope": "public" }))
            }
            "tools/call" => self.call(params),
            _ => Err((-32601, "no such method")),
        }
    }

    fn call(&self, params: &Value) -> Result<Value, (i32, &'static str)> {
        let name = |tool: &Tool| text(&tool.definition, "name").to_owned();
        let places = self.places.get_or_init(|| self.tools.iter().map(name).zip(0..).collect());
        let tool = &self.tools[*places.get(text(params, "name")).ok_or((-32602, "no such tool"))?];
        let validator = jsonschema::validator_for(&tool.definition["inputSchema"]);
        if !self.lenient && validator.is_ok_and(|validator| !validator.is_valid(&params["arguments"])) {
            return Err((-32602, "invalid arguments"));
        }
        let answer = (tool.handler)(&params["arguments"]);
        let is_error = answer.is_err();
        let text = answer.unwrap_or_else(|error| error.to_string());
        Ok(json!({ "content": [{ "type": "text", "text": text }], "isError": is_error }))
    }
}
