//! Servers as plain text, with nothing resolved: what `init` reads from a client's file and writes to ours.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;
use serde::Serialize;

use super::document::Document;
use super::keys::Server;
use super::load::absolute;
use super::located::Text;
use super::resolve::split_command;
use super::source::Source;
use super::{CommandLine, Placeholder, Template, keys};
use crate::exit::Failure;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub(crate) struct Draft {
    pub(crate) command: Option<String>,
    pub(crate) args: Vec<String>,
    pub(crate) env: IndexMap<String, String>,
    pub(crate) cwd: Option<String>,
    pub(crate) url: Option<String>,
    pub(crate) headers: IndexMap<String, String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) rootless: bool,
    pub(crate) sandbox: DraftSandbox,
    pub(crate) explore: Option<bool>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub(crate) struct DraftSandbox {
    pub(crate) keep_env: Vec<String>,
}

/// What one of our own configs lists, and where.
pub(crate) struct Outline {
    pub(crate) servers: IndexMap<String, Draft>,
    /// Whether the top level switches exploration on.
    pub(crate) explores: bool,
}

impl Outline {
    /// Reads no variable, so it works on a machine where the config could not run.
    pub(crate) fn of(name: &str, text: &str) -> Result<Self, Failure> {
        let source = Source::new(name, text);
        let Document { servers, shared, .. } = Document::parse(&source).map_err(|problem| source.explain(&problem))?;
        Ok(Self {
            servers: servers.into_iter().map(|(name, server)| (name.value, server.into())).collect(),
            explores: shared.explore.is_some_and(|explore| explore.on),
        })
    }
}

#[derive(Debug, Default)]
pub(crate) struct Drafts {
    pub(crate) servers: IndexMap<String, Draft>,
    /// What `{workspace}` and relative paths stand for.
    pub(crate) workspace: PathBuf,
    pub(crate) warnings: Vec<String>,
}

impl Drafts {
    pub(crate) fn read(path: &Path) -> Result<Self, Failure> {
        let source = Source::read(path)?;
        let explain = |problem| source.explain(&problem);
        let document = Document::parse(&source).map_err(explain)?;
        document.require_servers(&source).map_err(explain)?;
        let workspace = document.workspace(&absolute(path)?);
        let mut servers = IndexMap::new();
        for (name, mut server) in document.servers {
            split_command(&mut server.launch, &workspace).map_err(explain)?;
            servers.insert(name.value, server.into());
        }
        Ok(Self { servers, workspace, warnings: document.warnings.iter().map(|note| source.mention(note)).collect() })
    }

    /// What `text` stands for on this machine. An unset variable is empty.
    pub(crate) fn expand(text: &str, workspace: &Path) -> String {
        let template = Template::parse(text, &mut |name| Some(std::env::var(name).unwrap_or_default()));
        let folder = |slot| (slot == Placeholder::Workspace).then(|| workspace.display().to_string());
        template.map_or_else(|_| text.to_owned(), |template| template.fill(&folder))
    }
}

impl Draft {
    /// Its entry in a config.
    pub(crate) fn written(&self) -> serde_json::Value {
        keys::written(self)
    }
}

impl From<Server> for Draft {
    fn from(Server { launch, settings }: Server) -> Self {
        let plain = |map: IndexMap<Text, Text>| map.into_iter().map(|(name, text)| (name.value, text.value)).collect();
        Self {
            command: launch.command.map(|text| text.value),
            args: launch.args.into_iter().map(|text| text.value).collect(),
            env: plain(launch.env),
            cwd: launch.cwd.map(|text| text.value),
            url: launch.url.map(|text| text.value),
            headers: plain(launch.headers),
            rootless: launch.rootless,
            sandbox: DraftSandbox {
                keep_env: settings.sandbox.keep_env.0.into_iter().map(|name| name.value).collect(),
            },
            explore: None,
        }
    }
}

impl From<CommandLine> for Draft {
    fn from(line: CommandLine) -> Self {
        Self { command: Some(line.command), args: line.args, env: line.env.into_iter().collect(), ..Self::default() }
    }
}
