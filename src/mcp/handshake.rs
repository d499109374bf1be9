//! Opens a session with a server of either protocol era.

use std::time::Duration;

use rmcp::model::{ClientCapabilities, ClientConfig, Implementation, ProtocolVersion};
use rmcp::service::{ClientInitializeError, ClientLifecycleMode, ClientServiceExt};
use tokio::time::Instant;

use super::http::HttpTarget;
use super::limits::Size;
use super::reply::Reply;
use super::session::Session;
use super::stdio::Stdio;
use super::tap::{Carrier, Noise, Tap};
use crate::config::Secrets;
use crate::sandbox::Pipes;

const DISCOVER_LIMIT: Duration = Duration::from_secs(10);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Era {
    /// Opens with `initialize`: 2024-11-05 to 2025-11-25.
    Legacy,
    /// Stateless, with `server/discover`: 2026-07-28.
    Modern,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum HandshakeError {
    #[error("the server did not answer the handshake")]
    Silent,
    #[error("{0}")]
    Closed(String),
    #[error("{0}")]
    Refused(String),
}

/// A way to a server on which no session is open yet.
pub(crate) struct Channel {
    wire: Wire,
    tap: Tap,
}

enum Wire {
    Stdio(Stdio),
    Http(HttpTarget),
}

impl Channel {
    pub(crate) fn stdio(pipes: Pipes) -> Self {
        let tap = Tap::new(Carrier::Stdio);
        Self { wire: Wire::Stdio(Stdio::new(pipes, tap.clone())), tap }
    }

    pub(crate) fn http(target: HttpTarget) -> Self {
        Self { wire: Wire::Http(target), tap: Tap::new(Carrier::Http) }
    }

    /// Where the server's text is cut short, none of these is cut in two.
    pub(crate) fn keeping_whole(self, secrets: Secrets) -> Self {
        self.tap.keep_whole(secrets);
        self
    }

    pub(crate) fn noise(&self) -> Noise {
        self.tap.noise()
    }

    /// Opens a session in the given era, or finds out which one the server speaks.
    pub(crate) async fn open(&self, era: Option<Era>, timeout: Duration) -> Result<Session, HandshakeError> {
        let deadline = Instant::now() + timeout;
        let opened = match era {
            Some(era) => self.attempt(era, deadline).await,
            None => self.detect(Instant::now() + DISCOVER_LIMIT.min(timeout / 2), deadline).await,
        };
        match (&self.wire, opened) {
            (Wire::Http(target), Err(HandshakeError::Refused(_))) if target.speaks_legacy_sse().await => {
                Err(HandshakeError::Refused(
                    "the URL is a legacy HTTP+SSE endpoint (2024-11-05), which is not supported; \
                     give the server's Streamable HTTP endpoint, often /mcp, or start it over stdio"
                        .to_owned(),
                ))
            }
            (_, opened) => opened,
        }
    }

    async fn detect(&self, discover_by: Instant, deadline: Instant) -> Result<Session, HandshakeError> {
        let discovery = match self.attempt(Era::Modern, discover_by).await {
            Ok(session) => return Ok(session),
            Err(error) => error,
        };
        match (self.attempt(Era::Legacy, deadline).await, discovery) {
            // A modern server that was only slow to start.
            (Err(refusal @ HandshakeError::Refused(_)), HandshakeError::Silent) => {
                self.attempt(Era::Modern, deadline).await.or(Err(refusal))
            }
            (opened, _) => opened,
        }
    }

    async fn attempt(&self, era: Era, deadline: Instant) -> Result<Session, HandshakeError> {
        // No capabilities: declaring roots would replace the folders that a server was started with.
        let identity = Implementation::new("sealmark", env!("CARGO_PKG_VERSION"));
        let mut client = ClientConfig::new(ClientCapabilities::default(), identity);
        let lifecycle = match era {
            Era::Modern => ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::V_2026_07_28] },
            Era::Legacy => {
                client.protocol_version = ProtocolVersion::LATEST_WITH_INITIALIZE;
                ClientLifecycleMode::Initialize
            }
        };
        self.tap.expect(Size::HANDSHAKE);
        let serving = async {
            match &self.wire {
                Wire::Stdio(stdio) => client.serve_with_lifecycle(stdio.clone(), lifecycle).await,
                Wire::Http(target) => client.serve_with_lifecycle(target.transport(&self.tap), lifecycle).await,
            }
        };
        let served = tokio::time::timeout_at(deadline, Box::pin(serving)).await.map_err(|_| HandshakeError::Silent)?;
        match (served, self.tap.take_reply().map(|(reply, _)| reply)) {
            (Ok(service), Some(Reply::Result(greeting))) => {
                let stdio = match &self.wire {
                    Wire::Stdio(stdio) => Some(stdio.clone()),
                    Wire::Http(_) => None,
                };
                Ok(Session::start(service, self.tap.clone(), stdio, era, greeting).await)
            }
            (served, reply) => Err(explain(served.err(), reply)),
        }
    }
}

fn explain(error: Option<ClientInitializeError>, reply: Option<Reply>) -> HandshakeError {
    match reply {
        None => HandshakeError::Closed("the server closed the connection during the handshake".to_owned()),
        Some(Reply::Closed(how)) => HandshakeError::Closed(how),
        Some(Reply::Result(_)) => {
            let cause = error.map(|error| error.to_string()).unwrap_or_default();
            HandshakeError::Refused(format!("the server's answer to the handshake is not usable: {cause}"))
        }
        Some(reply @ Reply::Status { code: 401 | 403, .. }) => HandshakeError::Refused(format!(
            "the handshake got {}; pass the credential with --bearer, --header or `headers`",
            reply.describe()
        )),
        Some(reply) => HandshakeError::Refused(format!("the handshake got {}", reply.describe())),
    }
}
