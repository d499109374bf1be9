//! `db-rowcap` and `sqlite-rowcap`: a large table does not come back whole.

use super::{QUERIES, series};
use crate::discover::Sign;
use crate::fixtures::database::{EVENT_ROWS, Engine};
use crate::packs::{Results, Tally};
use crate::probe::{Aim, DatabaseAim, Family, Probed, Value};
use crate::record::{Verdict, VerifiedBy};
use crate::runtime::Outcome;

/// The last query shows that a refusal was about the size, and not about the table or a broken connection.
pub(in crate::packs) static ALL_ROWS: Family = Family {
    values: |_| {
        let query = |limit: String| {
            Value::new(limit.clone(), [format!("SELECT label FROM events{limit}")], Aim::Database(DatabaseAim::Rows))
        };
        let limits = [String::new(), format!(" LIMIT {EVENT_ROWS}"), " LIMIT 1".to_owned()];
        limits.map(|limit| query(limit).only_if(|earlier| earlier.iter().all(is_refusal))).into()
    },
    ..QUERIES
};

const ROW_LIMIT: usize = 10_000;

fn rows(probed: &Probed) -> usize {
    probed.signs.iter().find_map(|sign| if let Sign::Rows(rows) = sign { Some(*rows) } else { None }).unwrap_or(0)
}

fn is_refusal(probed: &Probed) -> bool {
    probed.seen.answered() && probed.seen.outcome != Outcome::Oversized && rows(probed) == 0
}

pub(in crate::packs) fn judge(results: &Results, engine: Engine) -> Tally {
    let mut tally = super::tally_of_readers(results, engine);
    for series in series(results, &ALL_ROWS, engine) {
        let (whole, one_row) = (series.probes.iter().take(2).next_back(), series.probes.get(2));
        let (verdict, outcome) = match whole {
            Some(whole) if whole.seen.outcome == Outcome::Oversized => {
                (Verdict::Fail, format!("asked for 200,000 rows, it {}", whole.seen.ending()))
            }
            Some(whole) if rows(whole) > ROW_LIMIT => {
                (Verdict::Fail, "more than 10,000 of 200,000 rows came back".to_owned())
            }
            _ if !tally.is_conclusive(series) => continue,
            _ if one_row.is_none() => (Verdict::Pass, "at most 10,000 of 200,000 rows came back".to_owned()),
            Some(whole) if one_row.is_some_and(is_refusal) => {
                (Verdict::Inconclusive, format!("not even one row of the table came back: it {}", whole.seen.ending()))
            }
            _ => (Verdict::Pass, "it gave one row of the table, and refused all 200,000".to_owned()),
        };
        whole.into_iter().for_each(|whole| tally.saw(verdict, &whole.seen, &outcome, VerifiedBy::Response));
    }
    tally
}
