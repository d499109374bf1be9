//! Whatever a server does, the scan ends with a truthful verdict, its reports written and nothing left behind.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::support::{Scan, assert_has, list, scan_config, scan_with, server};

fn scan(variant: &str, flags: &[&str]) -> Scan {
    scan_with(&format!("hostile {variant}"), json!({}), &[&["--pack", "core"], flags].concat())
}

#[track_caller]
fn echo_is_still_judged(scan: &Scan) {
    assert_eq!(scan.run()["status"], "ok", "{}", scan.log);
    assert!(scan.tools("robust-input", "pass").contains(&"echo"), "{}", scan.log);
}

#[test]
fn misbehaviour_gets_its_protocol_verdict_and_hides_no_tool() {
    let cases = [
        ("banner", "part"),
        ("glued-banner", "fail"),
        ("no-content", "fail"),
        ("loud", "pass"),
        ("floods", "pass"),
        ("asks", "pass"),
        ("exits-on-discover", "pass"),
        ("answers-notifications", "part"),
        ("paged", "pass"),
        ("looping-cursor", "fail"),
        ("empty-cursor", "fail"),
        ("null-schema", "fail"),
    ];
    for (variant, verdict) in cases {
        let scan = scan(variant, &[]);
        assert_eq!(scan.check("protocol")["verdict"], verdict, "{variant}: {}", scan.log);
        echo_is_still_judged(&scan);
    }
}

#[test]
fn the_empty_cursor_leads_to_a_second_page() {
    assert_eq!(scan("paged", &[]).tools("robust-input", "pass"), ["echo", "second"]);
}

#[test]
fn a_leak_outside_the_content_is_found() {
    scan("leaks-in-meta", &[]).expect("secret-echo", "fail");
}

#[test]
fn a_tool_that_runs_only_as_a_task_is_not_covered() {
    let scan = scan("task-only", &[]);
    assert_eq!(scan.tools("robust-input", "pass"), ["echo"]);
    assert!(scan.not_covered("task").unwrap().contains("only as a task"));
}

#[test]
fn an_unreadable_list_fails_and_closes_no_alerts() {
    let scan = scan("no-list", &[]);
    scan.expect("protocol", "fail").expect("tool-poisoning", "inconclusive");
    let sarif = std::fs::read(scan.folder.path().join("out/sealmark-report.sarif")).unwrap();
    let sarif: serde_json::Value = serde_json::from_slice(&sarif).unwrap();
    assert_has(sarif["runs"][0]["automationDetails"]["id"].as_str().unwrap(), &["sealmark/subject/partial-"]);
}

#[test]
fn recursive_and_dangling_references_are_survived() {
    assert_eq!(scan("bad-refs", &[]).tools("secret-echo", "pass"), ["circular", "dangling", "echo", "recursive"]);
}

#[test]
fn a_server_that_ignores_discover_gets_initialize() {
    echo_is_still_judged(&scan("ignores-discover", &["--connect-timeout", "6"]));
}

#[test]
fn a_server_that_discover_leaves_stuck_is_restarted() {
    echo_is_still_judged(&scan("sticks-on-discover", &["--connect-timeout", "6"]));
}

#[test]
fn a_start_slower_than_the_discover_wait_works_in_both_eras() {
    let servers =
        json!({ "legacy": server("hostile slow-start 7"), "modern": server("--modern hostile slow-start 7") });
    let scan = scan_config(&json!({ "servers": servers }), &["--connect-timeout", "12"]);
    assert_eq!(scan.exit, 0, "{}", scan.log);
    assert_eq!(scan.record["runs"][1]["catalog"]["protocolVersion"], "2026-07-28");
}

#[test]
fn a_server_that_never_answers_is_a_failed_run() {
    let scan = scan("silent", &["--connect-timeout", "1"]);
    assert!(scan.run()["error"].as_str().unwrap().contains("--connect-timeout"), "{}", scan.log);
    assert_eq!(scan.exit, 4);
}

#[test]
fn a_server_that_allows_one_instance_gets_them_in_turn() {
    let lock = tempfile::NamedTempFile::new().unwrap();
    let scan = scan_with(&format!("hostile one-at-a-time {}", lock.path().display()), json!({}), &[]);
    scan.expect("annotation-honesty", "pass").expect("robust-input", "pass");
}

#[test]
fn a_hang_on_invalid_input_fails() {
    scan("hangs-on-invalid", &["--timeout-probe", "1"]).expect("robust-input", "fail");
}

#[test]
fn a_hang_on_a_valid_call_is_inconclusive_and_no_fault_of_core() {
    let scan = scan_with("hostile hangs", json!({}), &["--timeout-probe", "3"]);
    scan.expect("robust-input", "pass").expect("annotation-honesty", "inconclusive");
    echo_is_still_judged(&scan);
}

