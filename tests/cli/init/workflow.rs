//! `sealmark init --ci github`.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::json;

use super::{SDK, WORKFLOW, yaml};
use crate::support::{printed, project};

fn git(folder: &Path, line: &str) {
    let mut git = Command::new("git");
    git.args(["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]).args(line.split(' '));
    assert!(git.current_dir(folder).env("GIT_CONFIG_GLOBAL", "/dev/null").output().unwrap().status.success(), "{line}");
}

#[test]
fn the_workflow_builds_the_project_and_has_the_permissions() {
    let manifest = format!(r#"{{ "main": "a.js", "scripts": {{ "build": "tsc" }}, {SDK} }}"#);
    let folder = project(&[("app/package.json", &manifest), ("app/package-lock.json", "")]);
    git(folder.path(), "init");
    printed(&folder.path().join("app"), &["init", "--ci", "github"], 0);
    let job = &yaml(folder.path(), WORKFLOW)["jobs"]["scan"];
    for permission in ["checks", "pull-requests", "security-events"] {
        assert_eq!(job["permissions"][permission], "write");
    }
    assert_eq!(job["steps"][0]["with"]["persist-credentials"], false);
    let own = [
        json!({ "run": "npm ci && npm run build", "working-directory": "app" }),
        json!({ "uses": "sealmark/action@v0", "with": { "working-directory": "app" } }),
    ];
    assert_eq!(job["steps"].as_array().unwrap()[1..], own);
    assert!(fs::read_to_string(folder.path().join(WORKFLOW)).unwrap().contains("# annotations\n      checks: write"));
}

#[test]
fn the_workflow_runs_on_the_default_branch() {
    for (lines, expected) in [
        (&["init -b stable"][..], "stable"),
        (&["init -b master", "commit --allow-empty -m first", "switch -c topic"], "master"),
        (&["init -b main", "symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/release/2"], "release/2"),
    ] {
        let folder = project(&[]);
        lines.iter().for_each(|line| git(folder.path(), line));
        printed(folder.path(), &["init", "--from", "notes", "--ci", "github"], 0);
        assert_eq!(yaml(folder.path(), WORKFLOW)["on"]["push"]["branches"], json!([expected]));
    }
}

#[test]
fn the_workflow_uses_a_baseline_that_is_there() {
    let record = include_str!("../../data/record-0.1.0.json");
    let folder = project(&[(".github/mcp-baseline.json", record), ("baseline.json", r#"{ "of": "another tool" }"#)]);
    printed(folder.path(), &["init", "--from", "notes", "--ci", "github"], 0);
    let scan = &yaml(folder.path(), WORKFLOW)["jobs"]["scan"]["steps"][1];
    assert_eq!(scan["with"], json!({ "baseline": ".github/mcp-baseline.json" }));
}
