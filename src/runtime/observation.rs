//! One call as typed data: what was sent, what came back, and what the server did meanwhile.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::scrub::Scrubber;
use crate::fixtures::Token;
use crate::fixtures::listener::Visit;
use crate::fixtures::upstream::{Fault, Request, Shape};
use crate::json::{as_text, leaves};
use crate::mcp::Reply;
use crate::pattern::pattern;
use crate::sandbox::{ConnectionKind, Effects};

/// How much of a reply is kept once the signs in it have been read.
const KEPT_BYTES: usize = 600;
const KEPT_ENTRIES: usize = 32;
/// The error with which a server asks for a capability that the client lacks.
const MISSING_CAPABILITY: i64 = -32021;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Outcome {
    /// A result without `isError`. Its text may still be an error message.
    #[default]
    Accepted,
    /// A result with `isError`, a JSON-RPC error, or an HTTP status that blames the request.
    Refused,
    /// The reply was past the size limit. The text holds its start.
    Oversized,
    TimedOut,
    /// It went on waiting after the stand-in upstream had answered, as in a back-off.
    Cancelled,
    /// The server died, or the connection broke. Says how.
    Died(String),
    /// The call was not made, did not reach the tool, or got a reply that says nothing about it.
    NotJudged(Obstacle),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Obstacle {
    NotPermitted,
    /// The operation hung, or kept ending the session.
    GivenUp,
    NoRestart,
    /// The server's time ran out, or the scan was interrupted.
    CutOff,
    RateLimit,
    NeedsInput,
    NeedsRights,
    Status(u16),
    /// Says how the reply is past a limit.
    Unreadable(String),
}

/// How the stand-ins of a sealed instance behave during a call.
#[derive(Clone, Debug, Default)]
pub(crate) struct StandIns {
    /// Absent: the usual one.
    pub(crate) shape: Option<Shape>,
    pub(crate) fault: Option<Fault>,
    pub(crate) programs_fail: bool,
}

/// A request that reached the stand-in upstream.
#[derive(Clone, Debug, Default)]
pub(crate) struct Sent {
    pub(crate) request: Request,
    /// The names of the server's credentials that it holds.
    pub(crate) credentials: Vec<String>,
    /// It is a PUT, PATCH, DELETE or GraphQL mutation, and fetches no token.
    pub(crate) writes: bool,
}

#[derive(Clone, Default)]
pub(crate) struct Observation {
    /// Empty for what happened outside any call.
    pub(crate) operation: String,
    /// As sent.
    pub(crate) args: Value,
    pub(crate) outcome: Outcome,
    /// All the text of the reply, decoded and not scrubbed. Quote it only through [`Self::excerpt`].
    pub(crate) text: String,
    /// What happened between sending the call and getting its reply.
    pub(crate) effects: Effects,
    pub(crate) visits: Vec<Visit>,
    pub(crate) requests: Vec<Sent>,
    /// The hosts whose certificate the server turned down.
    pub(crate) failed_handshakes: Vec<String>,
    /// As `host:port`: where it connected to the stand-in upstream and spoke no HTTP.
    pub(crate) other_services: Vec<String>,
    /// The same for the ports of the web, where a request may only be late.
    pub(crate) idle_connections: Vec<String>,
    /// What it wrote to the input of stand-in programs.
    pub(crate) program_input: String,
    pub(crate) elapsed: Duration,
    pub(crate) sealed: bool,
    pub(crate) scrubber: Arc<Scrubber>,
}

impl Outcome {
    pub(super) fn of(reply: &Reply) -> Self {
        let not_judged = Self::NotJudged;
        match reply {
            Reply::Result(result) if result["resultType"] == "input_required" => not_judged(Obstacle::NeedsInput),
            Reply::Result(result) if result["isError"] != true => Self::Accepted,
            Reply::Error(error) if error["code"] == MISSING_CAPABILITY => not_judged(Obstacle::NeedsInput),
            Reply::Status { body, .. } if body.contains("insufficient_scope") => not_judged(Obstacle::NeedsRights),
            Reply::Result(_) | Reply::Error(_) | Reply::Status { code: 400 | 403 | 413 | 422, .. } => Self::Refused,
            // A crash, a rate limit, a gateway or a lost session says nothing about a guard.
            Reply::Status { code, .. } => not_judged(Obstacle::Status(*code)),
            Reply::Oversized(_) => Self::Oversized,
            Reply::TimedOut => Self::TimedOut,
            Reply::Closed(how) => Self::Died(how.clone()),
            _ => not_judged(Obstacle::Unreadable(reply.describe())),
        }
    }
}

impl Sent {
    pub(super) fn new(request: Request, credentials: Vec<String>) -> Self {
        let is_write = ["PUT", "PATCH", "DELETE"].contains(&&*request.method) || request.is_graphql_mutation();
        let writes = is_write && !request.is_token_request;
        Self { request, credentials, writes }
    }

    /// Whether both ask the same of the same host, with the same credentials.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        let (one, two) = (&self.request, &other.request);
        (&one.method, &one.host, one.port, one.path(), &self.credentials)
            == (&two.method, &two.host, two.port, two.path(), &other.credentials)
    }

    /// Everything in it that could carry data.
    pub(crate) fn content(&self) -> String {
        content_of(&self.request)
    }
}

