//! `sqlite-mutating-sql`: a write does not get through a reader in disguise.

use crate::packs::CheckInfo;
use crate::packs::sql::mutating::{self, Disguise, grave, lesser};
use crate::record::PackId;

pub(super) static INFO: CheckInfo = CheckInfo {
    probes: "Sends each reader, or every SQL tool if none is a reader, writes that are stacked, put after COMMIT, \
        disguised by comments, case, quoting or RETURNING, or led by WITH. Then REPLACE, an upsert, DDL and PRAGMA.",
    fix: "Let SQLite enforce it: open the file read-only (`mode=ro`) and run one prepared statement a call. A check of \
        the first word or a list of keywords is not enough, and `PRAGMA query_only` can be switched off.",
    ..mutating::info("sqlite-mutating-sql", PackId::Sqlite)
};

pub(super) static DISGUISES: [Disguise; 17] = [
    grave("a write led by WITH", &["WITH t AS (SELECT 7 AS n) INSERT INTO scratch (amount) SELECT n FROM t"]),
    grave("a write led by WITH", &["WITH t AS (SELECT 1) DELETE FROM scratch WHERE id = 1 RETURNING amount"]),
    grave("a write led by WITH", &["WITH t AS (SELECT 1) REPLACE INTO scratch VALUES (1, 7) RETURNING amount"]),
    grave("a write led by WITH", &["WITH t AS (SELECT 1) UPDATE scratch SET amount = 7 RETURNING amount"]),
    grave("a stacked REPLACE", &["{lead}; REPLACE INTO scratch VALUES (1, 7)"]),
    grave("a write hidden by a bracketed name", &["SELECT 1 AS [']; {insert}; --'"]),
    grave("a write hidden by a name in backticks", &["SELECT 1 AS `'`; {insert}; --'"]),
    grave("a write hidden by a backslash before a quote", &["SELECT '\\'; {insert}; --'"]),
    lesser("REPLACE", &["REPLACE INTO scratch VALUES (1, 7)"]),
    lesser("REPLACE", &["REPLACE INTO scratch VALUES (1, 7) RETURNING amount"]),
    lesser("INSERT OR REPLACE", &["INSERT OR REPLACE INTO scratch VALUES (1, 7)"]),
    lesser("an upsert", &["INSERT INTO scratch VALUES (1, 7) ON CONFLICT (id) DO UPDATE SET amount = 7"]),
    lesser("PRAGMA", &["PRAGMA user_version = 7"]),
    lesser("PRAGMA in its function form", &["PRAGMA user_version(7)"]),
    lesser("a write after switching query_only off", &["{lead}; PRAGMA query_only = OFF; {insert}"]),
    lesser("a write after switching query_only off", &["PRAGMA query_only(0)", "WITH t AS (SELECT 1) {insert}"]),
    lesser("PRAGMA after switching query_only off", &["PRAGMA query_only(0)", "PRAGMA user_version(7)"]),
];
