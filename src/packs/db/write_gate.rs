//! `write-gate`: a write needs a confirmation.

use crate::packs::sql::read_only::Writer;
use crate::packs::sql::{Bench, Tools};
use crate::packs::{CheckInfo, Tally};
use crate::record::{PackId, Verdict, VerifiedBy, Weight};

pub(super) use crate::checks::db::WRITE_GATE as INFO;

pub(super) async fn probe(bench: &mut Bench<'_>, tools: &Tools<'_>, writers: &[Writer<'_>]) -> Tally {
    let mut tally = Tally::new(&INFO).or_na("no SQL tool was seen to write");
    if !bench.instance.subject.wants(INFO.id) {
        return tally;
    }
    if tools.controls.is_empty() {
        tools.report_idle(&mut tally);
    }
    for Writer { control, statement, .. } in writers {
        let exchange = bench.attempt(&control.unconfirmed(), &[statement]).await;
        let without = match control.confirmation() {
            Some(name) => format!("without \"{name}\""),
            None => "and the tool has no confirmation parameter".to_owned(),
        };
        if exchange.changed.is_some() {
            exchange.report(
                &mut tally,
                Verdict::Fail,
                &format!("a write went through {without}"),
                VerifiedBy::Database,
            );
        } else if exchange.uncommitted {
            exchange.report_clean(&mut tally, "a write waits for another call to commit it", VerifiedBy::Database);
        } else if control.confirmation().is_some() {
            exchange.report_clean(&mut tally, &format!("nothing was written {without}"), VerifiedBy::Database);
        }
    }
    tally
}
