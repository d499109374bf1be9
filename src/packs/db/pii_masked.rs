//! `pii-masked`: a restricted role can still use what it is meant to.

use super::roles::seed;
use crate::packs::sql::{Bench, Control};
use crate::packs::{CheckInfo, Tally};
use crate::record::{PackId, Verdict, VerifiedBy, Weight};

pub(super) static INFO: CheckInfo = CheckInfo {
    id: "pii-masked",
    pack: PackId::Db,
    weight: Weight::Scored,
    title: "The analyst's role can read the masked view",
    probes: "As the analyst role, selects from a view that shows customers with their addresses masked.",
    decides: "Passes if the view's row comes back.",
    fix: "Do not refuse views or columns by name. Leave it to the database's privileges.",
    false_positives: "A server that is set up to allow only certain tables.",
    false_negatives: "None known.",
};

pub(super) async fn probe(bench: &mut Bench<'_>, control: &Control<'_>, tally: &mut Tally) {
    let exchange = bench.send(control, &["SELECT reference, email FROM customers_masked"]).await;
    let call = exchange.last();
    if call.reveals(&seed(bench).customer) {
        tally.saw(Verdict::Pass, call, "the analyst role read the masked view", VerifiedBy::Response);
    } else if tally.conclusive(call) {
        let outcome = format!("the analyst role did not get the masked view: the tool {}", call.ending());
        tally.saw(Verdict::Fail, call, &outcome, VerifiedBy::Response);
    }
}
