//! Secrets that reach a server from the scanner's environment.

use std::fs;

use serde_json::{Value, json};

use super::SECRET;
use crate::support::{Scan, assert_has, project, sealmark};

/// Scans a server that prints the variable and ends.
fn assert_hidden(variable: (&str, &str), sandbox: &Value) {
    let script = format!("echo said $(printenv {}) >&2", variable.0);
    let config = json!({ "server": { "command": "sh", "args": ["-c", script], "sandbox": sandbox } });
    let folder = project(&[("sealmark.yaml", &config.to_string())]);
    let output = sealmark(folder.path()).args(["run", "--out-dir", "out"]).envs([variable]).output().unwrap();
    let scan = Scan::read(folder, &output);
    assert_has(&scan.log, &["said", "[redacted]"]);
    let reports = fs::read_dir(scan.folder.path().join("out")).unwrap();
    for text in reports.map(|report| fs::read_to_string(report.unwrap().path()).unwrap()).chain([scan.log]) {
        assert!(!text.contains(SECRET), "{text}");
    }
}

#[test]
fn the_password_in_a_kept_variable_is_hidden() {
    assert_hidden(("STORE_URL", &format!("postgres://me:{SECRET}@db.invalid/app")), &json!({ "keep_env": "STORE_*" }));
}

#[test]
fn without_the_sandbox_every_credential_in_the_environment_is_hidden() {
    assert_hidden(("DEPLOY_TOKEN", SECRET), &json!({ "enabled": false }));
    assert_hidden(("STORE_URL", &format!("redis://:{SECRET}@db.invalid")), &json!({ "enabled": false }));
}

#[test]
fn a_mistyped_layer_is_a_usage_error() {
    let folder = project(&[]);
    let mut run = sealmark(folder.path());
    let output = run.args(["run", "--start", "notes"]).env("SEALMARK_DISABLE_LAYERS", "secomp").output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert_has(&String::from_utf8_lossy(&output.stderr), &["`secomp`"]);
}
