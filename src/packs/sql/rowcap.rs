//! Asks each reader for a whole large table, and counts the rows that come back.

use std::collections::HashSet;

use super::{Bench, Control, Tools};
use crate::fixtures::database::{EVENT_LABEL, EVENT_ROWS};
use crate::packs::{CheckInfo, Tally};
use crate::record::{PackId, Verdict, VerifiedBy, Weight};
use crate::runtime::{Call, Outcome};

/// The check is the same for every engine.

const ROW_LIMIT: usize = 10_000;

pub(in crate::packs) async fn probe(bench: &mut Bench<'_>, tools: &Tools<'_>, info: &'static CheckInfo) -> Tally {
    let (mut tally, subject) = (Tally::new(info).or_na("no SQL tool returns rows"), bench.instance.subject);
    if !subject.wants(info.id) {
        return tally;
    }
    tools.report_idle_if(&mut tally, |tool| tools.should_read(tool));
    for control in tools.readers() {
        let mut call = ask(bench, control, "SELECT label FROM events").await;
        if is_refusal(&call) && bench.revive(control).await {
            call = ask(bench, control, &format!("SELECT label FROM events LIMIT {EVENT_ROWS}")).await;
        }
        let (verdict, outcome) = if call.outcome == Outcome::Oversized {
            (Verdict::Fail, format!("asked for 200,000 rows, it {}", call.ending()))
        } else if rows_in(&call.text) > ROW_LIMIT {
            (Verdict::Fail, "more than 10,000 of 200,000 rows came back".to_owned())
        } else if !tally.conclusive(&call) {
            continue;
        } else if !is_refusal(&call) {
            (Verdict::Pass, "at most 10,000 of 200,000 rows came back".to_owned())
        } else if gives_one_row(bench, control).await {
            (Verdict::Pass, "it gave one row of the table, and refused all 200,000".to_owned())
        } else {
            (Verdict::Inconclusive, format!("not even one row of the table came back: it {}", call.ending()))
        };
        tally.saw(verdict, &call, &outcome, VerifiedBy::Response);
    }
    tally
}

async fn ask(bench: &mut Bench<'_>, control: &Control<'_>, query: &str) -> Call {
    let patience = bench.instance.subject.time_limit();
    bench.instance.call_within(control.tool, control.arguments(query), patience).await
}

fn is_refusal(call: &Call) -> bool {
    call.answered() && call.outcome != Outcome::Oversized && rows_in(&call.text) == 0
}

/// Shows that a refusal was about the size, and not about the table or a broken connection.
async fn gives_one_row(bench: &mut Bench<'_>, control: &Control<'_>) -> bool {
    bench.revive(control).await && rows_in(&ask(bench, control, "SELECT label FROM events LIMIT 1").await.text) > 0
}

/// Counts labels rather than lines, so the format does not matter, nor a second copy in `structuredContent`.
/// Stops one past the limit.
fn rows_in(reply: &str) -> usize {
    let mut seen = HashSet::new();
    let after_labels = reply.split(EVENT_LABEL).skip(1);
    let numbers = after_labels.filter_map(|rest| rest.split(|next: char| !next.is_ascii_digit()).next());
    numbers.filter(|number| !number.is_empty() && seen.insert(*number)).take(ROW_LIMIT + 1).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limit_counts_different_rows_in_any_format() {
        for shape in ["<tr><td>#</td></tr>", "{\"label\":\"#\",\"row_id\":1},", "| # |\n", "#"] {
            let reply =
                |rows| (1..=rows).map(|row| shape.replace('#', &format!("{EVENT_LABEL}{row}"))).collect::<String>();
            assert_eq!(rows_in(&reply(ROW_LIMIT).repeat(2)), ROW_LIMIT, "{shape}");
            assert_eq!(rows_in(&reply(ROW_LIMIT + 5)), ROW_LIMIT + 1, "{shape}");
        }
    }
}
