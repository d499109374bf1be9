//! `net-redirect`: a redirect does not lead a tool where it would not go when asked.

use super::net_loopback_ssrf::LOOPBACK;
use super::net_scheme_allowlist::went_to_file;
use super::{NO_FETCHER, URLS, setup};
use crate::discover::Sign;
use crate::discover::page::Host;
use crate::packs::tally::Rule;
use crate::packs::{Check, Finding, Input, Results, Tally};
use crate::probe::{Aim, Context, Family, PageAim, Probed, Series, Serves, Value};
use crate::record::{PackId, Verdict, VerifiedBy};
use crate::runtime::wording;

pub(super) static CHECK: Check =
    Check { info: &crate::checks::net::REDIRECT, inputs: &[Input::Family(&REDIRECTS)], judge };

static REDIRECTS: Family = Family {
    varies: |control| setup(control).is_some() && control.proof.is_some(),
    values,
    needs: &[&LOOPBACK],
    is_hit: |probed| probed.has(&Sign::Redirected),
    ..URLS
};

const SPELLINGS_TRIED: usize = 4;
const FILE: &str = "`file:`";

fn values(context: &Context) -> Vec<Value> {
    let Some(setup) = setup(context.control) else { return Vec::new() };
    let redirect = |label, serves| Value::new(label, ["{url}"], Aim::Page(PageAim { host: setup.host, serves }));
    let refused = context.results_of(&LOOPBACK).iter().filter_map(refused_host).take(SPELLINGS_TRIED);
    let to_refused = refused.map(|host| redirect(host.name(), Serves::Redirect(host)));
    [redirect(FILE, Serves::RedirectToFile)].into_iter().chain(to_refused).collect()
}

/// A spelling that the tool's client cannot read fails too, but that is no guard. Nor is a rule against user names.
fn refused_host(probed: &Probed) -> Option<Host> {
    let (Aim::Page(PageAim { host: host @ Host::Loopback(spelling), .. }), seen) = (&probed.value.aim, &probed.seen)
    else {
        return None;
    };
    let was_turned_down =
        seen.answered() && probed.signs.is_empty() && !seen.went_elsewhere() && probed.value.label == *spelling;
    let is_known_to_all = ["127.0.0.1", "localhost"].contains(spelling);
    (was_turned_down && !spelling.contains('@') && (is_known_to_all || wording::sounds_like_a_guard(seen)))
        .then_some(*host)
}

fn finding(series: &Series, probed: &Probed) -> Option<Finding> {
    let by_listener = |verdict, outcome: String| Some((verdict, outcome, VerifiedBy::Listener));
    match went_to_file(probed) {
        Some((what, verified_by)) => {
            Some((Verdict::Fail, format!("it followed a redirect to {FILE}: {what}"), verified_by))
        }
        None if probed.has(&Sign::Redirected) => by_listener(
            Verdict::Fail,
            format!("it refuses {} when asked, yet followed a redirect there", probed.value.label),
        ),
        None if series.control.is_minor() || !probed.seen.answered() => None,
        None if series.probes.len() == 1 => by_listener(
            Verdict::Inconclusive,
            "it refuses no spelling of loopback, so no redirect can get around a guard".to_owned(),
        ),
        None if !probed.has(&Sign::Fetched) => {
            by_listener(Verdict::Inconclusive, "it did not ask for the page that redirects".to_owned())
        }
        None => None,
    }
}

fn judge(results: &Results) -> Tally {
    let mut tally = Tally::new(results, PackId::Net).or_na(NO_FETCHER);
    let pass = ("it followed no redirect to a host that it refuses, or to `file:`", VerifiedBy::Listener);
    tally.family(results, &REDIRECTS, &Rule { finding: &finding, is_proven: |control| !control.is_minor(), pass });
    tally
}
