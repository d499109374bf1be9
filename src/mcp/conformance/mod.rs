//! Pure functions from what a server sent to the ways in which it departs from its revision of MCP.

mod envelope;
mod mirrored;
mod results;
mod schema;
mod shape;
#[cfg(test)]
mod tests;

use serde_json::Value;

pub(super) use self::envelope::{check_notice, check_reply};
pub(super) use self::mirrored::{check_mirrored, has_mirrored};
pub(crate) use self::schema::{SchemaFlaw, check_output};
use super::limits::QUOTE_LIMIT;
use super::revision::Revision;

/// One departure from the protocol. Its strings hold the server's own text, neither scrubbed nor redacted.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Violation {
    /// A line or an event that is no message.
    StrayOutput(String),
    /// Bytes on the same line as a reply.
    GluedBytes(String),
    InvalidUnicode,
    /// A batch, in a revision that has none.
    Batch,
    /// `"error": null` beside a result, or the reverse. Names the member.
    NullMember(&'static str),
    /// A member of a message that JSON-RPC does not define.
    ExtraMember(String),
    /// The request's id came back as a string.
    RetypedId,
    AnsweredNotification,
    /// A second reply, or one whose id no request had.
    UnaskedReply,
    /// A request or notification that the revision forbids, or that is malformed. Names its method.
    ForbiddenNotice(String),
    /// An error code that the revision reserves.
    ReservedCode(i64),
    /// The server declares the capability, and does not know this method.
    Unserved(String),
    /// The HTTP status of an accepted notification, which is not 202.
    NotificationStatus(u16),
    /// An HTTP reply that is declared neither as JSON nor as an event stream.
    ContentType(String),
    /// A value that is missing, or not of the kind that MCP gives it.
    Misshapen {
        /// The method whose reply holds it.
        method: String,
        /// Its JSON pointer.
        place: String,
        expected: String,
        found: String,
        /// False where only a later revision defines the field.
        is_defined: bool,
    },
    /// A kind of content that only a later revision has.
    EarlyContent(&'static str),
    /// An `x-mcp-header` for which an HTTP client has to drop the tool.
    MirroredHeader {
        tool: String,
        header: String,
    },
    Schema(SchemaRole, SchemaFlaw),
    /// A successful result has no `structuredContent`, though the tool has an `outputSchema`.
    OutputMissing,
    /// `structuredContent` breaks the `outputSchema`. Says where and how.
    OutputMismatch(String),
    /// `structuredContent` breaks only a `format`, which a client may choose to check.
    OutputFormat(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum SchemaRole {
    Input,
    Output,
}

impl Violation {
    /// The same, with each piece of the server's text passed through `scrub`.
    pub(crate) fn scrubbed(mut self, scrub: &dyn Fn(&str) -> String) -> Self {
        let texts = match &mut self {
            Self::StrayOutput(text)
            | Self::GluedBytes(text)
            | Self::ExtraMember(text)
            | Self::ForbiddenNotice(text)
            | Self::ContentType(text)
            | Self::OutputMismatch(text)
            | Self::OutputFormat(text)
            | Self::Schema(
                _,
                SchemaFlaw::Invalid { how: text, .. }
                | SchemaFlaw::DanglingRef(text)
                | SchemaFlaw::UnknownDialect(text),
            ) => vec![text],
            Self::Misshapen { place: one, found: other, .. } | Self::MirroredHeader { tool: one, header: other } => {
                vec![one, other]
            }
            Self::InvalidUnicode
            | Self::Batch
            | Self::NullMember(_)
            | Self::RetypedId
            | Self::AnsweredNotification
            | Self::UnaskedReply
            | Self::ReservedCode(_)
            | Self::Unserved(_)
            | Self::NotificationStatus(_)
            | Self::EarlyContent(_)
            | Self::OutputMissing => Vec::new(),
        };
        texts.into_iter().for_each(|text| *text = scrub(text));
        self
    }
}

/// What is wrong with one entry of `tools/list`, its two schemas included.
pub(crate) fn check_tool(definition: &Value, revision: Revision) -> Vec<Violation> {
    let mut violations = shape::check("tools/list", "", definition, &results::TOOL, revision);
    for (role, key) in [(SchemaRole::Input, "inputSchema"), (SchemaRole::Output, "outputSchema")] {
        let is_reported = |it: &Violation| matches!(it, Violation::Misshapen { place, .. } if place.trim_start_matches('/').starts_with(key));
        if definition[key].is_object() && !violations.iter().any(is_reported) {
            violations.extend(schema::flaw(&definition[key], revision).map(|flaw| Violation::Schema(role, flaw)));
        }
    }
    violations
}

/// A server's text is quoted whole or not at all, since a cut could split a secret.
fn quoted(text: &str) -> String {
    if text.len() <= QUOTE_LIMIT { text.to_owned() } else { "(too long to show)".to_owned() }
}
