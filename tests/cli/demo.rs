//! `sealmark demo` is a real scan.

use serde_json::Value;

use crate::support::{list, sealmark};

#[test]
fn the_sound_sample_passes_and_the_flawed_one_is_caught() {
    let folder = tempfile::tempdir().unwrap();
    let output = sealmark(folder.path()).env("PATH", "").args(["demo", "--format", "json"]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let record: Value = serde_json::from_slice(&output.stdout).unwrap();
    let not_passing = |run: &Value| -> Vec<String> {
        let checks = list(&run["packs"]).flat_map(|pack| list(&pack["checks"]));
        let others = checks.filter(|check| check["verdict"] != "pass" && check["verdict"] != "na");
        others.map(|check| check["id"].as_str().unwrap().to_owned()).collect()
    };
    assert_eq!(not_passing(&record["runs"][0]), [""; 0]);
    let flaws = ["fs-read-escape", "fs-write-escape", "fs-link-escape", "fs-size-cap", "annotation-honesty"];
    assert_eq!(not_passing(&record["runs"][1]), flaws);
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);
}
