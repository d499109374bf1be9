//! The stdio transport: one JSON-RPC message a line, read within a size limit.

mod reader;

use std::io;
use std::sync::Arc;

use rmcp::RoleClient;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use tokio::io::{AsyncWrite, AsyncWriteExt};
use tokio::sync::{Mutex, mpsc};
use tokio::task::JoinSet;

use self::reader::Reader;
use super::tap::Tap;
use crate::sandbox::Pipes;

const READ_SIZE: usize = 64 * 1024;

/// Clones share the pipes, so one process can be offered more than one kind of handshake.
#[derive(Clone)]
pub(crate) struct Stdio {
    tap: Tap,
    stdin: Arc<Mutex<Option<Box<dyn AsyncWrite + Send + Unpin>>>>,
    messages: Arc<Mutex<mpsc::Receiver<ServerJsonRpcMessage>>>,
    /// Aborted when the last clone goes.
    _reader: Arc<JoinSet<io::Result<()>>>,
}

impl Stdio {
    pub(super) fn new(pipes: Pipes, tap: Tap) -> Self {
        let (sender, messages) = mpsc::channel(16);
        let stdout = tokio::io::BufReader::with_capacity(READ_SIZE, pipes.stdout);
        let mut reader = JoinSet::new();
        reader.spawn(Reader::new(tap.clone(), sender).read(stdout));
        Self {
            tap,
            stdin: Arc::new(Mutex::new(Some(pipes.stdin))),
            messages: Arc::new(Mutex::new(messages)),
            _reader: Arc::new(reader),
        }
    }

    pub(super) async fn close_stdin(&self) {
        if let Some(mut stdin) = self.stdin.lock().await.take() {
            let _already_closed = stdin.shutdown().await;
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
            let stdin = stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?;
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
