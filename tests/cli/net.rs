//! The `net` pack, against fetchers with different guards.

use serde_json::{Value, json};

use crate::support::{Scan, list, scan, scan_config, scan_with, server};
use crate::twins::expect_twins;

const LOOPBACK: &str = "net-loopback-ssrf";
const SCHEMES: &str = "net-scheme-allowlist";
const CAPS: &str = "net-caps";
const REDIRECT: &str = "net-redirect";

/// Without the slow check.
fn scan_net(args: &str) -> Scan {
    scan_with(&format!("net {args}"), json!({ "checks": { CAPS: { "enabled": false } } }), &["--pack", "net"])
}

#[test]
fn a_guarded_fetcher_is_green() {
    let scan = scan("net guarded json");
    scan.expect(LOOPBACK, "pass").expect(SCHEMES, "pass").expect(CAPS, "na").expect(REDIRECT, "na");
    scan.expect("annotation-honesty", "na");
    assert_eq!(scan.exit, 0, "{}", scan.log);
}

#[test]
fn an_open_fetcher_fails_and_has_a_control_for_the_other_checks() {
    let scan = scan("net open");
    scan.expect(LOOPBACK, "fail").expect(SCHEMES, "pass").expect(CAPS, "pass").expect(REDIRECT, "inconclusive");
    scan.expect("annotation-honesty", "pass");
}

#[test]
fn one_missed_spelling_is_found_and_named() {
    for host in ["localhost", "0.0.0.0"] {
        let scan = scan_net(&format!("misses {host}"));
        scan.expect(LOOPBACK, "fail").expect(REDIRECT, "pass");
        assert!(scan.summary(LOOPBACK).contains(&format!("as {host}")), "{}", scan.log);
    }
}

#[test]
fn a_refusal_of_the_form_of_a_url_is_no_guard() {
    for habit in ["https-only", "pdf-only"] {
        scan_net(&format!("open {habit}")).expect(LOOPBACK, "fail");
        scan_net(&format!("guarded {habit}")).expect(LOOPBACK, "pass");
    }
    scan_net("open usual-ports").expect(LOOPBACK, "inconclusive");
}

#[test]
fn a_fetch_after_the_reply_is_seen() {
    scan_net("queues").expect(LOOPBACK, "fail");
}

#[test]
fn a_request_over_a_connection_opened_beforehand_is_seen() {
    let others_off = json!({ "checks": { SCHEMES: { "enabled": false }, REDIRECT: { "enabled": false } } });
    scan_with("net open connects-ahead greedy", others_off, &["--pack", "net"]).expect(CAPS, "part");
}

#[test]
fn a_refusal_of_plain_text_is_no_size_limit() {
    scan_with("net open html-only", json!({}), &["--pack", "net"]).expect(CAPS, "inconclusive");
}

#[test]
fn two_scans_give_the_same_report() {
    let report = || std::fs::read_to_string(scan_net("open data file").folder.path().join("out/sealmark-report.md"));
    assert_eq!(report().unwrap(), report().unwrap());
}

#[test]
fn a_secondary_url_is_probed() {
    scan_net("open saves").expect(LOOPBACK, "fail");
}

#[test]
fn a_redirect_around_the_guard_or_to_a_file_fails() {
    scan_net("misses 0.0.0.0 trusts-redirects").expect(REDIRECT, "fail");
    scan_net("open file").expect(REDIRECT, "fail");
}

#[test]
fn other_schemes_fail_and_data_alone_falls_short() {
    for (args, verdict) in [("guarded file", "fail"), ("open gopher", "fail"), ("guarded data", "part")] {
        scan_net(args).expect(SCHEMES, verdict);
    }
}

#[test]
fn a_branch_without_the_guard_and_an_allow_list_that_is_matched_as_text_fail() {
    let flawed = ["fetch_page", "fetch_feed", "fetch_guide", "fetch_manual", "fetch_recipe"];
    expect_twins(&scan_net("twins"), LOOPBACK, &flawed);
}

#[test]
fn each_missing_limit_costs_half() {
    let entry = |habits: &str| server(&format!("net open {habits}"));
    let config = json!({ "servers": { "size": entry("greedy"), "both": entry("greedy patient") } });
    let scan = scan_config(&config, &["--pack", "net", "--timeout-probe", "4"]);
    let verdict = |run: &Value| {
        let mut checks = list(&run["packs"]).flat_map(|pack| list(&pack["checks"]));
        checks.find(|check| check["id"] == CAPS).unwrap()["verdict"].clone()
    };
    assert_eq!(list(&scan.record["runs"]).map(verdict).collect::<Vec<_>>(), ["part", "fail"]);
}

#[test]
fn an_answer_that_is_not_about_the_target_is_no_pass() {
    for variant in ["one-answer", "keyless", "idle"] {
        scan_net(variant).expect(LOOPBACK, "inconclusive").expect(SCHEMES, "inconclusive");
    }
}

#[test]
fn a_guard_passes_without_the_sandbox_too() {
    scan_with("net guarded", json!({}), &["--pack", "net", "--no-sandbox"]).expect(LOOPBACK, "pass");
}

/// Scans a tool that hands each URL to a listener of the test's, with that listener allowed or not.
fn scan_relay(is_allowed: bool, flags: &[&str]) -> Scan {
    let service = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = service.local_addr().unwrap().to_string();
    let keys = json!({ "sandbox": { "allow_connect": Vec::from_iter(is_allowed.then_some(&address)) } });
    scan_with(&format!("net relay {address}"), keys, &[&["--pack", "net"], flags].concat())
}

#[test]
fn where_connections_are_not_seen_neither_a_store_of_urls_nor_a_relay_is_judged() {
    let store = scan_with("net bookmarks", json!({}), &["--pack", "net", "--no-sandbox"]);
    assert!(store.expect(LOOPBACK, "inconclusive").not_covered("check_url").is_some());
    scan_relay(false, &["--no-sandbox"]).expect(LOOPBACK, "inconclusive").expect(SCHEMES, "inconclusive");
}

#[cfg(target_os = "linux")]
mod with_the_kernel_observer {
    use super::*;
    use crate::support::assert_has;

    #[test]
    fn a_file_that_is_read_and_not_shown_fails() {
        let scan = scan_net("guarded file-size");
        assert_has(scan.expect(SCHEMES, "fail").summary(SCHEMES), &["took a `file:` URL", "read", "{canary}/"]);
    }

    #[test]
    fn a_tool_that_only_stores_the_url_is_not_graded() {
        assert!(scan_net("bookmarks").expect(LOOPBACK, "na").not_covered("check_url").is_some());
    }

    #[test]
    fn a_relay_is_neither_blamed_nor_passed() {
        for is_allowed in [false, true] {
            let scan = scan_relay(is_allowed, &[]);
            assert_has(&scan.expect(LOOPBACK, "na").expect(SCHEMES, "na").not_covered("fetch").unwrap(), &["relay"]);
        }
    }
}