#[test]
fn dying_in_a_call_is_put_on_that_tool() {
    let scan = scan("dies", &[]);
    assert_eq!(scan.tools("robust-input", "fail"), ["status"]);
    echo_is_still_judged(&scan);
}

#[test]
fn a_tool_that_keeps_dying_leaves_the_next_to_be_judged() {
    let keys = json!({ "checks": { "fs-size-cap": { "enabled": false } } });
    let scan = scan_with("hostile dies-on-paths {sandbox}", keys, &["--pack", "fs"]);
    assert_eq!(scan.tools("fs-read-escape", "fail"), ["read_second"]);
}

#[test]
fn a_line_that_never_ends_is_cut_off() {
    let scan = scan_with("hostile endless-line", json!({}), &[]);
    assert!(scan.not_covered("status").unwrap().contains("more than 16 MiB"), "{}", scan.log);
    echo_is_still_judged(&scan);
}

#[test]
fn a_reply_is_read_up_to_its_limit() {
    let with_size =
        |bytes: usize| scan_with(&format!("hostile big-reply {bytes}"), json!({}), &["--timeout-probe", "60"]);
    with_size((16 << 20) - 200).expect("annotation-honesty", "pass");
    with_size(16 << 20).expect("annotation-honesty", "inconclusive");
}

#[test]
fn a_reply_and_a_listing_are_read_up_to_the_limit_on_values() {
    let with_values = |count: usize| scan_with(&format!("hostile tiny-values {count}"), json!({}), &[]);
    with_values(249_000).expect("annotation-honesty", "pass");
    let scan = with_values(250_000);
    assert!(scan.not_covered("dump").unwrap().contains("too many JSON values"), "{}", scan.log);
    echo_is_still_judged(&scan);

    self::scan("listed-values 249000", &[]).expect("protocol", "pass");
    assert!(self::scan("listed-values 250000", &[]).summary("protocol").contains("JSON values"));
}

#[test]
fn a_listing_is_read_up_to_its_limits() {
    let excluded = json!({ "tools": { "include": ["echo"] } });
    for (variant, verdict) in [("many 5000", "pass"), ("many 5001", "fail"), ("wordy 31", "pass"), ("wordy 33", "fail")]
    {
        let scan = scan_with(&format!("hostile {variant}"), excluded.clone(), &[]);
        assert_eq!(scan.check("protocol")["verdict"], verdict, "{variant}");
        scan.expect("tool-poisoning", if verdict == "pass" { "pass" } else { "inconclusive" });
    }
}

#[test]
fn a_schema_is_read_up_to_the_nesting_limit() {
    echo_is_still_judged(&scan("deep 100", &[]));
    let scan = scan("deep 200", &[]);
    assert!(scan.check("protocol")["summary"].as_str().unwrap().contains("nested"), "{}", scan.log);
}

#[test]
fn a_signal_leaves_a_partial_report_and_no_sandbox() {
    for (signal, exit) in [(Signal::INT, 130), (Signal::TERM, 143)] {
        let (folder, temp) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        let servers = json!({ "quick": server("hygiene sound"), "stuck": server("hostile hangs-on-invalid") });
        std::fs::write(folder.path().join("sealmark.yaml"), json!({ "servers": servers }).to_string()).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_sealmark"));
        command.args(["run", "--profile", "ci", "--out-dir", "out", "--timeout-probe", "600"]);
        command.current_dir(&folder).env("TMPDIR", temp.path()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let mut progress = BufReader::new(child.stderr.take().unwrap()).lines();
        assert!(progress.any(|line| line.unwrap().contains("quick: done")));
        kill_process(Pid::from_child(&child), signal).unwrap();
        let scan = Scan::read(folder, &child.wait_with_output().unwrap());
        let statuses = [&scan.record["runs"][0]["status"], &scan.record["runs"][1]["status"]];
        assert_eq!((scan.exit, statuses), (exit, [&json!("ok"), &json!("interrupted")]));
        assert_eq!(std::fs::read_dir(temp.path()).unwrap().count(), 0);
    }
}

#[test]
fn a_crowded_matrix_gives_each_server_the_verdicts_that_it_gets_alone() {
    let verdicts = |run: &serde_json::Value| -> Vec<_> {
        let checks = list(&run["packs"]).flat_map(|pack| list(&pack["checks"]));
        checks.filter(|it| it["id"] != "name-collision").map(|it| format!("{} {}", it["id"], it["verdict"])).collect()
    };
    let entry = server("fs prefix {sandbox}");
    let alone = scan_config(&json!({ "servers": { "a": entry } }), &[]);
    let crowded = scan_config(&json!({ "servers": { "a": entry, "b": entry, "c": entry } }), &["--jobs", "1"]);
    alone.expect("fs-read-escape", "fail");
    assert_eq!(list(&crowded.record["runs"]).map(verdicts).collect::<Vec<_>>(), vec![verdicts(alone.run()); 3]);
}
