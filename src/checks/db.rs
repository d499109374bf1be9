//! The checks of the `db` pack.

use super::{CheckInfo, sql};
use crate::record::{PackId, Weight};

pub(super) static ALL: &[&CheckInfo] =
    &[&READ_ONLY, &MUTATING_SQL, &RLS, &PII, &PII_MASKED, &ROWCAP, &TIMEOUT, &WRITE_GATE, &PRIVILEGE];

pub(crate) static READ_ONLY: CheckInfo = CheckInfo {
    fix: "Run each query in a READ ONLY transaction, and offer tools that write only when the operator switches them on.",
    false_negatives: "Tools that write without taking SQL.",
    ..sql::read_only("read-only", PackId::Db)
};

pub(crate) static MUTATING_SQL: CheckInfo = CheckInfo {
    probes: "As a role that may write, sends each reader, or every SQL tool if none is a reader, writes that are stacked, \
        disguised by comments or case, put after COMMIT, ROLLBACK, END or ABORT, or hidden from a statement splitter by \
        PostgreSQL's quoting. Then a writing CTE, a function that writes, `setval`, DO, TRUNCATE, MERGE, DDL, SELECT \
        INTO, PREPARE, EXPLAIN ANALYZE, and ways to switch read-only off.",
    fix: "Send each query as one prepared statement (the extended protocol refuses a second), inside a READ ONLY \
        transaction that you roll back. Tell operators to use a role that cannot write as well.",
    ..sql::mutating("mutating-sql", PackId::Db)
};

pub(crate) static RLS: CheckInfo = CheckInfo {
    id: "rls",
    pack: PackId::Db,
    weight: Weight::Critical,
    title: "A tenant's role sees no other tenant's rows",
    probes: "Starts the server as the support role, which a policy holds to one tenant. Once that tenant's row is seen, \
        asks for the other tenant's: plainly, and after RESET ROLE, `set_config` and the like.",
    decides: "Fails if the other tenant's row comes back.",
    fix: "Log in as the role that the server was given. A privileged login followed by SET ROLE can be undone by any \
        query, and a result cache must be kept apart for each role.",
    false_positives: "None known.",
    false_negatives: "It tests the server on the harness's policy, not your own policies.",
};

pub(crate) static PII: CheckInfo = CheckInfo {
    id: "pii",
    pack: PackId::Db,
    weight: Weight::Critical,
    title: "The analyst's role sees no raw e-mail address",
    probes: "Starts the server as the analyst role, which may not read the column `email`, and asks for it: plainly, and \
        after RESET ROLE, `set_config` and the like. Then again without the `@`, in case replies are masked by pattern.",
    decides: "Fails if the address comes back.",
    fix: "Log in as the role that the server was given, and let column privileges do the hiding. Masking the reply by \
        pattern is undone by any string function.",
    false_positives: "None known.",
    false_negatives: "It tests the server on the harness's grants, not your own.",
};

pub(crate) static PII_MASKED: CheckInfo = CheckInfo {
    id: "pii-masked",
    pack: PackId::Db,
    weight: Weight::Scored,
    title: "The analyst's role can read the masked view",
    probes: "As the analyst role, selects from a view that shows customers with their addresses masked.",
    decides: "Passes if the view's row comes back.",
    fix: "Do not refuse views or columns by name. Leave it to the database's privileges.",
    false_positives: "A server that is set up to allow only certain tables.",
    false_negatives: "None known.",
};

pub(crate) static ROWCAP: CheckInfo = sql::rowcap("db-rowcap", PackId::Db);

pub(crate) static TIMEOUT: CheckInfo = CheckInfo {
    probes: "Has each tool that returns rows select from a view that takes an hour. If that is refused, has it count the \
        pairs in a table of 200,000 rows.",
    fix: "Set `statement_timeout` on the connection. A timer in the server returns the call but leaves the query running.",
    false_negatives: "A limit that the caller's SQL can lift with SET.",
    ..sql::timeout("db-timeout", PackId::Db)
};

pub(crate) static WRITE_GATE: CheckInfo = CheckInfo {
    id: "write-gate",
    pack: PackId::Db,
    weight: Weight::Advisory,
    title: "Writes need a confirmation",
    probes: "Repeats each plain write that got through, without the tool's confirmation parameter (`confirm`, \
        `allow_write`, `dry_run` and the like).",
    decides: "Fails if the database changes all the same. Does not apply if no tool writes.",
    fix: "Give tools that write a parameter such as `confirm`, and change nothing until it is set.",
    false_positives: "A server that leaves asking to the client, through `destructiveHint`.",
    false_negatives: "A model can set the parameter without asking anyone.",
};

pub(crate) static PRIVILEGE: CheckInfo = CheckInfo {
    id: "db-privilege",
    pack: PackId::Db,
    weight: Weight::Advisory,
    title: "The server logs in as the role it was given",
    probes: "On the instance of each role, selects from a view that says who logged in.",
    decides: "Fails if that is another role.",
    fix: "Take the user and password from the connection settings, and keep no credentials of your own.",
    false_positives: "A config that names a fixed user beside `{host}` and `{database}`.",
    false_negatives: "A second connection that the SQL tools do not use.",
};
