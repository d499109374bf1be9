//! Gets a project from nothing to a gate: drafts its config, workflow and probes.

mod add;
mod block;
mod config_file;
mod find;
mod inputs;
mod probes;
mod project;
mod stand_ins;
mod workflow;

use std::path::Path;

use serde_json::{Map, json};

pub(crate) use self::config_file::ConfigFile;
pub(crate) use self::probes::{Added, add_probes};
pub(crate) use self::workflow::Workflow;
use crate::config::{Draft, Drafts, commented_yaml};
use crate::exit::Failure;
use crate::sandbox;

const HEADER: [&str; 2] = [
    "yaml-language-server: $schema=https://raw.githubusercontent.com/sealmark/action/v0/schemas/config.schema.json",
    "Keys and placeholders: https://github.com/sealmark/action/blob/v0/docs/configuration.md",
];
const EXPLORE: &str = "Calls every tool, in a sealed instance. On macOS, pass --explore=false.";

/// Servers that are safe to commit and to scan.
pub(crate) struct Found {
    /// What they were read from.
    pub(crate) origin: String,
    drafts: Drafts,
}

/// The text of a config, and what was replaced or guessed for it.
pub(crate) struct Drafted {
    pub(crate) text: String,
    pub(crate) notes: Vec<String>,
}

impl Found {
    /// Reads a client's file, a manifest or a command, or else what `folder` holds.
    pub(crate) async fn from(from: Option<&str>, folder: &Path) -> Result<Self, Failure> {
        let (origin, drafts) = find::servers(from, folder)?;
        let mut drafts = stand_ins::apply(drafts, folder);
        choose_exploration(&mut drafts, sandbox::prove_seal().await);
        Ok(Self { origin, drafts })
    }

    pub(crate) fn new_config(mut self) -> Result<Drafted, Failure> {
        let mut config = json!({ "schema_version": 1 });
        let servers = &mut self.drafts.servers;
        let all_explore = servers.values().all(|draft| draft.explore.is_some());
        if all_explore {
            config["explore"] = true.into();
            servers.values_mut().for_each(|draft| draft.explore = None);
        }
        config["servers"] =
            servers.iter().map(|(name, draft)| (name.clone(), draft.written())).collect::<Map<_, _>>().into();
        let comments = |line: &str| match line {
            "schema_version: 1" => HEADER.map(str::to_owned).to_vec(),
            "explore: true" | "    explore: true" => vec![EXPLORE.to_owned()],
            _ => Vec::new(),
        };
        Ok(Drafted {
            text: commented_yaml(&config, comments).map_err(anyhow::Error::from)?,
            notes: self.drafts.warnings,
        })
    }
}

/// Switches exploration on for each server that can be sealed, and says why not for the others.
fn choose_exploration(drafts: &mut Drafts, proof: Result<(), String>) {
    if let Err(why) = proof {
        drafts.warnings.push(format!("`explore` is left off, so most tools may go untested: {why}"));
        return;
    }
    let obstacle = |draft: &Draft| match &draft.command {
        Some(command) => sandbox::seal_obstacle(command, &draft.args),
        None => Some("Sealmark can seal only a server that it starts"),
    };
    for (name, draft) in &mut drafts.servers {
        match obstacle(draft) {
            Some(why) => drafts.warnings.push(format!("{name}: `explore` is left off: {why}")),
            None => draft.explore = Some(true),
        }
    }
}
