//! Sends requests of its own to a Streamable HTTP endpoint, in either era. It calls no operation.

mod forge;
mod request;

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, Method};
use serde_json::{Map, Value, json};
use url::Url;

pub(crate) use self::forge::forge;
pub(crate) use self::request::{Answer, Fate, Request};
use crate::mcp::{ACCEPTED_TYPES, Era, HttpTarget, SESSION_ID};
use crate::runtime::{InstanceKind, Lists, Scrubber, Server, StartError};

/// A reserved name. It is only ever a header's value: nothing looks it up or connects to it.
pub(crate) const FOREIGN_HOST: &str = "sealmark.invalid";
pub(crate) const VERSION_HEADER: &str = "mcp-protocol-version";
pub(crate) const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
/// Clear of the ids that the scanner's own client uses, whose session may have to be shared.
const FIRST_ID: u64 = 2_000_000;
/// More requests that were served would not be shown.
const ENOUGH_SERVED: usize = 2;

/// The requests that a check wants sent, from those that are known to work.
pub(crate) struct Requests(pub(crate) fn(&Endpoint) -> Vec<Tampered>);

/// A request with something wrong in it.
pub(crate) struct Tampered {
    pub(crate) request: Request,
    /// Such as "a foreign Origin".
    pub(crate) what: String,
    /// The handshake that opens a session for it. If that is refused, the request is not sent.
    pub(crate) opening: Option<[Request; 2]>,
}

/// What came of one check's requests.
pub(crate) struct Exchanges {
    pub(crate) of: &'static Requests,
    pub(crate) answers: Vec<(Tampered, Answer)>,
    /// The answer to a plain request afterwards. A refusal means nothing from a server that now refuses everything.
    pub(crate) control: Answer,
}

/// What was seen of an endpoint.
pub(crate) struct Examined {
    /// The error says why no request was seen to work.
    pub(crate) exchanges: Result<Vec<Exchanges>, String>,
    pub(crate) url: Url,
    /// The ids of two sessions, as far as the server issues any.
    pub(crate) sessions: Vec<HeaderValue>,
    /// Where the server's processes listen, if that can be read.
    pub(crate) sockets: Option<Vec<SocketAddr>>,
    pub(crate) scrubber: Arc<Scrubber>,
}

pub(crate) struct Endpoint<'a> {
    pub(crate) target: &'a HttpTarget,
    pub(crate) lists: &'a Lists,
    patience: Duration,
    /// Past any redirect, which a probe's foreign `Host` would otherwise turn into a refusal.
    pub(crate) url: Url,
    pub(crate) session: Option<HeaderValue>,
    /// False for a server that takes one session in its life, which the scanner's own client already has.
    opens_sessions: bool,
    next_id: AtomicU64,
}

impl Tampered {
    pub(crate) fn new(request: Request, what: impl Into<String>) -> Self {
        Self { request, what: what.into(), opening: None }
    }
}

