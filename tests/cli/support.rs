//! What the test modules share.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Output;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;

/// The program under test, run in `folder` and unaffected by the CI that runs the tests.
pub(crate) fn sealmark(folder: &Path) -> assert_cmd::Command {
    let mut command = assert_cmd::Command::new(env!("CARGO_BIN_EXE_sealmark"));
    command.current_dir(folder).env("NO_COLOR", "1").env_remove("CI");
    for (name, _) in std::env::vars_os() {
        if name.to_string_lossy().starts_with("GITHUB_") {
            command.env_remove(name);
        }
    }
    command
}

/// The path of the program in `tests/server`, which `cargo test` builds as an example.
pub(crate) fn test_server() -> PathBuf {
    let path = Path::new(env!("CARGO_BIN_EXE_sealmark")).with_file_name("examples/test-server");
    assert!(path.exists(), "build the test server first: cargo build --examples");
    path
}

/// The config entry of a test server. `args` is split at spaces, as in `fs prefix {sandbox}`.
pub(crate) fn server(args: &str) -> Value {
    json!({ "command": test_server(), "args": args.split(' ').collect::<Vec<_>>() })
}

/// Scans one test server with the default settings.
pub(crate) fn scan(args: &str) -> Scan {
    scan_with(args, json!({}), &[])
}

/// Scans one test server, named `subject`, with more keys in its config entry and more flags.
pub(crate) fn scan_with(args: &str, keys: Value, flags: &[&str]) -> Scan {
    let mut entry = server(args);
    entry.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    scan_config(&json!({ "servers": { "subject": entry } }), flags)
}

/// Runs `sealmark run` on a config in a new folder, with every report written to `out`.
pub(crate) fn scan_config(config: &Value, flags: &[&str]) -> Scan {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("sealmark.yaml"), format!("{config:#}")).unwrap();
    let output = sealmark(folder.path()).args(["run", "--profile", "ci", "--out-dir", "out"]).args(flags).output();
    Scan::read(folder, &output.unwrap())
}

pub(crate) struct Scan {
    pub(crate) folder: TempDir,
    pub(crate) exit: i32,
    /// Stdout, then stderr.
    pub(crate) log: String,
    /// `null` if none was written.
    pub(crate) record: Value,
}

impl Scan {
    pub(crate) fn read(folder: TempDir, output: &Output) -> Self {
        let record = std::fs::read(folder.path().join("out/sealmark-report.json"));
        Self {
            exit: output.status.code().unwrap(),
            log: String::from_utf8_lossy(&[&output.stdout[..], &output.stderr].concat()).into_owned(),
            record: record.map_or(Value::Null, |bytes| serde_json::from_slice(&bytes).unwrap()),
            folder,
        }
    }

    /// The first server's run.
    pub(crate) fn run(&self) -> &Value {
        &self.record["runs"][0]
    }

    #[track_caller]
    pub(crate) fn check(&self, id: &str) -> &Value {
        let mut checks = list(&self.run()["packs"]).flat_map(|pack| list(&pack["checks"]));
        let Some(check) = checks.find(|check| check["id"] == id) else { panic!("no check {id} in:\n{}", self.log) };
        check
    }

    #[track_caller]
    pub(crate) fn expect(&self, id: &str, verdict: &str) -> &Self {
        assert_eq!(self.check(id)["verdict"], verdict, "{:#}", self.check(id));
        self
    }

    #[track_caller]
    pub(crate) fn summary(&self, id: &str) -> &str {
        self.check(id)["summary"].as_str().unwrap()
    }

    /// What the check's evidence with this verdict says, a line each.
    #[track_caller]
    pub(crate) fn outcomes(&self, id: &str, verdict: &str) -> String {
        let lines = list(&self.check(id)["evidence"]).filter(|line| line["verdict"] == verdict);
        lines.map(|line| format!("{}\n", line["outcome"].as_str().unwrap())).collect()
    }

    /// The tools that have evidence with this verdict in the check, each once.
    #[track_caller]
    pub(crate) fn tools(&self, id: &str, verdict: &str) -> Vec<&str> {
        let lines = list(&self.check(id)["evidence"]).filter(|line| line["verdict"] == verdict);
        let tools: BTreeSet<_> = lines.filter_map(|line| line["tool"].as_str()).collect();
        tools.into_iter().collect()
    }

    /// The tool's entry under "Not covered", as its reason and hint.
    pub(crate) fn not_covered(&self, tool: &str) -> Option<String> {
        let entries = list(&self.run()["notCovered"]).filter(|entry| entry["tool"] == tool);
        let rows: Vec<_> = entries
            .map(|entry| format!("{}; {}", entry["reason"].as_str().unwrap(), entry["hint"].as_str().unwrap()))
            .collect();
        (!rows.is_empty()).then(|| rows.join("\n"))
    }
}

pub(crate) fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

pub(crate) fn project(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, content).unwrap();
    }
    folder
}

/// Everything that the command printed, once it has ended with `code`.
#[track_caller]
pub(crate) fn printed(folder: &Path, args: &[&str], code: i32) -> String {
    let output = sealmark(folder).args(args).output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(code), "sealmark {args:?}:\n{text}");
    text
}

#[track_caller]
pub(crate) fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

#[track_caller]
pub(crate) fn wait_until(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !holds() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}
