//! The stdio transport: one JSON-RPC message a line, read within a size limit.

use std::io::{self, Read, Seek, Write};
use std::sync::Arc;

use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use tempfile::SpooledTempFile;
use tokio::io::{AsyncBufRead, AsyncBufReadExt, AsyncWrite, AsyncWriteExt};
use tokio::sync::{Mutex, mpsc};
use tokio::task::JoinSet;

use super::reply::Reply;
use super::tap::{Tap, Unreadable, is_message, parse_message};
use crate::sandbox::Pipes;

/// Longer lines wait on disk, so that many servers can send them at once.
const LINE_IN_MEMORY: usize = 256 * 1024;
const READ_SIZE: usize = 64 * 1024;

/// Clones share the pipes, so one process can be offered more than one kind of handshake.
#[derive(Clone)]
pub(crate) struct Stdio {
    tap: Tap,
    stdin: Arc<Mutex<Box<dyn AsyncWrite + Send + Unpin>>>,
    messages: Arc<Mutex<mpsc::Receiver<ServerJsonRpcMessage>>>,
    /// Aborted when the last clone goes.
    _reader: Arc<JoinSet<io::Result<()>>>,
}

impl Stdio {
    pub(super) fn new(pipes: Pipes, tap: Tap) -> Self {
        let (sender, messages) = mpsc::channel(16);
        let stdout = tokio::io::BufReader::with_capacity(READ_SIZE, pipes.stdout);
        let mut reader = JoinSet::new();
        reader.spawn(read_messages(stdout, tap.clone(), sender));
        Self {
            tap,
            stdin: Arc::new(Mutex::new(pipes.stdin)),
            messages: Arc::new(Mutex::new(messages)),
            _reader: Arc::new(reader),
        }
    }
}

impl Transport<RoleClient> for Stdio {
    type Error = io::Error;

    fn send(&mut self, message: ClientJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let line = format!("{}\n", self.tap.outgoing(&message));
        let stdin = Arc::clone(&self.stdin);
        async move {
            let mut stdin = stdin.lock().await;
            stdin.write_all(line.as_bytes()).await?;
            stdin.flush().await
        }
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        self.messages.lock().await.recv().await
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Ends at the end of the output, or at a line past the limit: nothing after that can be trusted
/// to be the start of a message.
async fn read_messages(
    mut stdout: impl AsyncBufRead + Unpin,
    tap: Tap,
    messages: mpsc::Sender<ServerJsonRpcMessage>,
) -> io::Result<()> {
    let mut line = SpooledTempFile::new(LINE_IN_MEMORY);
    let mut size = 0;
    loop {
        let available = stdout.fill_buf().await?;
        let at_end = available.is_empty();
        let newline = available.iter().position(|&byte| byte == b'\n');
        let taken = newline.map_or(available.len(), |index| index + 1);
        line.write_all(&available[..taken])?;
        stdout.consume(taken);
        size += taken;
        if size > tap.limit() {
            tap.conclude(Reply::Oversized(start_of(&mut line, LINE_IN_MEMORY)?));
            return Ok(());
        }
        if newline.is_some() || at_end {
            let mut whole = std::mem::replace(&mut line, SpooledTempFile::new(LINE_IN_MEMORY));
            let size = std::mem::take(&mut size);
            let message = take_line(&start_of(&mut whole, usize::MAX)?, size, &tap);
            if let Some(message) = message {
                messages.send(message).await.map_err(io::Error::other)?;
            }
            // A flood of short lines is served from the buffer and would never give up the thread.
            tokio::task::consume_budget().await;
        }
        if at_end {
            return Ok(());
        }
    }
}

fn start_of(line: &mut SpooledTempFile, bytes_at_most: usize) -> io::Result<String> {
    let mut bytes = Vec::new();
    line.rewind()?;
    line.take(bytes_at_most as u64).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Passes a line to the tap, and returns what rmcp should see of it.
fn take_line(line: &str, size: usize, tap: &Tap) -> Option<ServerJsonRpcMessage> {
    // A banner without a newline, or a byte order mark, ends up in front of the next message.
    let (before, rest) = line.split_at(line.find('{').unwrap_or(line.len()));
    let (stray, message) = match parse_message(rest) {
        Ok(message) if is_message(&message) => (before, tap.incoming(message, size)),
        Err(Unreadable::TooDeep) => (before, tap.conclude(Reply::TooDeep)),
        Ok(_) | Err(Unreadable::NotJson) => (line, None),
    };
    if !stray.trim_start_matches('\u{feff}').trim().is_empty() {
        tap.stray(stray);
    }
    message
}
