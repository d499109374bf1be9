mod escaping;

use serde_json::Value;

use super::*;
use crate::generated::assert_current;
use crate::record::sample::{acceptance, failed_run, record, run};
use crate::record::{Location, NotCovered, Record, Risk, Run, RunStatus, Verdict};

fn fleet(servers: usize) -> Record {
    let tools = [("read_file", Verdict::Fail), ("write_file", Verdict::Fail), ("move_file", Verdict::Part)];
    record((0..servers).map(|number| run(&format!("server-{number}"), &tools)))
}

fn sarif_runs(record: &Record) -> Vec<Vec<Value>> {
    let runs = |log: &String| serde_json::from_str::<Value>(log).unwrap()["runs"].as_array().unwrap().clone();
    sarif_logs(record).iter().map(runs).collect()
}

#[test]
fn generated_files_are_current() {
    assert_current("docs/checks.md", &checks::manual());
    assert_current("schemas/report.schema.json", &json(&schemars::schema_for!(Record)));
}

#[test]
fn a_comment_for_200_servers_keeps_every_cap_and_says_where_the_rest_is() {
    let comment = markdown_within(&fleet(200), 65_000, "See the artifact.", None);
    assert!(comment.len() <= 65_000);
    assert_eq!(comment.matches("**D (capped from B)**").count(), 200);
    for expected in ["600 findings (400 critical)", "**Fix:** fix for escape", "`server-199`", "See the artifact."] {
        assert!(comment.contains(expected), "{expected}");
    }
}

#[test]
fn markdown_fits_any_limit_and_is_whole_when_there_is_room() {
    let small = fleet(2);
    assert_eq!(markdown_within(&small, 65_000, "rest", None), markdown(&small));
    let large = fleet(60);
    for limit in [0, 7, 200, 1_000, 5_000, 20_000] {
        let report = markdown_within(&large, limit, "rest", None);
        assert!(report.len() <= limit);
        assert_eq!(report.contains("60 servers, 180 findings"), limit >= 200, "{report}");
    }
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
fn junit_is_not_green_when_only_the_gate_failed() {
    let provisional = junit(&record([run("files", &[("read", Verdict::Inconclusive)])]));
    assert!(provisional.contains(r#"type="gate""#));
    assert!(!junit(&record([run("files", &[("read", Verdict::Pass)])])).contains("<failure"));
}

#[test]
fn tools_with_one_reason_share_it_and_keep_their_own_config_lines() {
    let tools = ["drop_table", "é"].map(|tool| NotCovered {
        slot: None,
        tool: tool.to_owned(),
        risk: Risk::High,
        reason: "core only".to_owned(),
        hint: format!("add a call: probes: [{{ tool: {tool}, args: {{}} }}]"),
    });
    let expected = "\
Not covered
  drop_table HIGH, é HIGH
    core only
    add a call:
      probes: [{ tool: drop_table, args: {} }]
      probes: [{ tool: é, args: {} }]
";
    assert_eq!(anstream::adapter::strip_str(&not_covered_text(&tools, &[])).to_string(), expected);
}

#[test]
fn a_location_is_linked_only_inside_the_repository() {
    let comment = |path: &str| {
        let mut record: Record = serde_json::from_str(include_str!("../../tests/data/matrix.json")).unwrap();
        record.runs[0].classification[0].location = Some(Location { path: path.to_owned(), line: 7 });
        markdown_within(&record, 65_000, "", Some("https://host.invalid/blob/abc"))
    };
    assert!(comment("a (b).ts").contains("[`a (b).ts:7`](https://host.invalid/blob/abc/a%20%28b%29.ts#L7)"));
    assert!(comment("../../other").contains(" at `../../other:7` "));
}
