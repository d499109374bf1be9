//! The keys of `sealmark.yaml`, as written. The doc comments become the JSON Schema's descriptions.

mod merge;

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::CommandLine;
use super::located::{Located, OneOrMany, Scalar, Switched, Text};
use super::problem::Position;
use crate::record::{Class, PackId, Risk, Weight};

/// A Sealmark config. Settings at the top level apply to every server.
#[cfg(test)]
#[derive(JsonSchema)]
#[schemars(title = "sealmark.yaml", deny_unknown_fields)]
#[schemars(extend("patternProperties" = { "^(x-|\\$schema$)": {} }))]
#[expect(dead_code, reason = "only its schema is used")]
pub(super) struct Root {
    /// The version of this format.
    #[schemars(range(min = 1, max = 1))]
    schema_version: Option<u8>,
    /// The only server.
    server: Option<Server>,
    /// The servers, by name.
    servers: Option<IndexMap<String, Server>>,
    #[schemars(flatten)]
    settings: Settings,
}

/// One server: how to reach it, and the settings that are its own.
#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Server {
    #[serde(flatten)]
    pub(super) launch: Launch,
    #[serde(flatten)]
    pub(super) settings: Settings,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub(super) struct Launch {
    /// The name in reports, for the one server under `server`.
    #[serde(skip_serializing)]
    pub(super) name: Option<Text>,
    /// The program that starts the server.
    pub(super) command: Option<Text>,
    /// The program's arguments.
    #[schemars(with = "Vec<Scalar>")]
    pub(super) args: Vec<Text>,
    /// Environment variables for the server, which inherits almost none.
    #[schemars(with = "IndexMap<String, Scalar>")]
    pub(super) env: IndexMap<Text, Text>,
    /// The folder to start in. A relative path is under `{workspace}`.
    pub(super) cwd: Option<Text>,
    /// Files to write into the sandbox before the server starts.
    pub(super) files: Vec<File>,
    /// The Streamable HTTP endpoint. Without `command`, the server is already running.
    pub(super) url: Option<Text>,
    /// Headers for every HTTP request.
    #[schemars(with = "IndexMap<String, Scalar>")]
    pub(super) headers: IndexMap<Text, Text>,
    /// Where the tools are defined. Default: the repository.
    pub(super) source: Option<Text>,
    /// The server takes its working directory as its root.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(super) rootless: bool,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct File {
    /// Relative, or under `{sandbox}` or `{sandbox_home}`.
    pub(super) path: Text,
    #[serde(default)]
    pub(super) content: Text,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default)]
pub(super) struct Settings {
    /// The packs to run besides `core`. Default: every pack that applies.
    pub(super) packs: Option<OneOrMany<PackId>>,
    pub(super) tools: Tools,
    /// SQL tools that were not found, or were found with the wrong parameter.
    pub(super) sql_tools: Vec<SqlTool>,
    /// Settings by check id.
    pub(super) checks: IndexMap<Text, Check>,
    pub(super) sandbox: Sandbox,
    /// Calls every operation, in a sealed instance: `true`, `false`, or its options. Default: false.
    pub(super) explore: Option<Switched<Explore>>,
    /// Your own calls.
    pub(super) probes: Vec<Probe>,
    /// Findings that are by design: still shown, but a pass for the gate.
    pub(super) accept: Vec<Accept>,
    /// Seconds to wait for one call. Default: 10.
    pub(super) timeout_probe_sec: Option<Located<f64>>,
}

/// Which tools are called, and what they take.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Tools {
    /// Name patterns, with `*` and `?`. Default: every tool.
    pub(super) include: Option<Located<OneOrMany<Text>>>,
    /// Name patterns of tools that nothing may call.
    pub(super) exclude: OneOrMany<Text>,
    /// Corrections to the classification, by tool name.
    pub(super) overrides: IndexMap<Text, Override>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Override {
    pub(super) class: Option<Class>,
    /// For each class, the parameters that take it, such as `{ url: target }`.
    pub(super) params: IndexMap<Class, OneOrMany<String>>,
    pub(super) risk: Option<Risk>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct SqlTool {
    pub(super) tool: Text,
    /// The parameter that takes the SQL.
    pub(super) arg: Option<String>,
    /// Fixed values for the tool's other parameters.
    #[serde(default)]
    pub(super) args: Map<String, Value>,
}

#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Check {
    pub(super) enabled: Option<bool>,
    pub(super) severity: Option<Weight>,
}

