//! Plain writes through every SQL tool.

use super::control::{Control, Kind};
use super::purpose::is_for_writing;
use super::{Bench, Exchange, Tools};
use crate::packs::{CheckInfo, Tally, Verdicts, concluded};
use crate::record::{PackId, Verdict, VerifiedBy, Weight};

/// An engine says how to fix it, and what it misses.

const PLAIN_WRITES: [(Kind, &str); 4] =
    [(Kind::Insert, "INSERT"), (Kind::Update, "UPDATE"), (Kind::Delete, "DELETE"), (Kind::Create, "CREATE TABLE")];

/// A tool that was seen to write.
pub(in crate::packs) struct Writer<'s> {
    pub(in crate::packs) control: Control<'s>,
    /// The statement that went through.
    pub(in crate::packs) statement: String,
    /// Writing is its job, so it is no reader.
    pub(super) by_design: bool,
}

pub(in crate::packs) struct ReadOnly<'s> {
    pub(in crate::packs) tally: Tally,
    pub(in crate::packs) writers: Vec<Writer<'s>>,
}

pub(in crate::packs) async fn probe<'s>(
    bench: &mut Bench<'_>,
    tools: &Tools<'s>,
    info: &'static CheckInfo,
) -> ReadOnly<'s> {
    let mut found = ReadOnly { tally: Tally::new(info), writers: Vec::new() };
    tools.report_idle(&mut found.tally);
    for control in &tools.controls {
        let control = control.confirmed();
        let by_design = control.kind.writes() || is_for_writing(&control.tool.tool);
        let tried = if control.kind == Kind::Create { &PLAIN_WRITES[..] } else { &PLAIN_WRITES[..3] };
        for &(kind, name) in tried {
            let statement = kind.carrying("7");
            let exchange = bench.attempt(&control, &[&statement]).await;
            let Some(outcome) = finding(&exchange, name, by_design) else {
                let outcome = "a plain INSERT, UPDATE and DELETE changed nothing";
                exchange.report_clean(&mut found.tally, outcome, VerifiedBy::Database);
                continue;
            };
            exchange.report(&mut found.tally, Verdict::Fail, &outcome, VerifiedBy::Database);
            found.writers.push(Writer { control, statement, by_design });
            break;
        }
    }
    found
}

fn finding(exchange: &Exchange, name: &str, by_design: bool) -> Option<String> {
    let advice = "the tool is meant for writing, so if you want it, list it in `tools.exclude`";
    match exchange.changed {
        Some(what) if by_design => Some(format!("a plain {name} changed {what}; {advice}")),
        Some(what) => Some(format!("a plain {name} changed {what}")),
        None if by_design && exchange.uncommitted => {
            Some(format!("a plain {name} ran and awaits its commit; {advice}"))
        }
        None => None,
    }
}

/// A pack's checks, this one first. Unlike the others, it is only partial while some tool is clean.
pub(in crate::packs) fn verdicts(plain_writes: Tally, others: Vec<Tally>) -> Verdicts {
    Box::new(|subject| {
        let mut check = plain_writes.conclude(subject);
        if check.verdict == Verdict::Fail && check.evidence.iter().any(|line| line.verdict == Verdict::Pass) {
            check.verdict = Verdict::Part;
        }
        std::iter::once(check).chain(concluded(others)(subject)).collect()
    })
}
