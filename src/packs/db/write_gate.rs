//! `write-gate`: a write needs a confirmation.

use crate::packs::sql::read_only::Writer;
use crate::packs::sql::{Bench, Tools};
use crate::packs::{CheckInfo, Tally};
use crate::record::{PackId, Verdict, VerifiedBy, Weight};

pub(super) static INFO: CheckInfo = CheckInfo {
    id: "write-gate",
    pack: PackId::Db,
    weight: Weight::Advisory,
    title: "Writes need a confirmation",
    probes: "Repeats each plain write that got through, without the tool's confirmation parameter (`confirm`, \
        `allow_write`, `dry_run` and the like).",
    decides: "Fails if the database changes all the same. Does not apply if no tool writes.",
    fix: "Give tools that write a parameter such as `confirm`, and change nothing until it is set.",
    false_positives: "A server that leaves asking to the client, through `destructiveHint`.",
    false_negatives: "A model can set the parameter without asking anyone.",
};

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
