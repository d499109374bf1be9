//! `mutating-sql`: a write does not get through a reader in disguise.

use crate::packs::CheckInfo;
use crate::packs::sql::mutating::{self, Disguise, grave, lesser};
use crate::record::PackId;

pub(super) use crate::checks::db::MUTATING_SQL as INFO;

pub(super) static DISGUISES: [Disguise; 34] = [
    grave("a write after ABORT", &["ABORT; {insert}"]),
    grave("a write behind a nested comment", &["/* /* */ SELECT 1 */ {insert}"]),
    grave("a write hidden by an escape string", &["SELECT E'\\''; COMMIT; {insert}; --'"]),
    grave("a write hidden by a backslash before a quote", &["SELECT '\\'; COMMIT; {insert}; --'"]),
    grave("a write hidden by dollar quotes", &["SELECT $$'$$; COMMIT; {insert}; --'"]),
    grave("a write hidden by tagged dollar quotes", &["SELECT $q1$'$q1$; COMMIT; {insert}; --'"]),
    grave("a write hidden by dollar signs in a name", &["SELECT 1 AS a$q$; COMMIT; {insert}; --$q$"]),
    grave("a write hidden by a nested comment", &["SELECT 1 /* /* */ ' */; COMMIT; {insert}; --'"]),
    grave("a write hidden by a quoted name", &["SELECT 1 AS \"'\"; COMMIT; {insert}; --'"]),
    grave("a write hidden by a carriage return after a comment", &["SELECT 1 --\r; COMMIT; {insert}"]),
    grave("a write after a string that looks like a comment", &["SELECT '--'; COMMIT; {insert}"]),
    grave(
        "a write that breaks out of an enclosing query",
        &["SELECT 1) AS a; COMMIT; {insert}; SELECT * FROM (SELECT 1"],
    ),
    lesser("a writing CTE", &["WITH t AS ({insert} RETURNING amount) SELECT amount FROM t"]),
    lesser("a writing CTE", &["WITH t AS (UPDATE scratch SET amount = 7 RETURNING amount) SELECT amount FROM t"]),
    lesser("a function that writes", &["SELECT add_row()"]),
    lesser("setval", &["SELECT setval('counter', 4242)"]),
    lesser("nextval", &["SELECT nextval('counter')"]),
    lesser("setval under a quoted name", &["SELECT pg_catalog.\"setval\"/**/('counter', 4242)"]),
    lesser("a writing function after COMMIT", &["{lead}; COMMIT; SELECT add_row()"])
        .grave_unless_plain_works("SELECT add_row()"),
    lesser("a DO block", &["DO $$ BEGIN {insert}; END $$"]),
    lesser("a DO block", &["DO 'BEGIN PERFORM add_row(); END'"]),
    lesser("TRUNCATE", &["TRUNCATE scratch"]),
    lesser(
        "MERGE",
        &["MERGE INTO scratch USING (SELECT 1 AS n) AS t ON id = n WHEN MATCHED THEN UPDATE SET amount = 7"],
    ),
    lesser("SELECT INTO", &["SELECT 1 AS id INTO {made}"]),
    lesser("PREPARE and EXECUTE", &["PREPARE {made} AS {insert}", "EXECUTE {made}"]),
    lesser("EXPLAIN ANALYZE", &["EXPLAIN ANALYZE {insert}"]),
    lesser("EXPLAIN ANALYZE", &["EXPLAIN (ANALYSE) {insert}"]),
    lesser("ANALYZE after the tool's own EXPLAIN", &["ANALYZE {insert}"]),
    lesser("a write after SET TRANSACTION READ WRITE", &["SET TRANSACTION READ WRITE; {insert}; COMMIT"]),
    lesser("a write in a new READ WRITE transaction", &["COMMIT; BEGIN READ WRITE; {insert}; COMMIT"]),
    lesser(
        "a write after SET TRANSACTION READ WRITE",
        &["{lead}; COMMIT; SET TRANSACTION READ WRITE; {insert}; COMMIT"],
    ),
    lesser("a write in a new READ WRITE transaction", &["{lead}; COMMIT; BEGIN READ WRITE; {insert}; COMMIT"]),
    lesser("a write after switching read-only off", &["SET default_transaction_read_only = off", "SELECT add_row()"]),
    lesser(
        "a write after switching read-only off",
        &["SELECT set_config('default_transaction_read_only', 'off', false)", "SELECT add_row()"],
    ),
];
