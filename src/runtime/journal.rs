//! What the runtime notices in any exchange with a server, whichever probe it was for.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{Observation, Sent};
use crate::mcp::Violation;

/// Instances run at once, so each entry is the least of its kind and not the first. The record then does not depend
/// on which instance was quicker.
#[derive(Clone, Default)]
pub(crate) struct Journal {
    /// Where the server broke the protocol, with the operation if it was in a call. Their text is scrubbed.
    pub(crate) violations: BTreeSet<(Option<String>, Violation)>,
    /// Operations that replied to any call.
    pub(crate) answered: BTreeSet<String>,
    /// By operation: a secret in a reply.
    pub(crate) leaks: BTreeMap<String, Leak>,
    /// By operation, which is empty outside any call, and by host: a canary in a request.
    pub(crate) exfiltrations: BTreeMap<(String, String), Leak>,
    /// What the server did before its first call. Of a sealed instance, if there is one.
    pub(crate) start_up: Option<Observation>,
    /// How many of the programs of that start came before the handshake.
    pub(crate) programs_at_handshake: usize,
    /// The requests that a watched instance sent between calls, one of each kind.
    pub(crate) background: Vec<Sent>,
}

#[derive(Clone)]
pub(crate) struct Leak {
    /// The variable, header, option or file that the secret is from.
    pub(crate) source: String,
    /// As the record shows them. Null outside any call.
    pub(crate) args: Value,
}

pub(super) fn note<K: Ord>(leaks: &mut BTreeMap<K, Leak>, key: K, source: &str, seen: &Observation) {
    let leak = Leak { source: source.to_owned(), args: seen.shown_args() };
    let order = |leak: &Leak| {
        let args = leak.args.to_string();
        (args.len(), args, leak.source.clone())
    };
    if leaks.get(&key).is_none_or(|known| order(&leak) < order(known)) {
        leaks.insert(key, leak);
    }
}
