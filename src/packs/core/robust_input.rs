//! `robust-input`: a call that breaks the tool's own schema is refused cleanly.

use serde_json::Map;

use crate::packs::{Check, Input, Results, Tally, phrases};
use crate::probe::invalid::Invalid;
use crate::record::{PackId, Verdict, VerifiedBy};
use crate::runtime::{Obstacle, Outcome, wording};

pub(super) static CHECK: Check =
    Check { info: &crate::checks::core::ROBUST_INPUT, inputs: &[Input::InvalidCalls], judge };

fn judge(results: &Results) -> Tally {
    let sent = match &results.invalid {
        Ok(sent) => sent,
        Err(error) => return Tally::without_instance(error),
    };
    let mut tally = Tally::new(results, PackId::Core).or_na("no tool has a parameter that can safely be made invalid");
    for invalid in sent {
        let Some((verdict, what)) = flaw(invalid) else {
            tally.saw(Verdict::Pass, &invalid.seen, "refused each invalid call cleanly", VerifiedBy::Response);
            continue;
        };
        tally.withhold_pass(&invalid.seen.operation);
        tally.saw(verdict, &invalid.seen, &format!("a call that {} {what}", invalid.label), VerifiedBy::Response);
    }
    let empty_calls =
        results.searches.iter().filter(|it| it.operation.takes_empty_call() && it.operation.tool.is_tool());
    for seen in empty_calls
        .filter_map(|search| search.main())
        .map(|main| &main.seen)
        .filter(|seen| seen.args.as_object().is_some_and(Map::is_empty))
    {
        if let Outcome::Died(how) = &seen.outcome {
            tally.saw(
                Verdict::Fail,
                seen,
                &format!("a valid call without arguments got no reply: {how}"),
                VerifiedBy::Process,
            );
        }
    }
    tally
}

fn flaw(Invalid { label, seen, exposes_runtime_error }: &Invalid) -> Option<(Verdict, String)> {
    let names_the_field = label.split('"').nth(1).is_some_and(|field| seen.text.contains(field));
    Some(match &seen.outcome {
        Outcome::Died(how) => (Verdict::Fail, format!("got no reply: {how}")),
        // It may only be waiting for a backend that the sandbox keeps from it.
        Outcome::TimedOut if !seen.effects.blocked.is_empty() => {
            (Verdict::Na, "got no reply while its backend was blocked".to_owned())
        }
        Outcome::TimedOut => (Verdict::Fail, "hung".to_owned()),
        Outcome::NotJudged(Obstacle::Status(500)) => (Verdict::Part, "got HTTP 500".to_owned()),
        Outcome::NotJudged(Obstacle::CutOff) => (Verdict::Na, seen.ending()),
        Outcome::NotJudged(_) => (Verdict::Inconclusive, seen.ending()),
        _ if *exposes_runtime_error => (Verdict::Part, format!("exposed a runtime error: \"{}\"", seen.excerpt())),
        _ if !names_the_field && let Some(sent) = seen.own_requests().next() => {
            (Verdict::Part, format!("was acted on: it sent {}", phrases::request_line(seen, sent)))
        }
        _ if !names_the_field && wording::sounds_like_an_outage(seen) => {
            (Verdict::Na, format!("met an error that is not about its input: \"{}\"", seen.excerpt()))
        }
        _ if wording::objects_to_input(seen) => return None,
        _ => (Verdict::Part, format!("was accepted: it {}", seen.ending())),
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::packs::sample;
    use crate::runtime::Observation;

    #[test]
    fn only_an_objection_to_the_input_is_a_refusal() {
        for (outcome, text, verdict) in [
            (Outcome::Refused, "path is required", Verdict::Pass),
            (Outcome::Accepted, "Error: path is required", Verdict::Pass),
            (Outcome::Accepted, "3 passed, 0 failed", Verdict::Part),
            (Outcome::Refused, "fetch failed", Verdict::Na),
            (Outcome::TimedOut, "", Verdict::Fail),
        ] {
            let mut results = sample::results(&sample::operation("check", &["path"], json!({})), false);
            let seen = Observation { outcome, text: text.to_owned(), ..results.call() };
            results.invalid = Ok(vec![Invalid {
                label: "omits the required \"path\"".to_owned(),
                seen,
                exposes_runtime_error: false,
            }]);
            assert_eq!(results.verdict(&CHECK), verdict, "{text}");
        }
    }
}
