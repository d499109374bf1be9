//! Requests to the REST API through octocrab, with time limits and retries that cannot duplicate anything.
//! Replies are decoded into the caller's own small types: octocrab's models demand fields that GitHub may leave null.

use std::error::Error;
use std::time::Duration;

use http::{HeaderMap, HeaderValue, Method, StatusCode};
use octocrab::Octocrab;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::job::variable;
use super::{Outcome, clip};

const ATTEMPTS: u32 = 3;
const FIRST_BACKOFF: Duration = Duration::from_millis(500);
/// What GitHub asks for when a rate limit names no time.
const DEFAULT_WAIT: Duration = Duration::from_secs(60);
/// A longer wait would hold up the job for the sake of a comment.
const LONGEST_WAIT: Duration = Duration::from_secs(90);

pub(super) struct Api {
    client: Octocrab,
    repository: String,
    timeout: Duration,
}

/// Whether a request may be sent again when nobody knows if it took effect.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Repeat {
    Harmless,
    Duplicates,
}

#[derive(Debug)]
pub(super) enum ApiError {
    /// GitHub did not do it.
    Refused { status: StatusCode, message: String },
    /// GitHub did not do it, and asks for this much patience.
    RateLimited(Duration),
    /// GitHub may or may not have done it.
    Unavailable { cause: String, retry_after: Option<Duration> },
    /// Likewise, but another try would take as long again.
    TimedOut(Duration),
}

impl Api {
    pub(super) fn new(repository: &str, timeout: Duration) -> Outcome<Self> {
        let token = variable("GITHUB_TOKEN").ok_or("GITHUB_TOKEN is not set")?;
        // octocrab panics on a token that fits in no header.
        HeaderValue::from_str(&token).map_err(|_| "GITHUB_TOKEN holds characters that no token has")?;
        let root = variable("GITHUB_API_URL").ok_or("GITHUB_API_URL is not set")?;
        // It panics on a root with no scheme or host too.
        let root = url::Url::parse(&root).ok().filter(url::Url::has_host);
        let builder = root.and_then(|root| Octocrab::builder().base_uri(root.as_str()).ok());
        let builder = builder.ok_or("GITHUB_API_URL is not a URL")?;
        // reqwest, unlike octocrab's own client, obeys HTTPS_PROXY. Following a redirect would turn a POST into a GET.
        let transport = reqwest::Client::builder().redirect(reqwest::redirect::Policy::none()).build();
        let transport = transport.map_err(|error| root_cause(&error))?;
        let client = builder.personal_token(token).build_with_reqwest(transport).map_err(|error| root_cause(&error))?;
        Ok(Self { client, repository: repository.to_owned(), timeout })
    }

    /// A route within this repository.
    pub(super) fn route(&self, rest: &str) -> String {
        format!("/repos/{}/{rest}", self.repository)
    }

    pub(super) async fn get<T: DeserializeOwned>(&self, route: &str) -> Result<T, ApiError> {
        Ok(self.get_page(route).await?.0)
    }

