//! Requests to the REST API, with time limits and retries that cannot duplicate anything.

use std::time::Duration;

use http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::job::variable;
use super::{Outcome, clip};
use crate::mcp::root_cause;

const API_VERSION: &str = "2022-11-28";
const ATTEMPTS: u32 = 3;
const FIRST_BACKOFF: Duration = Duration::from_millis(500);
/// What GitHub asks for when a rate limit names no time.
const DEFAULT_WAIT: Duration = Duration::from_secs(60);
/// A longer wait would hold up the job for the sake of a comment.
const LONGEST_WAIT: Duration = Duration::from_secs(90);

pub(super) struct Api {
    client: reqwest::Client,
    /// On GitHub Enterprise Server it has a path. It does not end in a slash.
    root: String,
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
        let credential = HeaderValue::from_str(&format!("Bearer {token}"));
        let mut credential = credential.map_err(|_| "GITHUB_TOKEN holds characters that no token has")?;
        credential.set_sensitive(true);
        let root = variable("GITHUB_API_URL").ok_or("GITHUB_API_URL is not set")?;
        url::Url::parse(&root).ok().filter(url::Url::has_host).ok_or("GITHUB_API_URL is not a URL")?;
        let client = reqwest::Client::builder()
            .user_agent(concat!("sealmark/", env!("CARGO_PKG_VERSION")))
            .default_headers(HeaderMap::from_iter([(header::AUTHORIZATION, credential)]))
            // Following a redirect would turn a POST into a GET.
            .redirect(reqwest::redirect::Policy::none())
            .build()
            .map_err(root_cause)?;
        Ok(Self { client, root: root.trim_end_matches('/').to_owned(), repository: repository.to_owned(), timeout })
    }

    /// A route within this repository.
    pub(super) fn route(&self, rest: &str) -> String {
        format!("/repos/{}/{rest}", self.repository)
    }

    pub(super) async fn get<T: DeserializeOwned>(&self, route: &str) -> Result<T, ApiError> {
        decode(&self.send(Method::GET, route, None, Repeat::Harmless).await?.1)
    }

    /// Every entry of a listing, or `None` if it has more than `most_pages`. The route ends in `?` or `&`.
    pub(super) async fn get_all<T: DeserializeOwned>(
        &self,
        route: &str,
        most_pages: usize,
    ) -> Result<Option<Vec<T>>, ApiError> {
        let mut entries = Vec::new();
        for page in 1..=most_pages {
            let route = format!("{route}per_page=100&page={page}");
            let (headers, text) = self.send(Method::GET, &route, None, Repeat::Harmless).await?;
            entries.append(&mut decode(&text)?);
            if !header(&headers, "link").is_some_and(|links| links.contains(r#"rel="next""#)) {
                return Ok(Some(entries));
            }
        }
        Ok(None)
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
        let broken = |error: reqwest::Error| ApiError::Unavailable { cause: root_cause(error), retry_after: None };
        let mut request = self
            .client
            .request(method, format!("{}{route}", self.root))
            .header(header::ACCEPT, "application/vnd.github+json")
            .header("x-github-api-version", API_VERSION);
        if let Some(body) = body {
            request = request.header(header::CONTENT_TYPE, "application/json").body(body.to_string());
        }
        let response = request.send().await.map_err(broken)?;
        let (status, headers) = (response.status(), response.headers().clone());
        let text = response.text().await.map_err(broken)?;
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
