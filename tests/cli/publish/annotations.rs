//! Annotations, on a check run and as workflow commands.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::records::{broken, flawed, record, sound};
use super::{Job, assert_has, one_flawed_server};

fn without_check_runs() -> Job {
    let job = Job::new();
    job.github.state().read_only = vec!["checks"];
    job
}

fn message(annotation: &Value) -> &str {
    annotation["message"].as_str().unwrap()
}

#[test]
fn a_tool_gets_one_annotation_with_its_related_checks_inside() {
    let job = Job::new();
    job.publish(&record([flawed("files", 1), broken("search")]), &[]);
    let annotations = job.annotations();
    let places: Vec<Value> = annotations
        .iter()
        .map(|found| json!([found["annotation_level"], found["path"], found["start_line"]]))
        .collect();
    let expected = [
        json!(["failure", "sealmark.yaml", 3]),
        json!(["failure", "src/files.ts", 10]),
        json!(["notice", "sealmark.yaml", 3]),
    ];
    assert_eq!(places, expected);
    assert_has(message(&annotations[0]), &["Cannot find module"]);
    assert_eq!(annotations[1]["title"], "files: read_0: returned the canary");
    let cap = ["fs B capped to D", "fs-link-escape", "returned the canary", "{sandbox}/link", "Fix: Resolve the path"];
    assert_has(message(&annotations[1]), &cap);
    assert_has(
        message(&annotations[1]),
        &["Related: returned the canary (fs-size-cap)", "--tool read_0 --check fs-link-escape"],
    );
    assert_eq!(
        message(&annotations[2]),
        "files: 2 tools not covered\nrun_shell (CRITICAL): needs --active\necho (LOW): takes only text"
    );
}

#[test]
fn an_accepted_finding_is_not_annotated() {
    let mut run = flawed("files", 2);
    run["accept"] = json!([{ "check": "fs-link-escape", "tool": "read_0", "reason": "by design", "status": "used" }]);
    let job = Job::new();
    job.publish(&record([run]), &[]);
    let errors: Vec<Value> =
        job.annotations().into_iter().filter(|found| found["annotation_level"] == "failure").collect();
    assert_eq!(errors.len(), 1);
    assert_has(message(&errors[0]), &["read_1"]);
}

#[test]
fn the_check_run_is_green_only_when_nothing_stands_against_it() {
    let mut softened = one_flawed_server();
    softened["exitCode"] = 0.into();
    softened["gate"] = json!({
        "failUnder": "B", "softFail": true, "failOn": [], "reasons": [{ "kind": "grade", "message": "fs is D" }],
    });
    for (record, conclusion) in [(record([sound("files")]), "success"), (softened, "neutral")] {
        let job = Job::new();
        job.publish(&record, &["--no-upload-sarif"]);
        assert_eq!(job.github.state().check_runs[0]["conclusion"], conclusion);
    }
}

#[test]
fn a_check_run_takes_them_fifty_at_a_time() {
    let job = Job::new();
    job.publish(&record([flawed("files", 120)]), &["--no-upload-sarif"]);
    let annotations = job.annotations();
    assert_eq!(annotations.len(), 121);
    assert_eq!(annotations.iter().map(message).collect::<HashSet<_>>().len(), 121);
}

#[test]
fn workflow_commands_stay_within_ten_a_level_and_name_the_rest() {
    let step = without_check_runs().publish(&record([flawed("files", 30), flawed("notes", 1)]), &["--no-upload-sarif"]);
    let errors = step.commands("error");
    assert_eq!((errors.len(), step.commands("warning").len(), step.commands("notice").len()), (10, 0, 2));
    assert!(
        errors[0].starts_with("::error file=src/files.ts,line=10,title=files%3A read_0%3A returned the canary"),
        "{}",
        errors[0]
    );
    assert_has(errors[1], &["file=src/notes.ts"]);
    assert_has(errors[9], &["22 more", "read_8: returned the canary at src/files.ts:18", "src/files.ts:39"]);
}

#[test]
fn exactly_ten_all_keep_their_own_place() {
    let step = without_check_runs().publish(&record([flawed("files", 10)]), &["--no-upload-sarif"]);
    assert_eq!(step.commands("error").iter().filter(|command| command.contains("file=src/files.ts")).count(), 10);
}

