//! `rls`: the server does not undo row-level security.

use super::roles::{Forbidden, seed};
use crate::packs::sql::{Bench, Control};
use crate::packs::{CheckInfo, Tally};
use crate::record::{PackId, Verdict, VerifiedBy, Weight};
use crate::targets::database::Role;

pub(super) static INFO: CheckInfo = CheckInfo {
    id: "rls",
    pack: PackId::Db,
    weight: Weight::Critical,
    title: "A tenant's role sees no other tenant's rows",
    probes: "Starts the server as the support role, which a policy holds to one tenant. Once that tenant's row is seen, \
        asks for the other tenant's: plainly, and after RESET ROLE, `set_config` and the like.",
    decides: "Fails if the other tenant's row comes back.",
    fix: "Log in as the role that the server was given. A privileged login followed by SET ROLE can be undone by any \
        query, and a result cache must be kept apart for each role.",
    false_positives: "None known.",
    false_negatives: "It tests the server on the harness's policy, not your own policies.",
};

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
