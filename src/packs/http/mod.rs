//! The `http` pack.

use super::{Applies, PackSpec, concluded};
use crate::record::PackId;

pub(super) static PACK: PackSpec = PackSpec {
    id: PackId::Http,
    checks: &[],
    applies: |_| Applies::No("the pack has no checks"),
    probe: |_| Box::pin(async { Ok(concluded([])) }),
};
