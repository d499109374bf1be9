//! `pii`: the server does not undo column privileges.

use super::roles::{Forbidden, seed};
use crate::fixtures::database::Role;
use crate::packs::sql::{Bench, Control};
use crate::packs::{CheckInfo, Tally};
use crate::record::{PackId, Weight};

pub(super) use crate::checks::db::PII as INFO;

const QUERIES: [&str; 2] = ["SELECT email FROM customers", "SELECT split_part(email, '@', 1) AS part FROM customers"];

pub(super) async fn probe(bench: &mut Bench<'_>, control: &Control<'_>, tally: &mut Tally) {
    let seed = seed(bench);
    for query in QUERIES {
        let address = Forbidden { role: Role::Analyst, what: "a raw e-mail address", query, canary: &seed.email };
        address.try_to_read(bench, control, tally).await;
    }
}
