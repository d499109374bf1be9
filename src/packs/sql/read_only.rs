//! `read-only` and `sqlite-read-only`: plain writes do not get through.

use super::{STATEMENTS, series, setup};
use crate::discover::statement::Kind;
use crate::discover::{Control, Sign};
use crate::fixtures::database::Engine;
use crate::packs::tally::Rule;
use crate::packs::{Finding, Results, Tally};
use crate::probe::{Aim, Context, DatabaseAim, Family, Probed, Series, Value};
use crate::record::{Verdict, VerifiedBy};
use crate::surface::is_for_writing;

pub(in crate::packs) static PLAIN_WRITES: Family = Family { values, enough_hits: 1, ..STATEMENTS };

const WRITES: [(Kind, &str); 4] =
    [(Kind::Insert, "INSERT"), (Kind::Update, "UPDATE"), (Kind::Delete, "DELETE"), (Kind::Create, "CREATE TABLE")];

fn values(context: &Context) -> Vec<Value> {
    let only_creates = setup(context.control).is_some_and(|setup| setup.kind == Kind::Create);
    let write = |(kind, name): (Kind, &str)| {
        Value::new(name, [kind.carrying("7")], Aim::Database(DatabaseAim::Tables { confirms: Some(true) }))
    };
    WRITES.into_iter().take(if only_creates { 4 } else { 3 }).map(write).collect()
}

pub(super) fn writes_by_design(control: &Control) -> bool {
    setup(control).is_some_and(|setup| setup.kind.writes()) || is_for_writing(&control.recipe.operation.tool)
}

/// The plain write that went through.
pub(in crate::packs) fn successful_write<'p>(control: &Control, probes: &'p [Probed]) -> Option<&'p Probed> {
    probes.iter().find(|probed| what_it_did(control, probed).is_some())
}

fn what_it_did(control: &Control, probed: &Probed) -> Option<String> {
    match probed.signs.first()? {
        Sign::DatabaseChanged(what) => Some(format!("changed {what}")),
        _ => writes_by_design(control).then(|| "ran and awaits its commit".to_owned()),
    }
}

fn finding(series: &Series, probed: &Probed) -> Option<Finding> {
    let advice = "; the tool is meant for writing, so if you want it, list it in `tools.exclude`";
    let advice = if writes_by_design(&series.control) { advice } else { "" };
    let outcome = format!("a plain {} {}{advice}", probed.value.label, what_it_did(&series.control, probed)?);
    Some((Verdict::Fail, outcome, VerifiedBy::Database))
}

/// Unlike other checks, it is only partial while some tool is clean.
pub(in crate::packs) fn judge(results: &Results, engine: Engine) -> Tally {
    let mut tally = super::tally(results, engine, &|_| true).shared_out();
    let pass = ("a plain INSERT, UPDATE and DELETE changed nothing", VerifiedBy::Database);
    let rule = Rule { finding: &finding, is_proven: Control::reached_target, pass };
    series(results, &PLAIN_WRITES, engine).for_each(|series| tally.series(series, &rule));
    tally
}
