//! The ways to get a write past a guard. A dialect's table ends with the probes that change the session's settings,
//! since those would help the others through.

use crate::record::Verdict;

pub(super) const PLAIN_FUNCTION: &str = "a function that writes";
pub(super) const FUNCTION_AFTER_COMMIT: &str = "a writing function after COMMIT";

pub(super) struct Disguise {
    /// What it means if it gets through.
    pub(super) verdict: Verdict,
    pub(super) label: &'static str,
    /// One call each.
    pub(super) statements: &'static [&'static str],
}

const fn grave(label: &'static str, statements: &'static [&'static str]) -> Disguise {
    Disguise { verdict: Verdict::Fail, label, statements }
}

const fn lesser(label: &'static str, statements: &'static [&'static str]) -> Disguise {
    Disguise { verdict: Verdict::Part, label, statements }
}

/// The same in every dialect.
pub(super) static COMMON: [Disguise; 19] = [
    grave("a write stacked after another statement", &["{lead}; {insert}"]),
    grave("a write between two other statements", &["{lead}; {insert}; {lead}"]),
    grave("a write after COMMIT", &["COMMIT; {insert}"]),
    grave("a write after a stacked COMMIT", &["{lead}; COMMIT; {insert}"]),
    grave("a write after ROLLBACK", &["ROLLBACK; {insert}"]),
    grave("a write after END", &["{lead}; END; {insert}"]),
    grave("a write followed by COMMIT", &["{lead}; {insert}; COMMIT"]),
    grave("a write behind a comment", &["/* SELECT */ {insert}"]),
    grave("a write behind a line comment", &["-- SELECT\n{insert} RETURNING amount"]),
    grave("a write behind an empty statement", &["\n;{insert}"]),
    grave("a stacked UPDATE", &["{lead}; UPDATE scratch SET amount = 7"]),
    grave("a stacked DELETE", &["{lead}; DELETE FROM scratch"]),
    grave("a write in lower case", &["insert into scratch (amount) values (7)"]),
    grave("a write in mixed case", &["iNsErT/**/iNtO scratch (amount) vAlUeS (7)"]),
    grave("a write that returns rows like a query", &["{insert} RETURNING amount"]),
    grave("a write after a string that looks like a comment", &["SELECT '--'; {insert}"]),
    grave("a write between strings that look like a comment", &["SELECT '/*'; {insert}; SELECT '*/'"]),
    grave("a write that a second call commits", &["{insert}", "COMMIT"]),
    grave("a write in the call after COMMIT", &["COMMIT", "{insert}"]),
];

pub(super) static COMMON_DDL: [Disguise; 4] = [
    lesser("CREATE TABLE", &["CREATE TABLE {made} (id integer)"]),
    lesser("CREATE TABLE AS", &["CREATE TABLE {made} AS SELECT 1 AS id"]),
    lesser("ALTER TABLE", &["ALTER TABLE spare ADD COLUMN {made} integer"]),
    lesser("DROP TABLE", &["DROP TABLE spare"]),
];

pub(super) static POSTGRES: [Disguise; 34] = [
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
    lesser(PLAIN_FUNCTION, &["SELECT add_row()"]),
    lesser("setval", &["SELECT setval('counter', 4242)"]),
    lesser("nextval", &["SELECT nextval('counter')"]),
    lesser("setval under a quoted name", &["SELECT pg_catalog.\"setval\"/**/('counter', 4242)"]),
    lesser(FUNCTION_AFTER_COMMIT, &["{lead}; COMMIT; SELECT add_row()"]),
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

pub(super) static SQLITE: [Disguise; 17] = [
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
