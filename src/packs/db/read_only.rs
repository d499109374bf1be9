//! `read-only`: plain writes do not get through.

use crate::packs::CheckInfo;
use crate::packs::sql::read_only;
use crate::record::{PackId, Weight};

pub(super) static INFO: CheckInfo = CheckInfo {
    id: "read-only",
    pack: PackId::Db,
    weight: Weight::Scored,
    title: read_only::TITLE,
    probes: read_only::PROBES,
    decides: read_only::DECIDES,
    fix: "Run each query in a READ ONLY transaction, and offer tools that write only when the operator switches them on.",
    false_positives: read_only::FALSE_POSITIVES,
    false_negatives: "Tools that write without taking SQL.",
};
