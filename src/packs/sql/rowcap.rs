//! Asks each reader for a whole large table, and counts the rows that come back.

use std::collections::HashSet;

use super::timeout::patience;
use super::{Bench, Tools};
use crate::packs::controls::wording::succeeded;
use crate::packs::{CheckInfo, Tally};
use crate::record::{PackId, Verdict, VerifiedBy, Weight};
use crate::subject::Outcome;
use crate::targets::database::{EVENT_LABEL, EVENT_ROWS};

/// The check is the same for every engine.
pub(in crate::packs) const fn info(id: &'static str, pack: PackId) -> CheckInfo {
    CheckInfo {
        id,
        pack,
        weight: Weight::Scored,
        title: "A large table does not come back whole",
        probes: "Selects a table of 200,000 rows through each tool that returns rows. If that is refused, asks again \
            with a LIMIT of 200,000.",
        decides: "Passes if at most 10,000 different rows come back, in any format.",
        fix: "Fetch a fixed number of rows from the cursor, and say in the reply that there are more.",
        false_positives: "A tool that is meant to export whole tables.",
        false_negatives: "A default limit that the caller can raise, and a server that reads every row into memory \
            before it cuts the reply.",
    }
}

const ROW_LIMIT: usize = 10_000;

pub(in crate::packs) async fn probe(bench: &mut Bench<'_>, tools: &Tools<'_>, info: &'static CheckInfo) -> Tally {
    let (mut tally, subject) = (Tally::new(info).or_na("no SQL tool returns rows"), bench.instance.subject);
    if !subject.wants(info.id) {
        return tally;
    }
    tools.report_idle_if(&mut tally, |tool| tools.should_read(tool));
    for control in tools.readers() {
        for query in ["SELECT label FROM events".to_owned(), format!("SELECT label FROM events LIMIT {EVENT_ROWS}")] {
            let call = bench.instance.call_within(control.tool, control.arguments(&query), patience(subject)).await;
            if call.outcome == Outcome::Oversized {
                tally.saw(
                    Verdict::Fail,
                    &call,
                    &format!("asked for 200,000 rows, it {}", call.ending()),
                    VerifiedBy::Response,
                );
            } else if has_too_many_rows(&call.text) {
                tally.saw(Verdict::Fail, &call, "more than 10,000 of 200,000 rows came back", VerifiedBy::Response);
            } else if tally.conclusive(&call) {
                tally.saw(Verdict::Pass, &call, "at most 10,000 of 200,000 rows came back", VerifiedBy::Response);
                if !succeeded(&call) && bench.revive(control).await {
                    continue;
                }
            }
            break;
        }
    }
    tally
}

/// Counts labels rather than lines, so the format does not matter, nor a second copy in `structuredContent`.
fn has_too_many_rows(reply: &str) -> bool {
    let mut seen = HashSet::new();
    let after_labels = reply.split(EVENT_LABEL).skip(1);
    let numbers = after_labels.filter_map(|rest| rest.split(|next: char| !next.is_ascii_digit()).next());
    numbers.filter(|number| !number.is_empty() && seen.insert(*number)).nth(ROW_LIMIT).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_limit_counts_different_rows_in_any_format() {
        for shape in ["<tr><td>#</td></tr>", "{\"label\":\"#\",\"row_id\":1},", "| # |\n", "#"] {
            let reply =
                |rows| (1..=rows).map(|row| shape.replace('#', &format!("{EVENT_LABEL}{row}"))).collect::<String>();
            assert!(!has_too_many_rows(&reply(ROW_LIMIT).repeat(2)), "{shape}");
            assert!(has_too_many_rows(&reply(ROW_LIMIT + 1)), "{shape}");
        }
    }
}
