//! The one comment.

use serde_json::json;

use super::mock::BOT;
use super::records::{flawed, record, sound};
use super::{HEAD, Job, PULL, assert_has, one_flawed_server};

const ONLY_COMMENT: [&str; 2] = ["--no-annotations", "--no-upload-sarif"];

#[test]
fn a_rerun_edits_it_even_past_the_first_page_and_after_the_config_grows() {
    let mut job = Job::new();
    for index in 0..230 {
        job.github.state().add_comment(PULL, (index % 2 == 0).then_some("reviewer"), "Looks good");
    }
    job.publish(&one_flawed_server(), &ONLY_COMMENT);
    job.set("GITHUB_RUN_ID", "901");
    let step = job.publish(&record([sound("files"), sound("notes")]), &ONLY_COMMENT);
    assert_eq!(step.note("Comment"), "Comment: updated on pull request 7.");
    let comments = job.comments();
    assert_eq!(comments.len(), 231);
    assert_has(&comments[230], &["notes", "runs/901"]);
}

#[test]
fn a_slow_run_of_an_older_commit_leaves_the_newer_comment() {
    let (mut job, newer) = (Job::new(), "4".repeat(40));
    job.github.state().pulls = vec![json!({ "number": PULL, "state": "open", "head": { "sha": newer } })];
    job.event["pull_request"]["head"]["sha"] = newer.into();
    job.publish(&one_flawed_server(), &ONLY_COMMENT);
    assert_eq!(
        job.publish(&record([sound("files")]), &ONLY_COMMENT).note("Comment"),
        "Comment: updated on pull request 7."
    );
    let current = job.comments();

    job.event["pull_request"]["head"]["sha"] = HEAD.into();
    assert_has(
        job.publish(&one_flawed_server(), &ONLY_COMMENT).note("Comment skipped"),
        &["moved on to commit 4444444"],
    );
    assert_eq!(job.comments(), current);
}

#[test]
fn a_copy_of_the_marker_is_left_alone() {
    let job = Job::new();
    job.publish(&one_flawed_server(), &ONLY_COMMENT);
    let ours = job.comments().remove(0);
    let copies = [("stranger", ours.clone()), ("other-app[bot]", ours.clone()), (BOT, format!("Quoting:\n{ours}"))];
    job.github.state().comments.clear();
    for (login, body) in &copies {
        job.github.state().add_comment(PULL, Some(login), body);
    }
    job.publish(&record([sound("files")]), &ONLY_COMMENT);
    let comments = job.comments();
    assert_eq!(comments.len(), 4);
    assert_eq!(comments[..3], copies.map(|(_, body)| body));
}

#[test]
fn a_personal_or_an_app_token_finds_its_own() {
    for (login, flags) in [("maintainer", &[][..]), ("my-app[bot]", &["--comment-author=my-app[bot]"])] {
        let job = Job::new();
        job.github.state().login = Some(login);
        let first = job.publish(&one_flawed_server(), &ONLY_COMMENT);
        assert_eq!(first.note("Comment").contains("Set comment-author to my-app[bot]"), !flags.is_empty());
        job.publish(&one_flawed_server(), &[&ONLY_COMMENT, flags].concat());
        assert_eq!(job.comments().len(), 1, "{login}");
    }
}

#[test]
fn separate_workflows_jobs_configs_and_selections_each_keep_their_own() {
    let mut job = Job::new();
    let changes = [
        ("configFile", json!("other.yaml")),
        ("shard", json!({ "index": 1, "count": 2 })),
        ("unselected", json!(["notes"])),
    ];
    for _rerun in 0..2 {
        for (workflow, name) in [("Nightly", "scan"), ("Sealmark", "other"), ("Sealmark", "scan")] {
            job.set("GITHUB_WORKFLOW", workflow);
            job.set("GITHUB_JOB", name);
            job.publish(&one_flawed_server(), &ONLY_COMMENT);
        }
        for (field, value) in &changes {
            let mut record = one_flawed_server();
            record[field] = value.clone();
            job.publish(&record, &ONLY_COMMENT);
        }
        job.publish(&one_flawed_server(), &[&ONLY_COMMENT[..], &["--key=macos"]].concat());
        assert_eq!(job.comments().len(), 7);
    }
}

#[test]
fn two_hundred_servers_fit_and_keep_their_caps() {
    let names: Vec<String> = (0..200).map(|index| format!("server-{index:03}")).collect();
    let job = Job::new();
    let step = job.publish(&record(names.iter().map(|name| flawed(name, 20))), &["--no-upload-sarif"]);
    let comment = &job.comments()[0];
    for text in [comment, &step.summary] {
        assert_has(text, &names.iter().map(String::as_str).collect::<Vec<_>>());
        assert_has(text, &["fs-link-escape"]);
    }
    assert_has(comment, &["The rest is in the [job summary]("]);
    assert!(step.summary.len() <= 1 << 20 && step.summary.len() > comment.len());
    assert_has(job.annotations()[499]["title"].as_str().unwrap(), &["3501 more"]);
}
