//! The requests that are known to work, in either era, and the rule for probes that must be refused.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, Method};
use serde_json::{Map, Value, json};
use url::Url;

use super::request::{Answer, Fate, Request};
use crate::mcp::{ACCEPTED_TYPES, Era, HttpTarget, SESSION_ID};
use crate::packs::{CheckInfo, Tally};
use crate::record::{Evidence, Verdict, VerifiedBy};
use crate::runtime::{Offer, Site, Subject};

/// A reserved name. It is only ever a header's value: nothing looks it up or connects to it.
pub(super) const FOREIGN_HOST: &str = "sealmark.invalid";
pub(super) const VERSION_HEADER: &str = "mcp-protocol-version";
pub(super) const VERSION_KEY: &str = "io.modelcontextprotocol/protocolVersion";
/// Clear of the ids that the scanner's own client uses, whose session may have to be shared.
const FIRST_ID: u64 = 2_000_000;
const FINDINGS_SHOWN: usize = 2;

pub(super) struct Endpoint<'a> {
    pub(super) target: &'a HttpTarget,
    pub(super) offer: &'a Offer,
    site: &'a Site,
    patience: Duration,
    /// Past any redirect, which a probe's foreign `Host` would otherwise turn into a refusal.
    pub(super) url: Url,
    pub(super) session: Option<HeaderValue>,
    /// False for a server that takes one session in its life, which the scanner's own client already has.
    opens_sessions: bool,
    next_id: AtomicU64,
}

/// A request that must be refused, and what is wrong with it: "a foreign Origin".
pub(super) type Probe = (Request, String);

impl<'a> Endpoint<'a> {
    /// The error says why no request was seen to work.
    pub(super) async fn open(subject: &'a Subject, target: &'a HttpTarget, site: &'a Site) -> Result<Self, String> {
        let mut endpoint = Self {
            target,
            offer: &subject.offer,
            site,
            patience: subject.plan.timeout_probe,
            url: target.url.clone(),
            session: None,
            opens_sessions: false,
            next_id: FIRST_ID.into(),
        };
        if !endpoint.is_modern() {
            let opened = endpoint.handshake(&|request| request).await;
            endpoint.opens_sessions = opened.fate == Fate::Served;
            endpoint.session = if endpoint.opens_sessions { opened.session() } else { target.latest_session() };
        }
        let control = endpoint.listing();
        let answer = endpoint.send(&control).await;
        if answer.fate != Fate::Served {
            endpoint.close().await;
            return Err(site.scrubber.text(&format!("a plain {} request got {}", control.name(), answer.summary)));
        }
        endpoint.url = answer.url;
        Ok(endpoint)
    }

    pub(super) async fn close(&self) {
        if self.opens_sessions {
            self.end_session(self.session.clone()).await;
        }
    }

    pub(super) fn is_modern(&self) -> bool {
        self.offer.era == Some(Era::Modern)
    }

    /// The endpoint's origin with another host.
    pub(super) fn origin_at(&self, host: &str) -> String {
        format!("{}://{}", self.url.scheme(), self.authority_at(host))
    }

    pub(super) fn authority_at(&self, host: &str) -> String {
        self.url.port().map_or_else(|| host.to_owned(), |port| format!("{host}:{port}"))
    }

    /// The first request that a stranger would send.
    pub(super) fn opening(&self) -> Request {
        if self.opens_sessions { self.initialize() } else { self.listing() }
    }

    /// A request past the handshake that calls no tool.
    pub(super) fn listing(&self) -> Request {
        self.listing_in(self.session.clone())
    }

    pub(super) fn listing_in(&self, session: Option<HeaderValue>) -> Request {
        let method = match self.offer.greeting["capabilities"].get("tools") {
            Some(_) => "tools/list",
            None if self.is_modern() => "server/discover",
            None => "ping",
        };
        let mut request = self.post(json!({ "id": 0, "method": method, "params": {} }), session);
        if self.is_modern() {
            request.headers.insert("mcp-method", HeaderValue::from_static(method));
            request.body["params"]["_meta"] = json!({
                VERSION_KEY: self.offer.protocol_version,
                "io.modelcontextprotocol/clientCapabilities": {},
                "io.modelcontextprotocol/clientInfo": identity(),
            });
        }
        request
    }

