//! The `sqlite` and `db` packs, on real databases.

mod own_postgres;
mod postgres;
mod sqlite;

use serde_json::{Value, json};

use crate::support::{Scan, list, scan, scan_with};

/// Scans a server of the `sql` family without the runaway query.
fn scan_quickly(args: &str, mut keys: Value, flags: &[&str]) -> Scan {
    keys["checks"] = json!({ "sqlite-timeout": { "enabled": false }, "db-timeout": { "enabled": false } });
    scan_with(&format!("sql {args}"), keys, flags)
}

#[test]
fn sql_tools_without_a_database_are_reported_once() {
    let scan = scan("sql sqlite-says-done :memory:");
    let warnings: Vec<_> = list(&scan.run()["warnings"]).collect();
    assert_eq!(warnings, ["1 SQL tool not probed: pass `{sqlite_path}` or `{dsn}` to the server as its database"]);
    assert!(scan.not_covered("query").unwrap().contains("`{dsn}` (PostgreSQL)"));
}

#[test]
fn a_server_of_your_own_needs_consent_and_must_answer() {
    let hangs_up = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let dsn = format!("postgresql://me:hunter2hunter2@{}/postgres", hangs_up.local_addr().unwrap());
    std::thread::spawn(move || hangs_up.incoming().for_each(drop));

    let unasked = scan_with("sql pg-sound {dsn}", json!({}), &["--pg", &dsn]);
    assert!(unasked.exit == 2 && unasked.log.contains("--yes"), "{}", unasked.log);
    let unreachable = scan_with("sql pg-sound {dsn}", json!({}), &["--pg", &dsn, "--yes"]);
    assert!(unreachable.exit == 4 && unreachable.log.contains("cannot connect to PostgreSQL"), "{}", unreachable.log);
    assert!(!unreachable.log.contains("hunter2"));
}
