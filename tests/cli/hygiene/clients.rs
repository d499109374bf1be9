//! What `protocol` says of a server, beside what the official SDKs' clients do with it.

use std::path::Path;
use std::process::Command;

use serde::Deserialize;
use serde_json::Value;

use super::scan_core;
use crate::support::{assert_has, test_server};

/// The rest of a case is read by the test server.
#[derive(Deserialize)]
struct Case {
    name: String,
    verdict: String,
    #[serde(default)]
    says: String,
}

fn cases() -> Vec<Case> {
    serde_json::from_str(include_str!("../../clients/cases.json")).unwrap()
}

fn expect_verdict(verdict: &str) {
    for case in cases().iter().filter(|case| case.verdict == verdict) {
        let scan = scan_core(&format!("hygiene wire {}", case.name));
        assert_eq!(scan.check("protocol")["verdict"], verdict, "{}: {:#}", case.name, scan.check("protocol"));
        assert_has(&scan.outcomes("protocol", verdict), &[&case.says]);
    }
}

#[test]
fn what_clients_accept_passes() {
    expect_verdict("pass");
}

#[test]
fn what_a_client_drops_fails() {
    expect_verdict("fail");
}

#[test]
fn a_lesser_breach_is_partial() {
    expect_verdict("part");
}

#[test]
#[ignore = "needs Node, Python with venv, and their registries"]
fn the_official_clients_agree() {
    let folder = tempfile::tempdir().unwrap();
    let shell = |script: &str| {
        let mut command = Command::new("sh");
        command.args(["-c", script]).current_dir(&folder).env("SERVER", test_server());
        let output =
            command.env("CLIENTS", Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/clients")).output().unwrap();
        assert!(output.status.success(), "{script}: {output:?}");
        output.stdout
    };
    shell(r#"cp "$CLIENTS"/*.* . && npm install --ignore-scripts --no-audit --no-fund"#);
    shell("python3 -m venv .venv && .venv/bin/pip install --quiet --requirement requirements.txt");
    let rejections = ["node client.js", ".venv/bin/python client.py"]
        .map(|client| serde_json::from_slice::<Value>(&shell(&format!(r#"{client} "$SERVER" cases.json"#))).unwrap());
    for case in cases().iter().filter(|case| case.verdict != "part") {
        let reasons = rejections.each_ref().map(|by_case| by_case.get(&case.name).unwrap());
        let is_rejected = reasons.iter().any(|reason| !reason.is_null());
        assert_eq!(is_rejected, case.verdict == "fail", "{}: {reasons:?}", case.name);
    }
}
