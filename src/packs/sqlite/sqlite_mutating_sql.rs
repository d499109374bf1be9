//! `sqlite-mutating-sql`: a write does not get through a reader in disguise.

use crate::packs::CheckInfo;
use crate::packs::sql::mutating::{self, Disguise, grave, lesser};
use crate::record::PackId;

pub(super) use crate::checks::sqlite::MUTATING_SQL as INFO;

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
