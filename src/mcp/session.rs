//! An open session: one request at a time, each with a timeout and a size limit.

use std::time::Duration;

use rmcp::RoleClient;
use rmcp::model::{ClientConfig, ClientRequest, CustomRequest};
use rmcp::service::{PeerRequestOptions, RequestHandle, RunningService};
use serde_json::{Value, json};

use super::conformance::Violation;
use super::handshake::Era;
use super::limits::Size;
use super::reply::Reply;
use super::revision::Revision;
use super::stdio::Stdio;
use super::tap::{LISTEN, Tap};

const CANCEL_WAIT: Duration = Duration::from_millis(200);
const CLOSE_WAIT: Duration = Duration::from_secs(1);

pub(crate) struct Session {
    service: RunningService<RoleClient, ClientConfig>,
    pub(super) tap: Tap,
    stdio: Option<Stdio>,
    /// The open `subscriptions/listen`.
    subscription: Option<RequestHandle<RoleClient>>,
    pub(crate) era: Era,
    /// The result of `initialize` or `server/discover`, as sent.
    pub(crate) greeting: Value,
}

impl Session {
    pub(super) async fn start(
        service: RunningService<RoleClient, ClientConfig>,
        tap: Tap,
        stdio: Option<Stdio>,
        era: Era,
        greeting: Value,
    ) -> Self {
        let mut session = Self { service, tap, stdio, subscription: None, era, greeting };
        session.tap.expect(Size::REPLY);
        if era == Era::Modern && session.tap.announces_changes() {
            let wanted = |list: &str| session.greeting["capabilities"][list]["listChanged"] == true;
            let lists = ["tools", "prompts", "resources"].into_iter().filter(|list| wanted(list));
            let filter: Value = lists.map(|list| (format!("{list}ListChanged"), true)).collect();
            session.subscription = session.begin(LISTEN, json!({ "notifications": filter })).await;
        }
        session
    }

    pub(crate) fn revision(&self) -> Revision {
        self.tap.revision()
    }

    pub(crate) fn protocol_version(&self) -> String {
        self.service.peer().peer_info().map(|info| info.protocol_version.to_string()).unwrap_or_default()
    }

    /// What the server sent beside its last reply, such as log messages.
    pub(crate) fn notifications(&self) -> String {
        self.tap.notifications()
    }

    /// Whether the server has said that one of its lists changed, since this was last asked.
    pub(crate) fn take_list_changed(&self) -> bool {
        self.tap.take_list_changed()
    }

    /// What broke the protocol since this was last asked, each once.
    pub(crate) fn take_violations(&self) -> Vec<Violation> {
        self.tap.take_violations()
    }

    /// A request that is unanswered when `give_up` is ready is cancelled. Its late reply is dropped, and the session can
    /// still be used.
    pub(crate) async fn send_until(&mut self, method: &str, params: Value, give_up: impl Future<Output = ()>) -> Reply {
        self.request(method, params, Size::REPLY, give_up).await.0
    }

    pub(super) async fn request(
        &mut self,
        method: &str,
        params: Value,
        limit: Size,
        give_up: impl Future<Output = ()>,
    ) -> (Reply, Size) {
        let closed = || (Reply::Closed("the server closed the connection".to_owned()), Size::default());
        self.tap.expect(limit);
        let Some(mut handle) = self.begin(method, params).await else { return closed() };
        let is_given_up = tokio::select! {
            biased;
            _ = &mut handle.rx => false,
            () = give_up => true,
        };
        if is_given_up {
            cancel(handle, "timed out").await;
            return (Reply::TimedOut, Size::default());
        }
        self.tap.take_reply().unwrap_or_else(closed)
    }

    async fn begin(&self, method: &str, params: Value) -> Option<RequestHandle<RoleClient>> {
        let request = ClientRequest::CustomRequest(CustomRequest::new(method, Some(params)));
        self.service.peer().send_cancellable_request(request, PeerRequestOptions::no_options()).await.ok()
    }

    /// Closes the server's stdin, as a client does when it quits, and tells whether the server goes on running.
    /// Returns as soon as `ended` does. `None` over HTTP.
    pub(crate) async fn outlives_stdin(&mut self, ended: impl Future, patience: Duration) -> Option<bool> {
        let stdio = self.stdio.as_ref()?;
        if let Some(subscription) = self.subscription.take() {
            cancel(subscription, "the client is closing").await;
        }
        let ending = async {
            stdio.close_stdin().await;
            ended.await;
        };
        Some(tokio::time::timeout(patience, ending).await.is_err())
    }

    /// Tells an HTTP server that the session is over.
    pub(crate) async fn close(mut self) {
        let _gone = self.service.close_with_timeout(CLOSE_WAIT).await;
    }
}

async fn cancel(request: RequestHandle<RoleClient>, reason: &str) {
    // A server that no longer reads would block the notice.
    let _unsent = tokio::time::timeout(CANCEL_WAIT, request.cancel(Some(reason.to_owned()))).await;
}
