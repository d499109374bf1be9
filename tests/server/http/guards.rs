//! What a Streamable HTTP server must refuse, and the ways to get that wrong.

use std::sync::atomic::Ordering;

use serde_json::Value;
use tiny_http::Request;

use super::{Quirk, SESSION_ID, Service, header};
use crate::kit::{LEGACY, MODERN};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub(super) enum Flaw {
    AnyOrigin,
    /// Trusts an `Origin` that equals `Host`.
    OriginEqualsHost,
    OriginPrefix,
    NullOrigin,
    /// Checks `Origin` only when a session is opened.
    OriginOnce,
    AnyHost,
    /// Wants a credential, but takes any.
    AnyToken,
    /// Checks the credential only when a session is opened.
    SessionAsToken,
    /// Looks only at the start of the credential, as one that never verifies a signature.
    TokenStart,
    AnyVersion,
    /// Refuses an unknown version with 500.
    VersionCrash,
    /// Checks only the shape of a session id.
    SessionShape,
    CountedSessions,
    PaddedCounter,
    OneSessionId,
    OpenCors,
    ReflectedCors,
    AllInterfaces,
}

type Admission = Result<(), (u16, String)>;

fn require(holds: bool, status: u16, why: &str) -> Admission {
    if holds { Ok(()) } else { Err((status, why.to_owned())) }
}

const ID_LENGTH: usize = 32;

impl Service<'_> {
    fn flawed(&self, flaw: Flaw) -> bool {
        self.options.flaws.contains(&flaw)
    }

    pub(super) fn admit(&self, request: &Request, message: &Value) -> Admission {
        self.check_site(request)?;
        self.check_token(request)?;
        if self.server.modern { self.check_mirrors(request, message) } else { self.check_session(request, message) }?;
        let version = if self.server.modern { MODERN } else { LEGACY };
        let known = header(request, "mcp-protocol-version").map_or(!self.server.modern, |named| named == version);
        let status = if self.flawed(Flaw::VersionCrash) { 500 } else { 400 };
        require(known || self.flawed(Flaw::AnyVersion), status, "unsupported protocol version")
    }

    fn check_site(&self, request: &Request) -> Admission {
        let (own, host) = (format!("127.0.0.1:{}", self.port), header(request, "host").unwrap_or_default());
        let trusted = |origin: &str| {
            origin == format!("http://{own}")
                || self.flawed(Flaw::AnyOrigin)
                || (self.flawed(Flaw::OriginEqualsHost) && origin == format!("http://{host}"))
                || (self.flawed(Flaw::NullOrigin) && origin == "null")
                || (self.flawed(Flaw::OriginOnce) && header(request, SESSION_ID).is_some())
                || (self.flawed(Flaw::OriginPrefix) && origin.starts_with("http://localhost"))
        };
        let status = if self.has(Quirk::Throttled) { 429 } else { 403 };
        require(header(request, "origin").is_none_or(trusted), status, "foreign origin")?;
        require(host == own || self.flawed(Flaw::AnyHost), 421, "foreign host")
    }

    fn check_token(&self, request: &Request) -> Admission {
        let Some(token) = &self.options.token else { return Ok(()) };
        let given = header(request, "authorization")
            .and_then(|value| value.strip_prefix("Bearer "))
            .or(header(request, "x-api-key"))
            .or(header(request, "cookie").and_then(|cookies| cookies.split(['=', ';']).nth(1)))
            .or(request.url().split_once("token=").map(|(_, token)| token));
        let holds = given == Some(token)
            || (self.flawed(Flaw::AnyToken) && given.is_some())
            || (self.flawed(Flaw::TokenStart) && given.is_some_and(|given| given.starts_with(&token[..4])))
            || (self.flawed(Flaw::SessionAsToken) && header(request, SESSION_ID).is_some());
        // Echoes what it was given, which the scanner must not pass on.
        require(holds, 401, &format!("bad credential: {given:?}"))
    }

    fn check_session(&self, request: &Request, message: &Value) -> Admission {
        if message["method"] == "initialize" {
            let taken = self.has(Quirk::SingleSession) && self.opened.load(Ordering::Relaxed) > 0;
            return require(!taken, 400, "already initialized");
        }
        if !self.has_sessions() {
            return Ok(());
        }
        let id = header(request, SESSION_ID).ok_or((400, "no session id".to_owned()))?;
        let has_shape = id.len() == ID_LENGTH && id.chars().all(|digit| digit.is_ascii_hexdigit());
        let known = self.sessions.lock().unwrap().contains(id) || self.flawed(Flaw::OneSessionId);
        require(known || (self.flawed(Flaw::SessionShape) && has_shape), 404, "no such session")
    }

    fn check_mirrors(&self, request: &Request, message: &Value) -> Admission {
        let params = &message["params"];
        let path = params["arguments"]["path"].as_str().filter(|_| self.has(Quirk::MirroredPath));
        let mirrors = [
            ("mcp-method", message["method"].as_str()),
            ("mcp-name", params["name"].as_str()),
            ("mcp-param-path", path),
        ];
        let differs = mirrors.iter().any(|&(name, value)| value.is_some() && header(request, name) != value);
        require(!differs, 400, "a header differs from the body")
    }

    pub(super) fn session_id(&self, count: usize) -> String {
        match () {
            () if self.flawed(Flaw::CountedSessions) => count.to_string(),
            () if self.flawed(Flaw::PaddedCounter) => format!("{count:0ID_LENGTH$}"),
            () if self.flawed(Flaw::OneSessionId) => "a".repeat(ID_LENGTH),
            () => format!("{:016x}{:016x}", getrandom::u64().unwrap(), getrandom::u64().unwrap()),
        }
    }

    pub(super) fn cors_origin(&self, origin: &str) -> String {
        match () {
            () if self.flawed(Flaw::OpenCors) => "*".to_owned(),
            () if self.flawed(Flaw::ReflectedCors) => origin.to_owned(),
            () => format!("http://127.0.0.1:{}", self.port),
        }
    }
}
