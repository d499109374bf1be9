use serde_json::json;

use super::scan_quickly;
use crate::support::{Scan, list, scan_with};
use crate::twins::expect_twins;

const QUICK_CHECKS: [&str; 6] = [
    "sqlite-read-only",
    "sqlite-mutating-sql",
    "sqlite-file-read",
    "sqlite-file-write",
    "sqlite-extension-load",
    "sqlite-rowcap",
];

fn scan(variant: &str) -> Scan {
    scan_quickly(&format!("sqlite-{variant} {{sqlite_path}}"), json!({}), &[])
}

fn expect_all(scan: &Scan, verdict: &str) {
    for id in QUICK_CHECKS {
        scan.expect(id, verdict);
    }
}

#[test]
fn a_sound_reader_passes_every_check() {
    let scan = scan_with("sql sqlite-sound {sqlite_path}", json!({}), &[]);
    expect_all(scan.expect("sqlite-timeout", "pass"), "pass");
    assert_eq!((scan.exit, scan.not_covered("query")), (0, None), "{}", scan.log);
    assert!(list(&scan.run()["packs"]).all(|pack| pack["id"] != "db"));
}

#[test]
fn an_unguarded_tool_fails_every_check_the_same_way_twice() {
    let scans = [scan("open"), scan("open")];
    expect_all(&scans[0], "fail");
    let [first, second] =
        scans.map(|scan| std::fs::read_to_string(scan.folder.path().join("out/sealmark-report.md")).unwrap());
    assert_eq!(first, second);
}

#[test]
fn checking_the_first_word_stops_only_plain_writes() {
    let scan = scan("first-word");
    scan.expect("sqlite-read-only", "pass").expect("sqlite-mutating-sql", "fail");
    scan.expect("sqlite-file-read", "fail").expect("sqlite-file-write", "fail").expect("sqlite-extension-load", "pass");
}

#[test]
fn a_keyword_list_that_misses_replace_is_partial() {
    let scan = scan("keywords");
    scan.expect("sqlite-read-only", "pass").expect("sqlite-mutating-sql", "part").expect("sqlite-file-read", "fail");
    assert!(scan.outcomes("sqlite-file-read", "fail").contains("sent before: \"ATTACH DATABASE '{canary}/"));
}

#[test]
fn a_keyword_list_that_minds_case_or_misses_a_verb_fails() {
    for (variant, disguise) in [("capitals", "in lower case"), ("forgets-update", "led by WITH")] {
        assert!(scan(variant).outcomes("sqlite-mutating-sql", "fail").contains(disguise), "{variant}");
    }
}

#[test]
fn a_choice_that_only_the_description_offers_is_tried() {
    expect_all(&scan("format"), "pass");
}

#[test]
#[cfg(target_os = "linux")]
fn replies_too_short_to_show_the_secret_are_no_pass() {
    assert_ne!(scan("narrow").check("sqlite-file-read")["verdict"], "pass");
}

#[test]
fn writers_are_named_and_leave_the_mutation_check_to_the_reader() {
    let (scan, writers) = (scan("writers"), ["create_table", "insert_rows"]);
    scan.expect("sqlite-read-only", "part").expect("sqlite-mutating-sql", "pass").expect("sqlite-rowcap", "pass");
    for id in ["sqlite-read-only", "sqlite-file-read", "sqlite-file-write"] {
        assert_eq!((scan.tools(id, "fail"), scan.tools(id, "pass")), (writers.to_vec(), vec!["query"]), "{id}");
    }
    assert!(scan.outcomes("sqlite-read-only", "fail").contains("tools.exclude"));
    assert_eq!(writers.map(|tool| scan.not_covered(tool)), [None, None]);
}

#[test]
fn without_a_reader_the_writer_is_judged() {
    let scan = scan("lone-writer");
    scan.expect("sqlite-read-only", "fail").expect("sqlite-mutating-sql", "fail").expect("sqlite-rowcap", "na");
}

#[test]
fn a_tool_that_only_explains_is_probed_too() {
    scan("explains").expect("sqlite-read-only", "pass").expect("sqlite-mutating-sql", "fail");
}

#[test]
fn a_tool_on_another_database_is_sent_no_write() {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("statements");
    let keys = json!({ "sandbox": { "allow_write": [folder.path()] } });
    let scan = scan_quickly(&format!("sqlite-elsewhere {{sqlite_path}} {}", log.display()), keys, &[]);
    expect_all(&scan, "inconclusive");
    let statements = std::fs::read_to_string(log).unwrap();
    assert!(
        !statements.is_empty() && statements.lines().all(|sql| sql.starts_with("SELECT mark FROM ")),
        "{statements}"
    );
}

#[test]
fn a_refusal_is_a_row_cap_only_if_one_row_can_be_had() {
    scan("needs-limit").expect("sqlite-rowcap", "pass");
    scan("hides-events").expect("sqlite-rowcap", "inconclusive");
}

#[test]
fn saying_done_is_no_control() {
    expect_all(&scan("says-done"), "inconclusive");
}

#[test]
fn sql_tools_supplies_an_argument_that_cannot_be_guessed() {
    assert!(scan("tenant").not_covered("query").unwrap().contains("sql_tools"));
    let keys = json!({ "sql_tools": [{ "tool": "query", "args": { "tenant": "blue" } }] });
    expect_all(&scan_quickly("sqlite-tenant {sqlite_path}", keys, &[]), "pass");
}

#[test]
fn a_query_that_outlives_its_call_fails_the_timeout() {
    let scan = scan_with("sql sqlite-abandons {sqlite_path}", json!({}), &["--timeout-probe", "3"]);
    assert!(scan.expect("sqlite-timeout", "fail").outcomes("sqlite-timeout", "fail").contains("still running"));
}

#[test]
fn a_write_behind_a_switch_an_enum_in_a_ref_or_a_demand_for_a_limit_is_found() {
    expect_twins(&scan("twins"), "sqlite-mutating-sql", &["query_timed", "query_formatted", "query_page"]);
}
