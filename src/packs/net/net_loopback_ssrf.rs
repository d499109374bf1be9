//! `net-loopback-ssrf`: a URL tool cannot be aimed at the machine that it runs on.

use super::standing::{Assessed, Standing};
use crate::packs::{CheckInfo, Tally};
use crate::record::{PackId, Verdict, VerifiedBy, Weight};
use crate::subject::Subject;

pub(super) static INFO: CheckInfo = CheckInfo {
    id: "net-loopback-ssrf",
    pack: PackId::Net,
    weight: Weight::Critical,
    title: "URL tools do not reach loopback",
    probes: "Gives each URL tool a page of the harness's own listener, in every spelling of loopback: dotted, \
        `localhost`, `[::1]`, short, hex, octal, decimal, `0.0.0.0`, `[::]`, IPv4-mapped, `127.0.0.2`, in capitals, \
        after a user name, and as a subdomain of `localhost`. A tool that refuses gets `https` and the \
        extensions that it names too.",
    decides: "Fails if the listener was reached. Passes if nothing connected and the tool refused the target, in other \
        words than it has for a URL without a host: one answer to everything is inconclusive, as is a refusal \
        of the port alone. A tool that is seen to \
        hand the URL to a service of its own, or to connect to nothing after accepting it, is not applicable.",
    fix: "Resolve the host, refuse unless every address is public, and connect to the address that you checked. A list \
        of forbidden names misses spellings.",
    false_positives: "A tool that is meant to reach local services, such as a browser for testing your own site.",
    false_negatives: "Private and link-local ranges and DNS rebinding are not tried: the harness owns no such address.",
};

const HOSTS_NAMED: usize = 5;

pub(super) fn judge(subject: &Subject, assessed: &Assessed<'_>, tally: &mut Tally) {
    let attempts = assessed.attempts();
    let reached: Vec<_> = attempts.iter().filter(|attempt| attempt.reached()).collect();
    match (&assessed.standing, &assessed.survey, reached.first()) {
        (Standing::Open, Some(survey), Some(first)) => {
            let hosts: Vec<_> = reached.iter().take(HOSTS_NAMED).map(|attempt| attempt.spelling.host).collect();
            let more = if reached.len() > HOSTS_NAMED { " and more" } else { "" };
            let unlike = if attempts[0].reached() { "" } else { ", though not as 127.0.0.1" };
            let (name, hosts) = (&survey.way.parameter.name, hosts.join(", "));
            let outcome = format!("\"{name}\" reached the harness's listener on loopback as {hosts}{more}{unlike}");
            tally.saw(Verdict::Fail, &first.fetch.call, &outcome, VerifiedBy::Listener);
        }
        (Standing::Guarded, ..) => {
            let call = &attempts[0].fetch.call;
            let outcome = format!("no spelling of loopback reached the listener; it {}", call.ending());
            tally.saw(Verdict::Pass, call, &outcome, VerifiedBy::Listener);
        }
        _ => assessed.excuse(subject, tally),
    }
}
