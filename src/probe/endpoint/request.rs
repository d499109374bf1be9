//! One raw request to the endpoint, and what came of it, read within limits of time and size.

use std::time::Duration;

use futures::StreamExt;
use http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode};
use reqwest::{Client, Response};
use serde_json::{Map, Value, json};
use sse_stream::SseStream;
use url::Url;

use crate::mcp::{is_event_stream, is_unavailable, root_cause};

/// No refusal is this long, so a success that goes past it was served.
const BODY_LIMIT: usize = 1 << 20;

#[derive(Clone)]
pub(crate) struct Request {
    pub(crate) method: Method,
    pub(crate) url: Url,
    pub(crate) headers: HeaderMap,
    /// Null for none.
    pub(crate) body: Value,
    /// How it differs from the control, for evidence: each header's new value, or null if it is left out.
    pub(crate) changes: Map<String, Value>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Fate {
    /// A JSON-RPC result came back.
    Served,
    /// A status that blames the request, a JSON-RPC error, or a dropped connection.
    Refused,
    /// A timeout, a rate limit, a crash, a redirect, or a success that holds no response.
    Unknown,
}

#[derive(Clone)]
pub(crate) struct Answer {
    pub(crate) fate: Fate,
    /// Such as "HTTP 403".
    pub(crate) summary: String,
    pub(crate) status: Option<StatusCode>,
    pub(crate) headers: HeaderMap,
    /// Where the request ended up, after any redirect within the origin.
    pub(crate) url: Url,
}

enum Body {
    Result,
    Error,
    Other,
}

impl Request {
    /// Sets a header as part of the probe.
    pub(crate) fn with(mut self, name: &str, value: &str) -> Self {
        if let (Ok(name), Ok(value)) = (HeaderName::try_from(name), HeaderValue::try_from(value)) {
            self.headers.insert(name, value);
        }
        self.changes.insert(name.to_owned(), value.into());
        self
    }

    pub(crate) fn without(mut self, name: &str) -> Self {
        self.headers.remove(name);
        self.changes.insert(name.to_owned(), Value::Null);
        self
    }

    /// The JSON-RPC method, or else the HTTP one.
    pub(crate) fn name(&self) -> &str {
        self.body["method"].as_str().unwrap_or(self.method.as_str())
    }

    /// Holds no configured header, since those may be credentials.
    pub(crate) fn shown(&self) -> Value {
        json!({ "request": self.name(), "changed": self.changes })
    }

    pub(crate) async fn send(&self, client: &Client, patience: Duration) -> Answer {
        let mut request = client.request(self.method.clone(), self.url.clone()).headers(self.headers.clone());
        if !self.body.is_null() {
            request = request.body(self.body.to_string());
        }
        let unanswered =
            |fate, summary| Answer { fate, summary, status: None, headers: HeaderMap::new(), url: self.url.clone() };
        let exchange = async {
            match request.send().await {
                Ok(response) => Answer::read(response, self.body.get("id").is_some()).await,
                Err(error) if error.is_connect() => unanswered(Fate::Unknown, root_cause(error)),
                Err(_) => unanswered(Fate::Refused, "a dropped connection".to_owned()),
            }
        };
        let timed_out = |_| unanswered(Fate::Unknown, "no reply in time".to_owned());
        tokio::time::timeout(patience, exchange).await.unwrap_or_else(timed_out)
    }
}

impl Answer {
    async fn read(response: Response, expects_response: bool) -> Self {
        let (status, headers, url) = (response.status(), response.headers().clone(), response.url().clone());
        let (fate, detail) = match () {
            () if is_unavailable(status) || status.is_redirection() => (Fate::Unknown, ""),
            () if !status.is_success() => (Fate::Refused, ""),
            () if !expects_response => (Fate::Served, ""),
            () => match read_body(response).await {
                Body::Result => (Fate::Served, ""),
                Body::Error => (Fate::Refused, " with a JSON-RPC error"),
                Body::Other => (Fate::Unknown, " without a JSON-RPC response"),
            },
        };
        Self { fate, summary: format!("HTTP {}{detail}", status.as_u16()), status: Some(status), headers, url }
    }
}

/// Stops at the first response, since a stream need not end.
async fn read_body(response: Response) -> Body {
    let (streamed, mut size) = (is_event_stream(&response), 0);
    let chunks = response.bytes_stream().take_while(|chunk| {
        size += chunk.as_ref().map_or(0, |chunk| chunk.len());
        std::future::ready(size <= BODY_LIMIT)
    });
    let found = if streamed {
        let mut events = std::pin::pin!(SseStream::from_bytes_stream(chunks));
        loop {
            let Some(Ok(event)) = events.next().await else { break None };
            if let Some(body) = response_in(event.data.unwrap_or_default().as_bytes()) {
                break Some(body);
            }
        }
    } else {
        let mut chunks = std::pin::pin!(chunks);
        let mut bytes = Vec::new();
        while let Some(Ok(chunk)) = chunks.next().await {
            bytes.extend_from_slice(&chunk);
        }
        response_in(&bytes)
    };
    found.unwrap_or(if size > BODY_LIMIT { Body::Result } else { Body::Other })
}

fn response_in(bytes: &[u8]) -> Option<Body> {
    let message: Value = serde_json::from_slice(bytes).ok()?;
    if message["error"].is_null() { message.get("result").map(|_| Body::Result) } else { Some(Body::Error) }
}
