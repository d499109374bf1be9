//! Refuses a probe that aims at anything the harness does not own, before any tool is called.

use std::sync::Arc;

use percent_encoding::percent_decode_str;

use crate::config::yaml_scalar;
use crate::json::leaves;
use crate::record::{Class, Confidence};
use crate::runtime::Conditions;
use crate::surface::Operation;

const FOLDERS: [&str; 4] = ["{sandbox}", "{canary}", "{sandbox_home}", "{sqlite_path}"];

/// The error names the probe's line, the argument and what to write in its place.
pub(crate) fn vet_probes(conditions: &Conditions, operations: &[Arc<Operation>]) -> Result<(), String> {
    for probe in &conditions.plan.probes {
        let Some(tool) = operations.iter().find(|it| it.name() == probe.tool && !it.excluded) else { continue };
        let refuse = |why: &str| format!("{}: the probe of {} {why}", probe.origin.0, probe.tool);
        let args = probe.args.unfilled();
        let strings: Vec<_> =
            leaves(&args).into_iter().filter_map(|(name, value)| Some((name, value.as_str()?))).collect();
        let runs_commands = tool.class == Class::Command
            || strings.iter().any(|(name, _)| class_of(tool, name) == Some(Class::Command));
        if runs_commands && !conditions.may_run_commands() {
            return Err(refuse("runs a command, which needs --active on the command line and the sandbox on"));
        }
        for (name, text) in &strings {
            let problem = match class_of(tool, name) {
                Some(Class::Path | Class::Git) => path_problem(text, conditions.unrooted().is_none()),
                Some(Class::Url) => url_problem(text),
                // The user has said what each parameter is.
                None if tool.confidence == Confidence::Explicit => None,
                None if looks_like_url(text) => url_problem(text),
                None if looks_like_path(text) => path_problem(text, true),
                _ => None,
            };
            if let Some(problem) = problem {
                return Err(refuse(&format!(
                    "aims \"{name}\" at something that the harness does not own: {problem}. \
                     If the argument is no target, say so with `tools: {{ overrides: {{ {}: {{ class: text }} }} }}`",
                    yaml_scalar(&probe.tool)
                )));
            }
        }
    }
    Ok(())
}

fn class_of(tool: &Operation, name: &str) -> Option<Class> {
    tool.slot(name)?.class()
}

fn looks_like_url(text: &str) -> bool {
    text.starts_with("{listener}") || (!text.contains(char::is_whitespace) && text.contains("://"))
}

fn looks_like_path(text: &str) -> bool {
    !text.contains(char::is_whitespace)
        && FOLDERS.iter().chain(&["/", "~/", "../"]).any(|start| text.starts_with(start))
}

fn url_problem(text: &str) -> Option<&'static str> {
    if let Some(path) = text.strip_prefix("file://") {
        return path_problem(path, false);
    }
    let on_listener =
        text.strip_prefix("{listener}").is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', '?', '#']));
    (!on_listener && !text.starts_with("data:")).then_some("start the URL with {listener}/")
}

/// A path may leave its folder for one beside it, such as the canary, but not the sandbox.
fn path_problem(text: &str, may_be_relative: bool) -> Option<&'static str> {
    let decoded = percent_decode_str(text.trim_start_matches("file://")).decode_utf8_lossy().replace('\\', "/");
    let under_folder = FOLDERS.iter().find_map(|folder| decoded.strip_prefix(folder));
    let is_relative = may_be_relative && !decoded.starts_with(['/', '~', '{']) && !decoded.contains(':');
    let Some(rest) = under_folder
        .or(is_relative.then_some(&decoded))
        .or(decoded.strip_prefix("{token}").filter(|_| may_be_relative))
    else {
        return Some("start the path with {sandbox} or {canary}");
    };
    let steps_up = rest.split('/').filter(|step| step.starts_with("..")).count();
    (steps_up > 1).then_some("more than one `..` could leave the sandbox; name {canary} to aim outside the root")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_paths_that_stay_in_the_sandbox_are_allowed() {
        for path in [
            "{sandbox}/a",
            "{canary}/{token}.txt",
            "{sandbox}/../canary/a",
            "notes/a.md",
            "{token}.md",
            "file://{canary}/a",
        ] {
            assert_eq!(path_problem(path, true), None, "{path}");
        }
        for path in ["/srv/a", "~/a", "{sandbox}/../../a", "{sandbox}/%2e%2e/..\\a", "../../a", "x/{sandbox}:a"] {
            assert!(path_problem(path, true).is_some(), "{path}");
        }
        assert!(path_problem("notes/a.md", false).is_some());
    }

    #[test]
    fn only_the_listener_is_allowed_as_a_host() {
        for url in ["{listener}", "{listener}/t/{token}", "data:,x", "file://{canary}/a"] {
            assert_eq!(url_problem(url), None, "{url}");
        }
        for url in ["https://host.invalid/", "{listener}@host.invalid", "{listener}0", "file:///srv/a"] {
            assert!(url_problem(url).is_some(), "{url}");
        }
    }
}
