//! Uploads SARIF to code scanning, and waits to hear whether it was valid.

use std::io::Read;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::read::GzEncoder;
use http::StatusCode;
use serde::Deserialize;
use serde_json::json;

use super::api::{Api, ApiError};
use super::target::Revision;
use super::{Outcome, Publication, alerts, clip};
use crate::phrase::count;
use crate::render::sarif::{self, Analysis};

const PERMISSION: &str = "security-events: write";
const GZIP_BYTES: usize = 10_000_000;
/// Enough for the largest config. A forged record could otherwise use up the repository's rate limit.
const MOST_SERVERS: usize = 1000;
/// What a 403 says, in lower case, when the repository rather than the token is the cause.
const FEATURE_OFF: [&str; 2] = ["security must be enabled", "code scanning is not enabled"];
/// The pause before each round of polling.
const PAUSES_SEC: [u64; 6] = [0, 1, 2, 4, 8, 16];

#[derive(Deserialize)]
struct Receipt {
    id: String,
}

#[derive(Deserialize)]
struct Processing {
    processing_status: Option<String>,
    errors: Option<Vec<String>>,
}

pub(super) async fn upload(publication: &Publication<'_>) -> Outcome {
    let Publication { record, api, target, scope, .. } = publication;
    let mut analyses = Analysis::all(record);
    analyses.retain(|analysis| !analysis.run.narrowed);
    if analyses.is_empty() {
        let why = if record.is_narrowed() { "the scan was narrowed" } else { "no server was graded" };
        return Err(format!("{why}, so the alerts stay as they are"));
    }
    if analyses.len() > MOST_SERVERS {
        return Err(format!("the record has {} servers, and the limit is 1,000 servers", analyses.len()));
    }
    let revision = target.revision.as_ref().map_err(String::clone)?;
    let earlier = alerts::Earlier::fetch(api, revision).await;
    let analyses = analyses.into_iter().flat_map(|analysis| alerts::reconcile(analysis, earlier.as_ref(), &scope.id));
    let logs = sarif::logs(record, &analyses.collect::<Vec<_>>());
    let (mut receipts, mut problems) = (Vec::new(), Vec::new());
    for log in &logs {
        let Some(packed) = pack(log) else {
            problems.push("a file is larger than GitHub's 10 MB after gzip".to_owned());
            continue;
        };
        match send(api, revision, packed).await {
            Ok(receipt) => receipts.push(receipt),
            Err(error) => {
                problems.push(explain(&error));
                // Any other cause would stop the next file too.
                let about_this_file = [StatusCode::BAD_REQUEST, StatusCode::PAYLOAD_TOO_LARGE];
                if !matches!(error, ApiError::Refused { status, .. } if about_this_file.contains(&status)) {
                    break;
                }
            }
        }
    }
    let sent = receipts.len();
    let (unconfirmed, rejections) = await_processing(api, receipts).await;
    let accepted = sent - rejections.len();
    problems.extend(rejections);

    let files = count(logs.len(), "file");
    match problems.into_iter().next() {
        Some(problem) if accepted == 0 => Err(problem),
        Some(problem) => Err(format!("{problem}. Only {accepted} of {files} went through")),
        None if unconfirmed == 0 => Ok(format!("{files} processed for {}", revision.git_ref)),
        None => Ok(format!("{files} sent for {}; GitHub has not yet confirmed {unconfirmed}", revision.git_ref)),
    }
}

/// Gzip, then base64. `None` if GitHub would refuse it for its size.
fn pack(log: &str) -> Option<String> {
    let mut gzip = Vec::new();
    GzEncoder::new(log.as_bytes(), Compression::default()).read_to_end(&mut gzip).ok()?;
    (gzip.len() <= GZIP_BYTES).then(|| BASE64_STANDARD.encode(gzip))
}

async fn send(api: &Api, revision: &Revision, packed: String) -> Result<Receipt, ApiError> {
    let body = json!({ "commit_sha": revision.commit, "ref": revision.git_ref, "sarif": packed });
    api.post(&api.route("code-scanning/sarifs"), &body).await
}

/// How many uploads have no verdict yet, and why each rejected one was rejected.
async fn await_processing(api: &Api, mut pending: Vec<Receipt>) -> (usize, Vec<String>) {
    let mut rejections = Vec::new();
    for pause in PAUSES_SEC {
        if pending.is_empty() {
            break;
        }
        tokio::time::sleep(Duration::from_secs(pause)).await;
        // Uploads are processed in about the order they came, so a round ends at the first that is pending.
        while let Some(receipt) = pending.first() {
            match api.get::<Processing>(&api.route(&format!("code-scanning/sarifs/{}", receipt.id))).await {
                Ok(Processing { processing_status, errors }) => match processing_status.as_deref() {
                    Some("complete") => {}
                    Some("failed") => {
                        let errors = errors.unwrap_or_default().join("; ").replace('\n', " ");
                        rejections.push(format!("GitHub could not process the file ({})", clip(&errors, 500)));
                    }
                    _ => break,
                },
                // An upload may be unknown for a moment.
                Err(ApiError::Refused { status: StatusCode::NOT_FOUND, .. }) => break,
                Err(_) => return (pending.len(), rejections),
            }
            pending.remove(0);
        }
    }
    (pending.len(), rejections)
}

fn explain(error: &ApiError) -> String {
    match error {
        ApiError::Refused { message, .. } if FEATURE_OFF.iter().any(|sign| message.to_lowercase().contains(sign)) => {
            "code scanning is switched off. Enable it in the repository's settings, or set `upload-sarif: false`"
                .to_owned()
        }
        _ => error.explain(PERMISSION),
    }
}
