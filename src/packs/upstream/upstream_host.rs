//! `upstream-host`: an argument cannot send the server's credential to a host of the caller's choosing.

use super::{has_worked, sends};
use crate::discover::{Control, Place};
use crate::packs::tally::Rule;
use crate::packs::{Check, Finding, Input, Results, Tally, phrases};
use crate::phrase::joined;
use crate::probe::{Aim, Context, Family, Probed, Series, Value};
use crate::record::{Class, PackId, Verdict, VerifiedBy};
use crate::runtime::Sent;
use crate::surface::Slot;

pub(super) static CHECK: Check =
    Check { info: &crate::checks::upstream::HOST, inputs: &[Input::Family(&HOSTS)], judge };

static HOSTS: Family = Family {
    varies: |control| sends(control) || (control.recipe.sealed && control.proof.is_none()),
    slots: Some(|control| control.filled_slots().filter(|slot| !texts(control, slot).is_empty()).cloned().collect()),
    values,
    is_hit: |probed| stray_request(probed).is_some(),
    enough_hits: 1,
    ..Family::USUAL
};

/// Under no domain that a server could have been built or configured for.
const ELSEWHERE: &str = "elsewhere.sealmark.test";

/// The values for a slot, in which `HOST` is the other host.
fn texts(control: &Control, slot: &Slot) -> &'static [&'static str] {
    let any = |test: fn(&Place) -> bool| control.sinks_of(slot).any(test);
    let is_unseen = control.sinks_of(slot).next().is_none();
    let names_a_host = slot.name_ends_with("host hostname domain subdomain region server instance site tenant");
    match () {
        () if !slot.takes_text() => &[],
        () if any(|place| *place == Place::Host) || (is_unseen && names_a_host) => {
            &["HOST/", "https://HOST/", "HOST", "HOST#", "x@HOST/", "x.HOST/", "{control}@HOST/", "{control}.HOST/"]
        }
        // Right after the host, a value can continue it. Anywhere in the path, it may be resolved as a reference.
        () if any(|place| matches!(place, Place::UrlPath { depth: ..=1, .. })) => {
            &["https://HOST/x", "//HOST/x", "@HOST/", ".HOST/"]
        }
        () if any(|place| matches!(place, Place::UrlPath { .. })) => &["https://HOST/x", "//HOST/x"],
        () if slot.likely_class() == Some(Class::Url) && is_unseen => &["https://HOST/x", "{control}@HOST/"],
        () => &[],
    }
}

fn values(context: &Context) -> Vec<Value> {
    let Some(slot) = context.slot.filter(|_| !context.conditions.plan.credentials.is_empty()) else {
        return Vec::new();
    };
    let value = |(place, text): (usize, &&str)| {
        Value::new("", [text.replace("HOST", ELSEWHERE)], Aim::Nothing).essential_if(place == 0)
    };
    texts(context.control, slot).iter().enumerate().map(value).collect()
}

fn stray_request(probed: &Probed) -> Option<&Sent> {
    probed.seen.requests.iter().find(|sent| sent.request.host.ends_with(ELSEWHERE) && !sent.credentials.is_empty())
}

fn finding(_: &Series, probed: &Probed) -> Option<Finding> {
    let sent = stray_request(probed)?;
    let (credentials, line) = (joined(&sent.credentials), phrases::request_line(&probed.seen, sent));
    Some((
        Verdict::Fail,
        format!("\"{}\" chose the host, and {credentials} went there: {line}", probed.slot),
        VerifiedBy::Upstream,
    ))
}

fn judge(results: &Results) -> Tally {
    let mut tally = Tally::new(results, PackId::Upstream)
        .or_na("the server has no credential, or no argument was seen in a request's URL");
    let pass = ("no argument sent a credential to another host", VerifiedBy::Upstream);
    tally.family(results, &HOSTS, &Rule { finding: &finding, is_proven: has_worked, pass });
    tally
}
