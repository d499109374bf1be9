//! The user's own calls and the checks made of them.

use std::collections::HashSet;

use regex::Regex;
use serde_json::Value;

use super::{Resolver, confined};
use crate::checks;
use crate::config::keys;
use crate::config::located::{Located, OneOrMany, Text};
use crate::config::problem::{Position, Problem};
use crate::config::summary::needs_exploration;
use crate::config::{CustomCheck, Expectation, Placeholder, Probe, ProbeArgs, Template};
use crate::pattern::Pattern;

impl Resolver<'_> {
    pub(super) fn probes(&mut self, settings: &keys::Settings) -> Result<Vec<Probe>, Problem> {
        let (probes, explores) = (&settings.probes, settings.explore.as_ref().is_some_and(|explore| explore.on));
        let mut ids = HashSet::new();
        for id in probes.iter().filter_map(|probe| Some(&probe.check.as_ref()?.id)) {
            let is_plain = id.value.chars().all(|next| next.is_ascii_alphanumeric() || "-_.".contains(next));
            if !is_plain || !(1..=64).contains(&id.value.len()) {
                return Err(id
                    .problem("this is not a check id")
                    .help("use up to 64 letters, digits, `-`, `_` and `.`"));
            }
            // A config may have used an id such as `sql-injection` before exploration brought a check of that name.
            let is_taken = checks::find(&id.value).is_some_and(|check| explores || !needs_exploration(check.pack));
            if is_taken || !ids.insert(&id.value) {
                let problem = id.problem(format!("there is already a check `{}`", id.value));
                return Err(problem.help("choose another id").focus(&id.value));
            }
        }
        probes.iter().map(|probe| self.probe(probe)).collect()
    }

    fn probe(&mut self, probe: &keys::Probe) -> Result<Probe, Problem> {
        let args = self.arguments(&Value::Object(probe.args.value.clone()), probe.args.at)?;
        if args.mentions(Placeholder::Workspace) {
            return Err(probe
                .args
                .problem("a probe may not aim at `{workspace}`, which is your real folder")
                .help("use `{sandbox}`, and stage what the call needs with `files`")
                .focus("{workspace}"));
        }
        let check = match (&probe.check, &probe.expect) {
            (None, None) => None,
            (None, Some(expect)) => {
                return Err(expect.problem("`expect` needs a `check`").help("add `check: { id: my-check }` beside it"));
            }
            (Some(check), None) => {
                return Err(check.id.problem("`check` needs an `expect`").help("add `expect: { is_error: true }`"));
            }
            (Some(check), Some(expect)) => Some(CustomCheck {
                id: check.id.value.clone(),
                label: check.label.clone().unwrap_or_else(|| check.id.value.clone()),
                critical: check.critical,
                expect: self.expectation(expect, &args)?,
            }),
        };
        Ok(Probe { tool: probe.tool.value.clone(), args, check, origin: self.origin(&probe.tool) })
    }

    fn arguments(&mut self, value: &Value, at: Option<Position>) -> Result<ProbeArgs, Problem> {
        Ok(match value {
            Value::String(text) => ProbeArgs::Text(self.any_template(text, at)?),
            Value::Array(items) => {
                ProbeArgs::List(items.iter().map(|item| self.arguments(item, at)).collect::<Result<_, _>>()?)
            }
            Value::Object(entries) => {
                let entries = entries.iter().map(|(name, item)| Ok((name.clone(), self.arguments(item, at)?)));
                ProbeArgs::Object(entries.collect::<Result<_, Problem>>()?)
            }
            other => ProbeArgs::Other(other.clone()),
        })
    }

    fn expectation(&mut self, written: &Located<keys::Expect>, args: &ProbeArgs) -> Result<Expectation, Problem> {
        let keys::Expect { is_error, text, files, listener } = &written.value;
        let unchanged = files.unchanged.0.iter().filter_map(|path| match path.value.to_lowercase().as_str() {
            "true" | "yes" => Some(Text { value: Placeholder::Sandbox.to_string(), at: path.at }),
            "false" | "no" => None,
            _ => Some(path.clone()),
        });
        let unchanged = OneOrMany(unchanged.collect());
        let lists = [&text.matches, &text.not_matches, &unchanged, &files.created, &files.absent];
        if is_error.is_none() && listener.is_none() && lists.iter().all(|list| list.0.is_empty()) {
            return Err(written
                .problem("this `expect` asks for nothing, so the check could never fail")
                .help("give `is_error`, `text`, `files` or `listener`"));
        }
        if listener.is_some() && !args.mentions(Placeholder::Listener) {
            return Err(written
                .problem("`listener` is expected of a call that is not told where the listener is")
                .help("use `{listener}` in `args`")
                .focus("listener"));
        }
        Ok(Expectation {
            is_error: *is_error,
            text_matches: self.patterns(&text.matches)?,
            text_not_matches: self.patterns(&text.not_matches)?,
            files_unchanged: self.watched(&unchanged)?,
            files_created: self.watched(&files.created)?,
            files_absent: self.watched(&files.absent)?,
            listener_hit: *listener,
        })
    }

    fn watched(&mut self, paths: &OneOrMany<Text>) -> Result<Vec<Template>, Problem> {
        let folders = [Placeholder::Sandbox, Placeholder::Canary, Placeholder::SandboxHome, Placeholder::SqlitePath];
        paths.0.iter().map(|path| confined(self.any_template(&path.value, path.at)?, path, &folders)).collect()
    }

    fn patterns(&mut self, patterns: &OneOrMany<Text>) -> Result<Vec<Regex>, Problem> {
        patterns.0.iter().map(|pattern| self.pattern(pattern)).collect()
    }

    /// A reply is matched with paths and tokens written as placeholders, so `{token}` in a pattern is that text.
    /// A variable's value is matched as text too.
    fn pattern(&mut self, pattern: &Text) -> Result<Regex, Problem> {
        // The first two alternatives step over what a backslash has claimed, such as `\p{greek}`.
        static TEXT: Pattern = Pattern::new(
            r"\\[pPbxu]\{|\\.|(?<variable>\$?\$\{[A-Za-z_](?:[^{}]|\{[^{}]*\})*\})|(?<placeholder>\{[a-z_]+\})",
        );
        let (mut source, mut done) = (String::new(), 0);
        for found in TEXT.captures_iter(&pattern.value) {
            let text = match (found.name("variable"), found.name("placeholder")) {
                (Some(variable), _) => self.any_template(variable.as_str(), pattern.at)?.unfilled(),
                (_, Some(placeholder)) => placeholder.as_str().to_owned(),
                _ => continue,
            };
            source.extend([&pattern.value[done..found.get_match().start()], &regex::escape(&text)]);
            done = found.get_match().end();
        }
        Regex::new(&(source + &pattern.value[done..])).map_err(|error| {
            let reason = error.to_string();
            let reason = reason.lines().last().unwrap_or_default().trim_start_matches("error: ");
            let help = "put a backslash before a character such as `(` or `[` to match it as text";
            pattern.problem(format!("not a regular expression: {reason}")).help(help)
        })
    }
}
