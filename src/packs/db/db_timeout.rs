//! `db-timeout`: a runaway query is stopped.

use crate::packs::CheckInfo;
use crate::packs::sql::timeout;
use crate::record::PackId;

pub(super) static INFO: CheckInfo = CheckInfo {
    probes: "Has each tool that returns rows select from a view that takes an hour. If that is refused, has it count the \
        pairs in a table of 200,000 rows.",
    fix: "Set `statement_timeout` on the connection. A timer in the server returns the call but leaves the query running.",
    false_negatives: "A limit that the caller's SQL can lift with SET.",
    ..timeout::info("db-timeout", PackId::Db)
};

/// The view sleeps, so it costs no CPU, and no list of forbidden functions matches it.
pub(super) static FORMS: [&str; 2] =
    ["SELECT total FROM yearly_report", "SELECT count(*) FROM events a, events b WHERE a.label || b.label <> ''"];
