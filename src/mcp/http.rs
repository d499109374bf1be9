//! The Streamable HTTP client that rmcp's transport drives, with every reply passed through the tap.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderMap, HeaderName, HeaderValue, Method};
use reqwest::{RequestBuilder, Response};
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::{
    SseError, StreamableHttpClient, StreamableHttpClientTransportConfig, StreamableHttpError,
    StreamableHttpPostResponse,
};
use serde_json::{Value, json};
use sse_stream::{Sse, SseStream};
use url::{Host, Url};

use super::reply::Reply;
use super::tap::{Tap, is_message};

const SESSION_ID: &str = "mcp-session-id";
const EVENT_STREAM: &str = "text/event-stream";
const BODY_SAMPLE: usize = 300;
const LEGACY_SSE_WAIT: Duration = Duration::from_secs(3);

type Events = BoxStream<'static, Result<Sse, SseError>>;
type Error = StreamableHttpError<reqwest::Error>;

/// Where an HTTP server is and how to reach it.
#[derive(Clone, Debug)]
pub(crate) struct HttpTarget {
    pub(crate) url: Url,
    /// From the config, credentials included.
    pub(crate) headers: HeaderMap,
    /// Follows no redirect to another origin, and uses no proxy for loopback.
    pub(crate) client: reqwest::Client,
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost" || name.ends_with(".localhost"),
        Some(Host::Ipv4(address)) => address.is_loopback() || address.is_unspecified(),
        Some(Host::Ipv6(address)) => address.is_loopback() || address.is_unspecified(),
        None => false,
    }
}

impl HttpTarget {
    pub(crate) fn new(url: Url, headers: HeaderMap) -> reqwest::Result<Self> {
        let origin = url.origin();
        // `/mcp` to `/mcp/` is common. Any other origin would be handed the credentials.
        let redirects = reqwest::redirect::Policy::custom(move |attempt| {
            let keeps_method = matches!(attempt.status().as_u16(), 307 | 308);
            if keeps_method && attempt.url().origin() == origin && attempt.previous().len() < 4 {
                attempt.follow()
            } else {
                attempt.stop()
            }
        });
        let mut builder = reqwest::Client::builder().redirect(redirects);
        if is_loopback(&url) {
            builder = builder.no_proxy();
        }
        if url.scheme() == "http" {
            // Plain HTTP must not depend on the machine having root certificates.
            builder = builder.tls_certs_only([]);
        }
        Ok(Self { url, headers, client: builder.build()? })
    }

    /// Whether the URL opens a stream whose first event is `endpoint`: the HTTP+SSE transport of 2024-11-05.
    pub(super) async fn speaks_legacy_sse(&self) -> bool {
        let first_event = async {
            let request = self.client.get(self.url.clone()).headers(self.headers.clone()).header(ACCEPT, EVENT_STREAM);
            let first_chunks = request.send().await.ok()?.bytes_stream().take(8);
            std::pin::pin!(SseStream::from_bytes_stream(first_chunks)).next().await?.ok()?.event
        };
        matches!(tokio::time::timeout(LEGACY_SSE_WAIT, first_event).await, Ok(Some(name)) if name == "endpoint")
    }

    pub(super) fn transport(&self, tap: &Tap) -> StreamableHttpClientTransport<TappedClient> {
        let mut config = StreamableHttpClientTransportConfig::with_uri(self.url.as_str());
        config.allow_stateless = true;
        StreamableHttpClientTransport::with_client(TappedClient { target: self.clone(), tap: tap.clone() }, config)
    }
}

#[derive(Clone)]
pub(super) struct TappedClient {
    target: HttpTarget,
    tap: Tap,
}

impl TappedClient {
    fn request(
        &self,
        method: Method,
        session: Option<&str>,
        extra: HashMap<HeaderName, HeaderValue>,
    ) -> RequestBuilder {
        let request = self.target.client.request(method, self.target.url.clone());
        let request = request.header(ACCEPT, format!("application/json, {EVENT_STREAM}"));
        let request = request.headers(self.target.headers.clone()).headers(extra.into_iter().collect());
        match session {
            Some(id) => request.header(SESSION_ID, id),
            None => request,
        }
    }

    async fn read_body(&self, mut response: Response) -> Option<ServerJsonRpcMessage> {
        let mut body = Vec::new();
        while let Ok(Some(chunk)) = response.chunk().await {
            if body.len() + chunk.len() > self.tap.limit() {
                return self.tap.conclude(Reply::Oversized(sample(&body)));
            }
            body.extend_from_slice(&chunk);
        }
        let status = response.status();
        let mut message = serde_json::from_slice::<Value>(&body).ok().filter(is_message);
        if let Some(refusal) = message.as_mut().filter(|message| !status.is_success() && message["error"].is_object()) {
            // A refusal made before the body was read carries an invented id.
            refusal["id"] = Value::Null;
        }
        message
            .and_then(|message| self.tap.incoming(message, body.len()))
            .or_else(|| self.tap.conclude(Reply::Status { code: status.as_u16(), body: sample(&body) }))
    }

