//! The differences from a baseline, and how those that repeat are told once.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::phrase::{abridged, count};

/// Fewer equal changes than this keep a line each.
const FOLD_FROM: usize = 3;
const NAMED: usize = 3;

/// One difference from the baseline.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Change {
    pub(crate) kind: ChangeKind,
    /// Empty for a note about the baseline as a whole.
    pub(crate) server: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) check: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) tool: Option<String>,
    /// Drift that can break a caller.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) breaking: bool,
    /// One line, which names the check and the tool but not the server.
    pub(crate) message: String,
}

/// In report order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ChangeKind {
    /// The server touches something that it did not touch before.
    Reach,
    Regression,
    Fixed,
    /// An operation was added, removed or redefined, or the server's instructions or version changed.
    Drift,
    /// Fails no gate, such as a new advisory or accepted finding.
    Other,
}

/// A change, and the other tools of its server that changed in the same way.
pub(crate) struct Folded<'a> {
    pub(crate) change: &'a Change,
    others: Vec<&'a str>,
}

impl Change {
    pub(crate) fn new(kind: ChangeKind, server: &str, message: String) -> Self {
        Self { kind, server: server.to_owned(), check: None, tool: None, breaking: false, message }
    }

    /// A message about one check, or about one tool under it.
    pub(crate) fn of_check(kind: ChangeKind, server: &str, check: &str, tool: Option<&str>, what: &str) -> Self {
        let message = match tool {
            Some(tool) => format!("{check} on `{tool}` {what}"),
            None => format!("{check} {what}"),
        };
        Self { check: Some(check.to_owned()), tool: tool.map(str::to_owned), ..Self::new(kind, server, message) }
    }

    /// In the order given, with each change that repeats over several tools in the place of its first.
    pub(crate) fn fold<'a>(changes: impl IntoIterator<Item = &'a Self>) -> Vec<Folded<'a>> {
        let mut groups: IndexMap<_, Vec<&Self>> = IndexMap::new();
        for change in changes {
            let rest = match &change.tool {
                Some(tool) => change.message.replacen(&format!("`{tool}`"), "", 1),
                None => change.message.clone(),
            };
            groups.entry((change.kind, &change.server, change.breaking, rest)).or_default().push(change);
        }
        let lines = groups.into_values().flat_map(|group| match group.as_slice() {
            [change, others @ ..] if group.len() >= FOLD_FROM => {
                vec![Folded { change, others: others.iter().filter_map(|other| other.tool.as_deref()).collect() }]
            }
            few => few.iter().map(|change| Folded { change, others: Vec::new() }).collect(),
        });
        lines.collect()
    }
}

impl Folded<'_> {
    /// What follows the message. Empty for a change that stands alone.
    pub(crate) fn repeats(&self) -> String {
        if self.others.is_empty() {
            return String::new();
        }
        let names = abridged(self.others.iter().map(|tool| format!("`{tool:.80}`")), NAMED);
        format!("; the same for {} ({names})", count(self.others.len(), "other"))
    }
}
