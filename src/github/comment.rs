//! The one comment that a scan keeps on a pull request, found again by a hidden marker and its author.

use serde::Deserialize;
use serde_json::json;

use super::api::{Api, ApiError, Repeat};
use super::{Outcome, Publication, target};

const PERMISSION: &str = "pull-requests: write";
const BODY_BYTES: usize = 65_535;
/// Who a job's own token writes as.
const ACTIONS_BOT: &str = "github-actions[bot]";
/// GitHub closes a thread at 2,500 comments, so this only ends a listing that loops.
const MOST_PAGES: usize = 100;

#[derive(Deserialize)]
struct Comment {
    id: u64,
    body: Option<String>,
    /// Null once the account is deleted.
    user: Option<User>,
}

#[derive(Deserialize)]
struct User {
    login: String,
}

pub(super) async fn post(publication: &Publication<'_>, author: Option<&str>) -> Outcome {
    let Publication { api, scope, target, .. } = publication;
    let pull = target.pull.clone()?;
    let explain = |error: ApiError| error.explain(PERMISSION);
    let marker = format!("<!-- sealmark:{} -->", scope.id);
    let report = publication.report_within(BODY_BYTES - marker.len() - 1);
    let body = json!({ "body": format!("{marker}\n{report}") });

    let thread = api.route(&format!("issues/{pull}/comments"));
    let marked = marked(api, &thread, &marker).await?;
    if let Some(id) = own(api, &marked, author).await.map_err(explain)? {
        // The run for a later commit may have finished first.
        match target::head_of(pull, api).await {
            Ok(head) if target.commit.as_ref().is_ok_and(|scanned| *scanned != head) => {
                return Err(format!(
                    "the pull request has moved on to commit {head:.7}, whose own run keeps the comment"
                ));
            }
            // A token that may comment need not be one that may read the pull request.
            Ok(_) | Err(ApiError::Refused { .. }) => {}
            Err(error) => return Err(explain(error)),
        }
        api.patch(&api.route(&format!("issues/comments/{id}")), &body, Repeat::Harmless).await.map_err(explain)?;
        return Ok(format!("updated on pull request {pull}"));
    }
    let posted: Comment = api.post(&thread, &body).await.map_err(explain)?;
    let expected = author.unwrap_or(ACTIONS_BOT);
    let advice = match posted.user {
        Some(User { login }) if login.ends_with("[bot]") && !login.eq_ignore_ascii_case(expected) => {
            format!(". Set comment-author to {login}, or each run will add another")
        }
        _ => String::new(),
    };
    Ok(format!("posted on pull request {pull}{advice}"))
}

/// The comments that start with the marker, oldest first. One that quotes it does not count.
async fn marked(api: &Api, thread: &str, marker: &str) -> Outcome<Vec<Comment>> {
    let listing = api.get_all::<Comment>(&format!("{thread}?"), MOST_PAGES).await;
    let listing = listing.map_err(|error| error.explain(PERMISSION))?;
    let mut comments = listing.ok_or(format!("the pull request has more than {MOST_PAGES} pages of comments"))?;
    comments.retain(|comment| comment.body.as_ref().is_some_and(|body| body.starts_with(marker)));
    Ok(comments)
}

/// Anyone can post the marker, and a write token can edit anyone's comment.
async fn own(api: &Api, marked: &[Comment], author: Option<&str>) -> Result<Option<u64>, ApiError> {
    let by = |login: &str| {
        let is_by =
            |comment: &&Comment| comment.user.as_ref().is_some_and(|user| user.login.eq_ignore_ascii_case(login));
        marked.iter().find(is_by).map(|comment| comment.id)
    };
    let found = by(author.unwrap_or(ACTIONS_BOT));
    if found.is_some() || marked.is_empty() || author.is_some() {
        return Ok(found);
    }
    // A personal token can say whose it is; a job's or an app's is refused.
    match api.get::<User>("/user").await {
        Ok(user) => Ok(by(&user.login)),
        Err(ApiError::Refused { .. }) => Ok(None),
        Err(error) => Err(error),
    }
}
