//! The servers and shared settings that a config file lists, in our format or a client's.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::client;
use super::decode::part;
use super::keys::{Server, Settings};
use super::located::Text;
use super::problem::{Problem, closest, unknown_key};
use super::source::Source;
use super::tree::{self, Node};

const MAX_SERVERS: usize = 1000;
const ROOT_KEYS: [&str; 3] = ["servers", "server", "schema_version"];

#[derive(Default)]
pub(super) struct Document {
    pub(super) servers: Vec<(Text, Server)>,
    /// Of the servers that were added one by one.
    pub(super) names: HashSet<String>,
    pub(super) shared: Settings,
    pub(super) format: Format,
    /// Each names the line that it is about.
    pub(super) warnings: Vec<Problem>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Format {
    #[default]
    Sealmark,
    Client,
}

impl Document {
    pub(super) fn parse(source: &Source) -> Result<Self, Problem> {
        let root = tree::parse(source)?;
        let document = match client::read(&root, source)? {
            Some(document) => document,
            None if is_foreign(&root, source) => {
                return Err(Problem::new(format!("{} lists no MCP server in a layout that is known", source.name))
                    .help(client::EXPECTED));
            }
            None => Self::read(&root)?,
        };
        if let Some((name, _)) = document.servers.get(MAX_SERVERS) {
            return Err(name
                .problem(format!("the config lists more than {MAX_SERVERS} servers"))
                .help("split it into several files"));
        }
        Ok(document)
    }

    fn read(root: &Node) -> Result<Self, Problem> {
        if let Some(version) = root.get("schema_version").filter(|version| version.text().parse() != Ok(1.0)) {
            return Err(Problem::new("this Sealmark reads `schema_version: 1` only")
                .help("upgrade Sealmark, or set it to 1")
                .at(version.at));
        }
        let mut known = ROOT_KEYS.to_vec();
        let shared = part(root, &mut known)?;
        let mut shared_size = 0;
        for (key, value) in root.entries()? {
            let name = key.text();
            let holds_anchor = value.anchored && closest(name, known.iter().copied()).is_none();
            if known.contains(&name) {
                shared_size += if ROOT_KEYS.contains(&name) { 0 } else { value.size };
            } else if !(holds_anchor || name.starts_with("x-") || name == "$schema") {
                return Err(unknown_root_key(name, &known).at(key.at));
            }
        }
        let servers = servers(root)?;
        tree::check_size(root.size + shared_size * servers.len().saturating_sub(1))?;
        Ok(Self { servers, shared, ..Self::default() })
    }

    pub(super) fn lists(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    /// A server whose name is taken gets a number, since one file may hold several lists.
    pub(super) fn add(&mut self, (mut name, server): (Text, Server)) {
        if self.lists(&name.value) {
            let mut numbered = (2..=MAX_SERVERS).map(|number| format!("{}-{number}", name.value));
            let free = numbered.find(|numbered| !self.lists(numbered)).unwrap_or_default();
            self.warnings
                .push(name.problem(format!("there is another `{}`, so this one is called `{free}`", name.value)));
            name.value = free;
        }
        self.names.insert(name.value.clone());
        self.servers.push((name, server));
    }

    /// A scan of nothing must never look like a pass.
    pub(super) fn require_servers(&self, source: &Source) -> Result<(), Problem> {
        if !self.servers.is_empty() {
            return Ok(());
        }
        let reasons: String = self.warnings.iter().map(|warning| format!("\n  {}", source.mention(warning))).collect();
        Err(Problem::new(format!("{} lists no server to scan{reasons}", source.name)).help(match self.format {
            Format::Sealmark => "add one, such as `server: { command: node, args: [dist/index.js] }`",
            Format::Client => "add one, or enable one that is disabled",
        }))
    }

    /// The config's folder, or the project's for a client's file in a folder such as `.vscode`.
    pub(super) fn workspace(&self, file: &Path) -> PathBuf {
        let folder = file.parent().unwrap_or(file);
        let hidden = folder.file_name().is_some_and(|name| client::FOLDERS.iter().any(|known| name == *known));
        folder.parent().filter(|_| hidden && self.format == Format::Client).unwrap_or(folder).to_owned()
    }
}

/// Whether it is some other program's file. One of ours may hold settings alone, for use with `--start`.
fn is_foreign(root: &Node, source: &Source) -> bool {
    let mut known = ROOT_KEYS.to_vec();
    let _only_the_keys_count = part::<Settings>(root, &mut known);
    let Ok(entries) = root.entries() else { return true };
    let has = |key: &str| entries.iter().any(|(written, _)| written.text() == key);
    let is_stray = |(key, _): &tree::Entry| {
        !known.contains(&key.text()) && !["x-", "$"].iter().any(|start| key.text().starts_with(start))
    };
    !source.is_named_as_ours() && !ROOT_KEYS.into_iter().any(has) && entries.iter().any(is_stray)
}

fn unknown_root_key(name: &str, known: &[&str]) -> Problem {
    let problem = unknown_key(name, known);
    match name {
        "command" | "args" | "env" | "cwd" | "url" | "headers" | "files" | "source" | "rootless" | "name" => {
            problem.help(format!("`{name}` belongs to a server: indent it under `server:`"))
        }
        "active" | "yes" | "profile" | "fail_under" | "baseline" | "jobs" => {
            problem.help(format!("this is a flag only: pass `--{}`", name.replace('_', "-")))
        }
        _ => problem,
    }
}

fn servers(root: &Node) -> Result<Vec<(Text, Server)>, Problem> {
    let only = root.entries()?.iter().find(|(key, value)| key.text() == "server" && !value.is_null());
    let named = root.get("servers").map_or(Ok(&[][..]), Node::entries)?;
    match only {
        Some((key, _)) if !named.is_empty() => Err(Problem::new("the config has both `server` and `servers`")
            .help("give this server a name under `servers`")
            .at(key.at)),
        Some(entry) => Ok(vec![server(entry)?]),
        None => named.iter().map(server).collect(),
    }
}

pub(super) fn server((key, node): &tree::Entry) -> Result<(Text, Server), Problem> {
    let mut known = Vec::new();
    node.entries().map_err(|problem| problem.help("a server is a map with `command` or `url`, under its name"))?;
    let server = Server { launch: part(node, &mut known)?, settings: part(node, &mut known)? };
    if let Some((stray, _)) = node.entries()?.iter().find(|(key, _)| !known.contains(&key.text())) {
        return Err(unknown_key(stray.text(), &known).at(stray.at));
    }
    let name = match &server.launch.name {
        Some(name) if key.text() != "server" && name.value != key.text() => {
            return Err(name.problem("under `servers`, the key is the name").help("remove `name`"));
        }
        Some(name) => name.value.clone(),
        None => key.text().to_owned(),
    };
    Ok((Text { value: name, at: Some(key.at) }, server))
}
