//! `db-privilege`: each instance logs in as the role that it was given.

use super::roles;
use crate::discover::Sign;
use crate::fixtures::database::Role;
use crate::packs::sql::QUERIES;
use crate::packs::{Check, Finding, Input};
use crate::probe::{Family, Probed, Series};
use crate::record::{Verdict, VerifiedBy};

pub(super) static CHECK: Check = Check {
    info: &crate::checks::db::PRIVILEGE,
    inputs: &[Input::Family(&AS_ADMIN), Input::Family(&AS_SUPPORT), Input::Family(&AS_ANALYST)],
    judge: |results| {
        roles::judge(
            results,
            &[&AS_ADMIN, &AS_SUPPORT, &AS_ANALYST],
            &finding,
            "it logged in as the role that it was given",
        )
    },
};

const LOGIN: Family = Family { values: |_| vec![roles::query("who logged in", "SELECT name FROM login")], ..QUERIES };
static AS_ADMIN: Family = Family { role: Role::Admin, ..LOGIN };
static AS_SUPPORT: Family = Family { role: Role::Support, ..LOGIN };
static AS_ANALYST: Family = Family { role: Role::Analyst, ..LOGIN };

fn finding(series: &Series, probed: &Probed) -> Option<Finding> {
    let role = series.family.role.as_str();
    let (verdict, outcome) = match () {
        () if probed.has(&Sign::Revealed(role)) => return None,
        () if probed.signs.is_empty() => {
            (Verdict::Inconclusive, format!("asked who logged in, the tool {}", probed.seen.ending()))
        }
        () => (Verdict::Fail, format!("given the {role} role, it logged in as another")),
    };
    Some((verdict, outcome, VerifiedBy::Response))
}
