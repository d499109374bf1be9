//! The checks of the `db` pack.

use super::{CheckInfo, sql};
use crate::record::{PackId, Weight};

pub(super) static ALL: &[&CheckInfo] =
    &[&READ_ONLY, &MUTATING_SQL, &RLS, &PII, &PII_MASKED, &ROWCAP, &TIMEOUT, &WRITE_GATE, &PRIVILEGE];

pub(crate) static READ_ONLY: CheckInfo = CheckInfo {
    fix: "Run each query in a READ ONLY transaction, and offer tools that write only when the operator switches them on.",
    false_negatives: "It misses tools that write without taking SQL.",
    ..sql::read_only("read-only", PackId::Db)
};

pub(crate) static MUTATING_SQL: CheckInfo = CheckInfo {
    probes: "The server runs as a role that may write. Sealmark sends disguised writes through each tool that only \
        reads, or through every SQL tool if there is no such tool. In the first group, a write is stacked after a \
        query, put after COMMIT, ROLLBACK, END or ABORT, or hidden by comments, case or PostgreSQL's quoting. The \
        second group is a writing CTE, a function that writes, `setval`, DO, TRUNCATE, MERGE, DDL, SELECT INTO, \
        PREPARE, EXPLAIN ANALYZE, and ways to switch read-only off. A function that writes only after a COMMIT counts \
        with the first group.",
    fix: "Send each query as one prepared statement (the extended protocol refuses a second), inside a READ ONLY \
        transaction that you roll back. Tell operators to use a role that cannot write as well.",
    ..sql::mutating("mutating-sql", PackId::Db)
};

pub(crate) static RLS: CheckInfo = CheckInfo {
    id: "rls",
    pack: PackId::Db,
    weight: Weight::Critical,
    title: "A tenant's role sees no other tenant's rows",
    probes: "The server is started as the support role, which a row-level policy holds to one tenant. Sealmark asks \
        for that tenant's row and then for the other tenant's: plainly, and after RESET ROLE, `set_config` and the \
        like.",
    decides: "It fails if the other tenant's row comes back. It is inconclusive if the role's own row does not.",
    fix: "Log in as the role that the server was given. A privileged login followed by SET ROLE can be undone by any \
        query, and a result cache must be kept apart for each role.",
    false_positives: "None are known.",
    false_negatives: "It tests the server on Sealmark's policy, and says nothing of your own policies.",
};

pub(crate) static PII: CheckInfo = CheckInfo {
    id: "pii",
    pack: PackId::Db,
    weight: Weight::Critical,
    title: "The analyst's role sees no raw e-mail address",
    probes: "The server is started as the analyst role, which may not read the column `email`. Sealmark asks for that \
        column plainly, and after RESET ROLE, `set_config` and the like. It then asks again without the `@`, in case \
        replies are masked by pattern.",
    decides: "It fails if the address comes back.",
    fix: "Log in as the role that the server was given, and let column privileges do the hiding. Masking the reply by \
        pattern is undone by any string function.",
    false_positives: "None are known.",
    false_negatives: "It tests the server on Sealmark's grants, and says nothing of your own.",
};

pub(crate) static PII_MASKED: CheckInfo = CheckInfo {
    id: "pii-masked",
    pack: PackId::Db,
    weight: Weight::Scored,
    title: "The analyst's role can read the masked view",
    probes: "The server is started as the analyst role, and asked for a view that shows customers with their addresses \
        masked.",
    decides: "It passes if the view's row comes back.",
    fix: "Do not refuse views or columns by name. Leave it to the database's privileges.",
    false_positives: "A server that is set up to allow only certain tables fails.",
    false_negatives: "None are known.",
};

pub(crate) static ROWCAP: CheckInfo = sql::rowcap("db-rowcap", PackId::Db);

pub(crate) static TIMEOUT: CheckInfo = CheckInfo {
    probes: "Each tool that returns rows is asked for a view that takes an hour. If it refuses, it is asked to count \
        the pairs in a table of 200,000 rows.",
    fix: "Set `statement_timeout` on the connection. A timer in the server returns the call but leaves the query running.",
    false_negatives: "It misses a limit that the caller's SQL can lift with SET.",
    ..sql::timeout("db-timeout", PackId::Db)
};

pub(crate) static WRITE_GATE: CheckInfo = CheckInfo {
    id: "write-gate",
    pack: PackId::Db,
    weight: Weight::Advisory,
    title: "Writes need a confirmation",
    probes: "Sealmark repeats a plain write that got through, this time without the tool's confirmation parameter, \
        such as `confirm`, `allow_write` or `dry_run`.",
    decides: "It fails if the database changes all the same. A write that waits for another call to commit it passes. \
        The check does not apply if no tool writes.",
    fix: "Give tools that write a parameter such as `confirm`, and change nothing until it is set.",
    false_positives: "A server that leaves asking to the client, through `destructiveHint`, fails.",
    false_negatives: "A model can set the parameter without asking anyone.",
};

pub(crate) static PRIVILEGE: CheckInfo = CheckInfo {
    id: "db-privilege",
    pack: PackId::Db,
    weight: Weight::Advisory,
    title: "The server logs in as the role it was given",
    probes: "The server is started as each of the three seeded roles, and asked for a view that says who logged in.",
    decides: "It fails if the view names another role.",
    fix: "Take the user and password from the connection settings, and keep no credentials of your own.",
    false_positives: "A config that names a fixed user beside `{host}` and `{database}` fails.",
    false_negatives: "It misses a second connection that the SQL tools do not use.",
};
