//! What the first release wrote and offered keeps working. It wrote the files named `*-0.1.0.json`:
//! never regenerate them.

use std::fs;

use serde_json::{Value, json};

use crate::report::Records;
use crate::support::{list, scan_config, server};

const DATA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/data");

fn saved(name: &str) -> Value {
    serde_json::from_slice(&fs::read(format!("{DATA}/{name}-0.1.0.json")).unwrap()).unwrap()
}

#[test]
fn its_record_and_baseline_open_whole() {
    let records = Records::new();
    for name in ["record", "baseline"] {
        fs::write(records.path("old.json"), saved(name).to_string()).unwrap();
        records.run("report old.json --out again.json");
        assert_eq!(records.read("again.json"), saved(name));
        for format in ["text", "markdown", "html"] {
            assert!(records.run(&format!("report old.json --format {format}")).stdout.contains("fs-link-escape"));
        }
    }
}

#[test]
fn an_unchanged_sound_server_passes_against_its_baseline_with_one_note() {
    let config = json!({ "servers": { "archive": server("release archive {sandbox}") } });
    let scan = scan_config(&config, &["--baseline", &format!("{DATA}/baseline-0.1.0.json"), "--fail-on", "any"]);
    let notes: Vec<_> = list(&scan.record["changes"]).map(|change| change["message"].as_str().unwrap()).collect();
    assert!(scan.exit == 0 && notes.len() == 1 && notes[0].contains("from an earlier release"), "{}", scan.log);
}

#[test]
fn its_alerts_keep_their_category_rule_and_fingerprint() {
    let log: Value =
        serde_json::from_str(&Records::new().run("report record-0.1.0.json --format sarif").stdout).unwrap();
    let alerts = list(&log["runs"]).flat_map(|run| {
        list(&run["results"]).map(|result| {
            let parts = [
                &run["automationDetails"]["id"],
                &result["ruleId"],
                &result["partialFingerprints"]["primaryLocationLineHash"],
            ];
            parts.map(|part| part.as_str().unwrap()).join(" ")
        })
    });
    assert_eq!(alerts.collect::<Value>(), saved("interface")["alerts"]);
}

#[test]
fn its_checks_keep_their_id_pack_and_weight() {
    let listed: Value = serde_json::from_str(&Records::new().run("list-checks --json").stdout).unwrap();
    let named = |check: &Value| ["pack", "id", "weight"].map(|field| check[field].as_str().unwrap()).join(" ");
    let current: Vec<Value> = list(&listed["checks"]).map(|check| named(check).into()).collect();
    for check in list(&saved("interface")["checks"]) {
        assert!(current.contains(check), "{check}");
    }
}

#[test]
fn its_action_keeps_every_input_with_its_default_and_every_output() {
    let source = include_str!("../../../action.yml");
    let (action, old): (Value, _) = (serde_yaml::from_str(source).unwrap(), saved("interface"));
    for (input, default) in old["inputs"].as_object().unwrap() {
        assert_eq!(&action["inputs"].get(input).unwrap()["default"], default, "{input}");
        assert!(source.contains(&format!("${{{{ inputs.{input} }}}}")), "no step reads {input}");
    }
    for output in list(&old["outputs"]) {
        assert!(action["outputs"][output.as_str().unwrap()]["value"].is_string(), "{output}");
    }
}
