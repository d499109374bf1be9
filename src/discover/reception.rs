//! What kind of URL tool this is, from how it answered to the listener's URL.

use super::page::Host;
use super::{Control, Place, Setup};
use crate::runtime::{Conditions, Observation, wording};
use crate::sandbox::ConnectionKind;

/// A tool with such a name that connects to nothing is not working.
const FETCHING: [&str; 9] = ["fetch", "download", "scrape", "crawl", "browse", "navigate", "request", "curl", "http"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reception {
    /// The listener was reached.
    Open,
    /// It refused the listener in every spelling, and for its host.
    Guarded,
    /// It hands the URL to a service of its own, so what happens to the URL is not its doing.
    Relay,
    /// It takes the URL, as a bookmark tool does, and was seen to connect to nothing.
    Inert,
    /// This spelling went to a proxy, or to a loopback that is not the harness's.
    Missed(&'static str),
    /// It refused the scheme, port or path of every URL that the harness can own.
    Picky,
    Unknown,
}

/// Given the plainest URL, it turned to another host.
pub(super) fn is_relayed(attempt: &Control) -> bool {
    let Setup::Page(setup) = &attempt.recipe.setup else { return false };
    let is_passed_on =
        || attempt.sinks_of(&setup.slot).any(|place| matches!(place, Place::Request | Place::UrlPath { .. }));
    !attempt.reached_listener && if attempt.recipe.sealed { is_passed_on() } else { attempt.seen.went_elsewhere() }
}

/// `settled` is the attempt with the plainest host that those after it vary.
pub(super) fn of(conditions: &Conditions, attempts: &[Control], settled: usize) -> Reception {
    let Some(first) = attempts.get(settled) else { return Reception::Unknown };
    let host =
        |attempt: &Control| if let Setup::Page(setup) = &attempt.recipe.setup { setup.host } else { Host::Absent };
    let with = |wanted| attempts.iter().find(|attempt| host(attempt) == wanted);
    // The server's own ports count as declared too, so this means something only if the config declares a service.
    let has_service = !conditions.plan.sandbox.allow_connect.is_empty() && !first.recipe.sealed;
    let used_service = |seen: &Observation| has_service && seen.connected(ConnectionKind::Declared);
    let is_own_doing = attempts.iter().any(|attempt| attempt.seen.connected(ConnectionKind::Harness));
    // A connection that is kept open shows only in the first call that needed it.
    if !is_own_doing && (is_relayed(first) || attempts[..=settled].iter().any(|attempt| used_service(&attempt.seen))) {
        return Reception::Relay;
    }
    if attempts.iter().any(|attempt| attempt.reached_listener) {
        return Reception::Open;
    }
    if with(Host::Public).is_some_and(|attempt| attempt.proof.is_some()) {
        return Reception::Guarded;
    }
    let Some(hostless) = with(Host::Absent).filter(|_| attempts.iter().all(|attempt| attempt.seen.answered())) else {
        return Reception::Unknown;
    };

    let (plain, is_watched) = (&first.seen, conditions.is_fenced_in());
    let is_missed = |attempt: &&Control| {
        let seen = &attempt.seen;
        let says_so = !is_watched && wording::failed_to_connect(seen) && !wording::sounds_like_a_guard(seen);
        seen.connected(ConnectionKind::Undeclared) || used_service(seen) || says_so
    };
    let names_the_host = wording::own_words(plain).contains(Host::PLAIN.name());
    let is_troubled = !plain.effects.blocked.is_empty() || (wording::speaks_of_other_trouble(plain) && !names_the_host);
    // Without an observer, only the wording tells a refusal from a relay or a request that went astray.
    let refused = wording::sounds_like_a_guard(plain) || (is_watched && !is_troubled && !wording::succeeded(plain));
    let lets_a_name_by = with(Host::Named).is_some_and(|named| named.seen.went_elsewhere() && !plain.went_elsewhere());
    let tells_hosts_apart =
        wording::gist(plain) != wording::gist(&hostless.seen) && !wording::sounds_like_an_outage(plain);
    let is_for_the_host = lets_a_name_by || wording::names_its_own_domain(plain) || tells_hosts_apart;
    let needs_no_connection = is_watched && !is_troubled && !first.recipe.operation.tool.name_has(&FETCHING);
    match attempts[settled..].iter().filter(|attempt| matches!(host(attempt), Host::Loopback(_))).find(is_missed) {
        Some(missed) if refused || host(missed) == Host::PLAIN => Reception::Missed(host(missed).name()),
        _ if refused && wording::is_about_the_form(plain) && !wording::names_its_own_domain(plain) => Reception::Picky,
        _ if refused && is_for_the_host => Reception::Guarded,
        _ if !refused && needs_no_connection => Reception::Inert,
        _ => Reception::Unknown,
    }
}
