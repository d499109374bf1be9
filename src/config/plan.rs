//! The checked result of reading the config: everything a scan needs to know, per server.

use std::path::PathBuf;
use std::time::Duration;

use indexmap::IndexMap;
use regex::Regex;
use serde_json::Value;

use super::{Placeholder, Secrets, Template};
use crate::record::{Acceptance, Class, ConfigSummary, PackId, Risk, Shard, Weight};

#[derive(Clone, Debug)]
pub(crate) struct Plan {
    /// The selected servers (`--server`, `--shard`), in config order.
    pub(crate) servers: Vec<ServerPlan>,
    /// The names of the other servers, in config order.
    pub(crate) unselected: Vec<String>,
    /// The config's folder, else the current one. Absolute.
    pub(crate) workspace: PathBuf,
    /// Absolute. Absent with `--start` or `--url` alone.
    pub(crate) file: Option<PathBuf>,
    pub(crate) shard: Option<Shard>,
    pub(crate) secrets: Secrets,
    pub(crate) warnings: Vec<String>,
}

#[derive(Clone, Debug)]
pub(crate) struct ServerPlan {
    pub(crate) name: String,
    /// The place among all the config's servers, from 0.
    pub(crate) order: usize,
    /// The line of the config file that names the server.
    pub(crate) line: Option<usize>,
    /// Absent for a server that is already running.
    pub(crate) start: Option<Start>,
    /// Absent for a stdio server.
    pub(crate) endpoint: Option<Endpoint>,
    /// Where the tools are defined. Absolute.
    pub(crate) source: Option<PathBuf>,
    pub(crate) rootless: bool,
    pub(crate) tools: ToolSettings,
    pub(crate) sql_tools: Vec<SqlTool>,
    pub(crate) checks: IndexMap<String, CheckSetting>,
    /// Absent: every pack that applies. A list always holds `core`.
    pub(crate) packs: Option<Vec<PackId>>,
    pub(crate) sandbox: SandboxSettings,
    pub(crate) probes: Vec<Probe>,
    pub(crate) accept: Vec<Acceptance>,
    pub(crate) timeout_probe: Duration,
    /// The budget for the whole server. What it cuts off is not covered.
    pub(crate) timeout_server: Option<Duration>,
    /// Absent: only what the classification allows is called.
    pub(crate) explore: Option<Explore>,
    /// `--tool`. Empty: every operation.
    pub(crate) only_tools: Vec<String>,
    /// `--check`. Empty: every check.
    pub(crate) only_checks: Vec<String>,
    /// The entries of `--catalog`, for a server that is neither started nor called.
    pub(crate) saved_listing: Option<Vec<Value>>,
    pub(crate) credentials: Vec<Credential>,
    /// The flags of `sealmark run` that choose and start this server again. Redacted.
    pub(crate) rerun: Vec<String>,
    pub(crate) summary: ConfigSummary,
    /// Its keys as they were written, with the shared settings and the flags merged in. Not redacted.
    pub(super) written: Value,
}

impl ServerPlan {
    /// The command, its arguments, environment, folder and staged files, the URL and the headers.
    pub(crate) fn templates(&self) -> Vec<&Template> {
        let mut templates = Vec::new();
        if let Some(start) = &self.start {
            templates.push(&start.command);
            templates.extend(start.args.iter().chain(start.env.values()).chain(&start.cwd));
            templates.extend(start.files.iter().flat_map(|file| [&file.path, &file.content]));
        }
        if let Some(endpoint) = &self.endpoint {
            templates.push(&endpoint.url);
            templates.extend(endpoint.headers.values());
        }
        templates
    }

