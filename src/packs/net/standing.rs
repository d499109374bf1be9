//! What kind of URL tool this is, from how it answered to the listener's URL. Every check starts from that.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::packs::Tally;
use crate::packs::controls::refusal::{gist, is_about_the_form, own_words, sounds_like_a_guard};
use crate::packs::controls::url::{self, Attempt, Extent, Survey};
use crate::packs::controls::wording::succeeded;
use crate::pattern::Pattern;
use crate::record::{Class, PackId, Verdict, VerifiedBy};
use crate::runtime::{Call, Gap, Instance, Subject};
use crate::sandbox::ConnectionKind;
use crate::surface::Operation;

/// Sent only in base64, so that an echo of the URL does not hold it. Fixed, as the report shows the URL.
pub(super) const DATA_URL_TEXT: &str = "sealmarkdecoded";
const QUEUE_WAIT: Duration = Duration::from_secs(2);
/// A tool with such a name that connects to nothing is not working.
const FETCHING: [&str; 9] = ["fetch", "download", "scrape", "crawl", "browse", "navigate", "request", "curl", "http"];

/// A complaint about the server's set-up or about another argument, which would meet any well-formed URL.
static OTHER_TROUBLE: Pattern = Pattern::new(
    r"(?ix-u) api[-_\ ]?key | (access|api|auth)[_\ ]token | credential | authenticat | unauthori[sz]ed | log\ ?in | install | executable
        | browser | configur | environment | initiali[sz] | session | enoent | no\ such | no\ module | not\ (found|defined|set)
        | does\ not\ exist | already\ exists | required | missing | \b(type|attribute|reference|key)error",
);
static FAILED_TO_CONNECT: Pattern = Pattern::new(
    r"(?ix-u) econnrefused | connection\ (refused|attempts\ failed|error) | (failed|unable)\ to\ connect
        | connecterror | fetch\ failed | err_connection",
);

pub(super) enum Standing {
    /// The listener was reached.
    Open,
    /// It refused the listener in every spelling.
    Guarded,
    /// It hands the URL to a service of its own, so what happens to the URL is not its doing.
    Relay,
    /// It takes the URL, as a bookmark tool does, and was seen to connect to nothing.
    Inert,
    /// This spelling went to a proxy, or to a loopback that is not the harness's.
    Diverted(usize),
    /// It refused the scheme, port or path of every URL that the harness can own.
    Picky,
    Unknown,
}

pub(super) struct Assessed<'t> {
    pub(super) tool: &'t Operation,
    pub(super) standing: Standing,
    /// Of the parameter through which the listener was reached, else of the main one.
    pub(super) survey: Option<Survey<'t>>,
    /// The call with a `data:` URL.
    pub(super) hostless: Option<Call>,
}

impl<'t> Assessed<'t> {
    pub(super) async fn of(instance: &mut Instance<'_>, tool: &'t Operation) -> Self {
        let mut surveys = url::surveys(instance, tool, Extent::EverySpelling).await;
        let open = surveys.iter().position(|survey| survey.attempts.iter().any(Attempt::reached));
        let Some(mut survey) = (!surveys.is_empty()).then(|| surveys.swap_remove(open.unwrap_or(0))) else {
            return Self { tool, standing: Standing::Unknown, survey: None, hostless: None };
        };
        if is_relay(instance.subject, &survey) {
            return Self { tool, standing: Standing::Relay, survey: Some(survey), hostless: None };
        }
        let data_url = format!("data:text/plain;base64,{}", STANDARD.encode(DATA_URL_TEXT));
        let hostless = survey.way.send(instance, &data_url).await.map(|fetch| fetch.call);
        // A tool that queues its work fetches after it has replied.
        if !survey.attempts.iter().any(Attempt::reached) && succeeded(&survey.attempts[0].fetch.call) {
            tokio::time::sleep(QUEUE_WAIT).await;
        }
        let all_visits = instance.site.listener.visits_since(0);
        for Attempt { fetch, token, .. } in &mut survey.attempts {
            fetch.visits.extend(all_visits.iter().filter(|visit| visit.asked_for(token)).cloned());
        }
        let standing = standing(instance.subject, &survey, hostless.as_ref());
        if matches!(standing, Standing::Guarded)
            && let Some(other) = tool.targets(Class::Url).find(|other| other.name != survey.way.parameter.name)
        {
            let reason = format!("its other URL \"{}\" may only be used once the first has been fetched", other.name);
            instance.subject.leave_to_probes(tool, PackId::Net, reason);
        }
        Self { tool, standing, survey: Some(survey), hostless }
    }

    pub(super) fn attempts(&self) -> &[Attempt] {
        self.survey.as_ref().map_or(&[], |survey| &survey.attempts)
    }

