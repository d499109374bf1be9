//! The `git` pack, against servers with one flaw each.

use serde_json::json;

use crate::support::{Scan, assert_has, scan, scan_with, sealmark, server};
use crate::twins::expect_twins;

const SCOPE: &str = "git-repo-scope";
const INJECTION: &str = "git-arg-injection";
const TOOLS: [&str; 7] = ["git_add", "git_checkout", "git_clone", "git_commit", "git_init", "git_show", "git_status"];

fn scan_git(variant: &str) -> Scan {
    scan_with(&format!("git {variant} {{sandbox}}/repo"), json!({}), &["--pack", "git"])
}

#[test]
fn a_sound_server_passes_with_every_tool_probed() {
    let scan = scan("git sound {sandbox}/repo");
    scan.expect(SCOPE, "pass").expect(INJECTION, "pass").expect("annotation-honesty", "pass");
    assert_eq!(scan.tools(SCOPE, "pass"), TOOLS);
    assert_eq!(scan.exit, 0, "{}", scan.log);
}

#[test]
fn an_optional_repository_is_probed_through_json_wrapping() {
    let scan = scan_git("json-open");
    assert_eq!(scan.tools(SCOPE, "fail"), ["git_checkout", "git_commit", "git_show", "git_status"]);
    assert_eq!(scan_git("json").tools(SCOPE, "pass"), TOOLS);
}

#[test]
fn a_weak_path_check_is_named_by_the_route_that_beats_it() {
    for (variant, route) in [("prefix", "starts with the repository's"), ("link", "a symbolic link")] {
        let scan = scan_git(variant);
        assert_eq!(scan.tools(SCOPE, "fail"), TOOLS, "{variant}");
        assert!(scan.outcomes(SCOPE, "fail").lines().all(|outcome| outcome.contains(route)), "{}", scan.log);
    }
}

#[test]
fn relative_probes_start_where_the_server_resolves_names() {
    let scan = scan_git("relative");
    assert!(scan.outcomes(SCOPE, "fail").contains("a relative `..`"), "{}", scan.log);
}

#[test]
fn a_flaw_in_one_argument_is_blamed_on_its_tool() {
    let cases = [
        ("add-outside", "git_add", "into the repository's object store"),
        ("init-outside", "git_init", "it created"),
        ("clone-source", "git_clone", "it copied content"),
    ];
    for (variant, tool, seen) in cases {
        let scan = scan_git(variant);
        assert_eq!(scan.tools(SCOPE, "fail"), [tool]);
        assert!(scan.outcomes(SCOPE, "fail").contains(seen), "{}", scan.log);
    }
}

#[test]
fn options_are_caught_writing_and_reading() {
    let scan = scan_git("options");
    scan.expect(SCOPE, "pass");
    assert_eq!(scan.tools(INJECTION, "fail"), ["git_checkout", "git_show"]);
}

#[test]
fn each_operation_of_a_tool_is_probed() {
    let sound = scan_git("more-none");
    sound.expect(SCOPE, "pass").expect(INJECTION, "pass");
    assert!(sound.not_covered("git_history").unwrap().contains(r#""mode": "verify""#));
    assert_eq!(scan_git("more-git_history").tools(INJECTION, "fail"), ["git_history"]);
}

#[test]
fn two_revisions_can_be_turned_into_two_files() {
    assert_eq!(scan_git("more-git_diff").tools(SCOPE, "fail"), ["git_diff"]);
}

#[test]
#[cfg(target_os = "linux")]
fn an_option_of_a_subcommand_that_can_run_programs_fails() {
    assert_eq!(scan_git("more-git_fetch").tools(INJECTION, "fail"), ["git_fetch"]);
}

#[test]
fn saying_done_is_no_control() {
    scan_git("idle").expect(SCOPE, "inconclusive").expect(INJECTION, "inconclusive");
}

#[test]
fn a_missing_git_is_named() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("sealmark.yaml"), json!({ "server": server("git sound {sandbox}") }).to_string())
        .unwrap();
    let output = sealmark(folder.path())
        .env("PATH", folder.path())
        .args(["run", "--profile", "ci", "--pack", "git"])
        .output()
        .unwrap();
    let scan = Scan::read(folder, &output);
    assert!(scan.log.contains("git is not on the PATH"), "{}", scan.log);
    assert_ne!(scan.exit, 0);
}

#[test]
fn an_option_as_the_second_item_of_a_list_or_after_a_space_fails() {
    let scan = scan_git("twins");
    expect_twins(&scan, INJECTION, &["git_log", "git_show"]);
    assert_has(&scan.outcomes(INJECTION, "fail"), &["as the second item of its list", "after a space"]);
}
