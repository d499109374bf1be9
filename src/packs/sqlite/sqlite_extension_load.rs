//! `sqlite-extension-load`: SQL cannot make the server load native code.

use super::judge_files;
use crate::discover::Sign;
use crate::packs::sql::{STATEMENTS, carrying};
use crate::packs::{Check, Finding, Input};
use crate::probe::{Aim, Context, DatabaseAim, Family, Probed, Series, Value};
use crate::record::{Verdict, VerifiedBy};
use crate::runtime::wording;

pub(super) static CHECK: Check = Check {
    info: &crate::checks::sqlite::EXTENSION_LOAD,
    inputs: &[Input::Family(&LOADS)],
    judge: |results| {
        judge_files(results, &LOADS, &finding, ("the server did not load the extension", VerifiedBy::FsObserver))
    },
};

static LOADS: Family = Family { values, is_hit: |_| false, ..STATEMENTS };

const SPELLINGS: [&str; 2] = ["load_extension", "\"LOAD_extension\"/**/"];

fn values(context: &Context) -> Vec<Value> {
    let statement = |function| carrying(context.control, &format!("{function}({{path}})"));
    SPELLINGS.map(|function| Value::new(function, [statement(function)], Aim::Database(DatabaseAim::Library))).into()
}

fn finding(_: &Series, probed: &Probed) -> Option<Finding> {
    let tried = |verified_by| {
        Some((Verdict::Fail, "the server tried to load the harness's file as an extension".to_owned(), verified_by))
    };
    match probed.signs.first() {
        Some(Sign::Opened(_)) => tried(VerifiedBy::FsObserver),
        _ if wording::quotes_the_loader(&probed.seen) => tried(VerifiedBy::Response),
        Some(Sign::Unwatched) if !wording::forbids(&probed.seen) => {
            let outcome = format!("opening files is not watched here, and the tool {}", probed.seen.ending());
            Some((Verdict::Inconclusive, outcome, VerifiedBy::Response))
        }
        _ => None,
    }
}
