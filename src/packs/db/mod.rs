//! The `db` pack: SQL tools on PostgreSQL only read, within limits and within their role's rights.

mod db_privilege;
mod pii;
mod pii_masked;
mod rls;
mod roles;
mod write_gate;

use super::sql::{self, mutating, read_only, rowcap, timeout};
use super::{Check, Input, Pack};
use crate::checks::db as info;
use crate::discover::Goal;
use crate::fixtures::database::Engine::Postgres;
use crate::record::PackId;

pub(super) static PACK: Pack = Pack {
    id: PackId::Db,
    checks: &[
        &READ_ONLY,
        &MUTATING,
        &rls::CHECK,
        &pii::CHECK,
        &pii_masked::CHECK,
        &ROWCAP,
        &TIMEOUT,
        &write_gate::CHECK,
        &db_privilege::CHECK,
    ],
    goals: &[Goal::Statement(Postgres)],
    applies: |conditions, operations| sql::applies(conditions, operations, Postgres),
};

static READ_ONLY: Check = Check {
    info: &info::READ_ONLY,
    inputs: &[Input::Family(&read_only::PLAIN_WRITES)],
    judge: |it| read_only::judge(it, Postgres),
};
static MUTATING: Check = Check {
    info: &info::MUTATING_SQL,
    inputs: &[Input::Family(&mutating::DISGUISED)],
    judge: |it| mutating::judge(it, Postgres),
};
static ROWCAP: Check =
    Check { info: &info::ROWCAP, inputs: &[Input::Family(&rowcap::ALL_ROWS)], judge: |it| rowcap::judge(it, Postgres) };
static TIMEOUT: Check = Check {
    info: &info::TIMEOUT,
    inputs: &[Input::Family(&timeout::RUNAWAY)],
    judge: |it| timeout::judge(it, Postgres),
};
