//! Where each kind of event sends the record.

use serde_json::{Value, json};

use super::{HEAD, JOB_COMMIT, Job, PULL, assert_has, one_flawed_server};

fn pull(number: u64, state: &str, label: &str, sha: &str) -> Value {
    json!({ "number": number, "state": state, "head": { "label": label, "sha": sha } })
}

fn workflow_run(event: &str, source: &str, branch: &str, listed: Value) -> Job {
    let run = json!({
        "name": "Sealmark scan", "event": event, "head_sha": HEAD, "head_branch": branch,
        "head_repository": { "full_name": source }, "pull_requests": listed,
    });
    Job::on("workflow_run", json!({ "repository": { "id": 1 }, "workflow_run": run }))
}

/// Publishes, and gives the check run's commit, the commented pull request, and the upload's ref and commit.
fn destinations(job: &Job, pulls: Vec<Value>) -> Value {
    job.github.state().pulls = pulls;
    let mut record = one_flawed_server();
    record["pull_request"] = json!({ "number": 1, "head": { "sha": "3".repeat(40) } });
    job.publish(&record, &[]);
    let state = job.github.state();
    let upload = state.uploads.first().map(|upload| [&upload.git_ref, &upload.commit]);
    json!([state.check_runs[0]["head_sha"], state.comments.first().map(|comment| &comment["pull"]), upload])
}

#[test]
fn a_push_comments_only_on_an_open_pull_request_that_it_heads() {
    let others = vec![pull(3, "closed", "acme:old", JOB_COMMIT), pull(4, "open", "acme:later", HEAD)];
    let branch = ["refs/heads/main", JOB_COMMIT];
    assert_eq!(destinations(&Job::on("push", json!({})), others), json!([JOB_COMMIT, null, branch]));
    let own = vec![pull(PULL, "open", "acme:main", JOB_COMMIT)];
    assert_eq!(destinations(&Job::on("push", json!({})), own), json!([JOB_COMMIT, PULL, branch]));
}

#[test]
fn an_event_with_no_pull_request_says_so() {
    for (event, why) in [("push", "no open pull request ends at commit 2222222"), ("schedule", "no pull request")] {
        let step = Job::on(event, json!({})).publish(&one_flawed_server(), &["--no-upload-sarif"]);
        assert_has(step.note("Comment skipped"), &[why]);
    }
}

#[test]
fn a_pull_request_never_touches_the_default_branchs_alerts() {
    let elsewhere = json!([{ "number": 1, "head": { "sha": HEAD }, "base": { "repo": { "id": 2 } } }]);
    let here = json!([{ "number": PULL, "head": { "sha": HEAD }, "base": { "repo": { "id": 1 } } }]);
    let jobs = [
        Job::on("pull_request_target", Job::new().event),
        Job::on("issue_comment", json!({ "issue": { "number": PULL, "pull_request": {} } })),
        workflow_run("pull_request", "stranger/servers", "main", elsewhere),
        workflow_run("pull_request", "acme/servers", "feature", here),
    ];
    for job in jobs {
        let pulls = vec![pull(5, "open", "other:main", HEAD), pull(PULL, "open", "stranger:main", HEAD)];
        assert_eq!(destinations(&job, pulls), json!([HEAD, PULL, ["refs/pull/7/head", HEAD]]), "{}", job.event);
    }
}

#[test]
fn a_forks_run_whose_pull_request_has_moved_on_gets_only_its_check_run() {
    let job = workflow_run("pull_request", "stranger/servers", "a&b#c", json!([]));
    assert_eq!(destinations(&job, vec![pull(PULL, "open", "stranger:a&b#c", JOB_COMMIT)]), json!([HEAD, null, null]));
}

#[test]
fn a_run_for_a_push_uploads_to_its_branch() {
    let job = workflow_run("push", "acme/servers", "main", json!([]));
    assert_eq!(destinations(&job, vec![]), json!([HEAD, null, ["refs/heads/main", HEAD]]));
}

#[test]
fn a_forks_record_cannot_start_a_second_comment() {
    let job = workflow_run("pull_request", "stranger/servers", "main", json!([]));
    job.github.state().pulls = vec![pull(PULL, "open", "stranger:main", HEAD)];
    for config in ["one.yaml", "two.yaml"] {
        let mut record = one_flawed_server();
        record["configFile"] = config.into();
        job.publish(&record, &["--no-upload-sarif"]);
    }
    assert_eq!(job.comments().len(), 1);
}
