//! Reads the server lists of MCP clients: `.mcp.json`, VS Code's, Cursor's, Claude Desktop's and their like.

use super::document::{self, Document, Format};
use super::problem::Problem;
use super::source::Source;
use super::tree::{Entry, Kind, Node};

/// Where projects keep such a file.
pub(crate) const FILES: [&str; 4] = [".mcp.json", ".vscode/mcp.json", ".cursor/mcp.json", "mcp.json"];
/// The folders of a project in which clients keep their settings.
pub(super) const FOLDERS: [&str; 5] = [".vscode", ".cursor", ".claude", ".gemini", ".roo"];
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

/// The map of servers, if this is a client's file.
pub(super) fn servers<'a>(root: &'a Node, source: &Source) -> Option<&'a Node> {
    let is_ours = |servers: &Node| {
        let entries = servers.entries().unwrap_or_default().iter().map(|(_, entry)| entry);
        !source.is_json()
            || source.name.rsplit('/').next().is_some_and(|file| file.contains("sealmark"))
            || entries.chain([root]).flat_map(our_keys).next().is_some()
    };
    let settings_file = || root.get("mcp")?.get("servers");
    root.get("mcpServers").or_else(settings_file).or_else(|| root.get("servers").filter(|servers| !is_ours(servers)))
}

pub(super) fn read(root: &Node, servers: &Node) -> Result<Document, Problem> {
    let mut document = Document { format: Format::Client, ..Document::default() };
    for (key, value) in servers.entries()?.iter().map(|(_, entry)| entry).chain([root]).flat_map(our_keys) {
        let message = format!("`{key}` is ignored in a client's file; `sealmark init` writes one where it counts");
        document.warnings.push(Problem::new(message).at(value.at));
    }
    for (name, entry) in servers.entries()? {
        let says = |key, value| entry.get(key).and_then(Node::boolean) == Some(value);
        let warning = |message: &str| Problem::new(format!("`{}` {message}", name.text())).at(name.at);
        if says("disabled", true) || says("enabled", false) {
            document.warnings.push(warning("is disabled, so it is left out"));
            continue;
        }
        if entry.get("envFile").is_some() {
            document.warnings.push(warning("has an `envFile`, which is not read: list its variables under `env`"));
        }
        if entry.get("type").is_some_and(|transport| transport.text() == "sse") {
            document.warnings.push(warning("uses the old HTTP+SSE transport; only Streamable HTTP is spoken"));
        }
        let kept = entry.entries()?.iter().filter_map(translate).collect();
        let (name, mut server) = document::server(&(name.clone(), Node::new(entry.at, Kind::Map(kept))))?;
        let launch = &mut server.launch;
        // Windows clients need `cmd /c` to start `npx`; it means nothing elsewhere.
        if let (Some(command), [switch, _, ..]) = (&launch.command, launch.args.as_slice())
            && matches!(command.value.to_lowercase().as_str(), "cmd" | "cmd.exe")
            && switch.value.eq_ignore_ascii_case("/c")
        {
            launch.command = launch.args.drain(..2).next_back();
        }
        // Clients ignore the keys of the transport that they do not use.
        if launch.command.is_none() {
            (launch.args, launch.env, launch.cwd) = Default::default();
        }
        if launch.url.is_none() {
            launch.headers.clear();
        }
        document.servers.push((name, server));
    }
    Ok(document)
}

/// The entry under our name for it, or nothing for a key that we do not use.
fn translate((key, value): &Entry) -> Option<Entry> {
    let name = match key.text() {
        name @ ("command" | "args" | "env" | "cwd" | "url" | "headers") => name,
        "serverUrl" | "httpUrl" => "url",
        _ => return None,
    };
    let value = match &value.kind {
        Kind::Quoted(text) if text.is_empty() => return None,
        Kind::Map(entries) => {
            Node::new(value.at, Kind::Map(entries.iter().filter(|(_, value)| !value.is_null()).cloned().collect()))
        }
        _ => value.clone(),
    };
    Some((Node::new(key.at, Kind::Quoted(name.into())), value))
}
