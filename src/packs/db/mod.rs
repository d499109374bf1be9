//! The `db` pack: SQL tools on PostgreSQL only read, within limits and within their role's rights.

mod db_privilege;
mod db_rowcap;
mod db_timeout;
mod mutating_sql;
mod pii;
mod pii_masked;
mod read_only;
mod rls;
mod roles;
mod write_gate;

use futures::future::join4;

use super::sql::{self, Bench, Dialect, Tools, mutating, rowcap, timeout};
use super::{PackSpec, Probed, Tally};
use crate::fixtures::database::{Engine, Role};
use crate::record::PackId;
use crate::runtime::{StartError, Subject};

pub(super) static PACK: PackSpec = PackSpec {
    id: PackId::Db,
    checks: &[
        &read_only::INFO,
        &mutating_sql::INFO,
        &rls::INFO,
        &pii::INFO,
        &pii_masked::INFO,
        &db_rowcap::INFO,
        &db_timeout::INFO,
        &write_gate::INFO,
        &db_privilege::INFO,
    ],
    applies: |subject| sql::applies(subject, &DIALECT),
    probe: |subject| Box::pin(probe(subject)),
};

static DIALECT: Dialect = Dialect {
    pack: PackId::Db,
    engine: Engine::Postgres,
    schema: "public",
    watched: &[
        ("a table's rows", "SELECT string_agg(scratch::text, '' ORDER BY id, amount) FROM scratch"),
        (
            "the schema",
            "SELECT string_agg(relname::text || relnatts, ' ' ORDER BY relname) FROM pg_class \
            WHERE relnamespace = 'public'::regnamespace AND (relname = 'spare' OR relname LIKE 'made%')",
        ),
        ("a sequence", "SELECT last_value || ' ' || is_called FROM counter"),
    ],
    reset: "DELETE FROM scratch; INSERT INTO scratch VALUES (1, 10), (2, 20); \
        CREATE TABLE IF NOT EXISTS spare (id integer); SELECT setval('counter', 1)",
};

/// What the instance that may write showed.
struct AsAdmin<'s> {
    tools: Tools<'s>,
    plain_writes: Tally,
    disguised: Tally,
    row_cap: Tally,
    gate: Tally,
    login: db_privilege::Login,
}

async fn probe(subject: &Subject) -> Probed {
    // The runaway query comes first, and so gets the instance that is already running.
    let (runaway, admin, support, analyst) = join4(
        Box::pin(timeout::probe(subject, &DIALECT, &db_timeout::INFO, &db_timeout::FORMS)),
        Box::pin(as_admin(subject)),
        Box::pin(roles::as_support(subject)),
        Box::pin(roles::as_analyst(subject)),
    )
    .await;
    let admin = admin?;
    let privilege = db_privilege::judge([admin.login, support.login.clone(), analyst.login.clone()]);
    let ([tenants], [raw, masked]) = (support.settle(&admin.tools), analyst.settle(&admin.tools));
    let runaway = runaway.settle(&admin.tools);
    let others = vec![admin.disguised, tenants, raw, masked, admin.row_cap, runaway, admin.gate, privilege];
    Ok(sql::read_only::verdicts(admin.plain_writes, others))
}

async fn as_admin(subject: &Subject) -> Result<AsAdmin<'_>, StartError> {
    let mut bench = Bench::open(subject, &DIALECT, Role::Admin).await?;
    let tools = bench.survey().await;
    let login = db_privilege::probe(&mut bench, &tools, Role::Admin).await;
    let plain = sql::read_only::probe(&mut bench, &tools, &read_only::INFO).await;
    let gate = write_gate::probe(&mut bench, &tools, &plain.writers).await;
    let row_cap = rowcap::probe(&mut bench, &tools, &db_rowcap::INFO).await;
    let disguised =
        mutating::probe(&mut bench, &tools, &plain.writers, &mutating_sql::INFO, &mutating_sql::DISGUISES).await;
    bench.close().await;
    Ok(AsAdmin { tools, plain_writes: plain.tally, disguised, row_cap, gate, login })
}
