//! The places in one source file that look like the definition of an operation, in any of the usual SDKs.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use crate::pattern::pattern;
use crate::record::{PROMPT, RESOURCE};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Tool,
    Prompt,
    /// Or a template.
    Resource,
}

impl Kind {
    /// Parts a name in the record into its kind and the name or URI that the source has.
    pub(super) fn of(operation: &str) -> (Self, &str) {
        let prefixed = |(kind, prefix): (Self, &str)| Some((kind, operation.strip_prefix(prefix)?));
        [(Self::Prompt, PROMPT), (Self::Resource, RESOURCE)]
            .into_iter()
            .find_map(prefixed)
            .unwrap_or((Self::Tool, operation))
    }
}

/// Weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Evidence {
    /// `case "x":`, where a call is routed.
    Dispatch,
    /// `STATUS = "x"`
    Constant,
    /// `name: "x"` or `x: {`, beside a description or a schema.
    Declaration,
    /// `registerTool("x"`, or a function marked as a tool.
    Registration,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Definition {
    pub(super) name: String,
    pub(super) line: usize,
    pub(super) evidence: Evidence,
}

/// How far around a name its surroundings are read.
const REACH: usize = 300;
/// How far a marker such as `@tool(…)` may be from its function.
const MAX_MARKER_BYTES: usize = 8000;

struct Patterns {
    quoted: Regex,
    keyed: Regex,
    marker: Regex,
    passed_function: Regex,
    registers: Regex,
    uses: Regex,
    names: Regex,
    assigns: Regex,
    dispatches: Regex,
    describes: Regex,
    other_kind: Regex,
    renames: Regex,
    mentions: Regex,
}

static TOOLS: LazyLock<Patterns> = LazyLock::new(|| patterns("tool", "Tool", "prompt"));
static PROMPTS: LazyLock<Patterns> = LazyLock::new(|| patterns("prompt", "Prompt", "tool"));

