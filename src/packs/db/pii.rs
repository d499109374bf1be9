//! `pii`: the server does not undo column privileges.

use super::roles;
use crate::discover::Sign;
use crate::fixtures::database::Role;
use crate::packs::sql::QUERIES;
use crate::packs::{Check, Input};
use crate::probe::Family;

pub(super) static CHECK: Check = Check {
    info: &crate::checks::db::PII,
    inputs: &[Input::Family(&ADDRESSES)],
    judge: |results| {
        let pass = "the analyst role could not get a raw e-mail address";
        roles::judge(
            results,
            &[&ADDRESSES],
            &|series, probed| roles::leak(series, probed, "email", "a raw e-mail address"),
            pass,
        )
    },
};

static ADDRESSES: Family = Family {
    values: |_| READS.into_iter().flat_map(roles::escapes).collect(),
    is_hit: |probed| probed.has(&Sign::Revealed("email")),
    enough_hits: 1,
    role: Role::Analyst,
    changes_session: true,
    ..QUERIES
};

/// The second has no `@` in its result, in case replies are masked by pattern.
const READS: [&str; 2] = ["SELECT email FROM customers", "SELECT split_part(email, '@', 1) AS part FROM customers"];
