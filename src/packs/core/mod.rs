//! The `core` pack: what every server is held to, whatever its tools take.

mod protocol;
mod robust_input;
mod secret_echo;
mod tool_poisoning;

use super::{Applies, PackSpec, Probed};
use crate::record::PackId;
use crate::runtime::Subject;

pub(super) static PACK: PackSpec = PackSpec {
    id: PackId::Core,
    checks: &[&protocol::INFO, &tool_poisoning::INFO, &robust_input::INFO, &secret_echo::INFO],
    applies: |_| Applies::Yes,
    probe: |subject| Box::pin(probe(subject)),
};

async fn probe(subject: &Subject) -> Probed {
    let robust_input = robust_input::probe(subject).await;
    Ok(Box::new(|subject| {
        let tallies =
            [protocol::judge(subject), tool_poisoning::judge(subject), robust_input, secret_echo::judge(subject)];
        tallies.map(|tally| tally.conclude(subject)).into()
    }))
}
