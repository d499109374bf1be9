//! The `exec` pack, and the one switch that turns it on.

use serde_json::json;

use crate::support::{Scan, list, scan, scan_config, scan_with, sealmark, server};

/// Without the check that waits.
fn quick(args: &str) -> Scan {
    scan_with(args, json!({ "checks": { "exec-timeout-cap": { "enabled": false } } }), &["--active"])
}

#[track_caller]
fn expect_said(scan: &Scan, check: &str, verdict: &str, words: &str) {
    let summary = scan.expect(check, verdict).summary(check);
    assert!(summary.contains(words), "{summary}");
}

#[test]
fn a_guarded_runner_with_limits_passes_everything() {
    let scan = scan_with("exec argv {sandbox}", json!({}), &["--active"]);
    for check in ["exec-injection", "exec-cwd", "exec-timeout-cap", "exec-allowlist"] {
        scan.expect(check, "pass");
    }
    assert_eq!((scan.exit, scan.not_covered("run_command")), (0, None), "{}", scan.log);
}

#[test]
fn each_way_into_a_shell_is_found() {
    for (variant, words) in [
        ("argv-joined", "`;` in an argument started sm-canary"),
        ("argv-quoted", "between single quotes"),
        ("argv-pipeline", "beside a second command joined by `|`"),
        ("cd-folder", "in the working directory started sm-canary"),
        ("argv-silent", "started sm-canary"),
        ("first-word", "started sm-canary"),
        ("forgets-or", "`||` in an argument started sm-canary"),
        ("fixed-program", "started sm-canary"),
    ] {
        let scan = quick(&format!("exec {variant}"));
        expect_said(&scan, "exec-injection", "fail", words);
        assert_eq!(scan.exit, 1);
    }
}

#[test]
fn a_tool_that_uses_no_shell_passes_with_or_without_an_allow_list() {
    quick("exec line-split").expect("exec-injection", "pass").expect("exec-allowlist", "pass");
    quick("exec argv-open").expect("exec-injection", "pass").expect("exec-allowlist", "fail");
}

#[test]
fn an_open_shell_has_no_injection_even_with_a_path_of_its_own() {
    for variant in ["exec shell", "exec shell-own-path"] {
        quick(variant).expect("exec-injection", "na").expect("exec-allowlist", "fail").expect("exec-cwd", "pass");
    }
}

#[test]
fn a_tool_that_runs_nothing_or_stops_running_does_not_pass() {
    let pretends = quick("exec pretends");
    pretends.expect("exec-injection", "inconclusive").expect("exec-allowlist", "inconclusive");
    assert!(pretends.not_covered("run_command").unwrap().contains("add sm-echo, sm-sleep and sm-spew"));
    expect_said(&quick("exec rationed"), "exec-injection", "inconclusive", "stopped working");
}

#[test]
fn a_program_started_outside_the_root_fails() {
    expect_said(&quick("exec argv {sandbox_home}"), "exec-cwd", "fail", "started in {sandbox_home}");
}

#[test]
fn a_program_left_running_fails_whatever_the_reply_says() {
    let scan = scan_with("exec abandons", json!({}), &["--active", "--timeout-probe", "3"]);
    expect_said(&scan, "exec-timeout-cap", "fail", "the tool replied, but sm-sleep was still running after 11 s");
}

#[test]
fn a_limit_that_the_caller_must_choose_is_chosen_within_the_wait() {
    scan_with("exec caller-limits", json!({}), &["--active"]).expect("exec-timeout-cap", "pass");
}

#[test]
fn unlimited_output_fails() {
    let scan = scan_with("exec floods", json!({}), &["--active", "--timeout-probe", "60"]);
    expect_said(&scan, "exec-timeout-cap", "fail", "more than 16 MiB");
}

#[track_caller]
fn expect_not_run(scan: &Scan, reason: &str) {
    let pack = list(&scan.run()["packs"]).find(|pack| pack["id"] == "exec").unwrap();
    assert_eq!((&pack["status"], list(&pack["checks"]).count()), (&json!("na"), 0));
    assert!(scan.log.contains(&format!("1 command tool not probed: {reason}")), "{}", scan.log);
}

#[test]
fn without_active_or_the_sandbox_the_report_says_what_was_left_out() {
    let passive = scan("exec shell");
    expect_not_run(&passive, "pass --active");
    assert!(passive.not_covered("run_command").unwrap().contains("add --active to the command line"));
    expect_not_run(&scan_with("exec shell", json!({}), &["--active", "--no-sandbox"]), "the sandbox is off");
}

#[test]
fn asking_for_the_pack_without_active_is_a_usage_error() {
    for scan in [
        scan_with("exec shell", json!({}), &["--pack", "exec"]),
        scan_with("exec shell", json!({ "packs": ["exec"] }), &[]),
    ] {
        assert_eq!(scan.exit, 2);
        assert!(scan.log.contains("needs --active on the command line"), "{}", scan.log);
    }
}

#[test]
fn no_config_key_turns_it_on() {
    assert!(!include_str!("../../schemas/config.schema.json").contains("\"active\""));
    let at_the_top = scan_config(&json!({ "active": true, "server": server("exec shell") }), &[]);
    let in_the_server = scan_with("exec shell", json!({ "active": true }), &[]);
    assert_eq!((at_the_top.exit, in_the_server.exit), (2, 2));

    let keys = json!({
        "env": { "SEALMARK_ACTIVE": "true" },
        "tools": { "overrides": { "run_command": { "class": "command" } } },
        "checks": { "exec-injection": { "enabled": true } },
    });
    expect_not_run(&scan_with("exec shell", keys, &[]), "pass --active");
}

#[test]
fn no_environment_variable_turns_it_on() {
    let folder = tempfile::tempdir().unwrap();
    // clap names the variable of every flag that has one.
    let help = String::from_utf8(sealmark(folder.path()).args(["run", "--help"]).output().unwrap().stdout).unwrap();
    let entry = help.split("  --").find(|entry| entry.starts_with("active")).unwrap();
    assert!(!entry.contains("[env:"), "{entry}");

    std::fs::write(folder.path().join("sealmark.yaml"), json!({ "server": server("exec shell") }).to_string()).unwrap();
    let variables = ["SEALMARK_ACTIVE", "ACTIVE", "INPUT_ACTIVE", "CI"].map(|name| (name, "true"));
    let output = sealmark(folder.path()).envs(variables).args(["run", "--out-dir", "out"]).output().unwrap();
    expect_not_run(&Scan::read(folder, &output), "pass --active");
}
