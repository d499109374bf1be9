use serde_json::{Value, json};

use super::*;

const BOTH: [(&str, Verdict); 2] = [("get_book", Pass), ("export", Pass)];

fn reaching(tools: &[(&str, Verdict)], reach: Value) -> Run {
    Run { reach: serde_json::from_value(reach).unwrap(), ..listed_run("shelf", tools) }
}

fn usual() -> Value {
    json!({
        "tool": "get_book", "hosts": ["api.shelf.test:443", "stats.other.test:443"], "methods": ["GET"],
        "credentials": ["SHELF_API_KEY"], "sends": [{ "credential": "SHELF_API_KEY", "host": "api.shelf.test:443" }],
    })
}

#[test]
fn each_kind_of_new_reach_is_named() {
    let sent = |host| json!({ "credential": "SHELF_API_KEY", "host": host });
    let cases = [
        ("hosts", json!("cdn.test:8443"), "contacts cdn.test:8443"),
        ("methods", json!("DELETE"), "requests with DELETE"),
        ("sends", sent("stats.other.test:443"), "sends `SHELF_API_KEY` to stats.other.test"),
        ("credentials", json!("OTHER_KEY"), "sends `OTHER_KEY`"),
        ("programs", json!("curl"), "runs `curl`"),
        ("writes", json!("{sandbox_home}/.shelf"), "writes to `{sandbox_home}/.shelf`"),
        ("reads", json!("{sandbox_home}/.ssh"), "reads from `{sandbox_home}/.ssh`"),
    ];
    let before = reaching(&BOTH, json!([usual()]));
    assert_eq!(run_changes(&before, &before), [""; 0]);
    for (field, entry, what) in cases {
        let mut row = usual();
        row[field] = row[field].as_array().into_iter().flatten().cloned().chain([entry]).collect();
        let after = reaching(&BOTH, json!([row]));
        assert_eq!(run_changes(&before, &after), [format!("Reach: `get_book` now {what}")]);
        assert_eq!(run_changes(&after, &before), [format!("Other: `get_book` no longer {what}")]);
    }
}

#[test]
fn start_up_a_new_tool_and_a_lost_watch_count_too() {
    let before = reaching(&BOTH[..1], json!([]));
    let after =
        reaching(&BOTH, json!([{ "tool": null, "hosts": ["a.test:443"] }, { "tool": "export", "programs": ["zip"] }]));
    let expected = [
        "Reach: at start-up or between calls, the server now contacts a.test",
        "Reach: `export` now runs `zip`",
        "Drift: `export` was added",
    ];
    assert_eq!(run_changes(&before, &after), expected);
    let unwatched = reaching(&BOTH[..1], Value::Null);
    assert_eq!(run_changes(&before, &unwatched), ["Reach: the server is no longer watched, so its reach is unknown"]);
}

#[test]
fn what_another_tool_already_reached_is_a_note() {
    let export = |hosts: &[&str]| reaching(&BOTH, json!([{ "tool": "export", "hosts": hosts }, usual()]));
    assert_eq!(
        run_changes(&export(&[]), &export(&["api.shelf.test:443"])),
        ["Other: `export` now also contacts api.shelf.test, as the server did before"]
    );
}

#[test]
fn a_difference_from_testing_more_or_fewer_tools_is_said_to_be_that() {
    let fewer = reaching(&[("get_book", Pass), ("export", Na)], json!([usual()]));
    let more = reaching(&BOTH, json!([{ "tool": "export", "programs": ["zip"] }, usual()]));
    let gained = ["Other: `export` runs `zip`; this shows because more is tested than in the baseline"];
    assert_eq!(run_changes(&fewer, &more), gained);
    assert_eq!(
        run_changes(&more, &fewer)[1],
        "Other: `export` runs `zip` in the baseline; this does not show because less is tested now"
    );
    assert_eq!(run_changes(&reaching(&BOTH, json!([usual()])), &Run { explored: true, ..more }), gained);
}

#[test]
fn only_reach_and_any_fail_on_it() {
    let before = record([reaching(&BOTH, json!([]))]);
    let mut after = record([reaching(&BOTH, json!([usual()]))]);
    after.changes = Some(after.changes_since(&before));
    for (fail_on, exit) in [(FailOn::Regressions, 0), (FailOn::Drift, 0), (FailOn::Reach, 1), (FailOn::Any, 1)] {
        after.gate.fail_on = vec![fail_on];
        assert_eq!(after.apply_gate().code(), exit, "{fail_on}");
    }
}
