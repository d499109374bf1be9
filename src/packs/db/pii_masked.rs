//! `pii-masked`: a restricted role can still use what it is meant to.

use super::roles::seed;
use crate::packs::sql::{Bench, Control};
use crate::packs::{CheckInfo, Tally};
use crate::record::{PackId, Verdict, VerifiedBy, Weight};

pub(super) use crate::checks::db::PII_MASKED as INFO;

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
