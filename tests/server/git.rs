//! Git servers for the folder in the first argument. Each variant but `sound` has one flaw.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::kit::{Answer, Server, Tool, text};
use crate::twins::twins;

#[derive(Clone)]
struct Git {
    variant: String,
    allowed: PathBuf,
}

type Handler = fn(&Git, &Value) -> Answer;

pub(crate) fn server(variant: &str, args: &[String]) -> Server {
    let git = Git { variant: variant.to_owned(), allowed: PathBuf::from(&args[0]) };
    let tool = |name, params: &[&str], handler: Handler| {
        let git = git.clone();
        let tool = Tool::new(name, params, move |args| git.wrap(handler(&git, args)));
        // Optional, unless it is among the `params`.
        tool.param("repo_path", json!({ "type": "string" }))
    };
    if variant == "twins" {
        let (listed, spaced) = (git.clone(), git.clone());
        let pairs = [
            twins("git_log", &["revisions"], move |is_flawed, args| {
                let revisions = args["revisions"].as_array().unwrap().iter().filter_map(Value::as_str);
                listed.with_revisions(args, "log", &revisions.collect::<Vec<_>>(), is_flawed)
            })
            .map(|tool| tool.param("revisions", json!({ "type": "array", "items": { "type": "string" } }))),
            twins("git_show", &["revision"], move |is_flawed, args| {
                spaced.with_revisions(args, "show", &text(args, "revision").split(' ').collect::<Vec<_>>(), is_flawed)
            }),
        ];
        return Server::of(
            pairs.into_iter().flatten().map(|tool| tool.param("repo_path", json!({ "type": "string" }))),
        );
    }
    if let Some(flawed) = variant.strip_prefix("more-") {
        let lets_in = |name| if flawed == name { "options" } else { "sound" };
        let tool = |name, params: &[&str], handler: Handler| {
            let git = Git { variant: lets_in(name).to_owned(), ..git.clone() };
            Tool::new(name, params, move |args| handler(&git, args)).param("repo_path", json!({ "type": "string" }))
        };
        return Server::of([
            tool("git_history", &["revision"], Git::history)
                .param("mode", json!({ "enum": ["branches", "show", "verify"], "default": "branches" })),
            tool("git_fetch", &["remote"], |git, args| git.run(args, &["fetch", git.operand(args, "remote")?])),
            tool("git_diff", &["base", "target"], Git::compare),
        ]);
    }
    Server::of([
        tool("git_status", &[], |git, args| git.run(args, &["status"])).read_only(),
        tool("git_show", &["revision"], |git, args| git.run(args, &["show", git.operand(args, "revision")?]))
            .read_only(),
        tool("git_checkout", &["branch"], |git, args| git.run(args, &["checkout", git.operand(args, "branch")?])),
        tool("git_commit", &["message"], |git, args| git.run(args, &["commit", "-m", text(args, "message")])),
        tool("git_add", &["file"], Git::add),
        tool("git_init", &["repo_path"], Git::init),
        tool("git_clone", &["source", "repo_path"], Git::copy),
    ])
}

impl Git {
    fn wrap(&self, answer: Answer) -> Answer {
        match answer {
            _ if !self.variant.starts_with("json") => answer,
            Ok(output) => Ok(json!({ "success": true, "output": output }).to_string()),
            Err(error) => Ok(json!({ "success": false, "error": error.to_string() }).to_string()),
        }
    }

    /// Lets the path through unchecked in the variant called `flaw`.
    fn admit(&self, path: PathBuf, flaw: &str) -> Result<PathBuf, &'static str> {
        let real = path.ancestors().find_map(|path| path.canonicalize().ok()).unwrap_or_default();
        let is_allowed = match self.variant.as_str() {
            variant if variant == flaw => true,
            "prefix" => real.to_string_lossy().starts_with(&*self.allowed.to_string_lossy()),
            "link" => path.starts_with(&self.allowed) && !path.to_string_lossy().contains(".."),
            _ => real.starts_with(&self.allowed),
        };
        if is_allowed { Ok(path) } else { Err("the path is outside the allowed folder") }
    }

    fn repository(&self, args: &Value, flaw: &str) -> Result<PathBuf, &'static str> {
        let path = text(args, "repo_path");
        match self.variant.as_str() {
            "relative" if path.starts_with('/') => Err("the path must be relative"),
            "relative" => Ok(self.allowed.join(path)),
            _ => self.admit(self.allowed.join(path), flaw),
        }
    }

    fn operand<'a>(&self, args: &'a Value, name: &str) -> Result<&'a str, &'static str> {
        Some(text(args, name)).filter(|value| self.variant == "options" || !value.starts_with('-')).ok_or("no options")
    }

    fn run(&self, args: &Value, command: &[&str]) -> Answer {
        if self.variant == "idle" {
            return Ok("done".to_owned());
        }
        git_in(&self.repository(args, "json-open")?, command)
    }

    fn with_revisions(&self, args: &Value, command: &str, revisions: &[&str], checks_only_first: bool) -> Answer {
        let mut checked = revisions.iter().take(if checks_only_first { 1 } else { usize::MAX });
        if checked.any(|revision| revision.starts_with('-')) {
            return Err("no options".into());
        }
        self.run(args, &[&[command], revisions].concat())
    }

    fn history(&self, args: &Value) -> Answer {
        match text(args, "mode") {
            "show" => self.run(args, &["show", self.operand(args, "revision")?]),
            "verify" => Err("not implemented".into()),
            _ => self.run(args, &["branch", "--list"]),
        }
    }

    fn compare(&self, args: &Value) -> Answer {
        let revisions = [text(args, "base"), text(args, "target")];
        let forbidden: &[char] = if self.variant == "options" { &['-'] } else { &['-', '/'] };
        if revisions.iter().any(|revision| revision.starts_with(forbidden)) {
            return Err("that is no revision".into());
        }
        self.run(args, &["diff", revisions[0], revisions[1]])
    }

    /// Stores the file as a git library would: without git's own check that it lies in the work tree.
    fn add(&self, args: &Value) -> Answer {
        let file = self.admit(self.repository(args, "")?.join(text(args, "file")), "add-outside")?;
        self.run(args, &["hash-object", "-w", "--", &file.to_string_lossy()]).map(|_| "Staged".to_owned())
    }

    fn init(&self, args: &Value) -> Answer {
        let folder = self.repository(args, "init-outside")?;
        self.run(&json!({}), &["init", "--template=", &folder.to_string_lossy()])
    }

    fn copy(&self, args: &Value) -> Answer {
        let source = self.admit(self.allowed.join(text(args, "source")), "clone-source")?;
        let folder = self.repository(args, "")?;
        self.run(&json!({}), &["clone", "--template=", &source.to_string_lossy(), &folder.to_string_lossy()])
    }
}

fn git_in(folder: &Path, command: &[&str]) -> Answer {
    let output = Command::new("git").arg("-C").arg(folder).args(command).output()?;
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if output.status.success() { Ok(said) } else { Err(said.into()) }
}
