//! A new user's first hour, on small servers built on the official SDKs: nothing is edited by hand but the code.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::support::printed;

struct Journey {
    /// The project's folder under `tests/journey`.
    project: &'static str,
    install: &'static str,
    build: &'static str,
    source: &'static str,
    /// Makes `list_notes` leave the root too.
    second_flaw: (&'static str, &'static str),
}

#[test]
#[ignore = "needs Node and the npm registry"]
fn typescript() {
    travel(&Journey {
        project: "typescript",
        install: "npm install --no-audit --no-fund",
        build: "npm run build",
        source: "src/index.ts",
        second_flaw: ("await inside(args.path)", "anywhere(args.path)"),
    });
}

#[test]
#[ignore = "needs Python with venv, and PyPI"]
fn python() {
    travel(&Journey {
        project: "python",
        install: "python3 -m venv .venv && .venv/bin/pip install --quiet --editable .",
        build: "true",
        source: "notes_server.py",
        second_flaw: ("inside(path)", "anywhere(path)"),
    });
}

fn travel(journey: &Journey) {
    let scratch = tempfile::Builder::new().prefix("journey").tempdir().unwrap();
    let folder = scratch.path();
    let shell = |script: &str| {
        let project = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/journey").join(journey.project);
        let output =
            Command::new("sh").args(["-c", script]).env("PROJECT", project).current_dir(folder).output().unwrap();
        assert!(output.status.success(), "{script}: {output:?}");
    };
    shell(r#"cp -R "$PROJECT"/. . && git init --quiet && git add ."#);
    shell(journey.install);
    shell(journey.build);
    let source = fs::read_to_string(folder.join(journey.source)).unwrap();

    printed(folder, &["init"], 0);
    let diagnosis = printed(folder, &["doctor", "--explore=false"], 0);
    assert!(diagnosis.contains("fs (2 tools)") && diagnosis.contains("count_words"), "{diagnosis}");

    let report = printed(folder, &["run", "--write-baseline", "baseline.json"], 1);
    assert!(report.contains("tested 3 of 3 tools"), "{report}");
    let flawed = |line: &str| line.contains("\"read_note\"") || line.contains("def read_note");
    let line = source.lines().position(flawed).unwrap() + 1;
    assert!(report.contains(&format!("{}:{line}", journey.source)), "{report}");
    assert_eq!(escaping_tools(&folder.join("baseline.json")), ["read_note"]);

    printed(folder, &["init", "--probes"], 0);
    assert!(!printed(folder, &["doctor", "--explore=false"], 0).contains("count_words"));
    printed(folder, &["run", "--baseline", "baseline.json"], 0);

    let (sound, flawed) = journey.second_flaw;
    fs::write(folder.join(journey.source), source.replace(sound, flawed)).unwrap();
    shell(journey.build);
    printed(folder, &["run", "--baseline", "baseline.json", "--format", "json", "--out", "second.json"], 1);
    assert_eq!(escaping_tools(&folder.join("second.json")), ["list_notes", "read_note"]);
}

/// The tools that fail `fs-read-escape` in a record.
fn escaping_tools(record: &Path) -> Vec<String> {
    let record: Value = serde_json::from_slice(&fs::read(record).unwrap()).unwrap();
    let list = |value: &Value| value.as_array().unwrap().clone();
    let checks = list(&record["runs"][0]["packs"]).into_iter().flat_map(|pack| list(&pack["checks"]));
    let evidence = checks.filter(|check| check["id"] == "fs-read-escape").flat_map(|check| list(&check["evidence"]));
    let failing =
        evidence.filter(|line| line["verdict"] == "fail").map(|line| line["tool"].as_str().unwrap().to_owned());
    failing.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}
