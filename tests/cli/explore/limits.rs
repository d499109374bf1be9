//! What exploration leaves alone, and how it ends when a server does not.

use std::collections::BTreeSet;
use std::net::{TcpListener, TcpStream};

use serde_json::json;

use super::{KEY, explore};
use crate::support::{Scan, assert_has};
use crate::twins::{expect_tool, expect_twins};

/// Explores a server with `delete_shelf` excluded, and gives each call that the server itself reported.
fn witnessed(flags: &[&str]) -> (Scan, Vec<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let witness = std::thread::spawn(move || {
        let reports = listener.incoming().map(|stream| std::io::read_to_string(stream.unwrap()).unwrap());
        reports.take_while(|report| !report.is_empty()).collect()
    });
    let keys = json!({
        "tools": { "exclude": ["delete_*"] },
        "checks": { "exec-timeout-cap": { "enabled": false } },
        "sandbox": { "allow_connect": [address] },
        "explore": { "allow_connect": [address] },
    });
    let scan = explore(&format!("witnessed {address}"), keys, flags);
    drop(TcpStream::connect(address).unwrap());
    (scan, witness.join().unwrap())
}

fn tools_in(calls: &[String]) -> BTreeSet<&str> {
    calls.iter().filter_map(|call| call.split(' ').next()).collect()
}

#[test]
fn neither_an_excluded_tool_nor_a_command_tool_is_called_and_no_call_has_the_real_key() {
    let (scan, calls) = witnessed(&[]);
    assert_eq!(tools_in(&calls), ["add_shelf"].into());
    assert_has(&scan.not_covered("delete_shelf").unwrap(), &["excluded"]);
    assert_has(&scan.not_covered("run_command").unwrap(), &["--active"]);
    for key in calls.iter().map(|call| call.trim_start_matches("add_shelf ")) {
        assert!(key != KEY && key.starts_with("shelf_") && key.len() == KEY.len(), "{key}");
    }
}

#[test]
fn with_active_a_command_tool_is_called_and_an_excluded_one_still_is_not() {
    let (scan, calls) = witnessed(&["--active"]);
    assert_eq!(tools_in(&calls), ["add_shelf", "run_command"].into());
    expect_tool(&scan, "exec-allowlist", "run_command", "fail");
}

#[test]
fn floods_and_a_tool_that_never_replies_leave_the_others_judged() {
    let scan = explore("unruly", json!({}), &["--timeout-probe", "5"]);
    expect_twins(&scan, "upstream-path", &["get_book"]);
    assert_has(&scan.not_covered("await_delivery").unwrap(), &["no harmless call was seen to work"]);
    assert!(!scan.log.contains("--timeout-server"), "{}", scan.log);
}

#[test]
fn a_server_that_uses_up_its_time_is_cut_off_and_is_not_green() {
    let flags = ["--tool", "await_delivery", "--timeout-probe", "600", "--timeout-server", "8"];
    let scan = explore("unruly", json!({}), &flags);
    assert_has(&scan.not_covered("await_delivery").unwrap(), &["--timeout-server"]);
    assert_eq!(scan.exit, 3, "{}", scan.log);
}