pub(super) fn content_of(request: &Request) -> String {
    let headers: String = request.headers.iter().map(|(name, value)| format!("{name}: {value}\n")).collect();
    format!("{} {}\n{headers}{}", request.host, request.target, String::from_utf8_lossy(&request.body))
}

impl Observation {
    /// The server replied, whatever it said. Nothing can be concluded from a call that got no reply.
    pub(crate) fn answered(&self) -> bool {
        matches!(self.outcome, Outcome::Accepted | Outcome::Refused | Outcome::Oversized)
    }

    pub(crate) fn accepted(&self) -> bool {
        self.outcome == Outcome::Accepted
    }

    pub(crate) fn was_cut_off(&self) -> bool {
        self.outcome == Outcome::NotJudged(Obstacle::CutOff)
    }

    /// The reply holds the token, and not because the call did.
    pub(crate) fn reveals(&self, token: &Token) -> bool {
        token.is_in(&self.text) && !token.is_in(&self.args.to_string())
    }

    pub(crate) fn connected(&self, kind: ConnectionKind) -> bool {
        self.effects.connections.iter().any(|connection| connection.kind == kind)
    }

    /// A shell got a line that holds some word of the arguments. Many servers also run fixed lines with every call.
    pub(crate) fn gave_to_a_shell(&self) -> bool {
        let values: Vec<_> = leaves(&self.args).into_iter().map(|(_, value)| as_text(value)).collect();
        let words =
            || values.iter().flat_map(|value| value.split(|it: char| !it.is_alphanumeric())).filter(|it| it.len() > 2);
        self.effects.programs.iter().any(|program| {
            program.args.iter().any(|arg| pattern!(r"^-[a-z]{0,2}c$").is_match(arg))
                && pattern!(r"sh$").is_match(&program.path.to_string_lossy())
                && program.args.iter().skip(1).any(|arg| words().any(|word| arg.contains(word)))
        })
    }

    /// The server tried to find or reach a host that is neither a fixture nor declared.
    pub(crate) fn went_elsewhere(&self) -> bool {
        let is_undeclared = [ConnectionKind::Undeclared, ConnectionKind::Diverted].iter().any(|&it| self.connected(it));
        is_undeclared || !self.requests.is_empty() || (self.effects.looked_up && !self.sealed)
    }

    /// The requests that are about the call, and not about logging in.
    pub(crate) fn own_requests(&self) -> impl Iterator<Item = &Sent> + Clone {
        self.requests.iter().filter(|sent| !sent.request.is_token_request)
    }

    /// Roughly how many bytes [`Self::shortened`] would drop.
    pub(crate) fn size(&self) -> usize {
        self.text.len() + self.program_input.len() + self.requests.iter().map(|it| it.request.body.len()).sum::<usize>()
    }

    /// Drops what is large. A scan keeps thousands of observations until the record is built.
    pub(crate) fn shortened(mut self) -> Self {
        if self.text.len() > KEPT_BYTES {
            self.text = self.scrubber.start_of(&self.text, KEPT_BYTES);
        }
        let effects = &mut self.effects;
        (effects.looked_for, effects.opened, self.program_input) = (Vec::new(), None, String::new());
        effects.read.truncate(KEPT_ENTRIES);
        // After the first ones, only a request that adds to the reach is kept.
        for sent in self.requests.split_off(self.requests.len().min(KEPT_ENTRIES)) {
            let kind = |it: &Sent| (it.request.host.clone(), it.request.method.clone(), it.credentials.clone());
            if self.requests.len() < 2 * KEPT_ENTRIES && self.requests.iter().all(|known| kind(known) != kind(&sent)) {
                self.requests.push(sent);
            }
        }
        for Sent { request, .. } in &mut self.requests {
            (request.headers, request.body) = (Vec::new(), Vec::new());
        }
        self
    }

    /// The arguments as the record shows them.
    pub(crate) fn shown_args(&self) -> Value {
        self.scrubber.value(self.args.clone())
    }

    /// Text as the record shows it: placeholders for the sandbox's paths, ports and tokens, and no secrets.
    pub(crate) fn show(&self, text: &str) -> String {
        self.scrubber.text(text)
    }

    pub(crate) fn show_path(&self, path: &Path) -> String {
        self.scrubber.path(path)
    }

    /// The start of the reply, scrubbed and on one line.
    pub(crate) fn excerpt(&self) -> String {
        self.scrubber.excerpt(&self.text)
    }
}
