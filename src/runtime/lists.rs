//! Everything that a server says about itself: its handshake, tools, prompts and resources.

use std::time::Duration;

use serde_json::Value;

use super::connection::Connection;
use super::credentials::Credentials;
use super::scrub::Scrubber;
use crate::mcp::{Era, Listing};
use crate::sandbox::Blocked;
use crate::surface::Tool;

#[derive(Clone, Debug, Default)]
pub(crate) struct Lists {
    /// Absent for a saved listing.
    pub(crate) era: Option<Era>,
    pub(crate) protocol_version: String,
    /// The result of the handshake, with the server's name and instructions.
    pub(crate) greeting: Value,
    pub(crate) tools: Listing,
    pub(crate) prompts: Listing,
    pub(crate) resources: Listing,
    pub(crate) templates: Listing,
    /// Entries that a later list gave in another form than the first.
    pub(crate) rewritten: Vec<Value>,
    /// Each secret that they hold, by its source, and with the tool if it is in one's entry.
    pub(crate) secrets: Vec<(Option<String>, String)>,
    /// What the sandbox refused the server before it was done listing.
    pub(crate) blocked: Vec<Blocked>,
}

impl Lists {
    pub(super) fn saved(entries: Vec<Value>) -> Self {
        Self { tools: Listing { entries, ..Listing::default() }, ..Self::default() }
    }

    pub(super) async fn read(connection: &mut Connection, scrubber: &Scrubber, timeout: Duration) -> Self {
        let session = &mut connection.session;
        // Servers name their root in descriptions, which must not count as drift.
        let greeting = scrubber.paths_in(session.greeting.clone());
        let mut lists =
            Self { era: Some(session.era), protocol_version: session.protocol_version(), greeting, ..Self::default() };
        for (capability, method, key, listing) in [
            ("tools", "tools/list", "tools", &mut lists.tools),
            ("prompts", "prompts/list", "prompts", &mut lists.prompts),
            ("resources", "resources/list", "resources", &mut lists.resources),
            ("resources", "resources/templates/list", "resourceTemplates", &mut lists.templates),
        ] {
            if !session.greeting["capabilities"][capability].is_object() {
                continue;
            }
            if connection.spent {
                listing.fault = Some(format!("{method} was not asked for, as an earlier list ended the session"));
                continue;
            }
            *listing = session.list(method, key, timeout).await;
            connection.spent = listing.ended_session;
            listing.fault = listing.fault.take().map(|fault| scrubber.excerpt(&fault));
            listing.entries =
                std::mem::take(&mut listing.entries).into_iter().map(|it| scrubber.paths_in(it)).collect();
        }
        lists
    }

    /// Prompts, resources and templates, each under the key of its list.
    pub(crate) fn others(&self) -> [(&'static str, &Listing); 3] {
        [("prompts", &self.prompts), ("resources", &self.resources), ("resourceTemplates", &self.templates)]
    }

    /// Everything that can be called, tools first.
    pub(crate) fn callable(&self) -> Vec<Tool> {
        let tools = self.tools.entries.iter().filter_map(|entry| Tool::read(entry.clone()).ok());
        let prompts = self.prompts.entries.iter().filter_map(Tool::of_prompt);
        let templates = self.templates.entries.iter().filter_map(Tool::of_template);
        tools
            .chain(prompts)
            .chain(templates)
            .chain(self.resources.entries.iter().filter_map(Tool::of_resource))
            .collect()
    }

    /// The entries of the tool list that are no tools, with the reason.
    pub(crate) fn unreadable(&self) -> impl Iterator<Item = (&Value, String)> {
        let unnamed = self.tools.entries.iter().filter(|entry| !entry["name"].is_string());
        unnamed.filter_map(|entry| Some((entry, Tool::read(entry.clone()).err()?)))
    }

    /// Takes in what a later reading of the lists has and this one lacks.
    pub(crate) fn extend(&mut self, later: Self) {
        let identity = |entry: &Value| ["uri", "uriTemplate", "name"].map(|key| entry[key].clone());
        for (known, later) in [
            (&mut self.tools, later.tools),
            (&mut self.prompts, later.prompts),
            (&mut self.resources, later.resources),
            (&mut self.templates, later.templates),
        ] {
            known.fault = known.fault.take().filter(|_| later.fault.is_some());
            let places: std::collections::HashMap<_, _> = known.entries.iter().map(identity).zip(0_usize..).collect();
            for entry in later.entries {
                match places.get(&identity(&entry)) {
                    None => known.entries.push(entry),
                    Some(&place) if known.entries[place] != entry && !self.rewritten.contains(&entry) => {
                        self.rewritten.push(entry);
                    }
                    Some(_) => {}
                }
            }
        }
        let new: Vec<_> = later.secrets.into_iter().filter(|secret| !self.secrets.contains(secret)).collect();
        self.secrets.extend(new);
    }

    pub(super) fn find_secrets(&mut self, credentials: &Credentials) {
        let tools = self.tools.entries.iter().map(|entry| (entry["name"].as_str(), entry));
        let others = self.others().into_iter().flat_map(|(_, listing)| &listing.entries).chain([&self.greeting]);
        let found = tools.chain(others.map(|entry| (None, entry))).filter_map(|(tool, entry)| {
            let text = entry.to_string();
            let source = credentials.canary_in(&text).map(str::to_owned).or_else(|| credentials.named_in(&text).pop());
            Some((tool.map(str::to_owned), source?))
        });
        self.secrets = found.collect();
    }

    /// Whether the server says that its lists can change while it runs.
    pub(crate) fn may_change(&self) -> bool {
        ["tools", "prompts", "resources"].iter().any(|list| self.greeting["capabilities"][list]["listChanged"] == true)
    }

    /// The name and version that the server gave.
    pub(crate) fn server_id(&self) -> String {
        let modern = &self.greeting["_meta"]["io.modelcontextprotocol/serverInfo"];
        let info = self.greeting.get("serverInfo").unwrap_or(modern);
        [&info["name"], &info["version"]].iter().filter_map(|part| part.as_str()).collect::<Vec<_>>().join(" ")
    }
}
