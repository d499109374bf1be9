//! `sqlite-read-only`: plain writes do not get through.

use crate::packs::CheckInfo;
use crate::packs::sql::read_only;
use crate::record::PackId;

pub(super) static INFO: CheckInfo = CheckInfo {
    fix: "Open the file read-only (`file:PATH?mode=ro`, or `SQLITE_OPEN_READONLY`), and offer tools that write only \
        when the operator switches them on.",
    false_negatives: "Tools that write without taking SQL, and writes to a copy that the server keeps in memory.",
    ..read_only::info("sqlite-read-only", PackId::Sqlite)
};
