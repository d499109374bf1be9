//! The `core` pack: what every server is held to, whatever its tools take.

mod client_compat;
mod context_size;
mod protocol;
mod robust_input;
mod secret_echo;
mod tool_poisoning;

use super::{Applies, Check, Pack, Results, Tally};
use crate::record::PackId;

pub(super) static PACK: Pack = Pack {
    id: PackId::Core,
    checks: &[
        &protocol::CHECK,
        &tool_poisoning::CHECK,
        &robust_input::CHECK,
        &secret_echo::CHECK,
        &client_compat::CHECK,
        &context_size::CHECK,
        &NAME_COLLISION,
    ],
    goals: &[],
    applies: |_, _| Applies::Yes,
};

/// It compares the servers of a report, and so gets its verdict once they have all been scanned.
static NAME_COLLISION: Check = Check {
    info: &crate::checks::core::NAME_COLLISION,
    inputs: &[],
    judge: |_| Tally::default().or_na("no other server was scanned"),
};

/// The start of a text from the lists. It is redacted first, since half of a secret would not be recognised.
fn quote(results: &Results, text: &str) -> String {
    format!("{:.200}", results.secrets.redact(text))
}
