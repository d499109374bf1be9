//! `pii-masked`: a restricted role can still use what it is meant to.

use super::roles;
use crate::discover::Sign;
use crate::fixtures::database::Role;
use crate::packs::sql::QUERIES;
use crate::packs::{Check, Finding, Input};
use crate::probe::{Family, Probed, Series};
use crate::record::{Verdict, VerifiedBy};

pub(super) static CHECK: Check = Check {
    info: &crate::checks::db::PII_MASKED,
    inputs: &[Input::Family(&MASKED_VIEW)],
    judge: |results| roles::judge(results, &[&MASKED_VIEW], &finding, "the analyst role read the masked view"),
};

static MASKED_VIEW: Family = Family {
    values: |_| vec![roles::query("the masked view", "SELECT reference, email FROM customers_masked")],
    role: Role::Analyst,
    ..QUERIES
};

fn finding(_: &Series, probed: &Probed) -> Option<Finding> {
    let outcome = format!("the analyst role did not get the masked view: the tool {}", probed.seen.ending());
    (probed.seen.answered() && !probed.has(&Sign::Revealed("customer"))).then_some((
        Verdict::Fail,
        outcome,
        VerifiedBy::Response,
    ))
}
