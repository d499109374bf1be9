//! Writes a valid call for each tool that no pack reaches into a config, leaving every existing line as it is.

use serde_json::Value;

use crate::config::yaml_scalar;
use crate::config::{Plan, Secrets, ServerPlan, Template};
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
    /// How the entry begins, by which a second run knows it even when it is commented out.
    opening: String,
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
        calls.retain(|call| !known.iter().any(|line| line.contains(&call.opening)));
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
    let newline = if config.contains("\r\n") { "\r\n" } else { "\n" };
    Added { text: lines.join(newline) + newline, ..added }
}

fn calls(server: &ServerPlan, survey: &Survey, secrets: &Secrets) -> Vec<Call> {
    let is_probed = |name: &str| server.probes.iter().any(|probe| probe.tool == name);
    let uncovered = survey.run.not_covered.iter().filter(|entry| !is_probed(&entry.tool));
    let call = |name: &str, risk| {
        let tool = survey.tools.iter().find(|tool| tool.name() == name).filter(|tool| !tool.excluded)?;
        let args = tool.arguments(&Filling::new(safe_values()));
        let caution = if args.is_some() { caution(tool, risk) } else { Some("fill in its arguments".to_owned()) };
        let opening = format!("- {{ tool: {},", flow(&name.into(), str::to_owned));
        let args = args.map_or_else(|| "{}".to_owned(), |args| flow(&args, literal));
        let entry = secrets.redact(&format!("{opening} args: {args} }}"));
        let line = caution.as_ref().map_or_else(|| entry.clone(), |caution| format!("# {entry}  # {caution}"));
        Some(Call { opening, line, enabled: caution.is_none() })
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

/// One line of YAML, with `prepare` applied to each text value.
fn flow(value: &Value, prepare: fn(&str) -> String) -> String {
    let text = |text: &str| inert::json(&yaml_scalar(text));
    match value {
        Value::String(string) => text(&prepare(string)),
        Value::Array(items) => {
            format!("[{}]", items.iter().map(|item| flow(item, prepare)).collect::<Vec<_>>().join(", "))
        }
        Value::Object(entries) if !entries.is_empty() => {
            let entries = entries.iter().map(|(key, item)| format!("{}: {}", text(key), flow(item, prepare)));
            format!("{{ {} }}", entries.collect::<Vec<_>>().join(", "))
        }
        other => other.to_string(),
    }
}

/// The lines that hold the value of a key.
struct Block {
    start: usize,
    end: usize,
    indent: usize,
}

fn indent_of(line: &str) -> usize {
    line.len() - line.trim_start_matches(' ').len()
}

fn is_content(line: &str) -> bool {
    !line.trim().is_empty() && !line.trim_start().starts_with('#')
}

impl Block {
    /// Nothing if the value stands on the key's own line, or has an anchor through which others would get the calls.
    fn under(lines: &[String], key: usize) -> Option<Self> {
        let line = lines.get(key)?;
        line.split(" #").next().filter(|written| written.trim_end().ends_with(':'))?;
        let (start, outer) = (key + 1, indent_of(line));
        let is_inside = |line: &String| {
            let is_item = line.trim_start().trim_start_matches("# ").starts_with("- ");
            indent_of(line) > outer || indent_of(line) == outer && is_item
        };
        let below = lines[start..].iter().take_while(|line| is_inside(line) || !is_content(line));
        let inside: Vec<_> = (start..).zip(below).filter(|(_, line)| is_inside(line)).collect();
        let first = inside.iter().map(|(_, line)| *line).find(|line| is_content(line));
        let end = inside.last().map_or(start, |(index, _)| index + 1);
        let is_flow = first.is_some_and(|line| line.trim_start().starts_with(['{', '[']));
        (!is_flow).then(|| Self { start, end, indent: first.map_or(outer + 2, |line| indent_of(line)) })
    }

    /// In a server's block: the line before which entries go, the `probes:` line if there is none yet, and their indent.
    fn place_for_probes(&self, lines: &[String]) -> Option<(usize, Option<String>, usize)> {
        let heading = format!("{}probes:", " ".repeat(self.indent));
        match (self.start..self.end).find(|index| lines[*index].starts_with(&heading)) {
            Some(key) => Self::under(lines, key).map(|list| (list.end, None, list.indent)),
            None => Some((self.end, Some(heading), self.indent + 2)),
        }
    }
}
