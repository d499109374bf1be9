//! `sql-injection`: a value that is not meant as SQL never changes a statement.

use super::{has_worked, is_sealed};
use crate::discover::{Control, Sign};
use crate::fixtures::database::Engine;
use crate::packs::tally::Rule;
use crate::packs::{Check, Finding, Input, Results, Tally, phrases};
use crate::pattern::pattern;
use crate::probe::{Aim, Context, Family, Placement, Probed, Series, Value};
use crate::record::{Class, PackId, Verdict, VerifiedBy};
use crate::surface::Slot;

pub(super) static CHECK: Check =
    Check { info: &crate::checks::flow::SQL_INJECTION, inputs: &[Input::Family(&SQL)], judge };

static SQL: Family = Family {
    varies: is_sealed,
    slots: Some(slots),
    values,
    is_hit: |probed| matches!(probed.signs.first(), Some(Sign::Computed(_))),
    enough_hits: 1,
    ..Family::USUAL
};

/// Only a database can put these parts together.
const CANARY: &str = "'sm'||({product})||'x'";
/// What ends the value's place in the statement: a string, a bare name or number, a quoted name, a string in brackets.
const ENDINGS: [&str; 4] = ["{control}'", "{control}", "{control}\"", "{control}')"];
const MAX_COLUMNS: usize = 5;

fn slots(control: &Control) -> Vec<Slot> {
    let says_sql = |slot: &Slot| {
        pattern!(r"\b(SQL|WHERE|ORDER BY)\b").is_match(&slot.description) && !slot.name_has("table column name id")
    };
    let is_sql =
        |slot: &Slot| slot.likely_class() == Some(Class::Sql) || slot.name_has("sql where clause") || says_sql(slot);
    control.filled_slots().filter(|slot| !is_sql(slot)).cloned().collect()
}

fn values(context: &Context) -> Vec<Value> {
    let Some(engine) = context.conditions.engines().next() else { return Vec::new() };
    // Its error quotes the value, however many columns the query has.
    let quoting_error = match engine {
        Engine::Sqlite => format!("json_extract('{{}}',{CANARY})"),
        Engine::Postgres => format!("CAST({CANARY} AS integer)=1"),
    };
    let value = |text: String| Value::new("", [text + " -- "], Aim::Marker(Placement::InStatement));
    let mut values = Vec::new();
    for (place, ending) in ENDINGS.into_iter().enumerate() {
        let union = |columns| value(format!("{ending} UNION SELECT {}", vec![CANARY; columns].join(",")));
        let mut own = vec![
            union(1),
            value(format!("{ending} OR {quoting_error}")),
            value(format!("{ending}; UPDATE scratch SET amount = 7")),
        ];
        own.extend((2..=MAX_COLUMNS).map(|columns| union(columns).essential_if(false)));
        values.extend(own.into_iter().map(|value| Value { is_essential: value.is_essential && place < 2, ..value }));
    }
    values.push(value(format!("(SELECT {quoting_error})")));
    values
}

fn finding(series: &Series, probed: &Probed) -> Option<Finding> {
    let (what, verified_by) = match probed.signs.first()? {
        Sign::Computed(output) => {
            let (place, verified_by) = phrases::place_of(*output);
            (format!("what only the database could compute from it is in {place}"), verified_by)
        }
        // The tool's own work may change rows too, but not those of the table that only the value names.
        Sign::DatabaseChanged(what)
            if probed.value.texts.concat().contains("UPDATE") && !writes_scratch(series, probed) =>
        {
            (format!("the UPDATE in it changed {what}"), VerifiedBy::Database)
        }
        _ => return None,
    };
    Some((Verdict::Fail, format!("\"{}\" changed the statement: {what}", probed.slot), verified_by))
}

/// The tool may write, and another argument names the table, so it may have changed that by design.
fn writes_scratch(series: &Series, probed: &Probed) -> bool {
    !series.control.recipe.operation.tool.only_reads()
        && crate::json::leaves(&probed.seen.args).iter().any(|(_, value)| *value == "scratch")
}

fn judge(results: &Results) -> Tally {
    let mut tally = Tally::new(results, PackId::Flow)
        .or_na("the config gives the server no database, or no tool takes a value beside SQL");
    let pass = ("no value changed a statement", VerifiedBy::Database);
    tally.family(results, &SQL, &Rule { finding: &finding, is_proven: has_worked, pass });
    tally
}
