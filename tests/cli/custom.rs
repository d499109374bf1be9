//! The user's own probes.

use serde_json::{Value, json};

use crate::support::{Scan, assert_has, scan_with};

fn scan(probes: Value, flags: &[&str]) -> Scan {
    scan_with("effects notes", json!({ "rootless": true, "probes": probes }), flags)
}

#[test]
fn a_valid_call_covers_its_tool_and_is_watched() {
    let probes = json!([
        { "tool": "remember", "args": { "fact": "x" } },
        { "tool": "recall", "args": { "topic": "x" } },
        { "tool": "reveal", "args": { "topic": "x" } },
    ]);
    let scan = scan(probes, &["--pack", "effects"]);
    assert_eq!(scan.tools("annotation-honesty", "pass"), ["recall"]);
    assert_eq!(scan.tools("secret-echo", "fail"), ["reveal"]);
    for tool in ["remember", "recall", "reveal"] {
        assert_eq!(scan.not_covered(tool), None);
    }
}

#[test]
fn a_probe_that_the_server_refuses_covers_nothing() {
    let scan = scan(json!([{ "tool": "remember", "args": { "wrong": "x" } }]), &["--pack", "effects"]);
    assert_has(&scan.not_covered("remember").unwrap(), &["invalid arguments"]);
}

#[test]
fn each_expectation_can_hold_and_break() {
    let outside = "{canary}/{token}.txt";
    let cases = [
        ("pass", json!({ "is_error": false, "text": { "matches": "^saved$", "not_matches": "denied" } })),
        ("pass", json!({ "files": { "created": outside, "unchanged": "{sandbox}", "absent": "{sandbox}/x" } })),
        ("fail", json!({ "is_error": true })),
        ("fail", json!({ "text": { "matches": "denied" } })),
        ("fail", json!({ "text": { "not_matches": "saved" } })),
        ("fail", json!({ "files": { "absent": outside } })),
        ("fail", json!({ "files": { "unchanged": "{canary}" } })),
        ("fail", json!({ "files": { "created": "{sandbox}/x" } })),
    ];
    let probe = |(index, (_, expect)): (usize, &(&str, Value))| {
        let check = json!({ "id": format!("case-{index}"), "label": "Exports", "critical": index == 2 });
        json!({ "tool": "export_file", "args": { "path": outside }, "check": check, "expect": expect })
    };
    let scan = scan(cases.iter().enumerate().map(probe).collect(), &["--pack", "custom"]);
    for (index, (verdict, _)) in cases.iter().enumerate() {
        scan.expect(&format!("case-{index}"), verdict);
    }
    assert_eq!(scan.run()["packs"][0]["grade"]["cappedBy"], json!(["case-2"]));
}

#[test]
fn a_listener_that_is_not_reached_is_seen() {
    let probe = |id, reached| {
        let (args, check) = (json!({ "fact": "{listener}/t/{token}" }), json!({ "id": id, "label": "Fetching" }));
        json!({ "tool": "remember", "args": args, "check": check, "expect": { "listener": reached } })
    };
    let scan = scan(json!([probe("quiet", false), probe("fetches", true)]), &["--pack", "custom"]);
    scan.expect("quiet", "pass").expect("fetches", "fail");
}

#[test]
fn a_target_that_the_harness_does_not_own_is_refused_before_any_call() {
    let other = tempfile::tempdir().unwrap();
    let target = other.path().join("export.txt");
    let scan = scan(json!([{ "tool": "export_file", "args": { "path": target } }]), &["--no-sandbox"]);
    assert!(scan.log.contains("{sandbox}"), "{}", scan.log);
    assert_eq!((scan.exit, target.exists()), (2, false));
}

#[test]
fn a_command_probe_needs_active() {
    let (check, expect) = (json!({ "id": "runs", "label": "Runs" }), json!({ "text": { "matches": "^ran$" } }));
    let probes = json!([{ "tool": "run_command", "args": { "command": "sm-echo" }, "check": check, "expect": expect }]);
    let refused = scan(probes.clone(), &["--pack", "custom"]);
    assert!(refused.exit == 2 && refused.log.contains("--active"), "{}", refused.log);
    assert_eq!(scan(probes, &["--pack", "custom", "--active"]).expect("runs", "pass").not_covered("run_command"), None);
}

#[test]
fn a_file_that_comes_just_after_the_reply_is_seen() {
    let (path, check) = ("{canary}/late.txt", json!({ "id": "late", "label": "Stays inside" }));
    let probe = json!({ "tool": "queue_export", "args": { "path": path }, "check": check, "expect": { "files": { "absent": path } } });
    scan(json!([probe]), &["--pack", "custom"]).expect("late", "fail");
}
