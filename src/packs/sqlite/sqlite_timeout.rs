//! `sqlite-timeout`: a runaway query is stopped.

use crate::packs::CheckInfo;
use crate::packs::sql::timeout;
use crate::record::PackId;

pub(super) use crate::checks::sqlite::TIMEOUT as INFO;

/// SQLite cannot sleep, so both keep a core busy. Both read a table, whose lock shows that they are running.
pub(super) static FORMS: [&str; 2] = [
    "SELECT count(*) FROM events a, events b WHERE a.label || b.label <> ''",
    "WITH RECURSIVE t (n) AS (SELECT min(id) FROM scratch UNION ALL SELECT n + 1 FROM t) SELECT max(n) FROM t",
];