    fn read_events(&self, response: Response) -> Events {
        let event_size = Arc::new(AtomicUsize::new(0));
        let (tap, counted) = (self.tap.clone(), Arc::clone(&event_size));
        let bytes = response.bytes_stream().map_err(std::io::Error::other).map(move |chunk| {
            let chunk = chunk?;
            let size = counted.fetch_add(chunk.len(), Ordering::Relaxed) + chunk.len();
            if size > tap.limit() { Err(std::io::Error::other("too large")) } else { Ok(chunk) }
        });
        let tap = self.tap.clone();
        let events = SseStream::from_bytes_stream(bytes).scan(false, move |ended, event| {
            let size = event_size.swap(0, Ordering::Relaxed);
            let event = match event {
                _ if *ended => return std::future::ready(None),
                Ok(event) => {
                    let message = event.data.as_deref().and_then(|data| serde_json::from_str(data).ok());
                    with_data(event, message.and_then(|message| tap.incoming(message, size)))
                }
                Err(error) => {
                    *ended = true;
                    let broken = || Reply::Closed(format!("the reply stream broke: {error}"));
                    let reply = if size > tap.limit() { Reply::Oversized(String::new()) } else { broken() };
                    with_data(Sse::default(), tap.conclude(reply))
                }
            };
            std::future::ready(Some(Ok(event)))
        });
        events.boxed()
    }
}

fn with_data(mut event: Sse, message: Option<ServerJsonRpcMessage>) -> Sse {
    event.data = message.map(|message| json!(message).to_string());
    event
}

fn sample(body: &[u8]) -> String {
    String::from_utf8_lossy(&body[..body.len().min(BODY_SAMPLE)]).into_owned()
}

fn header<'r>(response: &'r Response, name: &str) -> Option<&'r str> {
    response.headers().get(name)?.to_str().ok()
}

fn is_event_stream(response: &Response) -> bool {
    response.status().is_success()
        && header(response, "content-type").is_some_and(|kind| kind.starts_with(EVENT_STREAM))
}

impl StreamableHttpClient for TappedClient {
    type Error = reqwest::Error;

    async fn post_message(
        &self,
        _uri: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        _auth: Option<String>,
        extra: HashMap<HeaderName, HeaderValue>,
    ) -> Result<StreamableHttpPostResponse, Error> {
        let body = self.tap.outgoing(&message).to_string();
        let request = self.request(Method::POST, session.as_deref(), extra);
        let sent = request.header(CONTENT_TYPE, "application/json").body(body).send().await;
        if !matches!(message, ClientJsonRpcMessage::Request(_)) {
            return sent.map(|_| StreamableHttpPostResponse::Accepted).map_err(Error::Client);
        }
        let (reply, session) = match sent {
            Ok(response) => {
                let session = header(&response, SESSION_ID).map(str::to_owned);
                if is_event_stream(&response) {
                    return Ok(StreamableHttpPostResponse::Sse(self.read_events(response), session));
                }
                (self.read_body(response).await, session)
            }
            Err(error) => {
                let cause = anyhow::Error::from(error.without_url());
                (self.tap.conclude(Reply::Closed(format!("the request failed: {}", cause.root_cause()))), None)
            }
        };
        Ok(reply.map_or(StreamableHttpPostResponse::Accepted, |reply| StreamableHttpPostResponse::Json(reply, session)))
    }

    async fn delete_session(
        &self,
        _uri: Arc<str>,
        session: Arc<str>,
        _auth: Option<String>,
        extra: HashMap<HeaderName, HeaderValue>,
    ) -> Result<(), Error> {
        self.request(Method::DELETE, Some(&session), extra).send().await.map(drop).map_err(Error::Client)
    }

    /// Only resumes a reply that the server cut short. The standing stream carries nothing we need.
    async fn get_stream(
        &self,
        _uri: Arc<str>,
        session: Option<Arc<str>>,
        last_event_id: Option<String>,
        _auth: Option<String>,
        extra: HashMap<HeaderName, HeaderValue>,
    ) -> Result<Events, Error> {
        let last_event_id = last_event_id.ok_or(Error::ServerDoesNotSupportSse)?;
        let request = self.request(Method::GET, session.as_deref(), extra).header("last-event-id", last_event_id);
        let response = request.send().await.map_err(Error::Client)?;
        if is_event_stream(&response) { Ok(self.read_events(response)) } else { Err(Error::ServerDoesNotSupportSse) }
    }
}