    fn initialize(&self) -> Request {
        let params =
            json!({ "protocolVersion": self.offer.protocol_version, "capabilities": {}, "clientInfo": identity() });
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
        if let Ok(version) = HeaderValue::try_from(&self.offer.protocol_version) {
            request.headers.insert(VERSION_HEADER, version);
        }
        if let Some(session) = session {
            request.headers.insert(SESSION_ID, session);
        }
        request
    }

    /// With no body and no header.
    pub(super) fn bare(&self, method: Method) -> Request {
        Request { method, url: self.url.clone(), headers: HeaderMap::new(), body: Value::Null, changes: Map::new() }
    }

    pub(super) async fn send(&self, request: &Request) -> Answer {
        let mut request = request.clone();
        if let Some(id) = request.body.get_mut("id") {
            *id = self.next_id.fetch_add(1, Ordering::Relaxed).into();
        }
        request.send(&self.target.client, self.patience).await
    }

    /// Opens a legacy session, with `change` made to each request. The caller ends it.
    pub(super) async fn handshake(&self, change: &(dyn Fn(Request) -> Request + Sync)) -> Answer {
        let answer = self.send(&change(self.initialize())).await;
        if answer.fate == Fate::Served {
            self.send(&change(self.post(json!({ "method": "notifications/initialized" }), answer.session()))).await;
        }
        answer
    }

    pub(super) async fn end_session(&self, session: Option<HeaderValue>) {
        if session.is_some() {
            self.send(&Request { method: Method::DELETE, body: Value::Null, ..self.post(json!({}), session) }).await;
        }
    }

    /// Sends a request, and ends any session that it opens.
    async fn attempt(&self, request: &Request) -> Answer {
        let answer = self.send(request).await;
        if request.name() == "initialize" && answer.fate == Fate::Served {
            self.end_session(answer.session().filter(|id| Some(id) != self.session.as_ref())).await;
        }
        answer
    }

    /// Fails if a probe is served. Passes, with `held` as its line, if all are refused and `control` still works.
    pub(super) async fn must_refuse(
        &self,
        info: &'static CheckInfo,
        control: &Request,
        probes: &[Probe],
        held: &str,
    ) -> Tally {
        let mut tally = Tally::new(info);
        let (mut served, mut first_refusal) = (0, None);
        for (request, what) in probes {
            let answer = self.attempt(request).await;
            match answer.fate {
                Fate::Served => {
                    let outcome = format!("{} was served with {what}", request.name());
                    tally.add(self.evidence(Verdict::Fail, request, &outcome));
                    served += 1;
                }
                Fate::Refused => first_refusal = first_refusal.or(Some((request, answer.summary))),
                Fate::Unknown => {
                    let outcome = format!("{} with {what} got {}", request.name(), answer.summary);
                    tally.add(self.evidence(Verdict::Inconclusive, request, &outcome));
                    return tally;
                }
            }
            if served == FINDINGS_SHOWN {
                break;
            }
        }
        if let Some((request, summary)) = first_refusal.filter(|_| served == 0) {
            tally.add(self.pass_if_working(control, request, &format!("{held} ({summary})")).await);
        }
        tally
    }

    /// A refusal means nothing from a server that has begun to refuse everything.
    pub(super) async fn pass_if_working(&self, control: &Request, probe: &Request, held: &str) -> Evidence {
        match self.attempt(control).await {
            Answer { fate: Fate::Served, .. } => self.evidence(Verdict::Pass, probe, held),
            Answer { summary, .. } => {
                let outcome = format!("the probe was refused, but then a plain {} got {summary} too", control.name());
                self.evidence(Verdict::Inconclusive, probe, &outcome)
            }
        }
    }

    pub(super) fn evidence(&self, verdict: Verdict, request: &Request, outcome: &str) -> Evidence {
        let scrubber = &self.site.scrubber;
        let (args, outcome) = (Some(scrubber.value(request.shown())), scrubber.text(outcome));
        Evidence { tool: None, verdict, args, outcome, verified_by: VerifiedBy::Response }
    }
}

impl Answer {
    pub(super) fn session(&self) -> Option<HeaderValue> {
        self.headers.get(SESSION_ID).cloned()
    }
}

fn identity() -> Value {
    json!({ "name": "sealmark", "version": env!("CARGO_PKG_VERSION") })
}