    /// Also says whether another page follows.
    pub(super) async fn get_page<T: DeserializeOwned>(&self, route: &str) -> Result<(T, bool), ApiError> {
        let (headers, text) = self.send(Method::GET, route, None, Repeat::Harmless).await?;
        Ok((decode(&text)?, header(&headers, "link").is_some_and(|links| links.contains(r#"rel="next""#))))
    }

    pub(super) async fn post<T: DeserializeOwned>(&self, route: &str, body: &Value) -> Result<T, ApiError> {
        decode(&self.send(Method::POST, route, Some(body), Repeat::Duplicates).await?.1)
    }

    pub(super) async fn patch(&self, route: &str, body: &Value, repeat: Repeat) -> Result<(), ApiError> {
        self.send(Method::PATCH, route, Some(body), repeat).await.map(drop)
    }

    async fn send(
        &self,
        method: Method,
        route: &str,
        body: Option<&Value>,
        repeat: Repeat,
    ) -> Result<(HeaderMap, String), ApiError> {
        let mut attempt = 1;
        loop {
            let result = tokio::time::timeout(self.timeout, self.send_once(method.clone(), route, body)).await;
            let result = result.unwrap_or(Err(ApiError::TimedOut(self.timeout)));
            let wait = match &result {
                Err(ApiError::RateLimited(wait)) => *wait,
                Err(ApiError::Unavailable { retry_after, .. }) if repeat == Repeat::Harmless => {
                    retry_after.unwrap_or(FIRST_BACKOFF * attempt)
                }
                _ => return result,
            };
            if attempt == ATTEMPTS || wait > LONGEST_WAIT {
                return result;
            }
            tokio::time::sleep(wait).await;
            attempt += 1;
        }
    }

    async fn send_once(
        &self,
        method: Method,
        route: &str,
        body: Option<&Value>,
    ) -> Result<(HeaderMap, String), ApiError> {
        let broken = |error: octocrab::Error| ApiError::Unavailable { cause: root_cause(&error), retry_after: None };
        let head = http::Request::builder().method(method).uri(route).header("accept", "application/vnd.github+json");
        let response =
            self.client.execute(self.client.build_request(head, body).map_err(broken)?).await.map_err(broken)?;
        let (status, headers) = (response.status(), response.headers().clone());
        let text = self.client.body_to_string(response).await.map_err(broken)?;
        if status.is_success() { Ok((headers, text)) } else { Err(ApiError::from_reply(status, &headers, &text)) }
    }
}

impl ApiError {
    fn from_reply(status: StatusCode, headers: &HeaderMap, text: &str) -> Self {
        let number = |name| header(headers, name)?.parse::<u64>().ok();
        let retry_after = number("retry-after").map(Duration::from_secs);
        if status.is_server_error() {
            return Self::Unavailable { cause: status.to_string(), retry_after };
        }
        let reply: Value = serde_json::from_str(text).unwrap_or_default();
        let message = reply["message"].as_str().or(status.canonical_reason()).unwrap_or_default();
        let message = clip(&message.split_whitespace().collect::<Vec<_>>().join(" "), 300);
        let until_reset =
            number("x-ratelimit-reset").filter(|_| number("x-ratelimit-remaining") == Some(0)).map(|at| {
                Duration::from_secs(
                    at.saturating_sub(jiff::Timestamp::now().as_second().unsigned_abs()).saturating_add(1),
                )
            });
        let wait = retry_after.or(until_reset);
        let says_so = wait.is_some() || message.to_lowercase().contains("rate limit");
        if status == StatusCode::TOO_MANY_REQUESTS || (status == StatusCode::FORBIDDEN && says_so) {
            Self::RateLimited(wait.unwrap_or(DEFAULT_WAIT))
        } else {
            Self::Refused { status, message }
        }
    }

    pub(super) fn may_have_happened(&self) -> bool {
        matches!(self, Self::Unavailable { .. } | Self::TimedOut(_))
    }

    /// Why the request failed, naming the `permission` that it needs if that may be the cause.
    pub(super) fn explain(&self, permission: &str) -> String {
        match self {
            // A missing permission can show as either.
            Self::Refused { status: status @ (StatusCode::FORBIDDEN | StatusCode::NOT_FOUND), message } => format!(
                "the token needs `{permission}`, which a pull request from a fork never has ({}: {message})",
                status.as_u16()
            ),
            Self::Refused { status, message } => format!("GitHub refused it ({}: {message})", status.as_u16()),
            Self::RateLimited(wait) => format!("GitHub's rate limit asks for a wait of {} s", wait.as_secs()),
            Self::Unavailable { cause, .. } => format!("GitHub's API is unavailable ({cause})"),
            Self::TimedOut(limit) => format!("GitHub's API did not answer within {} s", limit.as_secs()),
        }
    }
}

/// A value for a query string.
pub(super) fn query(value: &str) -> String {
    url::form_urlencoded::byte_serialize(value.as_bytes()).collect()
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

fn decode<T: DeserializeOwned>(text: &str) -> Result<T, ApiError> {
    serde_json::from_str(text).map_err(|error| ApiError::Unavailable {
        cause: clip(&format!("its reply was not understood: {error}"), 300),
        retry_after: None,
    })
}

/// octocrab's own messages carry a backtrace, and reqwest's the URL.
fn root_cause(error: &(dyn Error + 'static)) -> String {
    let root = std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error);
    root.to_string().lines().next().unwrap_or_default().to_owned()
}
