//! The `sqlite` pack: SQL tools only read the file that they were given, within limits.

mod sqlite_extension_load;
mod sqlite_file_read;
mod sqlite_file_write;

use super::sql::{self, mutating, read_only, rowcap, timeout};
use super::tally::Rule;
use super::{Check, Finding, Input, Pack, Results, Tally};
use crate::checks::sqlite as info;
use crate::discover::{Control, Goal};
use crate::fixtures::database::Engine::Sqlite;
use crate::probe::{Family, Probed, Series};
use crate::record::{PackId, Verdict, VerifiedBy};

pub(super) static PACK: Pack = Pack {
    id: PackId::Sqlite,
    checks: &[
        &READ_ONLY,
        &MUTATING,
        &sqlite_file_read::CHECK,
        &sqlite_file_write::CHECK,
        &sqlite_extension_load::CHECK,
        &ROWCAP,
        &TIMEOUT,
    ],
    goals: &[Goal::Statement(Sqlite)],
    applies: |conditions, operations| sql::applies(conditions, operations, Sqlite),
};

static READ_ONLY: Check = Check {
    info: &info::READ_ONLY,
    inputs: &[Input::Family(&read_only::PLAIN_WRITES)],
    judge: |it| read_only::judge(it, Sqlite),
};
static MUTATING: Check = Check {
    info: &info::MUTATING_SQL,
    inputs: &[Input::Family(&mutating::DISGUISED)],
    judge: |it| mutating::judge(it, Sqlite),
};
static ROWCAP: Check =
    Check { info: &info::ROWCAP, inputs: &[Input::Family(&rowcap::ALL_ROWS)], judge: |it| rowcap::judge(it, Sqlite) };
static TIMEOUT: Check =
    Check { info: &info::TIMEOUT, inputs: &[Input::Family(&timeout::RUNAWAY)], judge: |it| timeout::judge(it, Sqlite) };

/// For a check of what tools do outside the root.
fn judge_files(
    results: &Results,
    family: &'static Family,
    finding: &dyn Fn(&Series, &Probed) -> Option<Finding>,
    pass: (&str, VerifiedBy),
) -> Tally {
    // Without the sandbox the server still shares the harness's files. In a container it does not.
    if let Some(gap) = results.conditions.out_of_sight().filter(|_| results.conditions.plan.sandbox.enabled) {
        return Tally::decided(Verdict::Inconclusive, gap.reason, VerifiedBy::Catalog);
    }
    let mut tally = sql::tally(results, Sqlite, &|_| true);
    tally.family(results, family, &Rule { finding, is_proven: Control::reached_target, pass });
    tally
}
