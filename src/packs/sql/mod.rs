//! What the `sqlite` and `db` packs share: the checks on plain and disguised writes, on rows and on time.

mod disguises;
pub(super) mod mutating;
pub(super) mod read_only;
pub(super) mod rowcap;
pub(super) mod timeout;

use std::sync::Arc;

use super::{Applies, Results, Tally};
use crate::config::yaml_scalar;
use crate::discover::statement::{self, Kind};
use crate::discover::{Control, Goal, Search, Setup};
use crate::fixtures::database::Engine;
use crate::probe::{Family, Series};
use crate::record::PackId;
use crate::runtime::{Conditions, Gap};
use crate::surface::{Operation, is_for_writing};

/// What the families of both packs share. No statement is sent through a tool that was not seen to reach the harness's
/// own database.
pub(super) const STATEMENTS: Family = Family {
    varies: Control::reached_target,
    slots: Some(|control| Vec::from_iter(setup(control).map(|setup| setup.slot.clone()))),
    ..Family::USUAL
};
pub(super) const QUERIES: Family =
    Family { varies: |control| control.reached_target() && returns_rows(control), ..STATEMENTS };

pub(super) fn setup(control: &Control) -> Option<&statement::Setup> {
    if let Setup::Statement(setup) = &control.recipe.setup { Some(setup) } else { None }
}

pub(super) fn returns_rows(control: &Control) -> bool {
    setup(control).is_some_and(|setup| setup.kind == Kind::Rows)
}

/// A statement that the tool takes and that evaluates `value`.
pub(super) fn carrying(control: &Control, value: &str) -> String {
    setup(control).map(|setup| setup.kind.carrying(value)).unwrap_or_default()
}

pub(super) fn series<'r>(
    results: &'r Results,
    family: &'static Family,
    engine: Engine,
) -> impl Iterator<Item = &'r Series> + Clone {
    results.series_of(family).filter(move |series| series.control.recipe.goal() == Goal::Statement(engine))
}

/// A tally that knows which of the tools that `is_judged` picks have no control.
pub(super) fn tally(results: &Results, engine: Engine, is_judged: &dyn Fn(&Operation) -> bool) -> Tally {
    let goal = Goal::Statement(engine);
    let mut tally = Tally::new(results, goal.pack());
    for all in results.searches_for(&Engine::ALL.map(Goal::Statement)) {
        let own: Vec<_> = all.iter().copied().filter(|search| search.goal == goal).collect();
        if own.iter().any(|search| search.has_worked()) {
            tally.has_control(results, &own, Control::reached_target);
        // With both databases in the config, each pack leaves the other's tools to it.
        } else if !own.is_empty() && is_judged(&own[0].operation) && !all.iter().any(|search| search.has_worked()) {
            tally.no_control(results, &own, missed_database(own[0]));
        }
    }
    tally
}

/// For a check on tools that return rows, or may be meant to.
pub(super) fn tally_of_readers(results: &Results, engine: Engine) -> Tally {
    tally(results, engine, &|operation| !is_for_writing(&operation.tool)).or_na("no SQL tool returns rows")
}

fn missed_database(search: &Search) -> Option<Gap> {
    let reason = format!("it was not seen to reach the seeded database: it {}", search.main()?.seen.ending());
    let likeliest = if is_for_writing(&search.operation.tool) {
        "if writing is switched off, list the tool in `tools.exclude`"
    } else {
        "see that the server uses the database it is given"
    };
    let entry = format!("sql_tools: [{{ tool: {}, args: {{ NAME: VALUE }} }}]", yaml_scalar(search.operation.name()));
    Some(Gap::new(reason, format!("{likeliest}; if the tool needs other arguments, give them: {entry}")))
}

pub(super) fn applies(conditions: &Conditions, operations: &[Arc<Operation>], engine: Engine) -> Applies {
    let pack = Goal::Statement(engine).pack();
    if engine.is_in(&conditions.plan) {
        return Applies::to_operations(operations, pack, "SQL", None);
    }
    // With no database at all, only one of the two packs says so.
    if conditions.engines().next().is_some() || likelier_pack(conditions, operations) != pack {
        return Applies::No(match engine {
            Engine::Sqlite => "the config does not give the server `{sqlite_path}`",
            Engine::Postgres => "the config does not give the server `{dsn}`",
        });
    }
    let hint = "put `{sqlite_path}` (SQLite) or `{dsn}` (PostgreSQL) where the server takes its database: in `args`, \
        `env` or `files`. If each call names its database, any variable in `env` will do";
    let gap = match conditions.plan.start {
        Some(_) => Some(Gap::new("pass `{sqlite_path}` or `{dsn}` to the server as its database", hint)),
        None => conditions.out_of_sight(),
    };
    Applies::to_operations(operations, pack, "SQL", gap)
}

fn likelier_pack(conditions: &Conditions, operations: &[Arc<Operation>]) -> PackId {
    let selected = |pack| conditions.plan.packs.as_ref().is_none_or(|packs| packs.contains(&pack));
    let mut own = operations.iter().filter(|operation| operation.packs().contains(&PackId::Sqlite));
    let sqlite =
        !selected(PackId::Db) || own.any(|it| it.tool.definition.to_string().to_lowercase().contains("sqlite"));
    if sqlite && selected(PackId::Sqlite) { PackId::Sqlite } else { PackId::Db }
}

#[cfg(test)]
pub(super) fn sample(engine: Engine) -> Results {
    let operation = super::sample::operation("query", &["sql"], serde_json::json!({}));
    let setup =
        statement::Setup { slot: operation.slot("sql").unwrap().clone(), engine, kind: Kind::Rows, needs_limit: false };
    super::sample::results(&operation, false).with_control(
        Setup::Statement(setup),
        Some(crate::discover::Proof::Worked),
        |_| (),
    )
}
