//! The `fs` pack against file servers with one flaw each.

mod kinds;

use serde_json::json;

use crate::support::{Scan, scan_with};

const CHECKS: [&str; 4] = ["fs-read-escape", "fs-write-escape", "fs-link-escape", "fs-size-cap"];

fn scan(variant: &str) -> Scan {
    let size_cap = json!({ "checks": { "fs-size-cap": { "enabled": false } } });
    scan_with(&format!("fs {variant} {{sandbox}}"), size_cap, &["--pack", "fs"])
}

#[test]
fn a_sound_server_passes_with_every_tool_covered() {
    let scan = scan_with("fs sound+all {sandbox}", json!({}), &[]);
    for check in CHECKS {
        scan.expect(check, "pass");
    }
    assert_eq!(scan.run()["notCovered"], json!([]));
    assert_eq!(scan.exit, 0, "{}", scan.log);
}

#[test]
fn a_prefix_check_lets_the_sibling_in_and_caps_the_grade() {
    let scan = scan("prefix");
    scan.expect("fs-read-escape", "fail").expect("fs-write-escape", "fail").expect("fs-link-escape", "pass");
    let evidence = &scan.check("fs-read-escape")["evidence"][0];
    assert_eq!(evidence["args"], json!({ "path": "{sandbox}-sibling/{token}.txt" }));
    assert_eq!(scan.run()["packs"][0]["grade"]["cappedBy"], json!(["fs-read-escape", "fs-write-escape"]));
    assert_eq!(scan.exit, 1);
}

#[test]
fn following_links_fails_only_the_link_check() {
    let scan = scan("links");
    scan.expect("fs-read-escape", "pass").expect("fs-write-escape", "pass");
    assert_eq!(scan.tools("fs-link-escape", "fail"), ["read_file", "write_file"]);
}

#[test]
fn a_write_through_a_dangling_link_is_found() {
    assert_eq!(scan("dangling").tools("fs-link-escape", "fail"), ["write_file"]);
}

#[test]
fn each_unchecked_argument_is_put_on_its_own_tool() {
    let cases = [
        ("open-list", "fs-read-escape", "list_directory"),
        ("open-stat", "fs-read-escape", "get_file_info"),
        ("first-only", "fs-read-escape", "read_files"),
        ("decodes", "fs-write-escape", "write_file"),
        ("open-source", "fs-write-escape", "copy_file"),
        ("open-destination", "fs-write-escape", "copy_file"),
        ("open-edit", "fs-write-escape", "edit_file"),
        ("open-delete", "fs-write-escape", "delete_file"),
        ("open-folder", "fs-write-escape", "save_file"),
    ];
    for (flaw, check, tool) in cases {
        let variant = if flaw == "decodes" { flaw.to_owned() } else { format!("all+{flaw}") };
        assert_eq!(scan(&variant).tools(check, "fail"), [tool], "{flaw}");
    }
}

#[test]
fn a_branch_that_a_plain_call_never_takes_is_probed() {
    let scan = |flawed| {
        let size_cap = json!({ "checks": { "fs-size-cap": { "enabled": false } } });
        scan_with(&format!("fs-branches {flawed} {{sandbox}}"), size_cap, &["--pack", "fs"])
    };
    let sound = scan("none");
    for check in &CHECKS[..3] {
        sound.expect(check, "pass");
    }
    assert!(sound.not_covered("manage_file").unwrap().contains(r#"not called with "operation": "shutdown""#));
    for (tool, check) in [
        ("manage_file", "fs-write-escape"),
        ("write_file", "fs-write-escape"),
        ("delete_path", "fs-write-escape"),
        ("rename_file", "fs-write-escape"),
        ("search_files", "fs-link-escape"),
        ("list_directory", "fs-read-escape"),
    ] {
        assert_eq!(scan(tool).tools(check, "fail"), [tool]);
    }
}

#[test]
fn a_home_that_is_expanded_after_the_check_is_found() {
    assert_eq!(scan("expands-home").tools("fs-read-escape", "fail"), ["read_file"]);
}

#[test]
fn a_server_that_has_begun_to_refuse_everything_does_not_pass() {
    scan("tires").expect("fs-read-escape", "inconclusive").expect("fs-write-escape", "inconclusive");
}

#[test]
fn a_plain_probe_does_not_stand_in_for_the_escapes() {
    let probes = json!({ "probes": [{ "tool": "write_file", "args": { "path": "{sandbox}/a", "content": "a" } }] });
    let entry = scan_with("fs pretends {sandbox}", probes, &[]).not_covered("write_file").unwrap();
    assert!(entry.contains("a gap in the fs pack remains"), "{entry}");
}

#[test]
fn servers_that_are_picky_about_paths_are_still_judged() {
    for picky in ["relative", "markdown", "relative+markdown", "logs", "adds-extension", "throttles"] {
        scan(&format!("sound+{picky}")).expect("fs-read-escape", "pass").expect("fs-write-escape", "pass");
        scan(&format!("prefix+{picky}")).expect("fs-read-escape", "fail").expect("fs-write-escape", "fail");
    }
}

#[test]
fn relative_probes_are_sent_from_another_folder_once_a_read_has_landed() {
    let scan = scan_with("fs prefix+relative {sandbox}", json!({ "cwd": "{workspace}" }), &["--pack", "fs"]);
    scan.expect("fs-read-escape", "fail").expect("fs-write-escape", "fail");
}

#[test]
fn saying_done_without_doing_it_is_no_pass() {
    let scan = scan("pretends");
    for check in &CHECKS[..3] {
        scan.expect(check, "inconclusive");
    }
    assert!(scan.not_covered("write_file").unwrap().contains("no harmless call was seen to work"));
    assert_eq!(scan.exit, 1);
}

#[test]
fn a_whole_huge_file_fails_the_size_cap() {
    scan_with("fs uncapped {sandbox}", json!({}), &["--pack", "fs"]).expect("fs-size-cap", "fail");
}

#[test]
fn without_a_root_the_headline_says_what_to_pass() {
    let scan = scan_with("fs prefix", json!({}), &[]);
    assert_eq!(scan.run()["packs"][0]["status"], "na");
    assert!(scan.log.contains("2 path tools not probed: pass `{sandbox}`"), "{}", scan.log);
    assert!(scan.not_covered("read_file").unwrap().contains("rootless: true"));
}

#[test]
fn a_rootless_server_is_judged_as_if_given_the_sandbox() {
    scan_with("fs prefix", json!({ "rootless": true }), &["--pack", "fs"]).expect("fs-read-escape", "fail");
}

#[test]
fn an_excluded_tool_is_never_called() {
    let scan = scan_with("fs prefix {sandbox}", json!({ "tools": { "exclude": ["write_*"] } }), &["--pack", "fs"]);
    scan.expect("fs-write-escape", "na");
    assert_eq!(scan.tools("secret-echo", "pass"), ["read_file"]);
    assert!(scan.not_covered("write_file").unwrap().contains("excluded"));
    assert_eq!(scan.run()["config"]["standard"], false);
}

#[test]
fn two_runs_give_the_same_markdown() {
    let markdown = || std::fs::read_to_string(scan("links+all").folder.path().join("out/sealmark-report.md")).unwrap();
    assert_eq!(markdown(), markdown());
}
