//! `report`, `explain` and `list-checks`, and where each format goes.

mod scans;

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::sealmark;

const FIRST_FLAW: &str = "FAIL read_file: returned the content of a file outside the root";

/// A folder that holds the sample records.
pub(crate) struct Records(TempDir);

pub(crate) struct Ended {
    pub(crate) code: i32,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Ended {
    #[track_caller]
    pub(crate) fn assert_refused(&self, cause: &str) {
        assert_eq!(self.code, 2, "{}", self.stderr);
        assert!(self.stderr.contains(cause), "{}", self.stderr);
    }
}

impl Records {
    pub(crate) fn new() -> Self {
        let records = Self(TempDir::new().unwrap());
        for name in ["matrix.json", "matrix-before.json", "record-0.1.0.json"] {
            fs::copy(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data").join(name), records.path(name)).unwrap();
        }
        records
    }

    pub(crate) fn path(&self, name: &str) -> std::path::PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn read(&self, name: &str) -> Value {
        serde_json::from_slice(&fs::read(self.path(name)).unwrap()).unwrap()
    }

    /// Saves a changed copy of a record.
    pub(crate) fn derive(&self, from: &str, to: &str, change: impl FnOnce(&mut Value)) {
        let mut record = self.read(from);
        change(&mut record);
        fs::write(self.path(to), record.to_string()).unwrap();
    }

    pub(crate) fn run(&self, arguments: &str) -> Ended {
        self.run_with(arguments, &[])
    }

    fn run_with(&self, arguments: &str, env: &[(&str, &str)]) -> Ended {
        let output = sealmark(self.0.path()).args(arguments.split(' ')).envs(env.iter().copied()).output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Ended { code: output.status.code().unwrap(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    fn list(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).into_iter().flatten();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Splits the matrix into `1.json` and `2.json`, as `--shard` would.
    pub(crate) fn shard(&self) {
        for index in 1..=2 {
            self.derive("matrix.json", &format!("{index}.json"), |record| {
                let runs = record["runs"].as_array().unwrap().clone().into_iter();
                let (own, other): (Vec<_>, Vec<_>) =
                    runs.partition(|run| run["order"].as_u64().unwrap() % 2 + 1 == index);
                record["runs"] = own.into();
                record["unselected"] = other.iter().map(|run| run["name"].clone()).collect();
                record["shard"] = json!({ "index": index, "count": 2 });
            });
        }
    }
}

#[test]
fn each_format_matches_its_snapshot() {
    let records = Records::new();
    for format in ["text", "markdown", "junit"] {
        insta::assert_snapshot!(format, records.run(&format!("report matrix.json --format {format}")).stdout);
    }
    let mut sarif: Value = serde_json::from_str(&records.run("report matrix.json --format sarif").stdout).unwrap();
    for run in sarif["runs"].as_array_mut().unwrap() {
        // The rules of built-in checks are worded by the checks.
        let rules = run["tool"]["driver"]["rules"].as_array_mut().unwrap();
        rules.iter_mut().filter(|rule| rule.get("helpUri").is_some()).for_each(|rule| *rule = rule["id"].clone());
    }
    insta::assert_snapshot!("sarif", serde_json::to_string_pretty(&sarif).unwrap());
}

#[test]
fn a_saved_record_is_read_back_whole_and_fits_the_schema() {
    let records = Records::new();
    let ended = records.run("report matrix.json --format json");
    let record: Value = serde_json::from_str(&ended.stdout).unwrap();
    assert_eq!((ended.code, &record), (4, &records.read("matrix.json")));
    let schema = serde_json::from_str(include_str!("../../schemas/report.schema.json")).unwrap();
    jsonschema::validate(&schema, &record).unwrap();
}

#[test]
fn ci_writes_every_report_and_always_logs_the_findings() {
    let records = Records::new();
    let ended = records.run_with("report matrix.json --format json", &[("CI", "true")]);
    assert!(serde_json::from_str::<Value>(&ended.stdout).is_ok());
    assert!(ended.stderr.contains(FIRST_FLAW));
    let expected = ["html", "json", "junit.xml", "md", "sarif"].map(|extension| format!("sealmark-report.{extension}"));
    assert_eq!(records.list("sealmark-report"), expected);
}

#[test]
fn out_takes_its_format_from_the_extension() {
    let records = Records::new();
    assert!(records.run("report matrix.json --out new/folder/x.sarif").stdout.contains(FIRST_FLAW));
    assert_eq!(records.read("new/folder/x.sarif")["version"], "2.1.0");
    assert!(records.list("sealmark-report").is_empty());
    for (name, start) in [("x.html", "<!DOCTYPE html>"), ("x.svg", "<svg ")] {
        records.run(&format!("report matrix.json --out {name}"));
        assert!(fs::read_to_string(records.path(name)).unwrap().starts_with(start));
    }
    records.run("report matrix.json --out x.pdf").assert_refused("add --format");
    records.run("report matrix.json --out x.json --format json,sarif").assert_refused("--out-dir");
    records.run("report matrix.json --out new --format json").assert_refused("it is a folder");
}

#[test]
fn an_unwritable_folder_is_refused_before_any_server_starts() {
    let records = Records::new();
    let ended = records.run("run --start ./no-such-server --out-dir matrix.json/reports");
    ended.assert_refused("cannot write matrix.json/reports");
    assert_eq!(ended.stdout, "");
}

#[test]
fn sarif_past_20_servers_takes_more_files_and_leaves_no_stale_one() {
    let records = Records::new();
    records.derive("matrix.json", "fleet.json", |record| {
        let mut run = record["runs"][0].clone();
        let renamed = (0..41).map(|number| {
            run["name"] = format!("server-{number}").into();
            run.clone()
        });
        record["runs"] = renamed.collect();
    });
    records.run("report fleet.json --format sarif --out-dir out");
    assert_eq!(records.list("out"), ["sealmark-report.2.sarif", "sealmark-report.3.sarif", "sealmark-report.sarif"]);
    records.run("report matrix.json --format sarif --out-dir out");
    assert_eq!(records.list("out"), ["sealmark-report.sarif"]);

    // Neither another tool's log nor a report of its own continues the first.
    fs::write(records.path("theirs.2.sarif"), r#"{"version": "2.1.0", "runs": []}"#).unwrap();
    records.run("report matrix.json --out ours.2.sarif");
    for stem in ["theirs", "ours"] {
        let before = records.read(&format!("{stem}.2.sarif"));
        records.run(&format!("report matrix.json --out {stem}.sarif"));
        assert!(records.run(&format!("report fleet.json --out {stem}.sarif")).stderr.contains("is in the way"));
        assert_eq!(records.read(&format!("{stem}.2.sarif")), before);
    }
}

#[test]
fn a_failed_write_to_stdout_is_an_error_and_a_closed_pipe_is_not() {
    let records = Records::new();
    let end = |arguments: &str, stdout: std::process::Stdio| {
        let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_sealmark"));
        let output = command.current_dir(records.path("")).args(arguments.split(' ')).stdout(stdout).output().unwrap();
        (output.status.code(), String::from_utf8_lossy(&output.stderr).contains("cannot write to stdout"))
    };
    for arguments in ["report matrix-before.json --soft-fail", "diff matrix.json matrix.json", "list-checks"] {
        // A datagram socket with no peer refuses every write.
        let unconnected = std::os::fd::OwnedFd::from(std::os::unix::net::UnixDatagram::unbound().unwrap());
        assert_eq!(end(arguments, unconnected.into()), (Some(4), true), "{arguments}");
        let (reader, closed) = std::io::pipe().unwrap();
        drop(reader);
        assert_eq!(end(arguments, closed.into()), (Some(0), false), "{arguments}");
    }
}

#[test]
fn the_lowest_coverage_is_a_percentage_that_a_record_keeps() {
    let records = Records::new();
    let lenient = "report matrix-before.json --fail-under none";
    let ended = records.run(&format!("{lenient} --min-coverage 50% --out gated.json"));
    assert!(ended.code == 1 && ended.stdout.contains("images: tested 0 of 1 tool, below the 50%"), "{}", ended.stdout);
    assert_eq!(records.run("report gated.json").code, 1);
    assert_eq!(records.run("report gated.json --min-coverage 0").code, 0);
    for bad in ["101", "NaN", "most"] {
        records.run(&format!("{lenient} --min-coverage {bad}")).assert_refused("from 0 to 100");
    }
}

#[test]
fn shards_merge_into_the_record_of_one_scan() {
    let records = Records::new();
    records.shard();
    records.run("report 2.json 1.json --out merged.json");
    assert_eq!(records.read("merged.json"), records.read("matrix.json"));
    records.run("report 1.json").assert_refused("shard 2/2 is missing");
    records.run("report 1.json 2.json 1.json").assert_refused("shard 1/2 is repeated");
    records.run("report 1.json matrix.json").assert_refused("matrix.json is not");
    records.run("report matrix.json matrix.json").assert_refused("the server `files` is repeated");
}

#[test]
fn a_record_keeps_its_gate_unless_a_flag_changes_it() {
    let records = Records::new();
    assert_eq!(records.run("report matrix-before.json").code, 1);
    assert_eq!(records.run("report matrix-before.json --fail-under none").code, 0);
    assert_eq!(records.run("report matrix-before.json --soft-fail --out soft.json").code, 0);
    assert_eq!(records.run("report soft.json").code, 0);
    assert_eq!(records.run("report soft.json --soft-fail=false").code, 1);

    records.shard();
    records.derive("2.json", "2.json", |record| record["gate"]["failUnder"] = "D".into());
    records.run("report 1.json 2.json").assert_refused("different gates");
    assert_eq!(records.run("report 1.json 2.json --fail-under c").code, 4);
}

#[test]
fn a_file_that_is_no_whole_record_is_refused_with_the_cause() {
    let records = Records::new();
    let whole = fs::read_to_string(records.path("matrix.json")).unwrap();
    let cases = [
        ("", "is empty"),
        (&whole[..whole.len() / 2], "is cut short"),
        ("servers: {}", "is not JSON"),
        (r#"{"version": "2.1.0", "runs": []}"#, "is not a Sealmark record"),
        (r#"{"schema": "sealmark.report/2"}"#, "Upgrade Sealmark"),
        (&whole.replace(r#""verdict": "fail""#, r#""verdict": 7"#), "is a damaged record"),
        (&whole.replace(r#""exitCode""#, r#""signal": 200, "exitCode""#), "no signal 200"),
    ];
    for (content, cause) in cases {
        fs::write(records.path("bad.json"), content).unwrap();
        records.run("report bad.json").assert_refused(cause);
        records.run("diff matrix.json bad.json").assert_refused(cause);
    }
    fs::File::create(records.path("bad.json")).unwrap().set_len((256 << 20) + 1).unwrap();
    records.run("report bad.json").assert_refused("over the limit of 256 MiB");
    records.run("report absent.json").assert_refused("cannot read absent.json");
}

#[test]
fn every_listed_check_is_explained() {
    let records = Records::new();
    let listed: Value = serde_json::from_str(&records.run("list-checks --pack core --json").stdout).unwrap();
    let checks = listed["checks"].as_array().unwrap();
    assert!(!checks.is_empty());
    for id in checks.iter().map(|check| check["id"].as_str().unwrap()) {
        let text = records.run(&format!("explain {id}")).stdout;
        assert!(text.starts_with(id) && text.contains("How it decides") && text.contains("The fix"), "{text}");
    }
    records.run("explain tool-posioning").assert_refused("Did you mean tool-poisoning?");
}

#[test]
#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
#[ignore = "needs npm, to fetch the SARIF Multitool"]
fn the_sarif_multitool_finds_no_error() {
    let records = Records::new();
    records.run("report matrix.json --out matrix.sarif");
    let package = "@microsoft/sarif-multitool-linux";
    let mut install = assert_cmd::Command::new("npm");
    install.args(["install", &format!("{package}@5.7.0"), "--prefix"]).arg(records.path("")).assert().success();
    let output = std::process::Command::new(records.path(&format!("node_modules/{package}/Sarif.Multitool")))
        .args(["validate", "--rule-kind", "Sarif;Gh"])
        .arg(records.path("matrix.sarif"))
        .env("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1")
        .output()
        .unwrap();
    let log = String::from_utf8_lossy(&output.stdout);
    assert!(log.contains("1 files scanned") && !log.contains(": error "), "{output:?}");
}

/// A real scan's record. Never regenerate it: it is what users of that version have saved.
#[test]
fn a_record_from_the_first_release_is_still_read() {
    let records = Records::new();
    let ended = records.run("report record-0.1.0.json --format markdown");
    assert_eq!(ended.code, 1, "{}", ended.stderr);
    assert!(ended.stdout.contains("fs-link-escape"));
    assert_eq!(
        records.run("report record-0.1.0.json --baseline record-0.1.0.json --fail-on regressions,drift").code,
        0
    );
}
