//! The HTTP client that rmcp's transport drives, with every reply passed through the tap.

use std::collections::HashMap;
use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use futures::stream::{self, BoxStream};
use futures::{StreamExt, TryStreamExt};
use http::header::{ACCEPT, CONTENT_TYPE, LOCATION};
use http::{HeaderName, HeaderValue, Method, StatusCode};
use reqwest::{RequestBuilder, Response};
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::{
    SseError, StreamableHttpClient, StreamableHttpClientTransportConfig, StreamableHttpError,
    StreamableHttpPostResponse as Posted,
};
use serde_json::json;
use sse_stream::{Sse, SseStream};
use tokio_util::sync::CancellationToken;

use super::{ACCEPTED_TYPES, HttpTarget, LEGACY_SSE_EVENT, SESSION_ID, is_event_stream, is_unavailable, root_cause};
use crate::mcp::reply::Reply;
use crate::mcp::tap::{Tap, Unreadable, is_message, parse_message};

/// Far more than is shown, so that a secret in the part that is shown is whole, and gets redacted.
const BODY_SAMPLE: usize = 16 * 1024;

type Events = BoxStream<'static, Result<Sse, SseError>>;
type Error = StreamableHttpError<reqwest::Error>;
type Headers = HashMap<HeaderName, HeaderValue>;

#[derive(Clone)]
pub(in crate::mcp) struct TappedClient {
    target: HttpTarget,
    tap: Tap,
    /// Cancelled with the transport. rmcp would go on reading the reply to a handshake that was given up on.
    abandoned: Arc<OnceLock<CancellationToken>>,
}

impl HttpTarget {
    pub(in crate::mcp) fn transport(&self, tap: &Tap) -> StreamableHttpClientTransport<TappedClient> {
        let mut config = StreamableHttpClientTransportConfig::with_uri(self.url.as_str());
        config.allow_stateless = true;
        let client = TappedClient { target: self.clone(), tap: tap.clone(), abandoned: Arc::default() };
        let transport = StreamableHttpClientTransport::with_client(client.clone(), config);
        client.abandoned.get_or_init(|| transport.cancel_token());
        transport
    }
}

impl TappedClient {
    fn abandoned(&self) -> CancellationToken {
        self.abandoned.get().cloned().unwrap_or_default()
    }

    fn request(&self, method: Method, session: Option<&str>, extra: Headers) -> RequestBuilder {
        let mut request = self.target.client.request(method.clone(), self.target.url.clone());
        if method == Method::POST {
            request = request.header(CONTENT_TYPE, "application/json");
        }
        if let Some(id) = session {
            request = request.header(SESSION_ID, id);
        }
        request.header(ACCEPT, ACCEPTED_TYPES).headers(self.target.headers.clone()).headers(extra.into_iter().collect())
    }

    async fn ask(&self, request: RequestBuilder, in_session: bool) -> Posted {
        let response = match request.send().await {
            Ok(response) => response,
            Err(error) => return posted(self.broke("the request failed", error), None),
        };
        let session = response.headers().get(SESSION_ID).inspect(|id| self.target.note_session(id));
        let session = session.and_then(|id| id.to_str().ok()).map(str::to_owned);
        if is_event_stream(&response) {
            Posted::Sse(self.read_events(response), session)
        } else {
            posted(self.read_body(response, in_session).await, session)
        }
    }

    fn broke(&self, what: &str, error: reqwest::Error) -> Option<ServerJsonRpcMessage> {
        self.tap.conclude(Reply::Closed(format!("{what}: {}", root_cause(error))))
    }

    async fn read_body(&self, mut response: Response, in_session: bool) -> Option<ServerJsonRpcMessage> {
        let status = response.status();
        let unread = |body| self.tap.conclude(Reply::Status { code: status.as_u16(), body });
        if let Some(location) = response.headers().get(LOCATION).filter(|_| status.is_redirection()) {
            let location = String::from_utf8_lossy(location.as_bytes());
            return unread(format!("to {location}, which is not followed; if that is the server, give it as `url`"));
        }
        let mut body = Vec::new();
        loop {
            match response.chunk().await {
                Ok(Some(chunk)) if body.len() + chunk.len() > self.tap.limit() => {
                    return self.tap.conclude(Reply::Oversized(sample(&body)));
                }
                Ok(Some(chunk)) => body.extend_from_slice(&chunk),
                Ok(None) => break,
                Err(error) => return self.broke("the reply broke off", error),
            }
        }
        // These are about the connection, whatever the body says, and must not pass for a tool's refusal.
        let ended_session = in_session && status == StatusCode::NOT_FOUND;
        if ended_session || status == StatusCode::UNAUTHORIZED || is_unavailable(status) {
            return unread(sample(&body));
        }
        let mut message = parse_message(&String::from_utf8_lossy(&body)).ok().filter(is_message);
        if let Some(refusal) = message.as_mut().filter(|message| message["error"].is_object()) {
            // A refusal made before the body was read carries an invented id.
            refusal["id"] = self.tap.pending_id();
        }
        message.and_then(|message| self.tap.incoming(message, body.len())).or_else(|| unread(sample(&body)))
    }

