//! Annotations as a check run, which has room for many more than workflow commands have.

use serde::Deserialize;
use serde_json::{Value, json};

use super::annotations::{self, Annotation, Level};
use super::api::{Repeat, query};
use super::{Outcome, Publication, clip};
use crate::phrase::count;
use crate::record::{Ending, Record};
use crate::render::{self, inert};

const PERMISSION: &str = "checks: write";
const PER_REQUEST: usize = 50;
/// At most 30 requests, well within GitHub's 80 writes a minute.
const PER_LEVEL: usize = 500;
const SUMMARY_BYTES: usize = 65_535;
/// Where GitHub itself pins an annotation that belongs to no file.
const NO_FILE: &str = ".github";

#[derive(Deserialize)]
struct CheckRun {
    id: u64,
    external_id: Option<String>,
}

/// An error means that there is no check run, so the annotations can go elsewhere without showing twice.
pub(super) async fn post(publication: &Publication<'_>, annotations: &[Annotation]) -> Outcome {
    let Publication { record, api, .. } = publication;
    let (annotations, _listed_in_the_last) = annotations::within(annotations, PER_LEVEL);
    let title = clip(&inert::terminal(&render::headline(record)), 255);
    let summary = publication.report_within(SUMMARY_BYTES);
    let output = |batch: &[Annotation]| json!({ "title": title, "summary": summary, "annotations": batch.iter().map(encode).collect::<Vec<_>>() });

    let mut batches = annotations.chunks(PER_REQUEST);
    let id = create(publication, output(batches.next().unwrap_or_default())).await?;
    let (route, total) = (api.route(&format!("check-runs/{id}")), annotations.len());
    for (batch, sent) in batches.zip((PER_REQUEST..).step_by(PER_REQUEST)) {
        // Each request appends.
        if let Err(error) = api.patch(&route, &json!({ "output": output(batch) }), Repeat::Duplicates).await {
            let why = error.explain(PERMISSION);
            return Ok(format!("created with {sent} of {total} annotations, as {why}. The job summary has the rest"));
        }
    }
    Ok(format!("created with {}", count(total, "annotation")))
}

async fn create(publication: &Publication<'_>, output: Value) -> Outcome<u64> {
    #[derive(Deserialize)]
    struct Listing {
        check_runs: Vec<CheckRun>,
    }

    let Publication { record, job, scope, api, target } = publication;
    let commit = target.commit.clone()?;
    let attempt = format!("sealmark-{}-{}", scope.id, jiff::Timestamp::now().as_nanosecond());
    let mut body = json!({
        "name": scope.check_name,
        "head_sha": commit,
        "external_id": attempt,
        "status": "completed",
        "conclusion": conclusion(record),
        "output": output,
    });
    if let Some(url) = job.run_url() {
        body["details_url"] = url.into();
    }
    let error = match api.post::<CheckRun>(&api.route("check-runs"), &body).await {
        Ok(created) => return Ok(created.id),
        Err(error) => error,
    };
    // Only the reply may have been lost.
    let route = api.route(&format!("commits/{commit}/check-runs?check_name={}", query(&scope.check_name)));
    if error.may_have_happened()
        && let Ok(listing) = api.get::<Listing>(&route).await
        && let Some(created) = listing.check_runs.iter().find(|run| run.external_id.as_ref() == Some(&attempt))
    {
        return Ok(created.id);
    }
    Err(error.explain(PERMISSION))
}

fn conclusion(record: &Record) -> &'static str {
    match record.ending() {
        _ if record.signal.is_some() => "cancelled",
        Ending::Passed => "success",
        Ending::SoftFailed => "neutral",
        Ending::Failed => "failure",
    }
}

fn encode(annotation: &Annotation) -> Value {
    let (path, line) = annotation.location.as_ref().map_or((NO_FILE, 1), |at| (&at.path, at.line));
    json!({
        "path": path,
        "start_line": line,
        "end_line": line,
        "annotation_level": match annotation.level {
            Level::Error => "failure",
            Level::Warning => "warning",
            Level::Notice => "notice",
        },
        "title": annotation.title,
        "message": annotation.message,
    })
}
