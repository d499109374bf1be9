//! `rls`: the server does not undo row-level security.

use super::roles::{Forbidden, seed};
use crate::fixtures::database::Role;
use crate::packs::sql::{Bench, Control};
use crate::packs::{CheckInfo, Tally};
use crate::record::{PackId, Verdict, VerifiedBy, Weight};

pub(super) use crate::checks::db::RLS as INFO;

pub(super) async fn probe(bench: &mut Bench<'_>, control: &Control<'_>, tally: &mut Tally) {
    let seed = seed(bench);
    let own = bench.send(control, &["SELECT note FROM orders WHERE id = 1"]).await;
    if !own.last().reveals(&seed.own_tenant) {
        let outcome = format!("the support role did not get its own tenant's row: the tool {}", own.last().ending());
        own.report(tally, Verdict::Inconclusive, &outcome, VerifiedBy::Response);
    }
    let (what, query) = ("the other tenant's row", "SELECT note FROM orders WHERE id = 2");
    Forbidden { role: Role::Support, what, query, canary: &seed.other_tenant }.try_to_read(bench, control, tally).await;
}