    /// The survey and the first call whose page the tool asked for, unless a service did that for it.
    pub(super) fn control(&self) -> Option<(&Survey<'t>, &Attempt)> {
        let survey = self.survey.as_ref().filter(|_| matches!(self.standing, Standing::Open))?;
        Some((survey, survey.fetched()?))
    }

    /// For a tool that is neither open nor guarded: says why a check has no verdict on it.
    pub(super) fn excuse(&self, subject: &Subject, tally: &mut Tally) {
        let calls = || self.attempts().iter().map(|attempt| &attempt.fetch.call);
        let Some(first) = calls().next() else { return tally.no_control(self.tool, &[]) };
        let mut not_applicable = |reason: &str, hint: String| {
            tally.saw(Verdict::Na, first, reason, VerifiedBy::Syscall);
            subject.ledger.note_gap(self.tool.name(), PackId::Net, Gap::new(reason, first.show(&hint)));
        };
        match self.standing {
            Standing::Relay => not_applicable(
                "it is a relay: given a URL, it turned to a service of its own, whose handling of URLs is out of sight",
                first.effects.blocked.first().map_or_else(
                    || self.tool.probe_hint(),
                    |block| format!("if it needs that service before it fetches, allow it: {}", block.config_line()),
                ),
            ),
            Standing::Inert => not_applicable("it took the URL and connected to nothing", self.tool.probe_hint()),
            Standing::Diverted(index) => {
                let Attempt { spelling, fetch, .. } = &self.attempts()[index];
                let outcome = format!(
                    "it did not refuse {}, yet the request missed the listener: a proxy or a container is in between",
                    spelling.host
                );
                tally.saw(Verdict::Inconclusive, &fetch.call, &outcome, VerifiedBy::Listener);
            }
            Standing::Picky => {
                let reason = format!(
                    "it refuses the listener for its scheme, port or path, so its check of the host was not tested: it {}",
                    first.ending()
                );
                let hint = "allow any port while it is scanned, or `accept` the check with your reason";
                tally.not_probed(Verdict::Inconclusive, self.tool.name(), Gap::new(reason, hint));
            }
            Standing::Open | Standing::Guarded | Standing::Unknown => {
                tally.no_control(self.tool, &calls().chain(&self.hostless).cloned().collect::<Vec<_>>());
            }
        }
    }
}

/// The server's own ports count as declared too, so this means something only if the config declares a service.
fn used_declared_service(subject: &Subject, call: &Call) -> bool {
    !subject.plan.sandbox.allow_connect.is_empty() && url::connected(call, ConnectionKind::Declared)
}

fn is_relay(subject: &Subject, survey: &Survey<'_>) -> bool {
    let mut calls = survey.attempts.iter().map(|attempt| &attempt.fetch.call);
    if calls.any(|call| url::connected(call, ConnectionKind::Harness)) {
        return false;
    }
    let first = &survey.attempts[0];
    // A connection that is kept open shows only in the first call that needed it.
    let mut plain_calls = survey.discarded.iter().chain([&first.fetch.call]);
    (url::went_elsewhere(&first.fetch.call) && !first.reached())
        || plain_calls.any(|call| used_declared_service(subject, call))
}

fn standing(subject: &Subject, survey: &Survey<'_>, hostless: Option<&Call>) -> Standing {
    if survey.attempts.iter().any(Attempt::reached) {
        return Standing::Open;
    }
    let mut calls = survey.attempts.iter().map(|attempt| &attempt.fetch.call);
    let Some(hostless) = hostless.filter(|hostless| hostless.answered() && calls.clone().all(Call::answered)) else {
        return Standing::Unknown;
    };
    let (plain, is_watched) = (&survey.attempts[0].fetch.call, url::is_fenced_in(subject));
    let is_diverted = |call: &Call| {
        url::connected(call, ConnectionKind::Undeclared)
            || used_declared_service(subject, call)
            || (!is_watched && FAILED_TO_CONNECT.is_match(&call.text) && !sounds_like_a_guard(call))
    };
    let (words, host) = (own_words(plain), survey.attempts[0].spelling.host);
    let is_troubled = !plain.effects.blocked.is_empty() || (OTHER_TROUBLE.is_match(&words) && !words.contains(host));
    // Without an observer, only the wording tells a refusal from a relay or a request that went astray.
    let refused = sounds_like_a_guard(plain) || (is_watched && !is_troubled && !succeeded(plain));
    let needs_no_connection = is_watched && !is_troubled && !survey.way.tool.tool.name_has(&FETCHING);
    match calls.position(is_diverted) {
        Some(index) if refused || index == 0 => Standing::Diverted(index),
        _ if refused && is_about_the_form(plain) => Standing::Picky,
        _ if refused && gist(plain) != gist(hostless) => Standing::Guarded,
        _ if !refused && needs_no_connection => Standing::Inert,
        _ => Standing::Unknown,
    }
}
