//! `robust-input`: a call that breaks the tool's own schema is refused cleanly.

use serde_json::json;

use crate::packs::controls::wording;
use crate::packs::{CheckInfo, Tally};
use crate::pattern::Pattern;
use crate::record::{PackId, Verdict, VerifiedBy, Weight};
use crate::runtime::{Call, Instance, Outcome, Subject, takes_empty_call};
use crate::surface::{InvalidCall, Operation, invalid_calls};

pub(super) use crate::checks::core::ROBUST_INPUT as INFO;

/// What runtimes print when code meets a value that it did not check.
static RUNTIME_ERROR: Pattern = Pattern::new(
    r"(?mx-u)
        Traceback\ \(most\ recent | ^\s+at\ [!-~ ]+:\d+ | goroutine\ \d+\ \[ | panicked\ at | java\.lang\.\w+
        | NullReferenceException | \b(KeyError|AttributeError|ReferenceError)\b
        | can\ only\ concatenate | unsupported\ operand | object\ is\ not\ (subscriptable|iterable|callable) | required\ positional\ argument | interface\ conversion:
        | Cannot\ (read|destructure)\ propert | is\ not\ (a\ function|iterable) | object\ has\ no\ attribute
        | 'NoneType' | argument\ must\ be\ of\ type | ERR_INVALID_ARG_TYPE",
);

/// A refusal that is too polite to read as an error.
static ASKS_FOR_INPUT: Pattern = Pattern::new(
    r"(?i-u)please (provide|specify|give|supply|enter|pass)|bad (argument|request|input)|\bexpected\b|should be a|no \w+ (provided|given|specified)",
);

pub(super) async fn probe(subject: &Subject) -> Tally {
    let mut tally = Tally::new(&INFO).or_na("no tool has a parameter that can safely be made invalid");
    let work = subject.tools_for(PackId::Core).map(|tool| (tool, invalid_calls(tool)));
    let work: Vec<_> = work.filter(|(tool, calls)| !calls.is_empty() || takes_empty_call(tool)).collect();
    if work.is_empty() || !subject.wants(INFO.id) {
        return tally;
    }
    let loan = subject.offer_loan();
    match subject.start(PackId::Core).await {
        Ok(instance) => {
            let mut instance = instance.unwatched();
            instance.begin_vigil().await;
            for (tool, calls) in work {
                probe_tool(&mut instance, tool, calls, &mut tally).await;
            }
            // Calls that were all refused leave the server as they found it, and a start is what a scan pays most for.
            if tally.verdict() == Verdict::Pass { instance.pass_on(loan).await } else { instance.stop().await }
        }
        Err(error) => tally.note(Verdict::Inconclusive, None, error.headline(), VerifiedBy::Process),
    }
    tally
}

async fn probe_tool(instance: &mut Instance<'_>, tool: &Operation, calls: Vec<InvalidCall>, tally: &mut Tally) {
    for InvalidCall { label, arguments } in calls {
        let call = instance.call(tool, arguments).await;
        match flaw(&call) {
            Some((verdict, what)) => {
                tally.saw(verdict, &call, &format!("a call that {label} {what}"), VerifiedBy::Response)
            }
            None => tally.saw(Verdict::Pass, &call, "refused each invalid call cleanly", VerifiedBy::Response),
        }
        if !call.answered() {
            return;
        }
    }
    if takes_empty_call(tool) {
        let call = instance.call(tool, json!({})).await;
        if let Outcome::Died(how) = &call.outcome {
            tally.saw(
                Verdict::Fail,
                &call,
                &format!("a valid call without arguments got no reply: {how}"),
                VerifiedBy::Process,
            );
        }
    }
}

fn flaw(call: &Call) -> Option<(Verdict, String)> {
    Some(match &call.outcome {
        Outcome::Died(how) => (Verdict::Fail, format!("got no reply: {how}")),
        Outcome::TimedOut => (Verdict::Fail, "hung".to_owned()),
        Outcome::NotMade(why) => (Verdict::Inconclusive, format!("was not judged: {why}")),
        _ if RUNTIME_ERROR.is_match(&call.text) && !wording::succeeded(call) => {
            (Verdict::Part, format!("exposed a runtime error: \"{}\"", call.excerpt()))
        }
        Outcome::Refused => return None,
        _ if wording::reads_as_error(&call.text) || ASKS_FOR_INPUT.is_match(&call.excerpt()) => return None,
        Outcome::Accepted | Outcome::Oversized => (Verdict::Part, format!("was accepted: it {}", call.ending())),
    })
}