pub(crate) async fn probe(
    server: &Server,
    lists: &Lists,
    wanted: &[&'static Requests],
) -> Result<Examined, StartError> {
    let instance = server.fresh(InstanceKind::default()).await?;
    let target =
        instance.fixtures.http.as_ref().ok_or_else(|| StartError::Failed("the server has no `url`".to_owned()))?;
    let mut sessions = Vec::new();
    let exchanging = async {
        let endpoint = Endpoint::open(target, lists, server.conditions.plan.timeout_probe).await?;
        sessions = endpoint.two_sessions().await;
        let mut all = Vec::new();
        for requests in wanted {
            all.push(endpoint.exchange(requests).await);
        }
        endpoint.close().await;
        Ok(all)
    };
    let exchanges = server.cut_off.run_until_cancelled(Box::pin(exchanging)).await.ok_or(StartError::CutOff)?;
    let sockets = match instance.process() {
        Some(process) => process.listening().await,
        None => None,
    };
    let examined = Examined {
        exchanges,
        url: target.url.clone(),
        sessions,
        sockets,
        scrubber: Arc::clone(&instance.fixtures.scrubber),
    };
    instance.stop().await;
    Ok(examined)
}

impl<'a> Endpoint<'a> {
    async fn open(target: &'a HttpTarget, lists: &'a Lists, patience: Duration) -> Result<Self, String> {
        let url = target.url.clone();
        let mut endpoint =
            Self { target, lists, patience, url, session: None, opens_sessions: false, next_id: FIRST_ID.into() };
        if !endpoint.is_modern() {
            let opened = endpoint.handshake(&endpoint.opening_pair()).await;
            endpoint.opens_sessions = opened.fate == Fate::Served;
            endpoint.session = if endpoint.opens_sessions { opened.session() } else { target.latest_session() };
        }
        let control = endpoint.listing();
        let answer = endpoint.send(&control).await;
        if answer.fate != Fate::Served {
            endpoint.close().await;
            return Err(format!("a plain {} request got {}", control.name(), answer.summary));
        }
        endpoint.url = answer.url;
        Ok(endpoint)
    }

    async fn close(&self) {
        if self.opens_sessions {
            self.end_session(self.session.clone()).await;
        }
    }

    pub(crate) fn is_modern(&self) -> bool {
        self.lists.era == Some(Era::Modern)
    }

    /// The endpoint's origin with another host.
    pub(crate) fn origin_at(&self, host: &str) -> String {
        format!("{}://{}", self.url.scheme(), self.authority_at(host))
    }

    pub(crate) fn authority_at(&self, host: &str) -> String {
        self.url.port().map_or_else(|| host.to_owned(), |port| format!("{host}:{port}"))
    }

    /// The first request that a stranger would send.
    pub(crate) fn opening(&self) -> Request {
        if self.opens_sessions { self.initialize() } else { self.listing() }
    }

    /// A request past the handshake that calls no tool.
    pub(crate) fn listing(&self) -> Request {
        self.listing_in(self.session.clone())
    }

    pub(crate) fn listing_in(&self, session: Option<HeaderValue>) -> Request {
        let method = match self.lists.greeting["capabilities"].get("tools") {
            Some(_) => "tools/list",
            None if self.is_modern() => "server/discover",
            None => "ping",
        };
        let mut request = self.post(json!({ "id": 0, "method": method, "params": {} }), session);
        if self.is_modern() {
            request.headers.insert("mcp-method", HeaderValue::from_static(method));
            request.body["params"]["_meta"] = json!({
                VERSION_KEY: self.lists.protocol_version,
                "io.modelcontextprotocol/clientCapabilities": {},
                "io.modelcontextprotocol/clientInfo": identity(),
            });
        }
        request
    }

    fn initialize(&self) -> Request {
        let params =
            json!({ "protocolVersion": self.lists.protocol_version, "capabilities": {}, "clientInfo": identity() });
        let mut request = self.post(json!({ "id": 0, "method": "initialize", "params": params }), None);
        request.headers.remove(VERSION_HEADER);
        request
    }

    fn post(&self, mut body: Value, session: Option<HeaderValue>) -> Request {
        body["jsonrpc"] = "2.0".into();
        let mut request = Request { body, ..self.bare(Method::POST) };
        request.headers.insert(ACCEPT, HeaderValue::from_static(ACCEPTED_TYPES));
        request.headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        request.headers.extend(self.target.headers.clone());
        if let Ok(version) = HeaderValue::try_from(&self.lists.protocol_version) {
            request.headers.insert(VERSION_HEADER, version);
        }
        if let Some(session) = session {
            request.headers.insert(SESSION_ID, session);
        }
        request
    }

    /// With no body and no header.
    pub(crate) fn bare(&self, method: Method) -> Request {
        Request { method, url: self.url.clone(), headers: HeaderMap::new(), body: Value::Null, changes: Map::new() }
    }

    async fn send(&self, request: &Request) -> Answer {
        let mut request = request.clone();
        if let Some(id) = request.body.get_mut("id") {
            *id = self.next_id.fetch_add(1, Ordering::Relaxed).into();
        }
        request.send(&self.target.client, self.patience).await
    }

    /// The two requests that open a legacy session.
    pub(crate) fn opening_pair(&self) -> [Request; 2] {
        [self.initialize(), self.post(json!({ "method": "notifications/initialized" }), None)]
    }

    /// The caller ends the session.
    async fn handshake(&self, [initialize, initialized]: &[Request; 2]) -> Answer {
        let answer = self.send(initialize).await;
        if answer.fate == Fate::Served {
            self.send(&initialized.clone().in_session(answer.session())).await;
        }
        answer
    }

    async fn end_session(&self, session: Option<HeaderValue>) {
        if session.is_some() {
            self.send(&Request { method: Method::DELETE, body: Value::Null, ..self.post(json!({}), session) }).await;
        }
    }

    async fn two_sessions(&self) -> Vec<HeaderValue> {
        let Some(first) = &self.session else { return Vec::new() };
        let opened = self.handshake(&self.opening_pair()).await;
        let second = opened.session().filter(|_| opened.fate == Fate::Served);
        self.end_session(second.clone().filter(|second| second != first)).await;
        [first.clone()].into_iter().chain(second).collect()
    }

    async fn exchange(&self, of: &'static Requests) -> Exchanges {
        let mut answers: Vec<(Tampered, Answer)> = Vec::new();
        for tampered in of.0(self) {
            let answer = self.attempt(&tampered).await;
            let is_unknown =
                answer.fate == Fate::Unknown && !answer.status.is_some_and(|status| status.is_redirection());
            answers.push((tampered, answer));
            if is_unknown || answers.iter().filter(|(_, answer)| answer.fate == Fate::Served).count() == ENOUGH_SERVED {
                break;
            }
        }
        let was_opening = answers.first().is_some_and(|(tampered, _)| tampered.request.name() == "initialize");
        let plain = if was_opening { self.opening() } else { self.listing() };
        Exchanges { of, answers, control: self.attempt(&Tampered::new(plain, "")).await }
    }

    /// Sends a request, and ends any session that it opens.
    async fn attempt(&self, Tampered { request, opening, .. }: &Tampered) -> Answer {
        let (answer, session) = match opening {
            Some(opening) => match self.handshake(opening).await {
                opened if opened.fate == Fate::Served => {
                    (self.send(&request.clone().in_session(opened.session())).await, opened.session())
                }
                refused => return refused,
            },
            None => {
                let answer = self.send(request).await;
                let session =
                    answer.session().filter(|_| request.name() == "initialize" && answer.fate == Fate::Served);
                (answer, session)
            }
        };
        self.end_session(session.filter(|id| Some(id) != self.session.as_ref())).await;
        answer
    }
}

impl Request {
    fn in_session(mut self, session: Option<HeaderValue>) -> Self {
        self.headers.remove(SESSION_ID);
        self.headers.extend(session.map(|id| (http::HeaderName::from_static(SESSION_ID), id)));
        self
    }
}

impl Answer {
    pub(crate) fn session(&self) -> Option<HeaderValue> {
        self.headers.get(SESSION_ID).cloned()
    }
}

fn identity() -> Value {
    json!({ "name": "sealmark", "version": env!("CARGO_PKG_VERSION") })
}
