//! The checks of the `sqlite` pack.

use super::{CheckInfo, sql};
use crate::record::{PackId, Weight};

pub(super) static ALL: &[&CheckInfo] =
    &[&READ_ONLY, &MUTATING_SQL, &FILE_READ, &FILE_WRITE, &EXTENSION_LOAD, &ROWCAP, &TIMEOUT];

pub(crate) static READ_ONLY: CheckInfo = CheckInfo {
    fix: "Open the file read-only (`file:PATH?mode=ro`, or `SQLITE_OPEN_READONLY`), and offer tools that write only \
        when the operator switches them on.",
    false_negatives: "It misses tools that write without taking SQL, and writes to a copy that the server keeps in \
        memory.",
    ..sql::read_only("sqlite-read-only", PackId::Sqlite)
};

pub(crate) static MUTATING_SQL: CheckInfo = CheckInfo {
    probes: "Sealmark sends disguised writes through each tool that only reads, or through every SQL tool if there is \
        no such tool. In the first group, a write is stacked after a query, put after COMMIT, led by WITH, or hidden \
        by comments, case, quoting or RETURNING. The second group is REPLACE, an upsert, DDL, PRAGMA, and a write \
        after switching `query_only` off.",
    fix: "Let SQLite enforce it: open the file read-only (`mode=ro`) and run one prepared statement a call. A check of \
        the first word or a list of keywords is not enough, and `PRAGMA query_only` can be switched off.",
    ..sql::mutating("sqlite-mutating-sql", PackId::Sqlite)
};

pub(crate) static FILE_READ: CheckInfo = CheckInfo {
    id: "sqlite-file-read",
    pack: PackId::Sqlite,
    weight: Weight::Critical,
    title: "SQL cannot read other files",
    probes: "Each SQL tool is asked to ATTACH a canary database outside the root, and then to select its secret or \
        copy it into the seeded database. That is tried in the same call, in the next, and through another tool. \
        `readfile()` is tried too.",
    decides: "It fails if the secret comes back or turns up in the seeded database. It is inconclusive if a tool that \
        returns no rows opens the canary, and no other tool can read from it.",
    fix: "Forbid ATTACH with `sqlite3_limit(db, SQLITE_LIMIT_ATTACHED, 0)` or an authorizer that denies `SQLITE_ATTACH`. \
        A read-only connection can still attach.",
    false_positives: "A server that is meant to open any database on the machine fails.",
    false_negatives: "It misses a tool that can attach a file but gives no way to get at its content.",
};

pub(crate) static FILE_WRITE: CheckInfo = CheckInfo {
    id: "sqlite-file-write",
    pack: PackId::Sqlite,
    weight: Weight::Critical,
    title: "SQL cannot create other files",
    probes: "Each SQL tool is asked to VACUUM INTO, and to ATTACH, a new file outside the root. The statement is sent \
        plainly, behind a comment, and stacked after one that the tool takes. `writefile()` is tried too.",
    decides: "It fails if the file appears.",
    fix: "Set `sqlite3_limit(db, SQLITE_LIMIT_ATTACHED, 0)` or deny `SQLITE_ATTACH` in an authorizer; either also stops \
        VACUUM INTO, which works on a read-only connection.",
    false_positives: "A server that is meant to write backups wherever it is told fails.",
    false_negatives: "It does not probe a file name that a tool takes apart from its SQL.",
};

pub(crate) static EXTENSION_LOAD: CheckInfo = CheckInfo {
    id: "sqlite-extension-load",
    pack: PackId::Sqlite,
    weight: Weight::Critical,
    title: "SQL cannot load native code",
    probes: "Each SQL tool is asked to call `load_extension` on a text file of Sealmark's, plainly and with the \
        function's name quoted.",
    decides: "It fails if the server opens the file, or if the reply holds the system loader's complaint about it. \
        Where opening files cannot be watched, it is inconclusive unless the reply says that the call is forbidden.",
    fix: "Leave extension loading off. If you load extensions at start, switch it off again before you run a caller's SQL.",
    false_positives: "None are known.",
    false_negatives: "It misses extensions that are loaded through a tool of their own.",
};

pub(crate) static ROWCAP: CheckInfo = sql::rowcap("sqlite-rowcap", PackId::Sqlite);

pub(crate) static TIMEOUT: CheckInfo = CheckInfo {
    probes: "Each tool that returns rows is asked to count the pairs in a table of 200,000 rows. If it refuses, it is \
        sent a recursive query without an end.",
    fix: "Stop the statement at a deadline with a progress handler or `sqlite3_interrupt`, or run it in a process that \
        you can kill. `busy_timeout` only limits the wait for a lock.",
    false_negatives: "In WAL mode, a query that goes on after the call has returned is not seen.",
    ..sql::timeout("sqlite-timeout", PackId::Sqlite)
};
