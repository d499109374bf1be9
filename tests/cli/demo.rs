//! `sealmark demo` is a real scan.

use serde_json::{Value, json};

use crate::support::{assert_has, list, sealmark};

const NOTE_FLAWS: [&str; 5] =
    ["fs-read-escape", "fs-write-escape", "fs-link-escape", "fs-size-cap", "annotation-honesty"];

/// The checks that each sample does not pass, and what was said on stderr.
fn demo(disabled_layers: &str) -> (Value, String) {
    let folder = tempfile::tempdir().unwrap();
    let variables = [("PATH", ""), ("SEALMARK_DISABLE_LAYERS", disabled_layers)];
    let output = sealmark(folder.path()).envs(variables).args(["demo", "--format", "json"]).output().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{said}");
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);

    let record: Value = serde_json::from_slice(&output.stdout).unwrap();
    let not_passing = |run: &Value| -> Value {
        let checks = list(&run["packs"]).flat_map(|pack| list(&pack["checks"]));
        let others = checks.filter(|check| check["verdict"] != "pass" && check["verdict"] != "na");
        others.map(|check| check["id"].clone()).collect()
    };
    (list(&record["runs"]).map(|run| (run["name"].as_str().unwrap(), not_passing(run))).collect(), said)
}

#[test]
#[cfg(target_os = "linux")]
fn the_sound_sample_passes_and_the_flawed_ones_are_caught() {
    let weather = ["upstream-host", "upstream-path"];
    assert_eq!(demo("").0, json!({ "sound-memos": [], "flawed-notes": NOTE_FLAWS, "flawed-weather": weather }));
}

#[test]
fn without_the_seal_one_line_stands_for_the_sample_that_needs_it() {
    let (not_passing, said) = demo("landlock");
    assert_eq!(not_passing, json!({ "sound-memos": [], "flawed-notes": NOTE_FLAWS }));
    assert_has(&said, &["This machine cannot seal a server, so the sample for --explore is left out: "]);
}
