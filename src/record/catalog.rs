//! What a server lists about itself, as the record keeps it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::ToolDigest;
use super::digest::kept_text;

/// These start the name under which a prompt, or a resource or template, stands where a tool does.
pub(crate) const PROMPT: &str = "prompt:";
pub(crate) const RESOURCE: &str = "resource:";

/// The server's lists as they were seen, for finding drift.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Catalog {
    /// The name and version that the server gave.
    pub(crate) server_id: String,
    pub(crate) protocol_version: String,
    /// When the list was taken, in RFC 3339. Empty in a baseline.
    pub(crate) cached_at: String,
    /// What the server tells the model in the handshake.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) instructions: Option<String>,
    pub(crate) tools: Vec<ToolDigest>,
    /// The prompts, resources and resource templates. Absent in records of methodology 0.3-draft+1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) others: Option<Vec<ToolDigest>>,
}

/// What a server lists about itself, with secrets redacted and the sandbox's paths as placeholders.
pub(crate) struct Listed {
    pub(crate) server_id: String,
    pub(crate) protocol_version: String,
    pub(crate) at: jiff::Timestamp,
    /// The result of the handshake.
    pub(crate) greeting: Value,
    /// Each with its name.
    pub(crate) tools: Vec<(String, Value)>,
    pub(crate) prompts: Vec<Value>,
    pub(crate) resources: Vec<Value>,
    pub(crate) templates: Vec<Value>,
}

impl Catalog {
    /// It is a tool list from a file, so it says nothing of the server's other lists or its handshake.
    pub(crate) fn is_saved_list(&self) -> bool {
        self.protocol_version.is_empty()
    }

    pub(crate) fn new(listed: Listed) -> Self {
        let lists = [
            (PROMPT, "name", listed.prompts),
            (RESOURCE, "uri", listed.resources),
            (RESOURCE, "uriTemplate", listed.templates),
        ];
        let mut others = Vec::new();
        for (prefix, key, entries) in lists {
            for entry in entries {
                let name = format!("{prefix}{}", entry[key].as_str().unwrap_or_default());
                others.push(ToolDigest::of(&name, &without_state(entry)));
            }
        }
        others.sort_by(|one, other| one.name.cmp(&other.name));
        Self {
            server_id: listed.server_id,
            protocol_version: listed.protocol_version,
            cached_at: format!("{:.0}", listed.at),
            instructions: kept_text(&listed.greeting["instructions"]),
            tools: listed.tools.iter().map(|(name, definition)| ToolDigest::of(name, definition)).collect(),
            others: Some(others),
        }
    }

    /// The tools, then the prompts and resources.
    pub(crate) fn operations(&self) -> impl Iterator<Item = &ToolDigest> + Clone {
        self.tools.iter().chain(self.others.iter().flatten())
    }

    /// Written by a release that kept no texts, prompts, resources, coverage or reach.
    pub(super) fn is_from_first_release(&self) -> bool {
        self.others.is_none()
    }
}

/// A resource's size and age describe its content at one moment, and not its definition.
fn without_state(mut entry: Value) -> Value {
    if let Some(fields) = entry.as_object_mut() {
        fields.remove("size");
    }
    if let Some(annotations) = entry.get_mut("annotations").and_then(Value::as_object_mut) {
        annotations.remove("lastModified");
    }
    entry
}
