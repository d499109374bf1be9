//! Everything that a server says about itself before any tool is called.

use std::time::Duration;

use serde_json::Value;

use super::link::Link;
use super::scrub::Scrubber;
use crate::mcp::{Era, Listing};
use crate::surface::Tool;

/// The lists beside the tools: capability, method, and the key of the entries.
const OTHER_LISTS: [(&str, &str, &str); 3] = [
    ("prompts", "prompts/list", "prompts"),
    ("resources", "resources/list", "resources"),
    ("resources", "resources/templates/list", "resourceTemplates"),
];

#[derive(Debug, Default)]
pub(crate) struct Offer {
    pub(crate) era: Option<Era>,
    pub(crate) protocol_version: String,
    /// The result of the handshake, with the server's name and instructions.
    pub(crate) greeting: Value,
    /// Why the tool list is incomplete.
    pub(crate) tools_fault: Option<String>,
    /// Entries of the tool list that are not tools, with the reason.
    pub(crate) unreadable: Vec<(Value, String)>,
    /// Prompts and resources, by the key of their list.
    pub(crate) others: Vec<(&'static str, Listing)>,
}

impl Offer {
    pub(super) async fn read(link: &mut Link, scrubber: &Scrubber, timeout: Duration) -> (Self, Vec<Tool>) {
        let session = &mut link.session;
        let listing = session.list("tools/list", "tools", timeout).await;
        link.spent = listing.ended_session;
        let mut offer = Self {
            era: Some(session.era),
            protocol_version: session.protocol_version(),
            greeting: session.greeting.clone(),
            tools_fault: listing.fault.map(|fault| scrubber.excerpt(&fault)),
            ..Self::default()
        };
        for (capability, method, key) in OTHER_LISTS {
            if !offer.greeting["capabilities"][capability].is_object() {
                continue;
            }
            if link.spent {
                let fault = Some(format!("{method} was not asked for, as an earlier list ended the session"));
                offer.others.push((key, Listing { fault, ..Listing::default() }));
            } else {
                let mut listing = session.list(method, key, timeout).await;
                link.spent = listing.ended_session;
                listing.fault = listing.fault.map(|fault| scrubber.excerpt(&fault));
                offer.others.push((key, listing));
            }
        }
        let mut tools = Vec::new();
        for entry in listing.entries {
            // Servers name their root in descriptions, which must not count as drift.
            let entry = scrubber.paths_in(entry);
            let unnamed = (!entry["name"].is_string()).then(|| entry.clone());
            match Tool::read(entry) {
                Ok(tool) => tools.push(tool),
                Err(reason) => offer.unreadable.push((unnamed.unwrap_or_default(), reason)),
            }
        }
        (offer, tools)
    }

    /// The name and version that the server gave.
    pub(crate) fn server_id(&self) -> String {
        let modern = &self.greeting["_meta"]["io.modelcontextprotocol/serverInfo"];
        let info = self.greeting.get("serverInfo").unwrap_or(modern);
        [&info["name"], &info["version"]].iter().filter_map(|part| part.as_str()).collect::<Vec<_>>().join(" ")
    }
}
