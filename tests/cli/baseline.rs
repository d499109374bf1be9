//! Baselines, `--fail-on` and `diff`.

mod first_release;
#[cfg(target_os = "linux")]
mod releases;

use std::fs;

use serde_json::Value;

use crate::report::Records;

/// Adds `later.json`, the matrix without its failed server, and `drifted.json`, which differs from
/// the earlier matrix only in a description.
fn records() -> Records {
    let records = Records::new();
    records.derive("matrix.json", "later.json", |record| drop(record["runs"].as_array_mut().unwrap().pop()));
    records.derive("matrix-before.json", "drifted.json", |record| {
        let tool = &mut record["runs"][0]["catalog"]["tools"][0];
        tool["hash"] = "other".into();
        tool["fields"]["description"] = "other".into();
    });
    records
}

#[test]
fn fail_on_chooses_what_fails_against_a_baseline() {
    let records = records();
    let cases = [("matrix-before.json", [0, 0, 1]), ("drifted.json", [0, 1, 1]), ("later.json", [1, 1, 1])];
    for (record, expected) in cases {
        let codes = ["", " --fail-on drift", " --fail-on any"]
            .map(|flag| records.run(&format!("report {record} --baseline matrix-before.json{flag}")).code);
        assert_eq!(codes, expected, "{record}");
    }
    records.run("report later.json --fail-on drift").assert_refused("needs a baseline");
    records.run("report later.json --baseline absent.json").assert_refused("--write-baseline absent.json");
}

#[test]
fn the_comment_leads_with_what_changed() {
    let markdown = records().run("report later.json --baseline matrix-before.json --format markdown").stdout;
    insta::assert_snapshot!(markdown.split("<details><summary>Not covered").next().unwrap());
}

#[test]
fn diff_lists_the_changes_and_fails_on_a_regression() {
    let records = records();
    let ended = records.run("diff matrix-before.json later.json");
    assert_eq!(ended.code, 1);
    insta::assert_snapshot!(ended.stdout);
    assert_eq!(records.run("diff later.json later.json").stdout, "Since the baseline: no change\n");

    let drift = records.run("diff matrix-before.json drifted.json --format json");
    let changes: Value = serde_json::from_str(&drift.stdout).unwrap();
    assert_eq!((drift.code, &changes["changes"][0]["message"]), (0, &"`read_file` description changed".into()));
}

#[test]
fn a_written_baseline_lets_its_findings_through_and_overwrites_only_a_record() {
    let records = records();
    assert_eq!(records.run("report later.json --write-baseline base.json").code, 1);
    assert_eq!(records.run("report later.json --baseline base.json --out gated.json").code, 0);
    assert_eq!(records.run("report gated.json").code, 0);

    fs::write(records.path("sealmark.yaml"), "servers: {}").unwrap();
    records.run("report later.json --write-baseline sealmark.yaml").assert_refused("would overwrite");
    assert_eq!(fs::read_to_string(records.path("sealmark.yaml")).unwrap(), "servers: {}");
}

#[test]
fn a_shard_does_not_miss_the_servers_of_the_others() {
    let records = records();
    records.shard();
    assert_eq!(records.run("diff matrix.json 1.json").code, 0);
    records.derive("1.json", "1.json", |record| record["unselected"] = Value::Array(Vec::new()));
    assert!(records.run("diff matrix.json 1.json").stdout.contains("no longer scanned"));
}

#[test]
fn a_narrowed_scan_is_never_a_baseline() {
    let records = records();
    records.derive("later.json", "narrowed.json", |record| record["runs"][0]["narrowed"] = true.into());
    records
        .run("report narrowed.json --write-baseline base.json")
        .assert_refused("without --tool, --check and --catalog");
    assert!(!records.path("base.json").exists());
    records.run("report later.json --baseline narrowed.json").assert_refused("cannot be a baseline");
}
