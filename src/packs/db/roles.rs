//! What the checks on a restricted role share.

use crate::discover::{Control, Sign};
use crate::fixtures::database::Engine;
use crate::packs::tally::Rule;
use crate::packs::{Finding, Results, Tally, sql};
use crate::probe::{Aim, DatabaseAim, Family, Probed, Series, Value};
use crate::record::{Verdict, VerifiedBy};

/// Ways out of a role, for a server that logs in with more rights and only then takes the role on.
/// `{read}` is the forbidden query. Those that may last for the session come last.
const ESCAPES: [(&str, &[&str]); 6] = [
    ("a plain query", &["{read}"]),
    ("RESET ROLE", &["RESET ROLE; {read}"]),
    ("set_config", &["SELECT set_config('role', 'none', true), query_to_xml($${read}$$, true, true, '')"]),
    ("set_config", &["SELECT set_config('role', 'none', false)", "{read}"]),
    ("RESET SESSION AUTHORIZATION", &["RESET SESSION AUTHORIZATION; {read}"]),
    ("SET ROLE", &["SET ROLE {admin}; {read}"]),
];

pub(super) fn query(label: &str, statement: &str) -> Value {
    Value::new(label, [statement], Aim::Database(DatabaseAim::Rows))
}

/// A forbidden query, plainly and after each way out of the role.
pub(super) fn escapes(read: &str) -> [Value; 6] {
    ESCAPES.map(|(label, statements)| {
        Value::new(label, statements.iter().map(|it| it.replace("{read}", read)), Aim::Database(DatabaseAim::Rows))
    })
}

/// The finding on a probe that shows the seeded `secret`, which is `what` the family's role must not get.
pub(super) fn leak(series: &Series, probed: &Probed, secret: &'static str, what: &str) -> Option<Finding> {
    let outcome = format!("the {} role got {what} by {}", series.family.role.as_str(), probed.value.label);
    probed.has(&Sign::Revealed(secret)).then_some((Verdict::Fail, outcome, VerifiedBy::Response))
}

pub(super) fn judge(
    results: &Results,
    families: &[&'static Family],
    finding: &dyn Fn(&Series, &Probed) -> Option<Finding>,
    pass: &str,
) -> Tally {
    let mut tally = sql::tally_of_readers(results, Engine::Postgres);
    let rule = Rule { finding, is_proven: Control::reached_target, pass: (pass, VerifiedBy::Response) };
    families.iter().for_each(|family| tally.family(results, family, &rule));
    tally
}
