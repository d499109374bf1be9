//! Splits a server's stdout into lines, and finds the messages in them.

use std::borrow::Cow;
use std::io::{self, Read, Seek, Write};
use std::time::Duration;

use rmcp::model::ServerJsonRpcMessage;
use tempfile::SpooledTempFile;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncReadExt};
use tokio::sync::mpsc;
use tokio::time::{Instant, timeout_at};

use crate::mcp::conformance::Violation;
use crate::mcp::message::{Parsed, Unreadable, decode, is_message_or_batch, parse, value_length};
use crate::mcp::reply::Reply;
use crate::mcp::tap::{OVERSIZED_KEPT, Tap};
use crate::pattern::pattern;

/// Longer lines wait on disk, so that many servers can send them at once.
const LINE_IN_MEMORY: usize = 256 * 1024;
/// How much is still read, and dropped, after a line past the limit.
const DISCARDED: u64 = 256 << 20;
/// How long the real reply may take to follow a log line that quotes it.
const QUOTE_WAIT: Duration = Duration::from_secs(1);
/// How many places in a line are tried as the start of a reply.
const STARTS_TRIED: usize = 8;

pub(super) struct Reader {
    tap: Tap,
    messages: mpsc::Sender<ServerJsonRpcMessage>,
    embedded: Option<Embedded>,
    /// The server was seen to glue bytes to a reply, so the next such line is not waited on.
    glues: bool,
}

/// The pending request's reply, on a line with other bytes. Either those are glued to the reply, which loses it for a
/// client, or the line is a log of the reply, and the real one follows.
struct Embedded {
    reply: Parsed,
    other_bytes: String,
    deadline: Instant,
}

impl Reader {
    pub(super) fn new(tap: Tap, messages: mpsc::Sender<ServerJsonRpcMessage>) -> Self {
        Self { tap, messages, embedded: None, glues: false }
    }

    /// Ends at the end of the output, or at a line past the limit: nothing after that can be trusted
    /// to be the start of a message.
    pub(super) async fn read(mut self, mut stdout: impl AsyncBufRead + Unpin) -> io::Result<()> {
        let mut line = SpooledTempFile::new(LINE_IN_MEMORY);
        let mut size = 0;
        loop {
            if let Some(embedded) = &self.embedded
                && timeout_at(embedded.deadline, stdout.fill_buf()).await.is_err()
            {
                self.settle(true, Vec::new()).await?;
            }
            let available = stdout.fill_buf().await?;
            let at_end = available.is_empty();
            let newline = memchr::memchr(b'\n', available);
            let taken = newline.map_or(available.len(), |index| index + 1);
            line.write_all(&available[..taken])?;
            stdout.consume(taken);
            size += taken;
            if size > self.tap.limit().bytes {
                self.overrun(&start_of(&mut line, 2 * OVERSIZED_KEPT)?);
                drop((self, line));
                // A closed pipe would kill the server, which may yet be asked whether it ends with its stdin.
                return tokio::io::copy_buf(&mut stdout.take(DISCARDED), &mut tokio::io::sink()).await.map(drop);
            }
            if newline.is_some() || at_end {
                let mut whole = std::mem::replace(&mut line, SpooledTempFile::new(LINE_IN_MEMORY));
                let passed = self.take_line(&start_of(&mut whole, std::mem::take(&mut size))?);
                self.settle(at_end, passed).await?;
                // A flood of short lines is served from the buffer and would never give up the thread.
                tokio::task::consume_budget().await;
            }
            if at_end {
                return Ok(());
            }
        }
    }

    fn overrun(&self, start: &[u8]) -> Option<ServerJsonRpcMessage> {
        let reply = if self.tap.awaits_late_reply() {
            Reply::Closed("a message past the size limit came while a cancelled request was unanswered".to_owned())
        } else {
            self.tap.oversized(&String::from_utf8_lossy(&start[..start.len().min(2 * OVERSIZED_KEPT)]))
        };
        self.tap.conclude(self.tap.pending_id(), reply)
    }

    /// Passes a line to the tap, and returns what rmcp should see of it.
    fn take_line(&mut self, bytes: &[u8]) -> Vec<ServerJsonRpcMessage> {
        let limit = self.tap.limit();
        let Some(line) = decode(bytes, limit.bytes) else { return Vec::from_iter(self.overrun(bytes)) };
        let read = |text| {
            let parsed = parse(text, limit)?;
            Ok(Parsed { was_mended: parsed.was_mended || matches!(line, Cow::Owned(_)), ..parsed })
        };
        match read(&line) {
            Ok(parsed) if is_message_or_batch(&parsed.value) => return self.tap.incoming(parsed),
            Ok(_) => self.tap.stray(&line),
            Err(Unreadable::NotJson) if line.trim().is_empty() => {}
            Err(Unreadable::NotJson) => {
                let starts = pattern!(r#"\{\s*"(?:jsonrpc|id|result|error)"\s*:"#).find_iter(&line).take(STARTS_TRIED);
                let mut spans =
                    starts.filter_map(|at| Some(at.start()..at.start() + value_length(&line[at.start()..])?));
                let found = spans.find_map(|span| {
                    read(&line[span.clone()]).ok().filter(|parsed| self.tap.awaits(&parsed.value)).zip(Some(span))
                });
                let Some((reply, span)) = found else {
                    self.tap.stray(&line);
                    return Vec::new();
                };
                let before = &line[..span.start];
                let other_bytes = self.tap.quote(if before.trim().is_empty() { &line[span.end..] } else { before });
                let deadline = Instant::now() + if self.glues { Duration::ZERO } else { QUOTE_WAIT };
                self.embedded = Some(Embedded { reply, other_bytes, deadline });
            }
            Err(why) => return Vec::from_iter(self.tap.refuse(self.tap.pending_id(), &line, why)),
        }
        Vec::new()
    }

    /// Decides on an embedded reply if it can, then hands the messages to rmcp.
    async fn settle(&mut self, nothing_follows: bool, mut passed: Vec<ServerJsonRpcMessage>) -> io::Result<()> {
        if let Some(log) = self.embedded.take_if(|embedded| !self.tap.awaits(&embedded.reply.value)) {
            self.tap.stray(&log.other_bytes);
        }
        if let Some(glued) = self.embedded.take_if(|embedded| nothing_follows || embedded.deadline <= Instant::now()) {
            self.glues = true;
            self.tap.note(Violation::GluedBytes(glued.other_bytes));
            passed.extend(self.tap.incoming(glued.reply));
        }
        for message in passed {
            self.messages.send(message).await.map_err(io::Error::other)?;
        }
        Ok(())
    }
}

fn start_of(line: &mut SpooledTempFile, bytes_at_most: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(bytes_at_most);
    line.rewind()?;
    line.take(bytes_at_most as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}