    pub(crate) fn mentions(&self, placeholder: Placeholder) -> bool {
        self.templates().iter().any(|template| template.mentions(placeholder))
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Start {
    pub(crate) command: Template,
    pub(crate) args: Vec<Template>,
    pub(crate) env: IndexMap<String, Template>,
    pub(crate) cwd: Option<Template>,
    pub(crate) files: Vec<StagedFile>,
}

/// A file written into the sandbox before the server starts. A relative path is under `{sandbox}`.
#[derive(Clone, Debug)]
pub(crate) struct StagedFile {
    pub(crate) path: Template,
    pub(crate) content: Template,
}

#[derive(Clone, Debug)]
pub(crate) struct Endpoint {
    pub(crate) url: Template,
    /// `--bearer` arrives here as `Authorization`.
    pub(crate) headers: IndexMap<String, Template>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct ToolSettings {
    /// Absent: every tool.
    pub(crate) include: Option<globset::GlobSet>,
    pub(crate) exclude: globset::GlobSet,
    pub(crate) overrides: IndexMap<String, ToolOverride>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct ToolOverride {
    pub(crate) class: Option<Class>,
    /// For each class, the tool's parameters that take it: `{ url: target }`.
    pub(crate) params: IndexMap<Class, Vec<String>>,
    pub(crate) risk: Option<Risk>,
    pub(crate) origin: Origin,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct SqlTool {
    pub(crate) tool: String,
    pub(crate) arg: Option<String>,
    /// Fixed values for the tool's other arguments.
    pub(crate) args: serde_json::Map<String, Value>,
    pub(crate) origin: Origin,
}

/// Where a setting was written, as `file:line`, for errors that only the running server reveals.
#[derive(Clone, Debug, Default)]
pub(crate) struct Origin(pub(crate) String);

#[derive(Clone, Copy, Debug)]
pub(crate) struct CheckSetting {
    pub(crate) enabled: bool,
    pub(crate) severity: Option<Weight>,
}

#[derive(Clone, Debug)]
pub(crate) struct SandboxSettings {
    pub(crate) enabled: bool,
    pub(crate) keep_env: Vec<String>,
    /// A relative path is under the workspace.
    pub(crate) allow_write: Vec<Template>,
    /// `host:port`.
    pub(crate) allow_connect: Vec<String>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Explore {
    /// Programs that get a stand-in even if they are installed.
    pub(crate) programs: Vec<String>,
    /// `host:port` of the backends that a sealed instance may really reach.
    pub(crate) allow_connect: Vec<String>,
    /// The names of the credentials that a sealed instance gets as they are.
    pub(crate) keep_secrets: Vec<String>,
    pub(crate) responses: Vec<PinnedResponse>,
}

/// What the stand-in upstream answers to the requests that match.
#[derive(Clone, Debug)]
pub(crate) struct PinnedResponse {
    /// In capitals. Absent: any.
    pub(crate) method: Option<String>,
    /// For the whole URL: scheme, host, path and query.
    pub(crate) url: globset::GlobMatcher,
    pub(crate) status: u16,
    /// A string is sent as it is, anything else as JSON.
    pub(crate) body: Value,
}

/// A key, token or password that the config hands to the server.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Credential {
    /// The variable, header or option that carries it.
    pub(crate) name: String,
    pub(crate) value: String,
}

/// One of the user's own calls.
#[derive(Clone, Debug)]
pub(crate) struct Probe {
    pub(crate) tool: String,
    pub(crate) args: ProbeArgs,
    pub(crate) check: Option<CustomCheck>,
    pub(crate) origin: Origin,
}

/// A JSON value whose strings are templates. A probe's is an object.
#[derive(Clone, Debug)]
pub(crate) enum ProbeArgs {
    Text(Template),
    List(Vec<Self>),
    Object(IndexMap<String, Self>),
    Other(Value),
}

impl ProbeArgs {
    pub(crate) fn fill(&self, value: &dyn Fn(Placeholder) -> Option<String>) -> Value {
        match self {
            Self::Text(template) => template.fill(value).into(),
            Self::List(items) => items.iter().map(|item| item.fill(value)).collect(),
            Self::Object(entries) => entries.iter().map(|(name, item)| (name, item.fill(value))).collect(),
            Self::Other(other) => other.clone(),
        }
    }

    /// With variables resolved and no placeholder filled.
    pub(crate) fn unfilled(&self) -> Value {
        self.fill(&|_| None)
    }

    pub(crate) fn mentions(&self, placeholder: Placeholder) -> bool {
        match self {
            Self::Text(template) => template.mentions(placeholder),
            Self::List(items) => items.iter().any(|item| item.mentions(placeholder)),
            Self::Object(entries) => entries.values().any(|item| item.mentions(placeholder)),
            Self::Other(_) => false,
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct CustomCheck {
    pub(crate) id: String,
    pub(crate) label: String,
    pub(crate) critical: bool,
    pub(crate) expect: Expectation,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Expectation {
    pub(crate) is_error: Option<bool>,
    /// Matched against the reply with sandbox paths and tokens written as placeholders.
    pub(crate) text_matches: Vec<Regex>,
    pub(crate) text_not_matches: Vec<Regex>,
    /// Nothing at or under these paths changes. `unchanged: true` stands for the whole sandbox.
    pub(crate) files_unchanged: Vec<Template>,
    pub(crate) files_created: Vec<Template>,
    pub(crate) files_absent: Vec<Template>,
    /// Whether the harness's listener must be reached, or must not.
    pub(crate) listener_hit: Option<bool>,
}
