//! What the runner says about the job: its variables and the event that started it.

use serde_json::{Value, json};

use crate::exit::Failure;
use crate::record::{Record, sha256};

pub(super) const WORKFLOW_RUN: &str = "workflow_run";

pub(super) struct Job {
    /// `owner/name`.
    pub(super) repository: String,
    pub(super) event_name: String,
    /// Null if the runner gave none.
    pub(super) event: Value,
}

/// Which scan this is, the same on every push, so that each scan keeps its own comment and check run.
pub(super) struct Scope {
    pub(super) id: String,
    pub(super) check_name: String,
}

/// A workflow sets a variable to nothing in order to unset it.
pub(super) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

impl Job {
    pub(super) fn from_environment() -> Result<Self, Failure> {
        let repository = variable("GITHUB_REPOSITORY").ok_or_else(|| {
            let fix = "Run it in a GitHub Actions job; elsewhere, `sealmark report` renders a record.";
            Failure::Usage(format!("`sealmark publish` needs GITHUB_REPOSITORY, which is not set. {fix}"))
        })?;
        let payload = variable("GITHUB_EVENT_PATH").and_then(|path| std::fs::read(path).ok());
        Ok(Self {
            repository,
            event_name: variable("GITHUB_EVENT_NAME").unwrap_or_default(),
            event: payload.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default(),
        })
    }

    pub(super) fn run_url(&self) -> Option<String> {
        let (server, run) = (variable("GITHUB_SERVER_URL")?, variable("GITHUB_RUN_ID")?);
        Some(format!("{server}/{}/actions/runs/{run}", self.repository))
    }

    /// Where the files of a commit are shown.
    pub(super) fn source_url(&self, commit: &str) -> Option<String> {
        let server = variable("GITHUB_SERVER_URL")?;
        commit
            .bytes()
            .all(|byte| byte.is_ascii_hexdigit())
            .then(|| format!("{server}/{}/blob/{commit}", self.repository))
    }

    pub(super) fn scope(&self, record: &Record, key: &str) -> Scope {
        let job = variable("GITHUB_JOB");
        let scan = match self.event[WORKFLOW_RUN]["name"].as_str() {
            // A stranger's record must not choose which comment is edited, or start a new one with each push.
            Some(trigger) => json!(trigger),
            None => describe_scan(record),
        };
        let parts = json!([variable("GITHUB_WORKFLOW"), job, scan, key]);
        let id = format!("{:.16}", sha256(&parts.to_string()));
        // Of several check runs with one name, GitHub shows only the last.
        let check_name = format!("Sealmark / {} ({id:.6})", job.as_deref().unwrap_or("scan"));
        Scope { id, check_name }
    }
}

fn describe_scan(record: &Record) -> Value {
    // A config's servers come and go, so they count only when the command line chose them.
    let chosen = record.shard.is_none() && (record.config_file.is_none() || !record.unselected.is_empty());
    let servers: Vec<&str> = record.runs.iter().filter(|_| chosen).map(|run| run.name.as_str()).collect();
    json!([record.config_file, record.shard, servers])
}
