//! One server of a client's file, under our names for its keys.

use regex::Captures;

use super::{is_entry, warn_of_our_keys};
use crate::config::document::{self, Document};
use crate::config::keys::Server;
use crate::config::located::Text;
use crate::config::problem::Problem;
use crate::config::tree::{Entry, Kind, Node};
use crate::pattern::pattern;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    Common,
    Codex,
    OpenCode,
    Zed,
}

/// Nothing for a server that is left out, of which the document is warned.
pub(super) fn read(
    (name, entry): &Entry,
    dialect: Dialect,
    document: &mut Document,
) -> Result<Option<(Text, Server)>, Problem> {
    warn_of_our_keys(entry, document);
    let mut warn =
        |message: &str| document.warnings.push(Problem::new(format!("`{}` {message}", name.text())).at(name.at));
    let says = |key, value| entry.get(key).and_then(Node::boolean) == Some(value);
    if says("disabled", true) || says("enabled", false) {
        warn("is disabled, so it is left out");
        return Ok(None);
    }
    if matches!(dialect, Dialect::Zed | Dialect::OpenCode) && !is_entry(entry) {
        warn("has no command or URL, as when an extension provides it, so it is left out");
        return Ok(None);
    }
    if entry.get("envFile").is_some() {
        warn("has an `envFile`, which is not read: list its variables under `env`");
    }
    if entry.get("type").is_some_and(|transport| transport.text() == "sse") {
        warn("uses the old HTTP+SSE transport; only Streamable HTTP is spoken");
    }
    let mut kept: Vec<Entry> = Vec::new();
    for (key, value) in entry.entries()?.iter().flat_map(translate) {
        if kept.iter().all(|(earlier, _)| earlier.text() != key.text()) {
            kept.push((key, value));
        }
    }
    let (name, mut server) = document::server(&(name.clone(), Node::new(entry.at, Kind::Map(kept.into()))))?;
    match dialect {
        Dialect::Codex => pass_variables(entry, &mut server)?,
        Dialect::OpenCode => {
            for text in server.launch.texts() {
                if text.value.contains("{file:") {
                    warn("takes a value from a `{file:...}`, which is not read: use `{env:NAME}`");
                }
                let ours = |found: &Captures| format!("${}", found[0].trim_start_matches('$'));
                text.value = pattern!(r"\$?\{env:\w+\}").replace_all(&text.value, ours).into_owned();
            }
        }
        Dialect::Common | Dialect::Zed => {}
    }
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
    Ok(Some((name, server)))
}

/// The entries that we would write for it: none for a key that we do not use.
fn translate((key, value): &Entry) -> Vec<Entry> {
    let entry = |name: &str, value: Node| (Node::new(key.at, Kind::Quoted(name.into())), value);
    let name = match (key.text(), &value.kind) {
        ("command", Kind::List(words)) if !words.is_empty() => {
            let args = (words.len() > 1).then(|| entry("args", Node::new(value.at, Kind::List(words[1..].into()))));
            return std::iter::once(entry("command", words[0].clone())).chain(args).collect();
        }
        // Zed once wrote `command: { path, args, env }`.
        ("command", Kind::Map(inner)) => {
            let program = value.get("path").map(|path| entry("command", path.clone()));
            return program.into_iter().chain(inner.iter().flat_map(translate)).collect();
        }
        (name @ ("command" | "args" | "env" | "cwd" | "url" | "headers"), _) => name,
        ("serverUrl" | "httpUrl", _) => "url",
        ("environment", _) => "env",
        ("http_headers", _) => "headers",
        _ => return Vec::new(),
    };
    let value = match &value.kind {
        Kind::Quoted(text) if text.is_empty() => return Vec::new(),
        Kind::Map(entries) => {
            Node::new(value.at, Kind::Map(entries.iter().filter(|(_, value)| !value.is_null()).cloned().collect()))
        }
        _ => value.clone(),
    };
    vec![entry(name, value)]
}

/// Codex names the variables that a server gets, where other clients write them into a value.
fn pass_variables(entry: &Node, server: &mut Server) -> Result<(), Problem> {
    for variable in entry.get("env_vars").map_or(Ok(&[][..]), Node::items)? {
        server.settings.sandbox.keep_env.0.push(variable.get("name").unwrap_or(variable).located());
    }
    let headers = &mut server.launch.headers;
    for (header, variable) in entry.get("env_http_headers").map_or(Ok(&[][..]), Node::entries)? {
        headers.insert(header.located(), variable.with_text(format!("${{{}}}", variable.text())));
    }
    if let Some(variable) = entry.get("bearer_token_env_var") {
        let value = variable.with_text(format!("Bearer ${{{}}}", variable.text()));
        headers.insert(variable.with_text("Authorization"), value);
    }
    Ok(())
}
