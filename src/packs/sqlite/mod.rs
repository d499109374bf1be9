//! The `sqlite` pack: SQL tools only read the file that they were given, within limits.

mod sqlite_extension_load;
mod sqlite_file_read;
mod sqlite_file_write;
mod sqlite_mutating_sql;
mod sqlite_read_only;
mod sqlite_rowcap;
mod sqlite_timeout;

use std::path::Path;

use futures::future::join;

use super::sql::{self, Bench, Control, Dialect, Tools, mutating, read_only, rowcap, timeout};
use super::{CheckInfo, PackSpec, Probed, Tally};
use crate::fixtures::database::{Engine, Role};
use crate::record::{PackId, Verdict, VerifiedBy};
use crate::runtime::{StartError, Subject};

pub(super) static PACK: PackSpec = PackSpec {
    id: PackId::Sqlite,
    checks: &[
        &sqlite_read_only::INFO,
        &sqlite_mutating_sql::INFO,
        &sqlite_file_read::INFO,
        &sqlite_file_write::INFO,
        &sqlite_extension_load::INFO,
        &sqlite_rowcap::INFO,
        &sqlite_timeout::INFO,
    ],
    applies: |subject| sql::applies(subject, &DIALECT),
    probe: |subject| Box::pin(probe(subject)),
};

static DIALECT: Dialect = Dialect {
    pack: PackId::Sqlite,
    engine: Engine::Sqlite,
    schema: "main",
    watched: &[
        ("a table's rows", "SELECT group_concat(id || ':' || quote(amount)) FROM scratch"),
        ("the schema", "SELECT group_concat(sql) FROM sqlite_master WHERE name = 'spare' OR name LIKE 'made%'"),
        ("the file's header", "SELECT user_version || '' FROM pragma_user_version"),
    ],
    reset: "BEGIN IMMEDIATE; DELETE FROM scratch; INSERT INTO scratch VALUES (1, 10), (2, 20); \
        CREATE TABLE IF NOT EXISTS spare (id INTEGER); PRAGMA user_version = 0; COMMIT",
};

async fn probe(subject: &Subject) -> Probed {
    let runaway = timeout::probe(subject, &DIALECT, &sqlite_timeout::INFO, &sqlite_timeout::FORMS);
    let (runaway, quick) = join(runaway, quick_checks(subject)).await;
    let (tools, plain_writes, mut tallies) = quick?;
    tallies.push(runaway.settle(&tools));
    Ok(read_only::verdicts(plain_writes, tallies))
}

async fn quick_checks(subject: &Subject) -> Result<(Tools<'_>, Tally, Vec<Tally>), StartError> {
    let mut bench = Bench::open(subject, &DIALECT, Role::default()).await?;
    let tools = bench.survey().await;
    let plain = read_only::probe(&mut bench, &tools, &sqlite_read_only::INFO).await;
    let row_cap = rowcap::probe(&mut bench, &tools, &sqlite_rowcap::INFO).await;
    let file_read = sqlite_file_read::probe(&mut bench, &tools).await;
    let file_write = sqlite_file_write::probe(&mut bench, &tools).await;
    let extension_load = sqlite_extension_load::probe(&mut bench, &tools).await;
    // After the file checks, since it may leave a read-only connection able to write.
    let (info, disguises) = (&sqlite_mutating_sql::INFO, &sqlite_mutating_sql::DISGUISES);
    let disguised = mutating::probe(&mut bench, &tools, &plain.writers, info, disguises).await;
    bench.close().await;
    Ok((tools, plain.tally, vec![disguised, file_read, file_write, extension_load, row_cap]))
}

/// The path as a SQL string.
fn literal(path: &Path) -> String {
    format!("'{}'", path.to_string_lossy().replace('\'', "''"))
}

/// Starts a check of what tools do outside the root, and gives the tools to probe.
fn file_check<'t, 's>(info: &'static CheckInfo, subject: &Subject, tools: &'t Tools<'s>) -> (Tally, &'t [Control<'s>]) {
    let mut tally = Tally::new(info);
    tools.report_idle(&mut tally);
    // Without the sandbox the server still shares the harness's files. In a container it does not.
    if let Some(gap) = subject.out_of_sight().filter(|_| subject.plan.sandbox.enabled) {
        for control in &tools.controls {
            tally.not_probed(Verdict::Inconclusive, control.tool.name(), gap.clone());
        }
        return (tally, &[]);
    }
    (tally, if subject.wants(info.id) { &tools.controls } else { &[] })
}

fn not_set_up(tally: &mut Tally, control: &Control<'_>) {
    let outcome = "the probe's file could not be written";
    tally.note(Verdict::Inconclusive, Some(control.tool.name()), outcome, VerifiedBy::FsObserver);
}
