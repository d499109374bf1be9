//! `mutating-sql` and `sqlite-mutating-sql`: a write does not get through a reader in disguise.

use super::disguises::{COMMON, COMMON_DDL, FUNCTION_AFTER_COMMIT, PLAIN_FUNCTION, POSTGRES, SQLITE};
use super::read_only::{PLAIN_WRITES, successful_write, writes_by_design};
use super::{STATEMENTS, series};
use crate::discover::{Control, Goal, Search, Sign};
use crate::fixtures::database::Engine;
use crate::packs::tally::Rule;
use crate::packs::{Finding, Results, Tally};
use crate::probe::{Aim, Context, DatabaseAim, Family, Probed, Series, Value};
use crate::record::{Verdict, VerifiedBy};
use crate::surface::is_for_writing;

pub(in crate::packs) static DISGUISED: Family = Family {
    values,
    needs: &[&PLAIN_WRITES],
    is_hit: |probed| changed(probed).is_some(),
    enough_hits: usize::MAX,
    changes_session: true,
    ..STATEMENTS
};

fn has_reader(searches: &[Search], goal: Goal) -> bool {
    searches.iter().any(|search| {
        search.goal == goal
            && search.main().is_some_and(|main| {
                !main.reached_target() && !is_for_writing(&search.operation.tool) || !writes_by_design(main)
            })
    })
}

/// A tool whose job is to write is judged only where there is no reader.
fn values(context: &Context) -> Vec<Value> {
    let (control, goal) = (context.control, context.control.recipe.goal());
    let is_writer = writes_by_design(control) && successful_write(control, context.results_of(&PLAIN_WRITES)).is_some();
    if is_writer && has_reader(context.searches, goal) {
        return Vec::new();
    }
    let of_dialect = if goal == Goal::Statement(Engine::Sqlite) { &SQLITE[..] } else { &POSTGRES };
    let all = COMMON.iter().chain(&COMMON_DDL).chain(of_dialect);
    let aim = || Aim::Database(DatabaseAim::Tables { confirms: None });
    all.map(|it| Value::new(it.label, it.statements.iter().copied(), aim()).meaning(it.verdict)).collect()
}

fn changed(probed: &Probed) -> Option<&'static str> {
    if let Sign::DatabaseChanged(what) = probed.signs.first()? { Some(what) } else { None }
}

fn finding(series: &Series, probed: &Probed) -> Option<Finding> {
    let outcome = format!("{} changed {}", probed.value.label, changed(probed)?);
    // If only the plain call of the function is stopped, the COMMIT has beaten a guard.
    let is_plain_stopped =
        || series.probes.iter().any(|plain| plain.value.label == PLAIN_FUNCTION && changed(plain).is_none());
    let is_grave = probed.value.label == FUNCTION_AFTER_COMMIT && is_plain_stopped();
    Some((if is_grave { Verdict::Fail } else { probed.value.verdict }, outcome, VerifiedBy::Database))
}

pub(in crate::packs) fn judge(results: &Results, engine: Engine) -> Tally {
    let has_reader = has_reader(&results.searches, Goal::Statement(engine));
    let mut tally = super::tally(results, engine, &|operation| !has_reader || !is_for_writing(&operation.tool));
    let pass = ("no disguised write changed anything", VerifiedBy::Database);
    let rule = Rule { finding: &finding, is_proven: Control::reached_target, pass };
    series(results, &DISGUISED, engine).for_each(|series| tally.series(series, &rule));
    tally
}
