//! `sealmark publish`, against a mock of GitHub's API.

mod annotations;
mod code_scanning;
mod comment;
mod events;
pub(crate) mod mock;
mod outages;
mod records;

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value, json};

use crate::support::assert_has;
use crate::support::sealmark;
use mock::{GitHub, REPOSITORY, TOKEN};

pub(crate) const PULL: u64 = 7;
pub(crate) const HEAD: &str = "1111111111111111111111111111111111111111";
/// `GITHUB_SHA`: the merge commit, or the tip of a branch.
const JOB_COMMIT: &str = "2222222222222222222222222222222222222222";
pub(crate) const ALL_PERMISSIONS: [&str; 3] = ["checks", "pull-requests", "security-events"];

/// A workflow's job, on a pull request unless told otherwise.
struct Job {
    github: GitHub,
    event: Value,
    env: BTreeMap<&'static str, String>,
}

/// What one `sealmark publish` left with the runner.
struct Step {
    stdout: String,
    stderr: String,
    summary: String,
    outputs: String,
}

impl Job {
    fn new() -> Self {
        let github = GitHub::start();
        let env = [
            ("GITHUB_API_URL", &*github.api_url()),
            ("GITHUB_SERVER_URL", &*github.url()),
            ("GITHUB_TOKEN", TOKEN),
            ("GITHUB_REPOSITORY", REPOSITORY),
            ("GITHUB_WORKFLOW", "Sealmark"),
            ("GITHUB_JOB", "scan"),
            ("GITHUB_RUN_ID", "900"),
            ("GITHUB_SHA", JOB_COMMIT),
            ("GITHUB_REF", "refs/pull/7/merge"),
            ("GITHUB_EVENT_NAME", "pull_request"),
            ("GITHUB_EVENT_PATH", "event.json"),
            ("GITHUB_STEP_SUMMARY", "summary.md"),
            ("GITHUB_OUTPUT", "outputs"),
            ("NO_PROXY", "127.0.0.1"),
        ]
        .map(|(name, value)| (name, value.to_owned()));
        Self { github, env: env.into(), event: json!({ "pull_request": { "number": PULL, "head": { "sha": HEAD } } }) }
    }

    /// A job that runs on the default branch.
    fn on(event_name: &str, event: Value) -> Self {
        let mut job = Self { event, ..Self::new() };
        job.set("GITHUB_EVENT_NAME", event_name);
        job.set("GITHUB_REF", "refs/heads/main");
        job
    }

    fn set(&mut self, name: &'static str, value: &str) {
        self.env.insert(name, value.to_owned());
    }

    /// Whatever happens, publishing succeeds and keeps the token to itself.
    fn publish(&self, record: &Value, flags: &[&str]) -> Step {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("record.json"), record.to_string()).unwrap();
        fs::write(folder.path().join("event.json"), self.event.to_string()).unwrap();
        let mut command = sealmark(folder.path());
        let result = command.envs(&self.env).args(["publish", "record.json"]).args(flags).assert().success();
        let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
        let step = Step {
            stdout: String::from_utf8(result.get_output().stdout.clone()).unwrap(),
            stderr: String::from_utf8(result.get_output().stderr.clone()).unwrap(),
            summary: read("summary.md"),
            outputs: read("outputs"),
        };
        assert!([&step.stdout, &step.stderr, &step.summary].iter().all(|text| !text.contains(TOKEN)));
        step
    }

    fn comments(&self) -> Vec<String> {
        self.github.state().comments.iter().map(|comment| comment["body"].as_str().unwrap().to_owned()).collect()
    }

    /// Those of the one check run.
    fn annotations(&self) -> Vec<Value> {
        let state = self.github.state();
        assert_eq!(state.check_runs.len(), 1);
        state.check_runs[0]["output"]["annotations"].as_array().unwrap().clone()
    }
}

impl Step {
    /// The one line of the log that starts so.
    fn note(&self, start: &str) -> &str {
        let lines: Vec<&str> = self.stderr.lines().filter(|line| line.starts_with(start)).collect();
        assert_eq!(lines.len(), 1, "{start} in:\n{}", self.stderr);
        lines[0]
    }

    fn commands(&self, level: &str) -> Vec<&str> {
        self.stdout.lines().filter(|line| line.starts_with(&format!("::{level} "))).collect()
    }
}

fn one_flawed_server() -> Value {
    records::record([records::flawed("files", 1)])
}

#[test]
fn a_pull_request_gets_a_check_run_a_comment_alerts_and_a_summary() {
    let job = Job::new();
    let step = job.publish(&one_flawed_server(), &[]);
    assert_eq!(
        step.stderr,
        "Job summary: written.\nCheck run: created with 2 annotations.\nComment: posted on pull request 7.\n\
         SARIF upload: 1 file processed for refs/pull/7/merge.\n"
    );
    assert_eq!(step.stdout, "", "annotations are on the check run, so not here too");
    assert_has(&step.summary, &["files", "fs-link-escape"]);
    assert!(step.outputs.starts_with("summary=") && step.outputs.lines().count() == 1, "{}", step.outputs);
    let definition = format!("/acme/servers/blob/{JOB_COMMIT}/src/files.ts#L10)");
    assert_has(&job.comments()[0], &["fs-link-escape", HEAD, &definition, "/acme/servers/actions/runs/900"]);
    let state = job.github.state();
    assert_eq!(
        (&state.check_runs[0]["head_sha"], &state.check_runs[0]["conclusion"]),
        (&json!(HEAD), &json!("failure"))
    );
    assert_eq!((&*state.uploads[0].git_ref, &*state.uploads[0].commit), ("refs/pull/7/merge", JOB_COMMIT));
}

#[test]
fn with_everything_switched_off_only_the_summary_is_written() {
    let job = Job::new();
    let step = job.publish(&one_flawed_server(), &["--no-annotations", "--no-comment", "--no-upload-sarif"]);
    assert_eq!((&*step.stdout, &*step.stderr), ("", "Job summary: written.\n"));
    assert!(job.github.state().requests.is_empty());
}

#[test]
fn outside_a_job_or_without_a_record_it_names_the_fix() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("record.json"), one_flawed_server().to_string()).unwrap();
    for (file, fix) in [("record.json", "GITHUB_REPOSITORY"), ("absent.json", "sealmark-report.json")] {
        let result = sealmark(folder.path()).args(["publish", file]).assert().code(2);
        assert_has(&String::from_utf8_lossy(&result.get_output().stderr), &[fix]);
    }
}
