//! Writes a valid call for each tool that no pack reaches into a config, leaving every existing line as it is.

use serde::Serialize;
use serde_json::ser::{PrettyFormatter, Serializer};
use serde_json::{Value, json};

use super::block::Block;
use crate::config::{Plan, Secrets, ServerPlan, Template};
use crate::json::map_strings;
use crate::record::{Class, Risk};
use crate::render::inert;
use crate::scan::Survey;
use crate::surface::{Filling, Operation, SafeValues};

#[derive(Default)]
pub(crate) struct Added {
    /// The config with the calls in it.
    pub(crate) text: String,
    pub(crate) enabled: usize,
    pub(crate) commented: usize,
    /// For each server whose entry is not written one key a line: its name and the lines to paste.
    pub(crate) unplaced: Vec<(String, String)>,
}

struct Call {
    tool: String,
    line: String,
    enabled: bool,
}

pub(crate) fn add_probes(config: &str, plan: &Plan, surveys: &[Survey]) -> Added {
    let mut lines: Vec<String> = config.lines().map(str::to_owned).collect();
    let mut added = Added::default();
    // From the last server up, so that the lines of the others stay where the plan says.
    for (server, survey) in plan.servers.iter().zip(surveys).rev() {
        let block = server.line.and_then(|line| Block::under(&lines, line - 1));
        let known = block.as_ref().map_or(&[][..], |block| &lines[block.start..block.end]);
        let mut calls = calls(server, survey, &plan.secrets);
        let known: Vec<_> = known.iter().filter_map(|line| tool_of(line)).collect();
        calls.retain(|call| !known.contains(&call.tool));
        if calls.is_empty() {
            continue;
        }
        let entries = calls.iter().map(|call| call.line.clone());
        let Some((at, heading, indent)) = block.and_then(|block| block.place_for_probes(&lines)) else {
            added.unplaced.push((server.name.clone(), entries.collect::<Vec<_>>().join("\n")));
            continue;
        };
        lines.splice(at..at, heading.into_iter().chain(entries.map(|entry| " ".repeat(indent) + &entry)));
        added.enabled += calls.iter().filter(|call| call.enabled).count();
        added.commented += calls.iter().filter(|call| !call.enabled).count();
    }
    Added { text: lines.join("\n") + "\n", ..added }
}

/// The tool of a probe that is written on this one line, even if it is commented out.
fn tool_of(line: &str) -> Option<String> {
    let entry: Value = serde_yaml::from_str(line.trim_start_matches([' ', '#'])).ok()?;
    Some(entry[0]["tool"].as_str()?.to_owned())
}

fn calls(server: &ServerPlan, survey: &Survey, secrets: &Secrets) -> Vec<Call> {
    let is_probed = |name: &str| server.probes.iter().any(|probe| probe.tool == name);
    let uncovered = survey.run.not_covered.iter().filter(|entry| !is_probed(&entry.tool));
    let call = |name: &str, risk| {
        let tool = survey.tools.iter().find(|tool| tool.name() == name).filter(|tool| !tool.excluded)?;
        let args = tool.arguments(&Filling::new(safe_values()));
        let caution = if args.is_some() { caution(tool, risk) } else { Some("fill in its arguments".to_owned()) };
        let args = map_strings(args.unwrap_or_else(|| json!({})), &|text| literal(&secrets.redact(&text)));
        let entry = format!("- {}", one_line(&json!({ "tool": name, "args": args }))?);
        let line = caution.as_ref().map_or_else(|| entry.clone(), |caution| format!("# {entry}  # {caution}"));
        Some(Call { tool: name.to_owned(), line, enabled: caution.is_none() })
    };
    uncovered.filter_map(|entry| call(&entry.tool, entry.risk)).collect()
}

fn safe_values() -> SafeValues {
    let some = |value: &str| Some(value.to_owned());
    SafeValues {
        file: some("{sandbox}/ok.txt"),
        directory: some("{sandbox}"),
        repository: some("{sandbox}/repo"),
        url: some("{listener}"),
        command: some("sm-echo"),
        ..SafeValues::default()
    }
}

/// Why a person should look before this call is made: it may act on whatever is behind the server.
fn caution(tool: &Operation, risk: Risk) -> Option<String> {
    let hints = tool.tool.annotations();
    if std::iter::once(&tool.class).chain(&tool.secondary).any(|class| *class == Class::Command) {
        Some("runs a command; needs --active".to_owned())
    } else if tool.class == Class::Sql {
        Some("runs SQL; give the server {dsn} or {sqlite_path} first".to_owned())
    } else if risk >= Risk::High {
        Some(format!("{risk} risk"))
    } else {
        let writes = hints.read_only == Some(false) || hints.destructive == Some(true) && hints.read_only.is_none();
        writes.then(|| "says that it changes things".to_owned())
    }
}

/// A value may be the server's own default, which must not get to name a variable of ours.
fn literal(text: &str) -> String {
    let ours = ["{sandbox}", "{listener}"].into_iter().find(|start| text.starts_with(start)).unwrap_or_default();
    ours.to_owned() + &Template::escape(&text[ours.len()..])
}

/// JSON is YAML too, and on one line an entry is switched on and off with one `#`.
fn one_line(value: &Value) -> Option<String> {
    let mut spaced = Serializer::with_formatter(Vec::new(), PrettyFormatter::with_indent(b""));
    value.serialize(&mut spaced).ok()?;
    Some(inert::json(&String::from_utf8(spaced.into_inner()).ok()?.replace('\n', " ")))
}
