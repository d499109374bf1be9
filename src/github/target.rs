//! Which commit, pull request and ref a record is about. The answer comes from the event and the API
//! alone: under `workflow_run` a stranger wrote the record.

use serde::Deserialize;
use serde_json::Value;

use super::Outcome;
use super::api::{Api, ApiError, query};
use super::job::{Job, WORKFLOW_RUN, variable};

/// Events that run a branch or tag of the repository itself.
const BRANCH_EVENTS: [&str; 3] = ["push", "workflow_dispatch", "schedule"];
const PERMISSION: &str = "pull-requests: write";

pub(super) struct Target {
    /// Where the check run goes: for a pull request its head, which is what reviewers see.
    pub(super) commit: Outcome,
    pub(super) pull: Outcome<u64>,
    pub(super) revision: Outcome<Revision>,
}

/// A ref and its commit, as code scanning wants them.
pub(super) struct Revision {
    pub(super) git_ref: String,
    pub(super) commit: String,
}

#[derive(Deserialize)]
struct Pull {
    number: u64,
    state: String,
    head: Head,
}

#[derive(Deserialize)]
struct Head {
    sha: String,
}

impl Target {
    pub(super) async fn find(job: &Job, api: &Api) -> Self {
        if job.event_name == WORKFLOW_RUN {
            return Self::of_triggering_run(job, api).await;
        }
        match pull_number(&job.event) {
            Some(number) => Self::of_pull(number, job, api).await,
            None => Self::of_branch(job, api).await,
        }
    }

    async fn of_pull(number: u64, job: &Job, api: &Api) -> Self {
        let commit = match job.event["pull_request"]["head"]["sha"].as_str() {
            Some(sha) => Ok(sha.to_owned()),
            None => head_of(number, api).await.map_err(|error| error.explain(PERMISSION)),
        };
        // Under pull_request_target and issue_comment the job's own ref is the default branch,
        // whose alerts a pull request must not be able to close.
        let revision = match Revision::of_job() {
            Ok(own) if own.git_ref.starts_with("refs/pull/") => Ok(own),
            _ => commit.clone().map(|commit| Revision::of_head(number, commit)),
        };
        Self { commit, pull: Ok(number), revision }
    }

    async fn of_branch(job: &Job, api: &Api) -> Self {
        let commit = required("GITHUB_SHA");
        let pull = match &commit {
            Ok(commit) if matches!(job.event_name.as_str(), "push" | "workflow_dispatch") => {
                pull_headed_by(commit, &format!("commits/{commit}/pulls?per_page=100"), api).await
            }
            _ => Err("this event has no pull request".to_owned()),
        };
        Self { commit, pull, revision: Revision::of_job() }
    }

    async fn of_triggering_run(job: &Job, api: &Api) -> Self {
        let run = &job.event[WORKFLOW_RUN];
        let Some(commit) = run["head_sha"].as_str() else {
            let why = || "the workflow_run event names no commit".to_owned();
            return Self { commit: Err(why()), pull: Err(why()), revision: Err(why()) };
        };
        let source = run["head_repository"]["full_name"].as_str();
        let branch = run["head_branch"].as_str();
        let is_own_branch = source == Some(&job.repository) && BRANCH_EVENTS.iter().any(|event| run["event"] == *event);

        // The event lists no pull request from a fork, and may list ones that were opened in other repositories.
        let mut listed = run["pull_requests"].as_array().into_iter().flatten();
        let listed = listed
            .find(|pull| pull["head"]["sha"] == commit && pull["base"]["repo"]["id"] == job.event["repository"]["id"]);
        let pull = match (listed.and_then(|pull| pull["number"].as_u64()), source.zip(branch)) {
            (Some(number), _) => Ok(number),
            (None, Some((source, branch))) => {
                let owner = source.split('/').next().unwrap_or(source);
                let route = format!("pulls?state=open&per_page=100&head={}", query(&format!("{owner}:{branch}")));
                pull_headed_by(commit, &route, api).await
            }
            (None, None) => Err("the workflow_run event names no branch".to_owned()),
        };
        // A fork may call its branch `main` too.
        let revision = match branch.filter(|_| is_own_branch) {
            Some(branch) => Ok(Revision { git_ref: format!("refs/heads/{branch}"), commit: commit.to_owned() }),
            None => pull.clone().map(|number| Revision::of_head(number, commit.to_owned())),
        };
        Self { commit: Ok(commit.to_owned()), pull, revision }
    }
}

impl Revision {
    fn of_job() -> Outcome<Self> {
        Ok(Self { git_ref: required("GITHUB_REF")?, commit: required("GITHUB_SHA")? })
    }

    fn of_head(pull: u64, commit: String) -> Self {
        Self { git_ref: format!("refs/pull/{pull}/head"), commit }
    }
}

fn required(name: &str) -> Outcome {
    variable(name).ok_or_else(|| format!("{name} is not set"))
}

fn pull_number(event: &Value) -> Option<u64> {
    let from_issue = || event["issue"].get("pull_request").and(event["issue"]["number"].as_u64());
    let from_ref = || variable("GITHUB_REF")?.strip_prefix("refs/pull/")?.split('/').next()?.parse().ok();
    event["pull_request"]["number"].as_u64().or_else(from_issue).or_else(from_ref)
}

/// The commit at which the pull request ends now.
pub(super) async fn head_of(pull: u64, api: &Api) -> Result<String, ApiError> {
    Ok(api.get::<Pull>(&api.route(&format!("pulls/{pull}"))).await?.head.sha)
}

/// A pull request that has moved on is left to the run for its newer commit.
async fn pull_headed_by(commit: &str, route: &str, api: &Api) -> Outcome<u64> {
    let pulls: Vec<Pull> = api.get(&api.route(route)).await.map_err(|error| error.explain(PERMISSION))?;
    let found = pulls.iter().find(|pull| pull.head.sha == commit && pull.state == "open");
    found.map(|pull| pull.number).ok_or_else(|| format!("no open pull request ends at commit {commit:.7}"))
}