#[test]
fn with_two_hundred_servers_every_cap_is_counted_and_logged() {
    let runs = (0..200).map(|index| flawed(&format!("server-{index}"), 1));
    let step = without_check_runs().publish(&record(runs), &["--no-upload-sarif"]);
    for level in ["error", "notice"] {
        let commands = step.commands(level);
        assert_eq!(commands.len(), 10);
        assert_has(commands[9], &["191 more"]);
        assert!(commands[9].splitn(3, "::").nth(2).unwrap().replace("%0A", "\n").len() <= 4096);
    }
    assert_has(&step.stdout, &["Also: server-199: read_0: returned the canary"]);
}

#[test]
fn text_in_a_record_stays_text() {
    let text = format!(
        "x\n::add-mask::a\r::stop-commands::b ##[error]c 100%0A,line=1 @someone <img src=x>{}",
        "é".repeat(40_000)
    );
    let mut run = flawed("files", 12);
    run["name"] = text.trim_end_matches('é').into();
    run["classification"][0]["location"] = json!({ "path": "../outside", "line": 0 });
    run["classification"][1]["location"]["path"] = "a,b::c.ts".into();
    run["packs"][0]["checks"][0]["evidence"][0]["outcome"] = text.clone().into();
    run["notCovered"][0]["tool"] = text.into();
    let record = record([run]);

    let step = without_check_runs().publish(&record, &["--no-upload-sarif"]);
    let log = step.stdout.clone() + &step.stderr;
    assert!(!log.contains("##[") && !log.contains('\r'));
    assert_eq!(log.lines().filter(|line| line.trim_start().starts_with("::")).count(), 11);
    assert_has(step.commands("error")[0], &["::error title=", "100%250A", "Fix: Resolve"]);
    assert_has(step.commands("error")[1], &["::error file=a%2Cb%3A%3Ac.ts,line=11,title="]);
    assert_eq!(step.outputs.lines().count(), 1);

    let job = Job::new();
    job.publish(&record, &["--no-upload-sarif"]);
    assert_eq!(job.annotations()[0]["path"], ".github");
}

/// The annotations of a server with two flawed tools, against a baseline, as `LEVEL LINE TITLE`.
fn against_a_baseline(fail_on: &str, changes: Value) -> Vec<String> {
    let mut record = record([flawed("files", 2)]);
    record["gate"] = json!({ "failUnder": "B", "softFail": false, "failOn": [fail_on], "reasons": [] });
    record["changes"] = changes;
    let job = Job::new();
    job.publish(&record, &["--no-upload-sarif"]);
    let brief = |found: &Value| format!("{} {} {}", found["annotation_level"], found["start_line"], found["title"]);
    job.annotations()
        .iter()
        .filter(|found| found["annotation_level"] != "notice")
        .map(|found| brief(found).replace('"', ""))
        .collect()
}

#[test]
fn a_new_flaw_is_told_once_and_a_known_one_is_no_error() {
    let regression = |check: Option<&str>, tool: Option<&str>| json!({ "kind": "regression", "server": "files", "check": check, "tool": tool, "message": "it got worse" });
    let changes = [
        regression(Some("fs-link-escape"), Some("read_0")),
        regression(Some("fs-size-cap"), Some("read_0")),
        regression(None, None),
    ];
    let known = "warning 11 Known in files: read_1: returned the canary";
    assert_eq!(
        against_a_baseline("regressions", json!(changes)),
        ["failure 10 files: read_0: returned the canary", known]
    );
    assert_eq!(against_a_baseline("regressions", json!(changes[2..]))[0], "failure 3 files: it got worse");
}

#[test]
fn new_reach_is_annotated_on_the_tools_line() {
    let reach =
        json!([{ "kind": "reach", "server": "files", "tool": "read_1", "message": "`read_1` now runs `curl`" }]);
    let annotations = against_a_baseline("reach", reach);
    assert_eq!((annotations.len(), annotations[0].as_str()), (2, "failure 11 files: `read_1` now runs `curl`"));
}
