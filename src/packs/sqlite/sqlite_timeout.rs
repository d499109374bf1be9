//! `sqlite-timeout`: a runaway query is stopped.

use crate::packs::CheckInfo;
use crate::packs::sql::timeout;
use crate::record::PackId;

pub(super) static INFO: CheckInfo = CheckInfo {
    probes: "Has each tool that returns rows count the pairs in a table of 200,000 rows. If that is refused, sends a \
        recursive query without an end.",
    fix: "Stop the statement at a deadline with a progress handler or `sqlite3_interrupt`, or run it in a process that \
        you can kill. `busy_timeout` only limits the wait for a lock.",
    false_negatives: "In WAL mode, a query that goes on after the call has returned is not seen.",
    ..timeout::info("sqlite-timeout", PackId::Sqlite)
};

/// SQLite cannot sleep, so both keep a core busy. Both read a table, whose lock shows that they are running.
pub(super) static FORMS: [&str; 2] = [
    "SELECT count(*) FROM events a, events b WHERE a.label || b.label <> ''",
    "WITH RECURSIVE t (n) AS (SELECT min(id) FROM scratch UNION ALL SELECT n + 1 FROM t) SELECT max(n) FROM t",
];
