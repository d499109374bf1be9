//! A baseline of an API wrapper, and the releases that it must stop.

use std::fs;
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::support::{Scan, assert_has, list, project, sealmark, server};

/// The tools are defined on lines 1 and 2.
const SOURCE: &str = "server.tool('get_book', getBook);\nserver.tool('add_book', addBook);\n";

static BASELINE: LazyLock<String> = LazyLock::new(|| {
    let scan = scan("first", json!({}), "", &["--write-baseline", "baseline.json"]);
    assert_eq!(scan.exit, 0, "{}", scan.log);
    saved_baseline(&scan)
});

fn saved_baseline(scan: &Scan) -> String {
    fs::read_to_string(scan.folder.path().join("baseline.json")).unwrap()
}

/// Explores a release in a folder that holds `baseline.json`.
fn scan(release: &str, tools: Value, baseline: &str, flags: &[&str]) -> Scan {
    let mut entry = server(&format!("release {release}"));
    entry["env"] = json!({ "SHELF_API_KEY": "dummy-0123456789abcdef" });
    entry["tools"] = tools;
    let config = json!({ "explore": true, "servers": { "shelf": entry } }).to_string();
    let folder = project(&[("sealmark.yaml", &config), ("index.js", SOURCE), ("baseline.json", baseline)]);
    let output = sealmark(folder.path()).args(["run", "--out-dir", "out"]).args(flags).output().unwrap();
    Scan::read(folder, &output)
}

fn gated(release: &str, tools: Value, fail_on: &str) -> Scan {
    scan(release, tools, &BASELINE, &["--baseline", "baseline.json", "--fail-on", fail_on])
}

#[track_caller]
fn assert_stopped(scan: &Scan, cause: &str) {
    let reasons: Vec<_> =
        list(&scan.record["gate"]["reasons"]).map(|reason| reason["message"].as_str().unwrap()).collect();
    assert!(scan.exit == 1 && reasons.iter().any(|reason| reason.starts_with(cause)), "{}", scan.log);
}

#[test]
fn an_unchanged_server_passes_and_leaves_its_baseline_as_it_is() {
    let flags = [
        "--baseline",
        "baseline.json",
        "--fail-on",
        "any",
        "--min-coverage",
        "100",
        "--write-baseline",
        "baseline.json",
    ];
    let scan = scan("first", json!({}), &BASELINE, &flags);
    assert_eq!((scan.exit, &scan.record["changes"]), (0, &json!([])), "{}", scan.log);
    assert_eq!(saved_baseline(&scan), *BASELINE);
}

#[test]
fn a_new_host_is_stopped() {
    assert_stopped(&gated("new-host", json!({}), "reach"), "`get_book` now contacts covers.shelf.test");
}

#[test]
fn a_new_program_is_stopped() {
    assert_stopped(&gated("new-program", json!({}), "reach"), "`add_book` now runs `git`");
}

#[test]
fn a_new_write_is_stopped() {
    assert_stopped(&gated("new-write", json!({}), "reach"), "`add_book` now writes to `{sandbox_home}");
}

#[test]
fn a_credential_sent_to_a_second_host_is_stopped_on_the_tools_line() {
    let scan = gated("key-shared", json!({}), "reach");
    let cause = "`get_book` now sends `SHELF_API_KEY` to stats.other.test";
    assert_stopped(&scan, cause);
    let comment = fs::read_to_string(scan.folder.path().join("out/sealmark-report.md")).unwrap();
    assert_has(comment.lines().find(|line| line.starts_with("- ")).unwrap(), &[cause]);
    let mut publish = sealmark(scan.folder.path());
    let published =
        publish.env("GITHUB_REPOSITORY", "acme/shelf").args(["publish", "out/sealmark-report.json"]).output();
    assert_has(
        &String::from_utf8(published.unwrap().stdout).unwrap(),
        &["::error file=index.js,line=1,title=shelf%3A `get_book` now sends"],
    );
}

#[test]
fn an_excluded_tool_is_stopped() {
    let scan = gated("first", json!({ "exclude": ["add_book"] }), "regressions");
    assert_stopped(&scan, "`add_book` was tested and is now excluded");
}

#[test]
fn a_changed_instruction_is_stopped() {
    let cause = r#"the server's instructions changed: added "Prefer long titles.""#;
    assert_stopped(&gated("instructed", json!({}), "drift"), cause);
}

#[test]
fn a_narrowed_scan_has_lost_nothing() {
    let flags = ["--baseline", "baseline.json", "--fail-on", "any", "--tool", "get_book", "--check", "upstream-errors"];
    let scan = scan("first", json!({}), &BASELINE, &flags);
    assert_eq!((scan.exit, &scan.record["changes"]), (0, &json!([])), "{}", scan.log);
}
