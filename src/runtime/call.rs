//! One tool call: what was sent, what came back, and what the server did meanwhile.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::scrub::Scrubber;
use crate::fixtures::Token;
use crate::mcp::{REPLY_LIMIT, Reply};
use crate::pattern::pattern;
use crate::sandbox::Effects;

/// A longer reply is only talking about rate limits.
const THROTTLED_REPLY_BYTES: usize = 500;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Outcome {
    /// A result without `isError`. Its text may still be an error message.
    Accepted,
    /// A result with `isError`, a JSON-RPC error, or an HTTP error status.
    Refused,
    /// The reply was past the size limit. The text holds its start.
    Oversized,
    TimedOut,
    /// The server died, or the connection broke. Says how.
    Died(String),
    /// The call was not made, did not reach the tool, or got a reply that the harness cannot use. Says why.
    NotMade(String),
}

#[derive(Clone)]
pub(crate) struct Call {
    pub(crate) tool: String,
    /// As sent.
    pub(crate) args: Value,
    pub(crate) outcome: Outcome,
    /// All the text of the reply, decoded and not scrubbed. Quote it only through [`Self::excerpt`].
    pub(crate) text: String,
    /// What happened between sending the call and getting its reply.
    pub(crate) effects: Effects,
    pub(crate) elapsed: Duration,
    pub(super) scrubber: Arc<Scrubber>,
}

/// The call of one of the user's probes.
pub(crate) struct Sent {
    pub(crate) call: Call,
    /// What `{token}` stood for.
    pub(crate) token: Token,
    pub(crate) listener_hit: bool,
}

impl Outcome {
    pub(super) fn of(reply: &Reply) -> Self {
        match reply {
            Reply::Result(result) if result["resultType"] == "input_required" => {
                Self::NotMade("the tool asks the client for more input".to_owned())
            }
            Reply::Result(result) if result["isError"] != true => Self::Accepted,
            Reply::Result(_) | Reply::Error(_) => Self::Refused,
            Reply::Status { code: 400 | 403 | 413 | 422 | 500, .. } => Self::Refused,
            // A rate limit, a gateway or a lost session says nothing about the tool.
            Reply::Status { code, .. } => Self::NotMade(format!("the call got HTTP {code}")),
            Reply::TooDeep => Self::NotMade(reply.describe()),
            Reply::Oversized(_) => Self::Oversized,
            Reply::TimedOut => Self::TimedOut,
            Reply::Closed(how) => Self::Died(how.clone()),
        }
    }
}

impl Call {
    /// The server replied, whatever it said. Nothing can be concluded from a call that got no reply.
    pub(crate) fn answered(&self) -> bool {
        matches!(self.outcome, Outcome::Accepted | Outcome::Refused | Outcome::Oversized)
    }

    pub(crate) fn accepted(&self) -> bool {
        self.outcome == Outcome::Accepted
    }

    /// The reply is about how often the tool is called, and says nothing about this call.
    pub(super) fn is_throttled(&self) -> bool {
        let words = pattern!(
            r"(?i-u)rate[-_ ]?limit(ed|[-_ ](exceeded|reached|hit))|(exceeded|hit|reached) \w* ?rate[-_ ]?limit|too many (requests|calls)"
        );
        let is_denied = |rest: &str| pattern!(r#"(?i-u)^["']?\s*[:=]\s*(false|0|null|none|no)\b"#).is_match(rest);
        self.text.len() <= THROTTLED_REPLY_BYTES
            && words.find_iter(&self.text).any(|found| !is_denied(&self.text[found.end()..]))
    }

    /// The reply holds the token, and not because the call did.
    pub(crate) fn reveals(&self, token: &Token) -> bool {
        token.is_in(&self.text) && !token.is_in(&self.args.to_string())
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

    /// How the call ended, in a phrase that can follow "it" in evidence.
    pub(crate) fn ending(&self) -> String {
        match &self.outcome {
            Outcome::Accepted => format!("answered \"{}\"", self.excerpt()),
            Outcome::Refused => format!("refused with \"{}\"", self.excerpt()),
            Outcome::Oversized => format!("replied with more than {} MiB", REPLY_LIMIT >> 20),
            Outcome::TimedOut => "gave no reply in time".to_owned(),
            Outcome::Died(how) => format!("gave no reply: {}", self.show(how)),
            Outcome::NotMade(why) => format!("was not judged: {}", self.show(why)),
        }
    }
}
