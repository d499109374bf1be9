use serde_json::{Value, json};

use super::*;
use crate::record::RunStatus;
use crate::record::sample::{acceptance, failed_run};
use crate::render::sarif::files;

fn sarif_runs(record: &Record) -> Vec<Vec<Value>> {
    let runs = |log: &String| serde_json::from_str::<Value>(log).unwrap()["runs"].as_array().unwrap().clone();
    files(record).iter().map(runs).collect()
}

#[test]
fn sarif_splits_at_20_runs_and_leaves_out_servers_that_did_not_finish() {
    let mut record = fleet(41);
    record.runs[0].status = RunStatus::Interrupted;
    record.runs.push(failed_run("broken"));
    let logs = sarif_runs(&record);
    assert_eq!(logs.iter().map(Vec::len).collect::<Vec<_>>(), [20, 20]);
    assert_eq!(logs[0][0]["automationDetails"]["id"], "sealmark/server-1/");
}

#[test]
fn passes_and_accepted_findings_give_an_empty_result_list() {
    let accepted = Run { accept: vec![acceptance("escape", None)], ..run("accepted", &[("read", Verdict::Fail)]) };
    let runs = sarif_runs(&record([run("sound", &[("read", Verdict::Pass)]), accepted])).remove(0);
    assert!(runs.iter().all(|run| run["results"] == Value::Array(Vec::new())));
    assert_eq!(runs[1]["properties"]["accepted"][0]["reason"], "by design");
}

#[test]
fn fingerprints_tell_tools_apart_and_survive_a_moved_line() {
    let fingerprints = |line| {
        let mut record = fleet(1);
        record.runs[0].location = Some(Location { path: "my config.yaml".to_owned(), line });
        let results = sarif_runs(&record)[0][0]["results"].as_array().unwrap().clone();
        assert_eq!(results[0]["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "my%20config.yaml");
        results.iter().map(|result| result["partialFingerprints"].to_string()).collect::<Vec<_>>()
    };
    assert_eq!(fingerprints(3), fingerprints(40));
    assert_ne!(fingerprints(3)[0], fingerprints(3)[1]);
}

#[test]
fn a_scan_with_gaps_does_not_replace_the_alerts_of_a_whole_one() {
    let category = |run: Run| sarif_runs(&record([run]))[0][0]["automationDetails"]["id"].as_str().unwrap().to_owned();
    let whole = || run("files", &[("read", Verdict::Pass)]);
    assert_eq!(category(whole()), "sealmark/files/");
    let mut left_out = whole();
    left_out.config.standard_diff.push("packs: [core, fs]".to_owned());
    let mut blocked = whole();
    blocked.packs.push(Pack::not_applicable(PackId::Git, "no root".to_owned()));
    let partial = [
        left_out,
        blocked,
        run("files", &[("read", Verdict::Inconclusive)]),
        Run { unexplored: Some("no Landlock".to_owned()), ..whole() },
        Run { narrowed: true, ..whole() },
        Run { narrowed: true, only_tools: vec!["read".to_owned()], ..whole() },
    ];
    let categories: std::collections::HashSet<_> = partial.into_iter().map(category).collect();
    assert_eq!(categories.iter().filter(|id| id.starts_with("sealmark/files/partial-")).count(), 6, "{categories:?}");
}

#[test]
fn a_part_is_never_under_a_rule_of_high_severity() {
    let cases: [(&[_], _); 3] = [
        (&[("a", Verdict::Fail)], json!("8.5")),
        (&[("a", Verdict::Part)], json!("5.5")),
        (&[("a", Verdict::Fail), ("b", Verdict::Part)], Value::Null),
    ];
    for (tools, severity) in cases {
        let rule = &sarif_runs(&record([run("files", tools)]))[0][0]["tool"]["driver"]["rules"][0];
        assert_eq!((&rule["id"], &rule["properties"]["security-severity"]), (&json!("escape"), &severity));
    }
}
