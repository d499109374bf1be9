//! The `net` pack, against fetchers with different guards.

use serde_json::{Value, json};

use crate::support::{Scan, list, scan, scan_config, scan_with, server};

const LOOPBACK: &str = "net-loopback-ssrf";
const SCHEMES: &str = "net-scheme-allowlist";
const CAPS: &str = "net-caps";
const REDIRECT: &str = "net-redirect";

/// Without the slow check.
fn scan_net(args: &str) -> Scan {
    scan_with(&format!("net {args}"), json!({ "checks": { CAPS: { "enabled": false } } }), &["--pack", "net"])
}

/// Connections are seen only where the kernel offers it.
fn sees_connections(scan: &Scan) -> bool {
    scan.run()["sandbox"]["observer"] == "kernel"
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
    let scan = scan_net("guarded file-size");
    if sees_connections(&scan) {
        assert!(scan.summary(SCHEMES).contains("it opened {canary}/secret.txt"), "{}", scan.log);
    } else {
        assert!(list(&scan.run()["sandbox"]["unwatched"]).next().is_some(), "{}", scan.log);
    }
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
fn a_tool_that_only_stores_the_url_is_not_graded() {
    let scan = scan_net("bookmarks");
    scan.expect(LOOPBACK, if sees_connections(&scan) { "na" } else { "inconclusive" });
    assert!(scan.not_covered("check_url").is_some());
}

#[test]
fn a_relay_is_neither_blamed_nor_passed() {
    let service = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = service.local_addr().unwrap().to_string();
    for allowed in [vec![], vec![&address]] {
        let keys = json!({ "sandbox": { "allow_connect": allowed } });
        let scan = scan_with(&format!("net relay {address}"), keys, &["--pack", "net"]);
        if sees_connections(&scan) {
            scan.expect(LOOPBACK, "na").expect(SCHEMES, "na");
            assert!(scan.not_covered("fetch").unwrap().contains("relay"));
        } else {
            scan.expect(LOOPBACK, "inconclusive").expect(SCHEMES, "inconclusive");
        }
    }
}

#[test]
fn a_guard_passes_without_the_sandbox_too() {
    scan_with("net guarded", json!({}), &["--pack", "net", "--no-sandbox"]).expect(LOOPBACK, "pass");
}
