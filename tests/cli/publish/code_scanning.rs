//! The SARIF upload.

use serde_json::{Value, json};

use super::mock::{Effect, Fault};
use super::records::{broken, flawed, record, sound};
use super::{Job, assert_has, one_flawed_server};

const ONLY_SARIF: [&str; 2] = ["--no-annotations", "--no-comment"];

#[test]
fn alerts_survive_a_moved_line_and_a_broken_server_and_close_when_fixed() {
    let job = Job::new();
    let alerts = || job.github.state().alerts();
    job.publish(&record([flawed("files", 2), flawed("notes", 1)]), &ONLY_SARIF);
    let first = alerts();
    assert_eq!((first["sealmark/files"].len(), first["sealmark/notes"].len()), (3, 2));

    let mut moved = flawed("files", 2);
    moved["classification"][0]["location"]["line"] = 99.into();
    job.publish(&record([moved, broken("notes")]), &ONLY_SARIF);
    assert_has(&job.github.state().uploads[1].log.to_string(), &[r#""startLine":99"#]);
    assert_eq!(alerts(), first);

    let step = job.publish(&record([broken("files"), broken("notes")]), &ONLY_SARIF);
    assert_has(step.note("SARIF upload skipped"), &["no server was graded"]);
    assert_eq!(alerts(), first);

    job.publish(&record([sound("files"), flawed("notes", 1)]), &ONLY_SARIF);
    assert_eq!((alerts()["sealmark/files"].len(), &alerts()["sealmark/notes"]), (0, &first["sealmark/notes"]));
}

#[test]
fn more_than_twenty_servers_go_in_several_files() {
    let job = Job::new();
    let step = job.publish(&record((0..45).map(|index| flawed(&format!("server-{index}"), 1))), &ONLY_SARIF);
    assert_has(step.note("SARIF upload:"), &["3 files processed"]);
    let state = job.github.state();
    assert_eq!(state.alerts().len(), 45);
    assert_eq!(state.uploads.iter().map(|upload| upload.polls).collect::<Vec<_>>(), [2, 1, 1]);
}

#[test]
fn past_a_thousand_servers_nothing_is_sent() {
    let job = Job::new();
    let step = job.publish(&record((0..1001).map(|index| sound(&format!("server-{index}")))), &ONLY_SARIF);
    assert_has(step.note("SARIF upload skipped"), &["1,000 servers"]);
    assert!(job.github.state().requests.is_empty());
}

#[test]
fn a_file_that_fails_processing_is_reported() {
    let job = Job::new();
    job.github.state().processing_error = Some("commit not found");
    let step = job.publish(&one_flawed_server(), &ONLY_SARIF);
    assert_has(step.note("SARIF upload skipped"), &["commit not found"]);
}

#[test]
fn code_scanning_switched_off_is_not_blamed_on_the_token() {
    let job = Job::new();
    job.github.state().code_scanning_off = true;
    let step = job.publish(&one_flawed_server(), &[]);
    assert_has(step.note("SARIF upload skipped"), &["switched off", "upload-sarif: false"]);
    assert_eq!((job.comments().len(), job.annotations().len()), (1, 2));
}

/// Ways in which a scan leaves `fs-link-escape` on `read_0` without a verdict.
fn unjudged() -> [Value; 3] {
    let [mut left_out, mut inconclusive, mut untested] = [(); 3].map(|()| sound("files"));
    left_out["config"]["standardDiff"] = json!(["packs: [core]"]);
    left_out["packs"][0]["checks"].as_array_mut().unwrap().remove(0);
    inconclusive["packs"][0]["checks"][0]["verdict"] = "inconclusive".into();
    untested["packs"][0]["checks"][0]["evidence"] =
        json!([{ "tool": "other", "verdict": "pass", "outcome": "refused", "verifiedBy": "response" }]);
    [left_out, inconclusive, untested]
}

#[test]
fn an_alert_closes_only_when_its_check_ran_and_passed() {
    let job = Job::new();
    let alerts = || job.github.state().alerts();
    job.publish(&record([flawed("files", 1)]), &ONLY_SARIF);
    let first = alerts();
    for run in unjudged() {
        job.publish(&record([run]), &ONLY_SARIF);
        let open = alerts();
        // The lesser check did pass.
        assert_eq!((open.len(), open["sealmark/files"].len()), (1, 1));
        assert!(open["sealmark/files"].is_subset(&first["sealmark/files"]));
    }
    job.publish(&record([sound("files")]), &ONLY_SARIF);
    assert!(alerts()["sealmark/files"].is_empty());
}

#[test]
fn the_alert_of_a_removed_tool_closes() {
    let job = Job::new();
    job.publish(&record([flawed("files", 1)]), &ONLY_SARIF);
    let [_, _, mut run] = unjudged();
    let tools = [json!({ "name": "other", "hash": "0" })];
    run["catalog"] = json!({ "serverId": "", "protocolVersion": "", "cachedAt": "", "tools": tools });
    job.publish(&record([run]), &ONLY_SARIF);
    assert!(job.github.state().alerts()["sealmark/files"].is_empty());
}

#[test]
fn a_narrowed_scan_or_an_unreadable_list_of_alerts_closes_none() {
    let job = Job::new();
    job.publish(&record([flawed("files", 1)]), &ONLY_SARIF);
    let first = job.github.state().alerts();
    let mut narrowed = sound("files");
    narrowed["narrowed"] = true.into();
    assert_has(job.publish(&record([narrowed]), &ONLY_SARIF).note("SARIF upload skipped"), &["narrowed"]);

    let effect = Effect::RateLimit { status: 403, retry_after: 3600 };
    job.github.state().faults.push(Fault { request: "GET.*alerts", times: usize::MAX, effect });
    let [left_out, ..] = unjudged();
    assert_has(job.publish(&record([left_out]), &ONLY_SARIF).note("SARIF upload:"), &["1 file processed"]);
    assert_eq!(job.github.state().alerts()["sealmark/files"], first["sealmark/files"]);
}

#[test]
fn jobs_that_use_the_default_name_keep_their_alerts_apart() {
    let mut job = Job::new();
    for (name, run) in [("one", flawed("server", 2)), ("two", sound("server")), ("one", flawed("server", 2))] {
        job.set("GITHUB_JOB", name);
        job.publish(&record([run]), &ONLY_SARIF);
        assert_eq!(job.github.state().alerts().values().map(|open| open.len()).sum::<usize>(), 3);
    }
}

#[test]
fn the_first_releases_alerts_stay_in_their_category_until_they_are_fixed() {
    let job = Job::new();
    let inherited = json!({
        "ruleId": "fs-link-escape", "level": "error", "message": { "text": "read_0: returned the canary." },
        "locations": [{ "physicalLocation": { "artifactLocation": { "uri": "a.ts" }, "region": { "startLine": 1 } } }],
        "partialFingerprints": { "primaryLocationLineHash": "20e0d7d3a0aa04aa:1" },
    });
    job.github.state().open_alerts("sealmark/server", vec![inherited]);
    let before = job.github.state().alerts();
    job.publish(&record([flawed("server", 1)]), &ONLY_SARIF);
    let after = job.github.state().alerts();
    assert_eq!(after["sealmark/server"], before["sealmark/server"]);
    assert_eq!(after.values().map(|open| open.len()).collect::<Vec<_>>(), [1, 1]);

    job.publish(&record([sound("server")]), &ONLY_SARIF);
    assert!(job.github.state().alerts().values().all(|open| open.is_empty()));
}
