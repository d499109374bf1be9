//! Gets a project from nothing to a gate: drafts its config, workflow and probes.

mod inputs;
mod probes;
mod project;
mod stand_ins;
mod workflow;

use std::path::Path;

use crate::config::{CLIENT_FILES, CommandLine, Draft, Drafts};
use crate::exit::Failure;
pub(crate) use probes::{Added, add_probes};
use project::Project;
pub(crate) use workflow::Workflow;

const HEADER: &str = "\
# yaml-language-server: $schema=https://raw.githubusercontent.com/sealmark/action/v0/schemas/config.schema.json
# Keys and placeholders: https://github.com/sealmark/action/blob/v0/docs/configuration.md
";

/// A config that is ready to be written.
pub(crate) struct NewConfig {
    pub(crate) text: String,
    /// What it was made from.
    pub(crate) origin: String,
    /// What was replaced or guessed.
    pub(crate) notes: Vec<String>,
}

/// Drafts the config of `folder` from a client's file, a manifest or a command, or else from what the folder holds.
pub(crate) fn new_config(from: Option<&str>, folder: &Path) -> Result<NewConfig, Failure> {
    let (origin, drafts) = match from {
        None => discover(folder)?,
        Some(manifest) if project::is_manifest(Path::new(manifest)) => {
            let project = Project::at(&folder.join(manifest))?;
            (manifest.to_owned(), project.drafts())
        }
        Some(file) if is_client_file(file, folder) => (file.to_owned(), Drafts::read(Path::new(file))?),
        Some(command) => {
            let line = CommandLine::parse(command).map_err(|why| Failure::Usage(format!("--from: {why}")))?;
            let servers = [(line.server_name(), line.into())].into();
            ("the command".to_owned(), Drafts { servers, workspace: folder.to_owned(), warnings: Vec::new() })
        }
    };
    let drafts = stand_ins::apply(drafts, folder);
    let text = format!("{HEADER}{}", drafts.to_yaml().map_err(anyhow::Error::from)?);
    Ok(NewConfig { text, origin, notes: drafts.warnings })
}

/// A command may end in a JSON file too, but then it has several words.
fn is_client_file(from: &str, folder: &Path) -> bool {
    (from.ends_with(".json") || from.ends_with(".jsonc")) && (!from.contains(' ') || folder.join(from).is_file())
}

/// In a server's own repository a client's file often lists only the tools that its developers use,
/// so it wins over the manifest only if it starts the project, or the project is no MCP server.
fn discover(folder: &Path) -> Result<(String, Drafts), Failure> {
    let project = Project::find(folder);
    let client = CLIENT_FILES.into_iter().find(|file| folder.join(file).is_file());
    let client = client.map(|file| Drafts::read(Path::new(file)).map(|drafts| (file.to_owned(), drafts)));
    let is_server = matches!(&project, Ok(Some(project)) if project.uses_sdk);
    match (client, project) {
        (Some(Ok(client)), _) if client.1.servers.values().any(|draft| starts_project(draft, folder)) => Ok(client),
        (Some(client), _) if !is_server => client,
        (_, Err(failure)) => Err(failure),
        (client, Ok(Some(project))) => {
            let mut drafts = project.drafts();
            if let Some(Ok((file, _))) = client {
                drafts.warnings.push(format!("{file} lists other servers; to scan those, use `--from {file}`"));
            }
            Ok((project.origin, drafts))
        }
        (_, Ok(None)) => Err(Failure::Usage(
            "found no server in this folder: no .mcp.json, package.json, pyproject.toml or Cargo.toml describes one\n\
             help: give its command: sealmark init --from \"node dist/index.js {sandbox}\""
                .to_owned(),
        )),
    }
}

fn starts_project(draft: &Draft, folder: &Path) -> bool {
    let is_own_file = |word: &String| {
        let path = folder.join(Drafts::expand(word, folder));
        path.starts_with(folder) && path.is_file() && path.extension().is_none_or(|extension| extension != "json")
    };
    draft.command.iter().chain(draft.args.iter().take(3)).any(is_own_file)
}
