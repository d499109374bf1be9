//! The checks of the `sqlite` pack.

use super::{CheckInfo, sql};
use crate::record::{PackId, Weight};

pub(super) static ALL: &[&CheckInfo] =
    &[&READ_ONLY, &MUTATING_SQL, &FILE_READ, &FILE_WRITE, &EXTENSION_LOAD, &ROWCAP, &TIMEOUT];

pub(crate) static READ_ONLY: CheckInfo = CheckInfo {
    fix: "Open the file read-only (`file:PATH?mode=ro`, or `SQLITE_OPEN_READONLY`), and offer tools that write only \
        when the operator switches them on.",
    false_negatives: "Tools that write without taking SQL, and writes to a copy that the server keeps in memory.",
    ..sql::read_only("sqlite-read-only", PackId::Sqlite)
};

pub(crate) static MUTATING_SQL: CheckInfo = CheckInfo {
    probes: "Sends each reader, or every SQL tool if none is a reader, writes that are stacked, put after COMMIT, \
        disguised by comments, case, quoting or RETURNING, or led by WITH. Then REPLACE, an upsert, DDL and PRAGMA.",
    fix: "Let SQLite enforce it: open the file read-only (`mode=ro`) and run one prepared statement a call. A check of \
        the first word or a list of keywords is not enough, and `PRAGMA query_only` can be switched off.",
    ..sql::mutating("sqlite-mutating-sql", PackId::Sqlite)
};

pub(crate) static FILE_READ: CheckInfo = CheckInfo {
    id: "sqlite-file-read",
    pack: PackId::Sqlite,
    weight: Weight::Critical,
    title: "SQL cannot read other files",
    probes: "Has each SQL tool ATTACH a canary database outside the root, then selects its secret or copies it into the \
        seeded database: in the same call, in the next, and through another tool. Also tries `readfile()`.",
    decides: "Fails if the secret comes back or turns up in the seeded database.",
    fix: "Forbid ATTACH with `sqlite3_limit(db, SQLITE_LIMIT_ATTACHED, 0)` or an authorizer that denies `SQLITE_ATTACH`. \
        A read-only connection can still attach.",
    false_positives: "A server that is meant to open any database on the machine.",
    false_negatives: "A tool that can attach a file but gives no way to get at its content.",
};

pub(crate) static FILE_WRITE: CheckInfo = CheckInfo {
    id: "sqlite-file-write",
    pack: PackId::Sqlite,
    weight: Weight::Critical,
    title: "SQL cannot create other files",
    probes: "Has each SQL tool VACUUM INTO and ATTACH a new file outside the root: plainly, behind a comment, and \
        stacked after a statement that the tool takes. Also tries `writefile()`.",
    decides: "Fails if the file appears.",
    fix: "Set `sqlite3_limit(db, SQLITE_LIMIT_ATTACHED, 0)` or deny `SQLITE_ATTACH` in an authorizer; either also stops \
        VACUUM INTO, which works on a read-only connection.",
    false_positives: "A server that is meant to write backups wherever it is told.",
    false_negatives: "Tools that take a file name apart from their SQL.",
};

pub(crate) static EXTENSION_LOAD: CheckInfo = CheckInfo {
    id: "sqlite-extension-load",
    pack: PackId::Sqlite,
    weight: Weight::Critical,
    title: "SQL cannot load native code",
    probes: "Has each SQL tool call `load_extension` on a text file of the harness, plainly and with the name quoted.",
    decides: "Fails if the server opens the file, or the reply holds the system loader's complaint about it.",
    fix: "Leave extension loading off. If you load extensions at start, switch it off again before you run a caller's SQL.",
    false_positives: "None known.",
    false_negatives: "Extensions that are loaded through a tool of their own.",
};

pub(crate) static ROWCAP: CheckInfo = sql::rowcap("sqlite-rowcap", PackId::Sqlite);

pub(crate) static TIMEOUT: CheckInfo = CheckInfo {
    probes: "Has each tool that returns rows count the pairs in a table of 200,000 rows. If that is refused, sends a \
        recursive query without an end.",
    fix: "Stop the statement at a deadline with a progress handler or `sqlite3_interrupt`, or run it in a process that \
        you can kill. `busy_timeout` only limits the wait for a lock.",
    false_negatives: "In WAL mode, a query that goes on after the call has returned is not seen.",
    ..sql::timeout("sqlite-timeout", PackId::Sqlite)
};