    /// Stops reading at the response, so that what the stream does later is not held against the next request.
    fn read_events(&self, response: Response) -> Events {
        let (status, limit, event_size) = (response.status(), self.tap.limit(), Arc::new(AtomicUsize::new(0)));
        let counted = Arc::clone(&event_size);
        let bytes = response.bytes_stream().map_err(|error| io::Error::other(root_cause(error))).map(move |chunk| {
            let chunk = chunk?;
            let size = counted.fetch_add(chunk.len(), Ordering::Relaxed) + chunk.len();
            if size > limit { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok::<_, io::Error>(chunk) }
        });
        let events = SseStream::from_bytes_stream(bytes).take_until(self.abandoned().cancelled_owned()).boxed();
        let tap = self.tap.clone();
        let next = move |events: Option<Events>| {
            let (tap, event_size) = (tap.clone(), Arc::clone(&event_size));
            async move {
                // Neither ends nor yields after the response: rmcp would try to resume a stream that ended.
                let Some(mut events) = events else { return std::future::pending().await };
                let event = events.next().await?;
                let size = event_size.swap(0, Ordering::Relaxed);
                let conclude = |reply| (Sse::default(), tap.conclude(reply), true);
                let (mut event, message, is_last) = match event {
                    Ok(event) if event.event.as_deref() == Some(LEGACY_SSE_EVENT) => {
                        conclude(Reply::Status { code: status.as_u16(), body: "with an `endpoint` event".to_owned() })
                    }
                    Ok(event) => {
                        let message = match parse_message(event.data.as_deref().unwrap_or_default()) {
                            Ok(message) => tap.incoming(message, size),
                            Err(Unreadable::TooDeep) => tap.conclude(Reply::TooDeep),
                            Err(Unreadable::NotJson) => None,
                        };
                        let is_last = !matches!(message, None | Some(ServerJsonRpcMessage::Request(_)));
                        (event, message, is_last)
                    }
                    Err(_) if size > limit => conclude(Reply::Oversized(String::new())),
                    Err(error) => conclude(Reply::Closed(format!("the reply stream broke off: {error}"))),
                };
                event.data = message.map(|message| json!(message).to_string());
                Some((Ok(event), (!is_last).then_some(events)))
            }
        };
        stream::unfold(Some(events), next).boxed()
    }
}

fn posted(message: Option<ServerJsonRpcMessage>, session: Option<String>) -> Posted {
    message.map_or(Posted::Accepted, |message| Posted::Json(message, session))
}

fn sample(body: &[u8]) -> String {
    String::from_utf8_lossy(&body[..body.len().min(BODY_SAMPLE)]).into_owned()
}

impl StreamableHttpClient for TappedClient {
    type Error = reqwest::Error;

    async fn post_message(
        &self,
        _uri: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        _auth: Option<String>,
        extra: Headers,
    ) -> Result<Posted, Error> {
        let request = self.request(Method::POST, session.as_deref(), extra);
        let request = request.body(self.tap.outgoing(&message).to_string());
        let exchange = async {
            match message {
                ClientJsonRpcMessage::Request(_) => Ok(self.ask(request, session.is_some()).await),
                _ => request.send().await.map(|_| Posted::Accepted).map_err(|error| Error::Client(error.without_url())),
            }
        };
        self.abandoned().run_until_cancelled(exchange).await.unwrap_or(Err(Error::TransportChannelClosed))
    }

    async fn delete_session(
        &self,
        _uri: Arc<str>,
        session: Arc<str>,
        _auth: Option<String>,
        extra: Headers,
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
        extra: Headers,
    ) -> Result<Events, Error> {
        let last_event_id = last_event_id.ok_or(Error::ServerDoesNotSupportSse)?;
        let request = self.request(Method::GET, session.as_deref(), extra).header("last-event-id", last_event_id);
        let response = request.send().await.map_err(Error::Client)?;
        if is_event_stream(&response) { Ok(self.read_events(response)) } else { Err(Error::ServerDoesNotSupportSse) }
    }
}
