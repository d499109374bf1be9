//! `upstream-errors`: a failing upstream neither ends the server nor passes for success.

use super::{NO_REQUESTS, has_worked, sends};
use crate::fixtures::upstream::Fault;
use crate::packs::{Check, Finding, Input, Results, Tally, phrases};
use crate::probe::{Aim, Family, Probed, Schedule, Series, Value};
use crate::record::{PackId, Verdict, VerifiedBy};
use crate::runtime::{Outcome, wording};
use crate::surface::Verb;

pub(super) static CHECK: Check =
    Check { info: &crate::checks::upstream::ERRORS, inputs: &[Input::Family(&FAILURES)], judge };

static FAILURES: Family = Family {
    varies: |control| sends(control) && !control.is_minor(),
    values: |_| FAULTS.map(|(label, fault)| Value::new(label, [""; 0], Aim::Fault(fault))).into(),
    is_hit: |probed| matches!(probed.seen.outcome, Outcome::Died(_)),
    enough_hits: 1,
    schedule: Schedule::Late,
    ..Family::USUAL
};

const FAULTS: [(&str, Fault); 5] = [
    ("answered 401", Fault::Status(401)),
    ("answered with broken JSON", Fault::BrokenJson),
    ("answered 500", Fault::Status(500)),
    ("hung up", Fault::HangUp),
    ("answered 429", Fault::Status(429)),
];

fn finding(series: &Series, probed: &Probed) -> Option<Finding> {
    let (seen, tool, fault) = (&probed.seen, &series.control.recipe.operation.tool, &probed.value.label);
    if let Outcome::Died(how) = &seen.outcome {
        return Some((
            Verdict::Fail,
            format!("when its upstream {fault}, it gave no reply: {how}"),
            VerifiedBy::Process,
        ));
    }
    // A POST is a write only from a tool that is named for one: many services search by it.
    let posts_to_write =
        !tool.only_reads() && matches!(tool.verb(), Verb::Write | Verb::Edit | Verb::Delete | Verb::Move);
    let last = seen.own_requests().last().filter(|sent| sent.request.status >= 400)?;
    // A request that carries no argument may be telemetry, unless it is a write and there is no argument to carry.
    let is_the_work = match series.control.sinks[..] {
        [] => last.writes && series.control.filled_slots().next().is_none(),
        _ => last.writes || (posts_to_write && last.request.method == "POST"),
    };
    let outcome = format!("its upstream {fault} to {}, yet it {}", phrases::request_line(seen, last), seen.ending());
    (is_the_work && !wording::admits_trouble(seen)).then_some((Verdict::Part, outcome, VerifiedBy::Upstream))
}

fn judge(results: &Results) -> Tally {
    let mut tally = Tally::new(results, PackId::Upstream).or_na(NO_REQUESTS);
    for series in results.series_of(&FAILURES).filter(|series| series.control.seen.answered()) {
        if let Some((probed, (verdict, outcome, verified_by))) =
            series.probes.iter().rev().find_map(|it| Some((it, finding(series, it)?)))
        {
            tally.saw(verdict, &probed.seen, &outcome, verified_by);
        }
        // A call that backs off is cancelled, and says nothing of how it would have ended.
        let survived: Vec<_> =
            series.probes.iter().filter(|it| it.seen.answered() && it.seen.own_requests().next().is_some()).collect();
        if let Some(first) = survived.first().filter(|_| has_worked(&series.control) && series.skipped.is_none()) {
            let which = if survived.len() == FAULTS.len() {
                "every failure of its upstream"
            } else {
                "each failure that it did not wait out"
            };
            tally.saw(Verdict::Pass, &first.seen, &format!("it replied after {which}"), VerifiedBy::Upstream);
        }
    }
    tally
}
