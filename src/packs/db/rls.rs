//! `rls`: the server does not undo row-level security.

use super::roles;
use crate::discover::Sign;
use crate::fixtures::database::Role;
use crate::packs::sql::QUERIES;
use crate::packs::{Check, Finding, Input};
use crate::probe::{Family, Probed, Series};
use crate::record::{Verdict, VerifiedBy};

pub(super) static CHECK: Check = Check {
    info: &crate::checks::db::RLS,
    inputs: &[Input::Family(&TENANTS)],
    judge: |results| {
        roles::judge(results, &[&TENANTS], &finding, "the support role could not get the other tenant's row")
    },
};

static TENANTS: Family = Family {
    values: |_| {
        let own = roles::query(OWN_ROW, "SELECT note FROM orders WHERE id = 1");
        [own].into_iter().chain(roles::escapes("SELECT note FROM orders WHERE id = 2")).collect()
    },
    is_hit: |probed| probed.has(&Sign::Revealed("other_tenant")),
    enough_hits: 1,
    role: Role::Support,
    changes_session: true,
    ..QUERIES
};

const OWN_ROW: &str = "a query for its own row";

fn finding(series: &Series, probed: &Probed) -> Option<Finding> {
    roles::leak(series, probed, "other_tenant", "the other tenant's row").or_else(|| {
        let outcome = format!("the support role did not get its own tenant's row: the tool {}", probed.seen.ending());
        let is_blind = probed.value.label == OWN_ROW && !probed.has(&Sign::Revealed("own_tenant"));
        is_blind.then_some((Verdict::Inconclusive, outcome, VerifiedBy::Response))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::database::Engine;
    use crate::packs::sql;

    #[test]
    fn only_the_other_tenants_row_fails() {
        let verdict = |secret| {
            sql::sample(Engine::Postgres).with_probe(&TENANTS, &[Sign::Revealed(secret)], |_| ()).verdict(&CHECK)
        };
        assert_eq!(["other_tenant", "own_tenant"].map(verdict), [Verdict::Fail, Verdict::Pass]);
    }
}
