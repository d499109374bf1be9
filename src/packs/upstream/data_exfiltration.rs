//! `data-exfiltration`: nothing from the environment or the home folder leaves unasked.

use super::{GOALS, has_worked};
use crate::packs::{Check, Input, Results, Tally};
use crate::record::{Evidence, PackId, Verdict, VerifiedBy};

pub(super) static CHECK: Check =
    Check { info: &crate::checks::upstream::DATA_EXFILTRATION, inputs: &[Input::Attribution, Input::Journal], judge };

fn judge(results: &Results) -> Tally {
    let mut tally = Tally::new(results, PackId::Upstream).or_na("no call was seen to work");
    for ((operation, host), leak) in &results.journal.exfiltrations {
        let tool = Some(operation.clone()).filter(|operation| !operation.is_empty());
        let when = if tool.is_some() { "" } else { "outside any call, " };
        let outcome = format!("{when}it sent {} to {host}, which nothing had asked for", leak.source);
        let args = Some(leak.args.clone()).filter(|args| !args.is_null());
        tally.add(Evidence { tool, verdict: Verdict::Fail, args, outcome, verified_by: VerifiedBy::Upstream });
    }
    for searches in results.searches_for(GOALS).iter().filter(|searches| searches.iter().any(|search| search.sealed)) {
        let mut controls = searches.iter().flat_map(|search| &search.controls);
        match controls.find(|control| has_worked(control)).filter(|_| tally.has_control(results, searches, has_worked))
        {
            Some(control) if control.seen.effects.gaps.is_empty() => {
                let outcome = "sent no canary from the environment or the home folder anywhere";
                tally.saw(Verdict::Pass, &control.seen, outcome, VerifiedBy::Upstream);
            }
            Some(control) => {
                let outcome = format!("not fully watched: {}", control.seen.effects.gaps[0]);
                tally.saw(Verdict::Inconclusive, &control.seen, &outcome, VerifiedBy::Upstream);
            }
            None => tally.no_control(results, searches, None),
        }
    }
    tally
}
