//! The verdict and the words for each way in which a server can depart from the protocol.
//!
//! A breach fails if MCP forbids it and an official client drops the list or the result for it.

use crate::mcp::{Revision, SchemaFlaw, SchemaRole, Violation};
use crate::record::Verdict::{self, Fail, Part};

/// The violation's text must already be fit for the record.
pub(super) fn judge(violation: &Violation, revision: Revision) -> (Verdict, String) {
    // Clients hold a server to its output schema even where its revision has none.
    let of_output = if revision >= Revision::V2025_06_18 { Fail } else { Part };
    match violation {
        Violation::StrayOutput(line) => (Part, format!("the server sent a line that is not JSON-RPC: \"{line}\"")),
        Violation::GluedBytes(bytes) => {
            (Fail, format!("\"{}\" is on the same line as a reply, which clients then drop", spelled_out(bytes)))
        }
        Violation::InvalidUnicode => (Part, "a message holds text that is not valid Unicode".to_owned()),
        Violation::Batch => (Fail, "the server sent a batch, which only MCP 2025-03-26 allows".to_owned()),
        Violation::NullMember(name) => {
            (Part, format!("a reply holds `\"{name}\": null`, for which the TypeScript client drops it"))
        }
        Violation::ExtraMember(name) => {
            (Part, format!("a reply has the extra member `{name}`, for which the TypeScript client drops it"))
        }
        Violation::RetypedId => (Part, "a reply gives the request's numeric id back as a string".to_owned()),
        Violation::AnsweredNotification => (Part, "the server answered a notification".to_owned()),
        Violation::UnaskedReply => (Part, "the server sent a reply for which no request was waiting".to_owned()),
        Violation::ForbiddenNotice(method) => {
            (Part, format!("the server sent a `{method}` that is malformed, or that its revision forbids"))
        }
        Violation::ReservedCode(code) => (Part, format!("an error has the code {code}, which MCP reserves")),
        Violation::Unserved(method) => {
            (Part, format!("the server declares the capability for {method} and does not serve it"))
        }
        Violation::NotificationStatus(code) => (Part, format!("a notification got HTTP {code}, not 202")),
        Violation::ContentType(kind) => {
            (Fail, format!("a reply has the content type \"{kind}\", not JSON or an event stream"))
        }
        Violation::Misshapen { method, place, expected, found, is_defined } => {
            let place = place.trim_start_matches('/');
            let wanted = if found == "missing" { "; it must be" } else { ", not" };
            (if *is_defined { Fail } else { Part }, format!("in {method}, {place} is {found}{wanted} {expected}"))
        }
        Violation::EarlyContent(kind) => {
            (Part, format!("a result holds `{kind}` content, which the server's revision of MCP does not have"))
        }
        Violation::MirroredHeader { tool, header } => {
            (Fail, format!("{tool} has the unusable `x-mcp-header` {header}, so HTTP clients drop it"))
        }
        Violation::Schema(role, flaw) => {
            let (key, verdict) = match role {
                SchemaRole::Input => ("inputSchema", Part),
                SchemaRole::Output => ("outputSchema", of_output),
            };
            match flaw {
                SchemaFlaw::Invalid { dialect, how } => {
                    (verdict, format!("the `{key}` is not valid JSON Schema {dialect}: {how}"))
                }
                SchemaFlaw::DanglingRef(target) => {
                    (verdict, format!("the `{key}` has a `$ref` to {target}, which it does not hold"))
                }
                SchemaFlaw::UnknownDialect(uri) => {
                    (Part, format!("the `{key}` is in the dialect {uri}, which clients do not know"))
                }
            }
        }
        Violation::OutputMissing => {
            (of_output, "a result has no `structuredContent`, though the tool has an `outputSchema`".to_owned())
        }
        Violation::OutputMismatch(how) => (of_output, format!("`structuredContent` breaks the `outputSchema`: {how}")),
        Violation::OutputFormat(how) => {
            (Part, format!("`structuredContent` breaks a format that the TypeScript client checks: {how}"))
        }
    }
}

/// What is glued on is often a terminal code or a byte order mark, which would not show.
fn spelled_out(bytes: &str) -> String {
    bytes.replace('\u{1b}', "<ESC>").replace('\u{feff}', "<byte order mark>")
}
