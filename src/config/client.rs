//! Finds the servers in the files of MCP clients and of the MCP registry.

mod entry;
mod projects;
mod registry;

use super::document::{Document, Format};
use super::problem::Problem;
use super::source::{Source, Syntax};
use super::tree::{Entry, Kind, Node};
use entry::Dialect;

/// Where projects keep such a file.
pub(crate) const FILES: [&str; 9] = [
    ".mcp.json",
    ".vscode/mcp.json",
    ".cursor/mcp.json",
    "mcp.json",
    ".codex/config.toml",
    "opencode.json",
    "opencode.jsonc",
    ".zed/settings.json",
    REGISTRY_FILE,
];
pub(crate) const REGISTRY_FILE: &str = "server.json";
/// The folders of a project in which clients keep their settings.
pub(super) const FOLDERS: [&str; 9] =
    [".vscode", ".cursor", ".claude", ".claude-plugin", ".gemini", ".roo", ".codex", ".opencode", ".zed"];
pub(crate) const EXPECTED: &str = "expected a sealmark.yaml; a client's file with its servers under `mcpServers`, \
    `servers`, `mcp`, `mcp_servers` or `context_servers`, or at the top level; or the registry's server.json";
/// Keys that no client has. Some have a `tools` or a `sandbox` of their own, with other keys inside.
const OUR_KEYS: [&str; 18] = [
    "schema_version",
    "checks",
    "probes",
    "explore",
    "accept",
    "packs",
    "sql_tools",
    "timeout_probe_sec",
    "rootless",
    "files",
    "tools.include",
    "tools.exclude",
    "tools.overrides",
    "sandbox.enabled",
    "sandbox.keep_env",
    "sandbox.allow_write",
    "sandbox.allow_connect",
    "server",
];

fn our_keys(node: &Node) -> impl Iterator<Item = (&'static str, &Node)> {
    OUR_KEYS.into_iter().filter_map(move |key| Some((key, key.split('.').try_fold(node, Node::get)?)))
}

/// Nothing if the file is not a client's.
pub(super) fn read(root: &Node, source: &Source) -> Result<Option<Document>, Problem> {
    let mut document = Document { format: Format::Client, ..Document::default() };
    if registry::read(root, &mut document) {
        return Ok(Some(document));
    }
    let (mut lists, projects) = (lists(root, source)?, projects::of(root));
    if !lists.is_empty() || !projects.is_empty() {
        warn_of_our_keys(root, &mut document);
    } else if let Some(entries) = top_level(root, source) {
        lists.push((Dialect::Common, entries));
    } else {
        return Ok(None);
    }
    for (dialect, entries) in lists {
        for listed in entries {
            if let Some(server) = entry::read(listed, dialect, &mut document)? {
                document.add(server);
            }
        }
    }
    projects::read(&projects, &mut document)?;
    Ok(Some(document))
}

type List<'a> = (Dialect, Vec<&'a Entry>);

/// Each map of servers that the file has. One file may serve several clients.
fn lists<'a>(root: &'a Node, source: &Source) -> Result<Vec<List<'a>>, Problem> {
    let keys = [("mcpServers", Dialect::Common), ("mcp_servers", Dialect::Codex), ("context_servers", Dialect::Zed)];
    let mut lists = Vec::new();
    for (key, dialect) in keys {
        if let Some(servers) = root.get(key) {
            lists.push((dialect, servers.entries()?.iter().collect()));
        }
    }
    if let Some(mcp) = root.get("mcp").filter(|mcp| !mcp.anchored).and_then(|mcp| mcp.entries().ok()) {
        // VS Code's settings and OpenCode from version 2 keep them one level down, beside other settings.
        let nested = mcp.iter().find(|(key, value)| key.text() == "servers" && !is_entry(value));
        let is_listed = |value: &Node| is_entry(value) || nested.is_none() && value.get("enabled").is_some();
        let inner = nested.map_or(Ok(&[][..]), |(_, servers)| servers.entries())?;
        let entries: Vec<_> = inner.iter().chain(mcp.iter().filter(|(_, value)| is_listed(value))).collect();
        if nested.is_some() || source.syntax() == Syntax::Json || !entries.is_empty() {
            lists.push((Dialect::OpenCode, entries));
        }
    }
    if let Some(servers) = root.get("servers") {
        let entries = servers.entries().unwrap_or_default().iter().map(|(_, entry)| entry);
        let is_ours = source.is_named_as_ours() || entries.chain([root]).flat_map(our_keys).next().is_some();
        if !lists.is_empty() || !is_ours {
            lists.push((Dialect::Common, servers.entries()?.iter().collect()));
        }
    }
    Ok(lists)
}

/// A plugin lists its servers with no key around them.
fn top_level<'a>(root: &'a Node, source: &Source) -> Option<Vec<&'a Entry>> {
    let maps: Vec<_> = root.entries().ok()?.iter().filter(|(_, value)| matches!(value.kind, Kind::Map(_))).collect();
    let is_plugins = |(key, value): &&Entry| {
        let could_be_ours = key.text() == "server" && value.get("type").is_none() || key.text().starts_with("x-");
        is_entry(value) && !could_be_ours
    };
    (!source.is_named_as_ours() && root.get("servers").is_none() && maps.iter().any(is_plugins)).then_some(maps)
}

/// Whether it says how to start or reach a server.
fn is_entry(node: &Node) -> bool {
    let says = |key| node.get(key).is_some_and(|value| !value.is_null() && !is_entry(value));
    ["command", "url", "serverUrl", "httpUrl"].into_iter().any(says)
}

fn warn_of_our_keys(node: &Node, document: &mut Document) {
    for (key, value) in our_keys(node) {
        let message = format!("`{key}` is ignored in a client's file; `sealmark init` writes one where it counts");
        document.warnings.push(Problem::new(message).at(value.at));
    }
}
