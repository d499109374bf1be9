//! Reads a stream of server-sent events through the tap, each event within the size limit.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures::stream::{self, BoxStream};
use futures::{Stream, StreamExt};
use reqwest::Response;
use rmcp::model::ServerJsonRpcMessage;
use rmcp::transport::streamable_http_client::SseError;
use serde_json::json;
use sse_stream::{Sse, SseStream};
use tokio_util::sync::CancellationToken;

use super::{LEGACY_SSE_EVENT, root_cause};
use crate::mcp::conformance::Violation;
use crate::mcp::message::{Unreadable, is_message_or_batch, parse};
use crate::mcp::reply::Reply;
use crate::mcp::tap::Tap;

pub(super) type Events = BoxStream<'static, Result<Sse, SseError>>;

struct Reader {
    events: Events,
    /// The request that the stream answers. A standing stream has none.
    request: Option<u64>,
    status: u16,
    tap: Tap,
    /// The bytes read since the last event.
    event_size: Arc<AtomicUsize>,
    is_done: bool,
}

/// Stops reading at the response, so that what the stream does later is not held against the next request.
pub(super) fn read(response: Response, request: Option<u64>, tap: Tap, abandoned: CancellationToken) -> Events {
    let (status, event_size) = (response.status().as_u16(), Arc::default());
    let text = text_of(response, tap.clone(), Arc::clone(&event_size));
    let events = SseStream::from_bytes_stream(text).take_until(abandoned.cancelled_owned()).boxed();
    let reader = Reader { events, request, status, tap, event_size, is_done: false };
    let next = |mut reader: Reader| async { reader.next().await.map(|events| (stream::iter(events).map(Ok), reader)) };
    stream::unfold(reader, next).flatten().boxed()
}

/// The body with what is not UTF-8 replaced, as a browser does it. The event parser would give up there.
fn text_of(
    response: Response,
    tap: Tap,
    event_size: Arc<AtomicUsize>,
) -> impl Stream<Item = io::Result<io::Cursor<String>>> {
    let mut decoder = encoding_rs::UTF_8.new_decoder_without_bom_handling();
    response.bytes_stream().map(move |chunk| {
        let chunk = chunk.map_err(|error| io::Error::other(root_cause(error)))?;
        let mut text = String::with_capacity(decoder.max_utf8_buffer_length(chunk.len()).unwrap_or_default());
        if let (_, _, true) = decoder.decode_to_string(&chunk, &mut text, false) {
            tap.note(Violation::InvalidUnicode);
        }
        let size = event_size.fetch_add(text.len(), Ordering::Relaxed) + text.len();
        if size > tap.limit().bytes { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(io::Cursor::new(text)) }
    })
}

impl Reader {
    /// What rmcp should see of the next event.
    async fn next(&mut self) -> Option<Vec<Sse>> {
        let event = if self.is_done { None } else { self.events.next().await };
        let Some(event) = event else {
            // rmcp tries to resume a stream that ends, which is right only while the response is missing.
            return if self.is_done || self.request.is_none() { std::future::pending().await } else { None };
        };
        let size = self.event_size.swap(0, Ordering::Relaxed);
        let (position, messages) = match event {
            Ok(event) if event.event.as_deref() == Some(LEGACY_SSE_EVENT) => {
                self.end(Reply::Status { code: self.status, body: "with an `endpoint` event".to_owned() })
            }
            Ok(mut event) => {
                let data = event.data.take().unwrap_or_default();
                let messages = self.take(&data, event.event.take().is_none_or(|name| name == "message"));
                (if self.request.is_some() { event } else { Sse::default() }, messages)
            }
            Err(_) if size > self.tap.limit().bytes => self.end(Reply::Oversized(String::new())),
            Err(error) => self.end(Reply::Closed(format!("the reply stream broke off: {error}"))),
        };
        self.is_done |= self.request.is_some() && self.request != self.tap.pending_id();
        let carriers = messages.iter().map(|message| Sse::default().data(json!(message).to_string()));
        Some([position].into_iter().chain(carriers).collect())
    }

    fn take(&self, data: &str, is_named_message: bool) -> Vec<ServerJsonRpcMessage> {
        match parse(data, self.tap.limit()) {
            Ok(parsed) if is_message_or_batch(&parsed.value) => self.tap.incoming(parsed),
            Ok(_) | Err(Unreadable::NotJson) => {
                if is_named_message && !data.trim().is_empty() {
                    self.tap.stray(data);
                }
                Vec::new()
            }
            Err(why) => Vec::from_iter(self.tap.refuse(self.request, data, why)),
        }
    }

    fn end(&mut self, reply: Reply) -> (Sse, Vec<ServerJsonRpcMessage>) {
        self.is_done = true;
        (Sse::default(), Vec::from_iter(self.tap.conclude(self.request, reply)))
    }
}
