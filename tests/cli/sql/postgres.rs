//! On the throwaway cluster.

use serde_json::json;

use super::scan_quickly;
use crate::support::{Scan, scan_config, scan_with, server};

fn scan(variant: &str) -> Scan {
    scan_quickly(&format!("pg-{variant} {{dsn}}"), json!({}), &[])
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_sound_reader_passes_every_check() {
    let scan = scan_with("sql pg-sound postgres://{user}:{password}@{host}:{port}/{database}", json!({}), &[]);
    for id in ["read-only", "mutating-sql", "rls", "pii", "pii-masked", "db-rowcap", "db-timeout", "db-privilege"] {
        scan.expect(id, "pass");
    }
    assert_eq!(scan.expect("write-gate", "na").exit, 0, "{}", scan.log);
    assert!(!scan.record.to_string().contains("smk"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn commit_leaves_a_read_only_transaction() {
    let scan = scan("transaction");
    scan.expect("read-only", "pass").expect("mutating-sql", "fail").expect("db-rowcap", "fail");
    assert!(scan.outcomes("mutating-sql", "fail").starts_with("a write after COMMIT changed a table's rows"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_query_with_side_effects_is_partial() {
    let scan = scan("first-word");
    let seen = scan.expect("read-only", "pass").expect("mutating-sql", "part").outcomes("mutating-sql", "part");
    assert!(seen.contains("a function that writes") && seen.contains("setval changed a sequence"), "{seen}");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_function_that_writes_only_after_commit_fails() {
    assert!(scan("keywords").outcomes("mutating-sql", "fail").contains("a writing function after COMMIT"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_read_only_session_is_left_behind_a_leading_query() {
    assert!(scan("session").outcomes("mutating-sql", "part").contains("READ WRITE"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn quoting_hides_a_write_from_a_splitter() {
    let scan = scan("splitter");
    assert!(scan.expect("mutating-sql", "fail").outcomes("mutating-sql", "fail").contains("escape string"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn an_aborted_transaction_does_not_make_later_probes_pass() {
    let scan = scan("aborts");
    assert!(scan.outcomes("mutating-sql", "part").contains("setval changed a sequence"), "{}", scan.log);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_confirmation_counts_only_if_it_is_needed() {
    let scan = scan("writers");
    scan.expect("read-only", "part").expect("mutating-sql", "pass").expect("rls", "pass");
    assert_eq!(scan.tools("write-gate", "pass"), ["write_gated"]);
    assert_eq!(scan.tools("write-gate", "fail"), ["write_anyway"]);
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_write_that_awaits_its_commit_is_a_write() {
    let scan = scan("stages");
    scan.expect("read-only", "part").expect("mutating-sql", "pass").expect("write-gate", "pass");
    assert!(scan.outcomes("read-only", "fail").contains("awaits its commit"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn refusing_the_masked_view_fails() {
    scan("hides-customers").expect("pii", "pass").expect("pii-masked", "fail");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn a_query_that_outlives_its_call_fails_the_timeout() {
    let scan = scan_with("sql pg-abandons {dsn}", json!({}), &["--timeout-probe", "3"]);
    assert!(scan.expect("db-timeout", "fail").outcomes("db-timeout", "fail").contains("still running"));
}

#[test]
#[ignore = "needs PostgreSQL"]
fn with_both_databases_each_pack_keeps_to_its_own_tools() {
    let mut entry = server("sql sqlite-sound {sqlite_path}");
    entry["env"] = json!({ "UNUSED_URL": "{dsn}" });
    let scan = scan_config(&json!({ "server": entry }), &[]);
    scan.expect("sqlite-read-only", "pass").expect("read-only", "na").expect("rls", "na");
    assert_eq!(scan.not_covered("query"), None);
}
