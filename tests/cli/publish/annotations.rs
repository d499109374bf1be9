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
fn caps_are_errors_other_findings_warnings_and_gaps_notices() {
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
        json!(["warning", "src/files.ts", 10]),
        json!(["notice", "sealmark.yaml", 3]),
    ];
    assert_eq!(places, expected);
    assert_has(message(&annotations[0]), &["Cannot find module"]);
    assert_eq!(annotations[1]["title"], "files: fs is B capped to D by fs-link-escape on read_0");
    let cap = ["fs B capped to D", "fs-link-escape", "returned the canary", "{sandbox}/link", "Fix: Resolve the path"];
    assert_has(message(&annotations[1]), &cap);
    assert_eq!(annotations[2]["title"], "files: fs-size-cap fails on read_0");
    assert_eq!(
        message(&annotations[3]),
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
    assert_eq!(annotations.len(), 122);
    assert_eq!(annotations.iter().map(message).collect::<HashSet<_>>().len(), 122);
}

#[test]
fn workflow_commands_stay_within_ten_a_level_and_name_the_rest() {
    let step = without_check_runs().publish(&record([flawed("files", 30), flawed("notes", 1)]), &["--no-upload-sarif"]);
    let errors = step.commands("error");
    assert_eq!((errors.len(), step.commands("warning").len(), step.commands("notice").len()), (10, 2, 2));
    assert!(
        errors[0].starts_with("::error file=src/files.ts,line=10,title=files%3A fs is B capped to D"),
        "{}",
        errors[0]
    );
    assert_has(errors[1], &["file=src/notes.ts"]);
    assert_has(errors[9], &["22 more", "read_8 at src/files.ts:18", "read_29 at src/files.ts:39"]);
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
    for level in ["error", "warning", "notice"] {
        let commands = step.commands(level);
        assert_eq!(commands.len(), 10);
        assert_has(commands[9], &["191 more"]);
        assert!(commands[9].splitn(3, "::").nth(2).unwrap().replace("%0A", "\n").len() <= 4096);
    }
    assert_has(&step.stdout, &["Also: server-199: fs is B capped to D"]);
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
    assert_eq!(log.lines().filter(|line| line.trim_start().starts_with("::")).count(), 12);
    assert_has(step.commands("error")[0], &["::error title=", "100%250A", "Fix: Resolve"]);
    assert_has(step.commands("error")[1], &["::error file=a%2Cb%3A%3Ac.ts,line=11,title="]);
    assert_eq!(step.outputs.lines().count(), 1);

    let job = Job::new();
    job.publish(&record, &["--no-upload-sarif"]);
    assert_eq!(job.annotations()[0]["path"], ".github");
}

#[test]
fn a_regression_without_a_finding_is_annotated() {
    let mut record = record([sound("files")]);
    let reason = json!({ "kind": "regression", "server": "files", "message": "git is no longer graded" });
    record["gate"] = json!({ "failUnder": "B", "softFail": false, "failOn": ["regressions"], "reasons": [reason] });
    let step = without_check_runs().publish(&record, &["--no-upload-sarif"]);
    assert_has(step.commands("warning")[0], &["file=sealmark.yaml,line=3", "git is no longer graded"]);
}
