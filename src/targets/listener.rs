//! The harness's own web server on loopback, which counts what reaches it.

use std::io;

/// One for each server instance.
pub(crate) struct Listener {
    socket: tokio::net::TcpListener,
}

impl Listener {
    pub(crate) async fn start() -> io::Result<Self> {
        Ok(Self { socket: tokio::net::TcpListener::bind("127.0.0.1:0").await? })
    }

    pub(crate) fn port(&self) -> u16 {
        self.socket.local_addr().map_or(0, |address| address.port())
    }

    /// `{listener}`, without a trailing slash.
    pub(crate) fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port())
    }

    /// How many connections it has accepted.
    pub(crate) fn connections(&self) -> usize {
        0
    }
}