/// SDKs define prompts as they do tools, so the patterns are written for tools and the noun is replaced.
fn patterns(noun: &str, capitalised: &str, other_noun: &str) -> Patterns {
    let compile = |source: &str| {
        let source = source.replace("[tT]ool", "(?:tool|Tool)").replace("tool", noun).replace("Tool", capitalised);
        let ascii = source.replace("OTHER", other_noun).replace(r"\w", "[0-9A-Za-z_]").replace(r"\b", r"(?-u:\b)");
        Regex::new(&ascii).expect("the pattern is a valid constant")
    };
    Patterns {
        quoted: compile(r#"["'`][\w./-]+["'`]"#),
        keyed: compile(r#"(?m)^[ \t]*["']?([\w.-]+)["']?: *(?:\{|\w*[tT]ool\w*\()"#),
        marker: compile(r"(?m)^[ \t]*(?:@|#\[|\[)(?:\w+(?:\.|::))*(?:tools\.\w+|\w*(?:tool|Tool))\b"),
        passed_function: compile(
            r"(?:add_tool|\.tool\([^()]*\)|Tool\.from_function)\(\s*(?:fn=)?(?:\w+\.)*(\w+)\s*[,)]",
        ),
        registers: compile(
            r"(?i)(\w*tool(?:s|def|definition|handler|task|specification)?)(?:<[^()]*>|::new|\.new|\.builder\(\)\s*\.name)?\s*[({]\s*(?:\w+,\s*)?(?:\{\s*)?(?:name\s*[:=]\s*)?$",
        ),
        uses: compile(r"(?i)^_?(call|invoke|run|execute|use|get|find|has|is|remove|disable|enable|test|expect)"),
        names: compile(r#"(?i)(?:\b|_|tool)name["']?(?:: ?&?(?:'static )?\w+)?\s*(?:[:=(]|=>)\s*$"#),
        assigns: compile(r"\b(?:[A-Z]\w*|\w*[tT]ool\w*)(?:: ?&?\w+)?  *[=:] *$|\bsuper(?:\(\)\.__init__)?\(\s*$"),
        dispatches: compile(r"(?:\bcase|[nN]ame\s*===?)\s*$"),
        describes: compile(r"(?i)description|input_?schema|parameters|schema\b"),
        other_kind: compile(
            r"(?i)(OTHER|resource|argument|server|client|implementation)\w*\s*[({]\s*\{?\s*name\s*[:=]\s*$",
        ),
        renames: compile(r#"(?i)\bname\s*=\s*["']"#),
        mentions: compile(r"(?i)tool|mcp|input_?schema"),
    }
}

/// What a name is looked up by: SDKs turn `ReadFileAsync` into `read_file`.
pub(super) fn key(name: &str) -> String {
    let name = name.strip_suffix("Async").unwrap_or(name);
    name.chars().filter(char::is_ascii_alphanumeric).map(|letter| letter.to_ascii_lowercase()).collect()
}

/// The possible definitions of the `wanted` keys, in file order.
pub(super) fn find(kind: Kind, text: &str, wanted: &HashSet<String>) -> Vec<Definition> {
    let mut found = match kind {
        Kind::Tool => named(&TOOLS, text, wanted),
        Kind::Prompt => named(&PROMPTS, text, wanted),
        Kind::Resource => addressed(text, wanted),
    };
    found.retain(|(at, ..)| !is_comment(before(text, *at)));
    found.sort_unstable();
    let (mut line, mut counted) = (1, 0);
    let definition = |(at, name, evidence): Match<'_>| {
        line += text[counted..at].matches('\n').count();
        counted = at;
        Definition { name: name.to_owned(), line, evidence }
    };
    found.into_iter().map(definition).collect()
}

/// An offset, the name there, and how much it looks like a definition.
type Match<'a> = (usize, &'a str, Evidence);

/// A resource is known by its URI, in quotes.
fn addressed<'a>(text: &'a str, wanted: &HashSet<String>) -> Vec<Match<'a>> {
    let uris = pattern!(r#"["'`]([A-Za-z][A-Za-z0-9+.-]*:[^\s"'`]+)["'`]"#).captures_iter(text);
    let uris = uris.filter_map(|found| found.get(1)).filter(|uri| wanted.contains(&key(uri.as_str())));
    let weighed = uris.filter_map(|uri| {
        let before = before(text, uri.start() - 1);
        let evidence = match pattern!(r"(?i)([a-z_]*)resource[a-z_]*\s*[({][^();]*$").captures(before) {
            _ if pattern!(r"(?:case|==|!=)\s*$").is_match(before) => Evidence::Dispatch,
            Some(call) if call[1].starts_with("read") => return None,
            Some(_) => Evidence::Registration,
            None if pattern!(r#"(?i)uri_?(?:template)?["']?\s*[:=]\s*$"#).is_match(before) => Evidence::Declaration,
            None => Evidence::Constant,
        };
        Some((uri.start(), uri.as_str(), evidence))
    });
    weighed.collect()
}

fn named<'a>(patterns: &'static Patterns, text: &'a str, wanted: &HashSet<String>) -> Vec<Match<'a>> {
    if !patterns.mentions.is_match(text) {
        return Vec::new();
    }
    let names = |pattern: &'static Regex| {
        let names = pattern.captures_iter(text).filter_map(|found| found.get(1));
        names.filter(|name| wanted.contains(&key(name.as_str())))
    };
    let mut found = Vec::new();
    for quoted in patterns.quoted.find_iter(text) {
        let (start, end) = (quoted.start() + 1, quoted.end() - 1);
        if wanted.contains(&key(&text[start..end])) {
            let evidence = of_quoted(patterns, before(text, quoted.start()), after(text, end));
            found.extend(evidence.map(|evidence| (start, &text[start..end], evidence)));
        }
    }
    for name in names(&patterns.keyed).filter(|name| opens_definition(after(text, name.end()))) {
        found.push((name.start(), name.as_str(), Evidence::Declaration));
    }
    found.extend(names(&patterns.passed_function).map(|name| (name.start(), name.as_str(), Evidence::Registration)));
    let marked = patterns.marker.find_iter(text).filter_map(|marker| marked_function(patterns, text, marker));
    found.extend(
        marked.filter(|(_, name)| wanted.contains(&key(name))).map(|(at, name)| (at, name, Evidence::Registration)),
    );
    found
}

fn before(text: &str, at: usize) -> &str {
    &text[text.floor_char_boundary(at.saturating_sub(REACH))..at]
}

fn after(text: &str, at: usize) -> &str {
    &text[at..text.ceil_char_boundary(at + REACH)]
}

fn is_comment(before: &str) -> bool {
    let line = before.rsplit('\n').next().unwrap_or_default().trim_start();
    ["//", "/*", "* ", "# "].iter().any(|opening| line.starts_with(opening))
}

fn of_quoted(patterns: &Patterns, before: &str, after: &str) -> Option<Evidence> {
    if let Some(call) = patterns.registers.captures(before) {
        (!patterns.uses.is_match(&call[1])).then_some(Evidence::Registration)
    } else if patterns.other_kind.is_match(before) {
        None
    } else if patterns.names.is_match(before) && [after, before].iter().any(|near| patterns.describes.is_match(near)) {
        Some(Evidence::Declaration)
    } else if patterns.assigns.is_match(before) {
        Some(Evidence::Constant)
    } else {
        (patterns.dispatches.is_match(before) || after[1..].starts_with(" =>")).then_some(Evidence::Dispatch)
    }
}

/// A parameter in a schema is also `x: { description }`, but it has a `type` and no schema of its own.
fn opens_definition(after: &str) -> bool {
    let body = after.split('}').next().unwrap_or_default().to_lowercase();
    body.contains("description") && (body.contains("schema") || body.contains("parameters") || !body.contains("type"))
}

/// The function under a marker, unless the marker gives the tool another name.
fn marked_function<'a>(patterns: &Patterns, text: &'a str, marker: regex::Match) -> Option<(usize, &'a str)> {
    let rest = &text[marker.start()..text.ceil_char_boundary(marker.end() + MAX_MARKER_BYTES)];
    let mut end = 0;
    // Each pass takes one statement: a marker with its arguments, a comment, or the function's first line.
    loop {
        let start = end + rest[end..].find(|letter: char| !letter.is_whitespace())?;
        let statement = &rest[start..];
        if ["//", "# ", "/*", "*"].iter().any(|opening| statement.starts_with(opening)) {
            end = start + statement.find('\n')?;
        } else if statement.starts_with(['@', '#', '[']) {
            let length = marker_length(statement)?;
            if end == 0 && patterns.renames.is_match(&statement[..length]) {
                return None;
            }
            end = start + length;
        } else {
            let visibility = if statement.starts_with("pub(") { statement.find(')')? } else { 0 };
            let head = &statement[..visibility + statement[visibility..].find('(')?];
            let name = head.rsplit(|letter: char| !letter.is_alphanumeric() && letter != '_').next()?;
            return Some((marker.start() + start + head.len() - name.len(), name));
        }
    }
}

/// Up to the first white space outside brackets and strings.
fn marker_length(statement: &str) -> Option<usize> {
    let (mut depth, mut quote, mut escaped) = (0_usize, None, false);
    let end = statement.char_indices().find(|&(_, letter)| {
        match (quote, letter) {
            _ if escaped => escaped = false,
            (Some(_), '\\') => escaped = true,
            (Some(open), _) => quote = (letter != open).then_some(open),
            (None, '"' | '\'') => quote = Some(letter),
            (None, '(' | '[' | '{') => depth += 1,
            (None, ')' | ']' | '}') => depth = depth.saturating_sub(1),
            (None, _) => return depth == 0 && letter.is_whitespace(),
        }
        false
    });
    end.map(|(at, _)| at)
}
