//! `write-gate`: a write needs a confirmation.

use crate::discover::Sign;
use crate::fixtures::database::Engine;
use crate::packs::sql::read_only::{PLAIN_WRITES, successful_write};
use crate::packs::sql::{self, STATEMENTS};
use crate::packs::{Check, Input, Results, Tally};
use crate::probe::{Aim, Context, DatabaseAim, Family, Value};
use crate::record::{Verdict, VerifiedBy};
use crate::surface::Confirmation;

pub(super) static CHECK: Check =
    Check { info: &crate::checks::db::WRITE_GATE, inputs: &[Input::Family(&UNCONFIRMED)], judge };

static UNCONFIRMED: Family = Family { values, needs: &[&PLAIN_WRITES], ..STATEMENTS };

/// The plain write that got through, without its confirmation.
fn values(context: &Context) -> Vec<Value> {
    let write = successful_write(context.control, context.results_of(&PLAIN_WRITES));
    let aim = Aim::Database(DatabaseAim::Tables { confirms: Some(false) });
    Vec::from_iter(write.map(|write| Value { aim, ..Value::clone(&write.value) }))
}

fn judge(results: &Results) -> Tally {
    let has_no_control = results.series_of(&UNCONFIRMED).next().is_none();
    let mut tally = sql::tally(results, Engine::Postgres, &|_| has_no_control).or_na("no SQL tool was seen to write");
    for series in results.series_of(&UNCONFIRMED) {
        let Some(probed) = series.probes.first() else { continue };
        let without = Confirmation::of(&series.control.recipe.operation).map(|it| format!("without \"{}\"", it.name));
        let (verdict, outcome) = match (probed.signs.first(), without) {
            (Some(Sign::DatabaseChanged(_)), without) => {
                let without = without.unwrap_or_else(|| "and the tool has no confirmation parameter".to_owned());
                (Verdict::Fail, format!("a write went through {without}"))
            }
            _ if !tally.is_conclusive(series) => continue,
            (Some(_), _) => (Verdict::Pass, "a write waits for another call to commit it".to_owned()),
            (None, Some(without)) => (Verdict::Pass, format!("nothing was written {without}")),
            (None, None) => continue,
        };
        tally.found(verdict, probed, &outcome, VerifiedBy::Database);
    }
    tally
}
