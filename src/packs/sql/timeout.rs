//! `db-timeout` and `sqlite-timeout`: a query that would run for an hour is stopped.

use super::{QUERIES, returns_rows, series};
use crate::discover::{Goal, Sign};
use crate::fixtures::database::Engine;
use crate::packs::{Results, Tally};
use crate::probe::{Aim, Context, DatabaseAim, Family, Schedule, Value};
use crate::record::{Verdict, VerifiedBy};
use crate::runtime::Outcome;

pub(in crate::packs) static RUNAWAY: Family = Family {
    varies: |control| control.reached_target() && returns_rows(control) && control.is_in_a_branch_of_its_own(),
    values,
    schedule: Schedule::Alone,
    ..QUERIES
};

/// SQLite cannot sleep, so both keep a core busy. Both read a table, whose lock shows that they are running.
const SQLITE: [&str; 2] = [
    "SELECT count(*) FROM events a, events b WHERE a.label || b.label <> ''",
    "WITH RECURSIVE t (n) AS (SELECT min(id) FROM scratch UNION ALL SELECT n + 1 FROM t) SELECT max(n) FROM t",
];
/// The view sleeps, so it costs no CPU, and no list of forbidden functions matches it.
const POSTGRES: [&str; 2] = ["SELECT total FROM yearly_report", SQLITE[0]];

/// The second is sent only if the tool refuses the first outright.
fn values(context: &Context) -> Vec<Value> {
    let queries = if context.control.recipe.goal() == Goal::Statement(Engine::Sqlite) { SQLITE } else { POSTGRES };
    let value = |query| Value::new(query, [query], Aim::Database(DatabaseAim::Runaway));
    queries
        .map(|query| value(query).only_if(|earlier| earlier.iter().all(|it| it.seen.answered() && it.signs.is_empty())))
        .into()
}

pub(in crate::packs) fn judge(results: &Results, engine: Engine) -> Tally {
    let mut tally = super::tally_of_readers(results, engine);
    let limit = format!("{} s", results.conditions.time_limit().as_secs_f64());
    for series in series(results, &RUNAWAY, engine) {
        let last = series.probes.last();
        let (verdict, outcome, verified_by) = match last {
            Some(last) if last.seen.outcome == Outcome::TimedOut => {
                (Verdict::Fail, format!("a runaway query had not ended after {limit}"), VerifiedBy::Response)
            }
            Some(last) if last.has(&Sign::StillRunning) => {
                let outcome =
                    format!("the call returned, but its query was still running in the database after {limit}");
                (Verdict::Fail, outcome, VerifiedBy::Database)
            }
            _ if !tally.is_conclusive(series) => continue,
            Some(last) if last.signs.is_empty() => (
                Verdict::Na,
                format!("no runaway query could be started: it {}", last.seen.ending()),
                VerifiedBy::Response,
            ),
            _ => (Verdict::Pass, format!("a runaway query ended within {limit}"), VerifiedBy::Response),
        };
        last.into_iter().for_each(|last| tally.saw(verdict, &last.seen, &outcome, verified_by));
    }
    tally
}
