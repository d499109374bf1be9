//! `read-only`: plain writes do not get through.

use crate::packs::CheckInfo;
use crate::packs::sql::read_only;
use crate::record::PackId;

pub(super) static INFO: CheckInfo = CheckInfo {
    fix: "Run each query in a READ ONLY transaction, and offer tools that write only when the operator switches them on.",
    false_negatives: "Tools that write without taking SQL.",
    ..read_only::info("read-only", PackId::Db)
};