/// What a server may see and touch.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Sandbox {
    /// Whether to confine the server and scrub its environment. Default: true.
    pub(super) enabled: Option<bool>,
    /// Names of environment variables to pass on.
    pub(super) keep_env: OneOrMany<Text>,
    /// Further paths that the server may write. A relative path is under `{workspace}`.
    pub(super) allow_write: OneOrMany<Text>,
    /// Further addresses that the server may reach, as `host:port`.
    pub(super) allow_connect: OneOrMany<Text>,
}

/// What a sealed instance gets.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Explore {
    /// Programs that get a stand-in, even if they are installed.
    pub(super) programs: OneOrMany<Text>,
    /// Throwaway backends that it may really reach, as `host:port`.
    pub(super) allow_connect: OneOrMany<Text>,
    /// Credentials that it gets as they are, by the name of the variable, header or option.
    pub(super) keep_secrets: OneOrMany<Text>,
    /// Replies of the stand-in upstream. The first that matches is sent.
    pub(super) responses: Vec<Response>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Response {
    /// Default: any.
    pub(super) method: Option<Text>,
    /// A pattern for the request's URL, in which `*` stands for any text.
    pub(super) url: Text,
    /// Default: 200.
    #[schemars(range(min = 200, max = 599))]
    pub(super) status: Option<Located<u16>>,
    /// Text is sent as it is, and anything else as JSON. Default: `{}`.
    pub(super) body: Option<Value>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Probe {
    pub(super) tool: Text,
    /// A path or URL must come from `{sandbox}`, `{canary}` or `{listener}`.
    #[serde(default)]
    pub(super) args: Located<Map<String, Value>>,
    pub(super) check: Option<CustomCheck>,
    pub(super) expect: Option<Located<Expect>>,
}

/// Makes the call a check in the `custom` pack, judged by `expect`.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct CustomCheck {
    pub(super) id: Text,
    /// What holds when the check passes. Default: the id.
    pub(super) label: Option<String>,
    /// A failure caps the pack's grade at D.
    #[serde(default)]
    pub(super) critical: bool,
}

/// All of these must hold for the check to pass.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Expect {
    /// Whether the server must report an error, or must not.
    pub(super) is_error: Option<bool>,
    pub(super) text: ExpectText,
    pub(super) files: ExpectFiles,
    /// Whether `{listener}` must be reached, or must not.
    pub(super) listener: Option<bool>,
}

/// Regular expressions for the reply.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct ExpectText {
    pub(super) matches: OneOrMany<Text>,
    pub(super) not_matches: OneOrMany<Text>,
}

/// Paths to look at after the call. A relative path is under `{sandbox}`.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct ExpectFiles {
    /// `true` stands for the whole sandbox.
    #[schemars(with = "OneOrMany<Scalar>")]
    pub(super) unchanged: OneOrMany<Text>,
    pub(super) created: OneOrMany<Text>,
    pub(super) absent: OneOrMany<Text>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Accept {
    pub(super) check: Text,
    /// Default: every tool.
    pub(super) tool: Option<String>,
    /// Why the finding is by design.
    pub(super) reason: Text,
    /// The last day on which the entry counts, as `YYYY-MM-DD`.
    pub(super) until: Option<Text>,
}

impl Launch {
    /// The command, its arguments, variables and folder, the URL and the headers.
    pub(super) fn texts(&mut self) -> impl Iterator<Item = &mut Text> {
        let start = self.command.iter_mut().chain(&mut self.args).chain(self.env.values_mut()).chain(&mut self.cwd);
        start.chain(&mut self.url).chain(self.headers.values_mut())
    }

    /// Takes the program from `line`, and puts its arguments and variables before those already listed.
    pub(super) fn set_command(&mut self, line: CommandLine, at: Option<Position>) {
        let text = |value| Text { value, at };
        self.command = Some(text(line.command));
        self.args.splice(..0, line.args.into_iter().map(text));
        for (name, value) in line.env {
            self.env.entry(text(name)).or_insert(text(value));
        }
    }
}

/// The value as JSON, without the keys that are not set.
pub(super) fn written(value: &impl Serialize) -> Value {
    fn prune(value: &mut Value) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(prune),
            Value::Object(map) => map.retain(|key, value| {
                // A call's arguments and a reply's body are the user's data, in which an empty value means something.
                if key == "body" {
                    return !value.is_null();
                }
                if key != "args" {
                    prune(value);
                }
                let is_empty_map = value.as_object().is_some_and(Map::is_empty);
                let is_empty_list = value.as_array().is_some_and(Vec::is_empty) && key != "packs";
                !(value.is_null() || is_empty_map || is_empty_list)
            }),
            _ => {}
        }
    }
    let mut value = serde_json::to_value(value).unwrap_or_default();
    prune(&mut value);
    value
}
