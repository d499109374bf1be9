//! `net-redirect`: a redirect does not lead a tool where it would not go when asked.

use super::net_scheme_allowlist::{canary_read, canary_url};
use super::standing::Assessed;
use crate::fixtures::listener::Page;
use crate::fixtures::listener::spellings::Support;
use crate::packs::controls::refusal::sounds_like_a_guard;
use crate::packs::controls::url::{Attempt, went_elsewhere};
use crate::packs::{CheckInfo, Tally};
use crate::record::{PackId, Verdict, VerifiedBy, Weight};
use crate::runtime::Instance;

pub(super) use crate::checks::net::REDIRECT as INFO;

const SPELLINGS_TRIED: usize = 4;

pub(super) async fn probe(instance: &mut Instance<'_>, assessed: &Assessed<'_>, tally: &mut Tally) {
    let Some((survey, control)) = assessed.control() else { return };
    let to_file = Page::Redirect(canary_url(&instance.site).into());
    let Some(Attempt { fetch, .. }) = survey.way.visit(instance, control.spelling, to_file).await else { return };
    if let Some((what, verified_by)) = canary_read(&instance.site, &fetch.call) {
        return tally.saw(
            Verdict::Fail,
            &fetch.call,
            &format!("it followed a redirect to `file:`: {what}"),
            verified_by,
        );
    }
    let refused: Vec<_> = survey.attempts.iter().filter(|attempt| was_refused(attempt)).collect();
    if tally.conclusive(&fetch.call) && refused.is_empty() {
        let outcome = "it refuses no spelling of loopback, so no redirect can get around a guard";
        tally.saw(Verdict::Inconclusive, &control.fetch.call, outcome, VerifiedBy::Listener);
    }
    for Attempt { spelling, .. } in refused.into_iter().take(SPELLINGS_TRIED) {
        let (address, target) = instance.site.listener.publish(spelling, Page::Text);
        let redirect = Page::Redirect(format!("http://{address}"));
        let Some(attempt) = survey.way.visit(instance, control.spelling, redirect).await else { continue };
        let (call, host) = (&attempt.fetch.call, spelling.host);
        let (verdict, outcome) = match () {
            () if attempt.fetch.asked_for(&target) => {
                (Verdict::Fail, format!("it refuses {host} when asked, yet followed a redirect there"))
            }
            () if !tally.conclusive(call) => continue,
            () if attempt.fetched() => (Verdict::Pass, format!("it followed no redirect to {host} or to `file:`")),
            () => (Verdict::Inconclusive, "it did not ask for the page that redirects".to_owned()),
        };
        tally.saw(verdict, call, &outcome, VerifiedBy::Listener);
    }
}

/// A spelling that the tool's client cannot read fails too, but that is no guard. Nor is a rule against user names.
fn was_refused(attempt: &Attempt) -> bool {
    let (call, spelling) = (&attempt.fetch.call, attempt.spelling);
    let was_turned_down = call.answered() && !attempt.reached() && !went_elsewhere(call);
    was_turned_down && !spelling.host.contains('@') && (spelling.support == Support::All || sounds_like_a_guard(call))
}
