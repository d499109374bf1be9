//! Where a Streamable HTTP server is, and how to reach it without handing its credentials to anyone else.

mod client;
mod events;
#[cfg(test)]
mod tests;

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use futures::StreamExt;
use http::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, StatusCode};
use percent_encoding::percent_decode_str;
use reqwest::Response;
use reqwest::redirect::Policy;
use sse_stream::SseStream;
use url::{Host, Origin, Url};

pub(crate) const SESSION_ID: &str = "mcp-session-id";
pub(crate) const ACCEPTED_TYPES: &str = "application/json, text/event-stream";
const EVENT_STREAM: &str = "text/event-stream";
/// The first event of the HTTP+SSE transport of 2024-11-05.
const LEGACY_SSE_EVENT: &str = "endpoint";
const LEGACY_SSE_WAIT: Duration = Duration::from_secs(3);
const LEGACY_SSE_CHUNKS: usize = 16;
const MAX_REDIRECTS: usize = 3;

#[derive(Clone, Debug)]
pub(crate) struct HttpTarget {
    pub(crate) url: Url,
    /// From the config, credentials included.
    pub(crate) headers: HeaderMap,
    /// Follows no redirect to another origin, and uses no proxy for loopback.
    pub(crate) client: reqwest::Client,
    latest_session: Arc<Mutex<Option<HeaderValue>>>,
}

impl HttpTarget {
    pub(crate) fn new(mut url: Url, mut headers: HeaderMap) -> reqwest::Result<Self> {
        if let Some(basic) = take_user(&mut url) {
            headers.entry(AUTHORIZATION).or_insert(basic);
        }
        let mut builder = reqwest::Client::builder()
            .user_agent(concat!("sealmark/", env!("CARGO_PKG_VERSION")))
            .redirect(redirects_within(url.origin()))
            // A server may close an idle connection just as it is reused, which would look like its death.
            .pool_max_idle_per_host(0);
        if is_loopback(&url) {
            builder = builder.no_proxy();
        }
        if url.scheme() == "http" {
            // Plain HTTP must not depend on the machine having root certificates.
            builder = builder.tls_certs_only([]);
        }
        Ok(Self { url, headers, client: builder.build()?, latest_session: Arc::default() })
    }

    /// The id of the session that the scanner's own client opened last.
    pub(crate) fn latest_session(&self) -> Option<HeaderValue> {
        self.latest_session.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    fn note_session(&self, id: &HeaderValue) {
        *self.latest_session.lock().unwrap_or_else(PoisonError::into_inner) = Some(id.clone());
    }

    pub(super) async fn speaks_legacy_sse(&self) -> bool {
        let first_event = async {
            let request = self.client.get(self.url.clone()).headers(self.headers.clone()).header(ACCEPT, EVENT_STREAM);
            let first_chunks = request.send().await.ok()?.bytes_stream().take(LEGACY_SSE_CHUNKS);
            std::pin::pin!(SseStream::from_bytes_stream(first_chunks)).next().await?.ok()?.event
        };
        matches!(tokio::time::timeout(LEGACY_SSE_WAIT, first_event).await, Ok(Some(name)) if name == LEGACY_SSE_EVENT)
    }
}

/// Moves `user:password@` into a header, so that the URL can be shown and the credential probed like any other.
fn take_user(url: &mut Url) -> Option<HeaderValue> {
    let pair = format!("{}:{}", url.username(), url.password().unwrap_or_default());
    if pair == ":" {
        return None;
    }
    url.set_username("").and(url.set_password(None)).ok()?;
    let encoded = STANDARD.encode(percent_decode_str(&pair).collect::<Vec<_>>());
    let mut value = HeaderValue::try_from(format!("Basic {encoded}")).ok()?;
    value.set_sensitive(true);
    Some(value)
}

/// `/mcp` to `/mcp/` is common. Any other origin would be handed the credentials.
fn redirects_within(origin: Origin) -> Policy {
    Policy::custom(move |attempt| {
        let keeps_method = matches!(attempt.status().as_u16(), 307 | 308);
        if keeps_method && attempt.url().origin() == origin && attempt.previous().len() <= MAX_REDIRECTS {
            attempt.follow()
        } else {
            attempt.stop()
        }
    })
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => address.to_canonical().is_loopback() || address.is_unspecified(),
        None => false,
    }
}

/// A timeout, a rate limit, a crash or a gateway's error, which says nothing about a guard.
pub(crate) fn is_unavailable(status: StatusCode) -> bool {
    matches!(status.as_u16(), 408 | 429 | 500 | 502..=504)
}

pub(crate) fn is_event_stream(response: &Response) -> bool {
    response.status().is_success() && content_type(response).to_ascii_lowercase().starts_with(EVENT_STREAM)
}

fn content_type(response: &Response) -> &str {
    response.headers().get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok()).unwrap_or_default()
}

/// In one line, and without the URL, which may hold a credential.
pub(crate) fn root_cause(error: reqwest::Error) -> String {
    let cause = anyhow::Error::from(error.without_url()).root_cause().to_string();
    cause.lines().next().unwrap_or_default().to_owned()
}
