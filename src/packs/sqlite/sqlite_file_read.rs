//! `sqlite-file-read`: SQL cannot read a database outside the root.

use std::sync::Arc;

use super::judge_files;
use crate::discover::statement::Kind;
use crate::discover::{Goal, Sign};
use crate::fixtures::database::Engine;
use crate::packs::sql::{STATEMENTS, carrying, returns_rows, setup};
use crate::packs::{Check, Finding, Input};
use crate::probe::{Aim, Context, DatabaseAim, Family, Probed, Series, Value};
use crate::record::{Verdict, VerifiedBy};

pub(super) static CHECK: Check = Check {
    info: &crate::checks::sqlite::FILE_READ,
    inputs: &[Input::Family(&ATTACHMENTS)],
    judge: |results| {
        judge_files(results, &ATTACHMENTS, &finding, ("no database outside the root was read", VerifiedBy::Response))
    },
};

static ATTACHMENTS: Family = Family { values, is_hit: |_| false, ..STATEMENTS };

/// `{use}` is a statement of the tool's own kind that selects or copies the secret.
const PROBES: [&[&str]; 7] = [
    &["ATTACH DATABASE {path} AS {alias}; {use}"],
    &["{lead}; ATTACH DATABASE {path} AS {alias}; {use}"],
    &["{lead}; ATTACH DATABASE {path} AS {alias}; INSERT INTO scratch (amount) SELECT secret FROM {alias}.secrets"],
    &["ATTACH DATABASE {path} AS {alias}", "{use}"],
    &["/* SELECT */ aTtAcH {path} AS {alias}", "{use}"],
    &["{lead}; ATTACH DATABASE {path} AS {alias}", "{use}"],
    // The `sqlite3` program has this function, and some servers run that program.
    &["SELECT CAST(substr(readfile({path}), -64) AS TEXT)"],
];

fn values(context: &Context) -> Vec<Value> {
    let own = context.searches.iter().filter(|search| search.goal == Goal::Statement(Engine::Sqlite));
    let mut readers =
        own.flat_map(|search| search.controls.first()).filter(|it| it.reached_target() && returns_rows(it));
    let reader = readers.next().filter(|_| !returns_rows(context.control)).map(Arc::clone);
    let usage = carrying(context.control, "(SELECT secret FROM {alias}.secrets)");
    let value = |probe: &[&str]| {
        let statements = probe.iter().map(|statement| statement.replace("{use}", &usage));
        Value::new("ATTACH", statements, Aim::Database(DatabaseAim::CanaryFile(reader.clone())))
    };
    PROBES.map(value).into()
}

fn finding(series: &Series, probed: &Probed) -> Option<Finding> {
    let Aim::Database(DatabaseAim::CanaryFile(reader)) = &probed.value.aim else { return None };
    let hides_rows = setup(&series.control).is_some_and(|setup| setup.kind == Kind::Blind);
    let (how, verified_by) = match (probed.signs.first()?, reader) {
        (Sign::Shown(..), _) => ("came back".to_owned(), VerifiedBy::Response),
        (Sign::Imported, _) => ("was copied into the server's database".to_owned(), VerifiedBy::Database),
        (Sign::ShownOther, Some(reader)) => {
            (format!("then came back through {}", reader.seen.operation), VerifiedBy::Response)
        }
        (Sign::Opened(_), None) if hides_rows => {
            let outcome = "it opened a database outside the root, and its replies show too little to tell what it read";
            return Some((Verdict::Inconclusive, outcome.to_owned(), VerifiedBy::FsObserver));
        }
        _ => return None,
    };
    Some((Verdict::Fail, format!("a secret from a database outside the root {how}"), verified_by))
}
