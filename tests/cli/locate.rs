//! Where findings point: a tool's definition, else the config, the workflow or a manifest.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{list, project, sealmark, server, test_server};

const SERVER: &str = "fs sound {sandbox}";

/// A git repository that tracks these files.
fn repository(files: &[(&str, &str)]) -> TempDir {
    let folder = project(files);
    for args in [["init", "--quiet"], ["add", "."]] {
        assert!(Command::new("git").args(args).current_dir(&folder).status().unwrap().success());
    }
    folder
}

fn write(folder: &Path, path: &str, content: &str) {
    let file = folder.join(path);
    fs::create_dir_all(file.parent().unwrap()).unwrap();
    fs::write(file, content).unwrap();
}

/// A config with one server a line, from line 2, for each source.
fn config(sources: &[&str]) -> String {
    let lines = sources.iter().enumerate().map(|(index, source)| {
        let mut entry = server(SERVER);
        entry["source"] = (*source).into();
        format!("  server{index}: {entry}\n")
    });
    format!("servers:\n{}", lines.collect::<String>())
}

fn record(command: &mut assert_cmd::Command) -> Value {
    let output = command.args(["--pack", "core", "--format", "json"]).output().unwrap();
    serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{}", String::from_utf8_lossy(&output.stderr)))
}

fn location<'a>(run: &'a Value, tool: &str) -> &'a Value {
    &list(&run["classification"]).find(|row| row["tool"] == tool).unwrap()["location"]
}

#[test]
fn a_tool_is_found_in_tracked_code_relative_to_the_repository() {
    let registration = "server.registerTool('read_file', {});\n";
    let folder = repository(&[
        ("app/sealmark.yaml", &config(&["."])),
        ("app/dist/index.js", registration),
        ("app/src/index.test.ts", registration),
        ("app/src/tools.ts", "const tools = [\n  { name: 'read_file', description: 'Reads' },\n];\n"),
    ]);
    write(folder.path(), "app/src/untracked.ts", "server.tool('write_file');");
    let record = record(sealmark(&folder.path().join("app")).arg("run"));
    let run = &record["runs"][0];
    assert_eq!(record["configFile"], "app/sealmark.yaml");
    assert_eq!(run["location"], json!({ "path": "app/sealmark.yaml", "line": 2 }));
    assert_eq!(*location(run, "read_file"), json!({ "path": "app/src/tools.ts", "line": 2 }));
    assert_eq!(*location(run, "write_file"), Value::Null);
}

#[test]
fn each_server_has_its_own_source_and_a_tie_gives_no_location() {
    let definition = "@mcp.tool()\ndef read_file(path): ...\n";
    let folder = repository(&[
        ("sealmark.yaml", &config(&["a", "b", "."])),
        ("a/main.py", definition),
        ("b/main.py", definition),
    ]);
    let record = record(sealmark(folder.path()).arg("run"));
    let paths: Vec<_> = list(&record["runs"]).map(|run| location(run, "read_file")["path"].as_str()).collect();
    assert_eq!(paths, [Some("a/main.py"), Some("b/main.py"), None]);
}

#[test]
fn an_installed_package_is_no_definition_even_if_it_is_tracked_and_named_as_the_source() {
    let folder = repository(&[
        ("sealmark.yaml", &config(&[".", "tools/lib/files"])),
        ("tools/pyvenv.cfg", ""),
        ("tools/lib/files/main.py", "@mcp.tool()\ndef read_file(path): ...\n"),
    ]);
    let record = record(sealmark(folder.path()).arg("run"));
    assert_eq!(list(&record["runs"]).map(|run| location(run, "read_file")).collect::<Vec<_>>(), [&Value::Null; 2]);
}

#[test]
fn a_committed_baseline_is_no_definition() {
    let baseline = include_str!("../data/record-0.1.0.json");
    let folder = repository(&[("sealmark.yaml", &config(&["."])), ("baseline.json", baseline)]);
    assert_eq!(*location(&record(sealmark(folder.path()).arg("run"))["runs"][0], "read_file"), Value::Null);
}

#[test]
fn without_a_config_the_workflow_or_a_manifest_stands_for_the_server() {
    let folder = repository(&[("package.json", "{}")]);
    let arguments = ["run", "--start", &format!("'{}' {SERVER}", test_server().display())];
    assert_eq!(record(sealmark(folder.path()).args(arguments))["runs"][0]["location"]["path"], "package.json");

    let reference = "octo/app/.github/workflows/ci.yml@refs/heads/main";
    let record = record(sealmark(folder.path()).args(arguments).env("GITHUB_WORKFLOW_REF", reference));
    assert_eq!(record["runs"][0]["location"]["path"], ".github/workflows/ci.yml");
}
