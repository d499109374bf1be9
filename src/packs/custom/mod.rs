//! The `custom` pack.

use super::{Applies, PackSpec, concluded};
use crate::record::PackId;

pub(super) static PACK: PackSpec = PackSpec {
    id: PackId::Custom,
    checks: &[],
    applies: |_| Applies::No("the pack has no checks"),
    probe: |_| Box::pin(async { Ok(concluded([])) }),
};

pub(crate) fn vet_probes(_subject: &crate::subject::Subject) -> Result<(), String> {
    Ok(())
}
