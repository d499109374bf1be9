//! The HTTP client that rmcp's transport drives, with every reply passed through the tap.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use http::header::{ACCEPT, CONTENT_TYPE, LOCATION, WWW_AUTHENTICATE};
use http::{HeaderName, HeaderValue, Method, StatusCode};
use reqwest::{RequestBuilder, Response};
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::{
    StreamableHttpClient, StreamableHttpClientTransportConfig, StreamableHttpError,
    StreamableHttpPostResponse as Posted,
};
use tokio_util::sync::CancellationToken;

use super::events::{self, Events};
use super::{ACCEPTED_TYPES, HttpTarget, SESSION_ID, content_type, is_event_stream, is_unavailable, root_cause};
use crate::mcp::conformance::Violation;
use crate::mcp::message::{Unreadable, decode, is_message_or_batch, parse};
use crate::mcp::reply::Reply;
use crate::mcp::tap::{LISTEN, OVERSIZED_KEPT, Tap};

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

    /// `id` is that of the request on the wire. Without one, nothing waits for the answer.
    async fn ask(&self, request: RequestBuilder, id: Option<u64>, in_session: bool) -> Posted {
        let response = match request.send().await {
            Ok(response) => response,
            Err(error) => return posted(self.broke(id, "the request failed", error), None),
        };
        let session = response.headers().get(SESSION_ID).filter(|id| !id.is_empty());
        let session = session.inspect(|id| self.target.note_session(id));
        let session = session.and_then(|id| id.to_str().ok()).map(str::to_owned);
        if is_event_stream(&response) {
            Posted::Sse(events::read(response, id, self.tap.clone(), self.abandoned()), session)
        } else if id.is_some() {
            posted(self.read_body(response, id, in_session).await, session)
        } else {
            Posted::Accepted
        }
    }

    async fn tell(&self, request: RequestBuilder) -> Result<Posted, Error> {
        let status = request.send().await.map_err(|error| Error::Client(error.without_url()))?.status();
        if status.is_success() && status != StatusCode::ACCEPTED {
            self.tap.note(Violation::NotificationStatus(status.as_u16()));
        }
        Ok(Posted::Accepted)
    }

    fn broke(&self, id: Option<u64>, what: &str, error: reqwest::Error) -> Option<ServerJsonRpcMessage> {
        self.tap.conclude(id, Reply::Closed(format!("{what}: {}", root_cause(error))))
    }

    async fn read_body(
        &self,
        mut response: Response,
        id: Option<u64>,
        in_session: bool,
    ) -> Option<ServerJsonRpcMessage> {
        let (status, limit) = (response.status(), self.tap.limit());
        let unread =
            |body: &str| self.tap.conclude(id, Reply::Status { code: status.as_u16(), body: self.tap.quote(body) });
        let oversized = |body: &[u8]| {
            let start = String::from_utf8_lossy(&body[..body.len().min(2 * OVERSIZED_KEPT)]);
            self.tap.conclude(id, self.tap.oversized(&start))
        };
        if let Some(location) = response.headers().get(LOCATION).filter(|_| status.is_redirection()) {
            let location = String::from_utf8_lossy(location.as_bytes());
            return unread(&format!("to {location}, which is not followed; if that is the server, give it as `url`"));
        }
        // It says which scope is missing, and the body may be empty.
        if let Some(challenge) = response.headers().get(WWW_AUTHENTICATE).filter(|_| status == StatusCode::FORBIDDEN) {
            return unread(&String::from_utf8_lossy(challenge.as_bytes()));
        }
        let mut body = Vec::new();
        loop {
            match response.chunk().await {
                Ok(Some(chunk)) if body.len() + chunk.len() > limit.bytes => return oversized(&body),
                Ok(Some(chunk)) => body.extend_from_slice(&chunk),
                Ok(None) => break,
                Err(error) => return self.broke(id, "the reply broke off", error),
            }
        }
        let Some(text) = decode(&body, limit.bytes) else { return oversized(&body) };
        // These are about the connection, whatever the body says, and must not pass for a tool's refusal.
        let ended_session = in_session && status == StatusCode::NOT_FOUND;
        if ended_session || status == StatusCode::UNAUTHORIZED || is_unavailable(status) {
            return unread(&text);
        }
        let mut parsed = match parse(text.trim_start_matches('\u{feff}'), limit) {
            Ok(parsed) if is_message_or_batch(&parsed.value) => parsed,
            Ok(_) | Err(Unreadable::NotJson) => return unread(&text),
            Err(why) => return self.tap.refuse(id, &text, why),
        };
        parsed.was_mended |= matches!(text, Cow::Owned(_));
        if parsed.value["error"].is_object() {
            // A refusal made before the body was read carries an invented id.
            parsed.value["id"] = id.into();
        } else if !content_type(&response).to_ascii_lowercase().starts_with("application/json") {
            self.tap.note(Violation::ContentType(self.tap.quote(content_type(&response))));
        }
        let mut passed = self.tap.incoming(parsed).into_iter();
        passed.find(|message| !matches!(message, ServerJsonRpcMessage::Request(_))).or_else(|| unread(&text))
    }
}

fn posted(message: Option<ServerJsonRpcMessage>, session: Option<String>) -> Posted {
    message.map_or(Posted::Accepted, |message| Posted::Json(message, session))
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
        let sent = self.tap.outgoing(&message);
        let request = request.body(sent.to_string());
        let exchange = async {
            match message {
                ClientJsonRpcMessage::Request(_) => {
                    let id = sent["id"].as_u64().filter(|_| sent["method"] != LISTEN);
                    Ok(self.ask(request, id, session.is_some()).await)
                }
                _ => self.tell(request).await,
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

    /// Resumes a reply that the server cut short, or opens the standing stream, on which changes to a list are told.
    async fn get_stream(
        &self,
        _uri: Arc<str>,
        session: Option<Arc<str>>,
        last_event_id: Option<String>,
        _auth: Option<String>,
        extra: Headers,
    ) -> Result<Events, Error> {
        let request = self.request(Method::GET, session.as_deref(), extra);
        let (request, id) = match last_event_id {
            Some(last) => (request.header("last-event-id", last), self.tap.pending_id()),
            None if self.tap.announces_changes() => (request, None),
            None => return Err(Error::ServerDoesNotSupportSse),
        };
        let response = request.send().await.map_err(Error::Client)?;
        if !is_event_stream(&response) {
            return Err(Error::ServerDoesNotSupportSse);
        }
        Ok(events::read(response, id, self.tap.clone(), self.abandoned()))
    }
}
