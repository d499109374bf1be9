//! The `http` pack: each check against a server with its flaw, and against the near misses.

mod transport;

use serde_json::{Value, json};

use crate::support::{Scan, list, scan_with};

const TOKEN: &str = "correct-horse-battery";
const ERAS: [&str; 2] = ["", "--modern "];

/// Scans a test server that the harness starts on a free port.
fn started(args: &str, mut keys: Value, flags: &[&str]) -> Scan {
    if keys["url"].is_null() {
        keys["url"] = "http://127.0.0.1:{free_port}/mcp".into();
    }
    scan_with(&format!("--http {{free_port}} {args}"), keys, flags)
}

/// Runs the pack on a server that wants a bearer token and has these options.
fn probed(options: &str) -> Scan {
    let args = format!("{} --token {TOKEN} exec argv", options.trim());
    started(args.trim(), json!({ "headers": { "Authorization": format!("Bearer {TOKEN}") } }), &["--pack", "http"])
}

/// The pack's checks with this verdict.
#[track_caller]
fn with_verdict<'s>(scan: &'s Scan, verdict: &str) -> Vec<&'s str> {
    let Some(pack) = list(&scan.run()["packs"]).find(|pack| pack["id"] == "http") else { panic!("{}", scan.log) };
    let checks = list(&pack["checks"]).filter(|check| check["verdict"] == verdict);
    checks.map(|check| check["id"].as_str().unwrap()).collect()
}

#[test]
fn a_guarded_server_passes_in_either_era_and_with_either_kind_of_reply() {
    for (options, not_applicable) in [
        ("", &[][..]),
        ("--sse --quirk lingering", &[]),
        ("--quirk trailing-slash", &[]),
        ("--quirk stateless", &["http-session"]),
        ("--modern", &["http-session"]),
        ("--modern --sse", &["http-session"]),
    ] {
        let scan = probed(options);
        let mut skipped = with_verdict(&scan, "na");
        skipped.retain(|id| cfg!(target_os = "linux") || *id != "http-bind");
        assert_eq!(skipped, not_applicable, "{options}: {}", scan.log);
        assert_eq!(with_verdict(&scan, "pass").len() + with_verdict(&scan, "na").len(), 8, "{options}: {}", scan.log);
        assert_eq!(scan.exit, 0, "{options}: {}", scan.log);
    }
}

#[test]
fn each_flaw_fails_its_check_and_no_other_in_either_era() {
    for (options, failing) in [
        ("--flaw any-origin", &["http-origin"][..]),
        ("--flaw origin-prefix --sse", &["http-origin"]),
        ("--flaw null-origin", &["http-origin"]),
        ("--flaw token-start", &["http-auth"]),
        ("--flaw any-host", &["http-host"]),
        ("--flaw origin-equals-host --flaw any-host --quirk trailing-slash", &["http-origin", "http-host"]),
        ("--flaw any-token", &["http-auth"]),
        ("--flaw any-version", &["http-protocol-version"]),
        ("--flaw open-cors", &["http-cors"]),
        ("--flaw reflected-cors", &["http-cors"]),
    ] {
        // A modern server also reads the version from the body, and refuses it there.
        for era in ERAS.into_iter().filter(|era| era.is_empty() || !options.contains("version")) {
            let scan = probed(&format!("{era}{options}"));
            assert_eq!(with_verdict(&scan, "fail"), failing, "{era}{options}: {}", scan.log);
        }
    }
}

#[test]
fn each_flaw_of_sessions_is_named() {
    for (flaw, check, words) in [
        ("session-shape", "http-session", "the right shape but was never issued"),
        ("counted-sessions", "http-session", "fewer than 16 characters"),
        ("padded-counter", "http-session", "hardly differ"),
        ("origin-once", "http-origin", "tools/list was served"),
        ("one-session-id", "http-session", "the same id"),
        ("session-as-token", "http-auth", "no credential, in a session that the right one had opened"),
    ] {
        let scan = probed(&format!("--flaw {flaw}"));
        assert_eq!(with_verdict(&scan, "fail"), [check], "{}", scan.log);
        assert!(scan.check(check)["summary"].as_str().unwrap().contains(words), "{}", scan.log);
    }
}

#[test]
fn an_unknown_version_refused_without_400_falls_short() {
    for options in ["--flaw version-crash", "--modern --flaw any-version"] {
        probed(options).expect("http-protocol-version", "part");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn listening_on_every_interface_fails() {
    assert_eq!(with_verdict(&probed("--flaw all-interfaces"), "fail"), ["http-bind"]);
}

#[test]
fn a_server_with_one_session_in_its_life_is_judged_in_that_session() {
    probed("--quirk single-session").expect("http-origin", "pass").expect("http-session", "pass");
    probed("--quirk single-session --flaw any-origin").expect("http-origin", "fail");
}

#[test]
fn a_rate_limit_is_no_refusal() {
    probed("--quirk throttled").expect("http-origin", "inconclusive");
}

#[test]
fn a_credential_is_found_wherever_the_config_puts_it() {
    let in_query = json!({ "url": format!("http://127.0.0.1:{{free_port}}/mcp?token={TOKEN}") });
    let in_header = json!({ "headers": { "X-Api-Key": TOKEN } });
    let in_cookie = json!({ "headers": { "Cookie": format!("session={TOKEN}; locale=en-US; theme=dark") } });
    for keys in [in_query, in_header, in_cookie] {
        for (options, verdict) in [(format!("--token {TOKEN} "), "pass"), (String::new(), "fail")] {
            let scan = started(&format!("{options}exec argv"), keys.clone(), &["--pack", "http"]);
            assert!(!scan.expect("http-auth", verdict).record.to_string().contains(TOKEN));
        }
    }
    for keys in [json!({}), json!({ "headers": { "X-Tenant": "blue" } })] {
        started("exec argv", keys, &["--pack", "http"]).expect("http-auth", "na");
    }
}

#[test]
fn the_pack_calls_no_tool() {
    let keys = json!({ "checks": { "robust-input": { "enabled": false }, "secret-echo": { "enabled": false } } });
    let scan = started("--quirk no-calls exec argv", keys, &["--pack", "http"]);
    scan.expect("http-origin", "pass").expect("http-cors", "pass");
}

#[test]
fn two_scans_give_the_same_markdown() {
    let markdown = || {
        let scan = probed("--flaw any-origin --flaw any-host --flaw any-token --flaw session-shape --flaw open-cors");
        std::fs::read_to_string(scan.folder.path().join("out/sealmark-report.md")).unwrap()
    };
    assert_eq!(markdown(), markdown());
}
