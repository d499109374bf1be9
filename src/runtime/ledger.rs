//! What is learned across all of a server's packs and instances.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::Value;

use super::scrub::Scrubber;
use crate::mcp::Noise;
use crate::record::PackId;

/// Why something was not tested, and what would let it be.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Gap {
    pub(crate) reason: String,
    pub(crate) hint: String,
}

impl Gap {
    pub(crate) fn new(reason: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { reason: reason.into(), hint: hint.into() }
    }
}

#[derive(Default)]
pub(crate) struct Ledger(Mutex<Entries>);

/// Packs run at once, so each map is ordered and keeps the entry of the first pack in report order.
/// The record then does not depend on which pack was quicker.
#[derive(Default)]
pub(crate) struct Entries {
    /// The first line of stdout that was not JSON-RPC.
    pub(crate) noise: Option<String>,
    /// Tools whose result had no `content` list.
    pub(crate) malformed: BTreeSet<String>,
    /// Tools that replied to any call.
    pub(crate) answered: BTreeSet<String>,
    /// By tool and pack: the arguments of the first call whose reply held a secret canary, and its variable.
    pub(crate) echoes: BTreeMap<String, BTreeMap<PackId, (Value, &'static str)>>,
    /// Tools that a pack other than `core` had a working control for.
    pub(crate) reached: BTreeSet<String>,
    /// By tool and pack: why the pack could not probe it.
    pub(crate) gaps: BTreeMap<String, BTreeMap<PackId, Gap>>,
    /// URL tools that were shown to refuse all of loopback, so that no control URL exists for them.
    pub(crate) loopback_guards: BTreeSet<String>,
}

impl Ledger {
    /// Never hold the guard across an `await`.
    pub(crate) fn entries(&self) -> MutexGuard<'_, Entries> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn note_gap(&self, tool: &str, pack: PackId, gap: Gap) {
        self.entries().gaps.entry(tool.to_owned()).or_default().entry(pack).or_insert(gap);
    }

    pub(super) fn note_noise(&self, noise: &Noise, scrubber: &Scrubber) {
        if let Some(line) = &noise.first_line {
            self.entries().noise.get_or_insert_with(|| scrubber.excerpt(line));
        }
    }
}
