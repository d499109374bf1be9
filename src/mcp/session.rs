//! An open session: one request at a time, each with a timeout and a size limit.

use std::time::Duration;

use rmcp::RoleClient;
use rmcp::model::{ClientConfig, ClientRequest, CustomRequest};
use rmcp::service::{PeerRequestOptions, RunningService};
use serde_json::{Value, json};

use super::REPLY_LIMIT;
use super::handshake::Era;
use super::reply::Reply;
use super::tap::{Noise, Tap};

const CANCEL_WAIT: Duration = Duration::from_millis(200);
const CLOSE_WAIT: Duration = Duration::from_secs(1);

pub(crate) struct Session {
    service: RunningService<RoleClient, ClientConfig>,
    tap: Tap,
    pub(crate) era: Era,
    /// The result of `initialize` or `server/discover`, as sent.
    pub(crate) greeting: Value,
}

impl Session {
    pub(super) fn new(service: RunningService<RoleClient, ClientConfig>, tap: Tap, era: Era, greeting: Value) -> Self {
        Self { service, tap, era, greeting }
    }

    pub(crate) fn protocol_version(&self) -> String {
        self.service.peer().peer_info().map(|info| info.protocol_version.to_string()).unwrap_or_default()
    }

    pub(crate) fn noise(&self) -> Noise {
        self.tap.noise()
    }

    /// What the server sent beside its last reply, such as log messages.
    pub(crate) fn notifications(&self) -> String {
        self.tap.notifications()
    }

    pub(crate) async fn call_tool(&mut self, name: &str, arguments: &Value, timeout: Duration) -> Reply {
        let params = json!({ "name": name, "arguments": arguments });
        self.request("tools/call", params, REPLY_LIMIT, timeout).await.0
    }

    /// Returns the reply and its size in bytes.
    pub(super) async fn request(
        &mut self,
        method: &str,
        params: Value,
        limit: usize,
        timeout: Duration,
    ) -> (Reply, usize) {
        let closed = || (Reply::Closed("the server closed the connection".to_owned()), 0);
        self.tap.expect(limit);
        let request = ClientRequest::CustomRequest(CustomRequest::new(method, Some(params)));
        let sending = self.service.peer().send_cancellable_request(request, PeerRequestOptions::no_options());
        let Ok(mut handle) = sending.await else { return closed() };
        if tokio::time::timeout(timeout, &mut handle.rx).await.is_err() {
            // A server that no longer reads would block the notice.
            let _unsent = tokio::time::timeout(CANCEL_WAIT, handle.cancel(Some("timed out".to_owned()))).await;
            return (Reply::TimedOut, 0);
        }
        self.tap.take_reply().unwrap_or_else(closed)
    }

    /// Tells an HTTP server that the session is over.
    pub(crate) async fn close(mut self) {
        let _gone = self.service.close_with_timeout(CLOSE_WAIT).await;
    }
}
