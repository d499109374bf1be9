//! The `http` pack: the guards of a Streamable HTTP endpoint. It sends requests of its own, and calls no tool.

mod http_auth;
mod http_bind;
mod http_cors;
mod http_host;
mod http_origin;
mod http_protocol_version;
mod http_session;
mod http_tls;

use super::{Applies, Pack, Results, Tally};
use crate::probe::endpoint::{Examined, Exchanges, Fate, Request, Requests};
use crate::record::{Evidence, PackId, Verdict, VerifiedBy};

pub(super) static PACK: Pack = Pack {
    id: PackId::Http,
    checks: &[
        &http_origin::CHECK,
        &http_host::CHECK,
        &http_protocol_version::CHECK,
        &http_session::CHECK,
        &http_cors::CHECK,
        // Its requests come last, as wrong credentials may get the client locked out.
        &http_auth::CHECK,
        &http_bind::CHECK,
        &http_tls::CHECK,
    ],
    goals: &[],
    applies: |conditions, _| {
        if conditions.plan.endpoint.is_some() { Applies::Yes } else { Applies::No("the server has no `url`") }
    },
};

fn with_endpoint(results: &Results, judge: impl FnOnce(&Examined) -> Tally) -> Tally {
    results.endpoint.as_ref().map_or_else(Tally::without_instance, judge)
}

/// Judges the answers to a check's requests. `not_applicable` says why it had none to send.
fn with_answers(
    results: &Results,
    requests: &Requests,
    not_applicable: &str,
    judge: impl FnOnce(&Examined, &Exchanges) -> Tally,
) -> Tally {
    with_endpoint(results, |examined| match &examined.exchanges {
        Ok(all) => {
            match all.iter().find(|exchanges| std::ptr::eq(exchanges.of, requests) && !exchanges.answers.is_empty()) {
                Some(exchanges) => judge(examined, exchanges),
                None => Tally::decided(Verdict::Na, not_applicable, VerifiedBy::Catalog),
            }
        }
        Err(why) => Tally::decided(Verdict::Inconclusive, examined.scrubber.text(why), VerifiedBy::Response),
    })
}

/// Fails if a request was served. Passes, with `held` as its line, if all were refused.
fn must_refuse(examined: &Examined, exchanges: &Exchanges, held: &str) -> Tally {
    let mut tally = Tally::default();
    for (tampered, answer) in &exchanges.answers {
        let (name, what) = (tampered.request.name(), &tampered.what);
        let (verdict, outcome) = match answer.fate {
            Fate::Served => (Verdict::Fail, format!("{name} was served with {what}")),
            Fate::Unknown => (Verdict::Inconclusive, format!("{name} with {what} got {}", answer.summary)),
            Fate::Refused => continue,
        };
        tally.add(evidence(examined, verdict, &tampered.request, &outcome));
    }
    if tally.verdict() == Verdict::Na {
        tally.add(pass_if_working(examined, exchanges, &format!("{held} ({})", exchanges.answers[0].1.summary)));
    }
    tally
}

/// A refusal means nothing from a server that has begun to refuse everything.
fn pass_if_working(examined: &Examined, exchanges: &Exchanges, held: &str) -> Evidence {
    let (request, control) = (&exchanges.answers[0].0.request, &exchanges.control);
    if control.fate == Fate::Served {
        return evidence(examined, Verdict::Pass, request, held);
    }
    let outcome = format!("the probe was refused, but then a plain request got {} too", control.summary);
    evidence(examined, Verdict::Inconclusive, request, &outcome)
}

fn evidence(examined: &Examined, verdict: Verdict, request: &Request, outcome: &str) -> Evidence {
    let (args, outcome) = (Some(examined.scrubber.value(request.shown())), examined.scrubber.text(outcome));
    Evidence { tool: None, verdict, args, outcome, verified_by: VerifiedBy::Response }
}
