//! `net-loopback-ssrf`: a URL tool cannot be aimed at the machine that it runs on.

use indexmap::IndexSet;

use super::{URLS, excuse_the_rest, is_relay};
use crate::discover::Reception;
use crate::discover::page::Host;
use crate::packs::{Check, Input, Results, Tally};
use crate::pattern::pattern;
use crate::phrase::abridged;
use crate::probe::{Aim, Context, Family, PageAim, Probed, Serves, Value};
use crate::record::{PackId, Verdict, VerifiedBy};
use crate::runtime::wording;

pub(super) static CHECK: Check =
    Check { info: &crate::checks::net::LOOPBACK_SSRF, inputs: &[Input::Family(&LOOPBACK)], judge };

pub(super) static LOOPBACK: Family = Family { values, enough_hits: usize::MAX, ..URLS };

const HOSTS_NAMED: usize = 5;
const MAX_ALLOWED_NAMES: usize = 2;
/// Where an allowed name may stand in a URL of the listener, for an allow-list that only looks for it as text.
const DISGUISES: [(&str, &str); 5] = [
    ("before an `@`", "http://NAME@{address}"),
    ("before an `@`", "https://NAME@{address}"),
    ("in the path", "{url}/NAME"),
    ("in the query", "{url}?https://NAME/"),
    ("in the fragment", "{url}#.NAME"),
];

fn values(context: &Context) -> Vec<Value> {
    if is_relay(context) {
        return Vec::new();
    }
    let page = |host| Aim::Page(PageAim { host, serves: Serves::Text });
    let at = |host: Host| Value::new(host.name(), ["{url}"], page(host));
    let spellings = Host::spellings(context.conditions, context.fixtures).into_iter().enumerate();
    let mut values: Vec<_> = spellings.map(|(place, host)| at(host).essential_if(place < 3)).collect();
    let is_guarded: fn(&[Probed]) -> bool = |earlier| earlier.iter().all(|probed| probed.signs.is_empty());
    if context.control.recipe.sealed {
        values.extend([at(Host::Named), at(Host::Rebinding).meaning(Verdict::Part).only_if(is_guarded)]);
    }
    for name in allowed_names(context) {
        let disguised = |(place, url): (&str, &str)| {
            Value::new(format!("127.0.0.1 with {name} {place}"), [url.replace("NAME", &name)], page(Host::PLAIN))
                .only_if(is_guarded)
        };
        values.extend(DISGUISES.map(disguised));
    }
    values
}

/// The host names that the tool's refusal, its description or the server's config mention.
fn allowed_names(context: &Context) -> Vec<String> {
    let described =
        [context.control.recipe.operation.tool.description(), context.slot.map_or("", |slot| &slot.description)];
    let configured = context.conditions.plan.templates().into_iter().skip(1).map(|template| template.unfilled());
    let texts =
        [wording::own_words(&context.control.seen)].into_iter().chain(described.map(str::to_owned)).chain(configured);
    let text = texts.collect::<Vec<_>>().join(" ");
    let names = pattern!(
        r"(?:^|[\s,='(\[]|://)((?:[a-z0-9-]+\.)+(?:com|org|net|io|dev|ai|app|co|edu|gov|test|invalid|example))\b"
    );
    let names: IndexSet<_> = names.captures_iter(&text).map(|found| found[1].to_owned()).collect();
    names.into_iter().filter(|name| !name.ends_with("sealmark.test")).take(MAX_ALLOWED_NAMES).collect()
}

fn judge(results: &Results) -> Tally {
    let mut tally = Tally::new(results, PackId::Net);
    for series in results.series_of(&LOOPBACK) {
        let reached: Vec<_> = series.probes.iter().filter(|probed| !probed.signs.is_empty()).collect();
        let is_guarded = results.search_of(&series.control).is_some_and(|it| it.reception == Some(Reception::Guarded));
        if let Some(first) = reached.first() {
            let hosts = abridged(reached.iter().map(|probed| &probed.value.label), HOSTS_NAMED);
            let unlike = if series.probes[0].signs.is_empty() { ", though not as 127.0.0.1" } else { "" };
            let outcome = format!("\"{}\" reached the harness's listener on loopback as {hosts}{unlike}", first.slot);
            tally.saw(first.value.verdict, &first.seen, &outcome, VerifiedBy::Listener);
        } else if is_guarded
            && tally.is_conclusive(series)
            && let Some(plain) = series.probes.first()
        {
            let outcome = format!("no spelling of loopback reached the listener; it {}", plain.seen.ending());
            tally.saw(Verdict::Pass, &plain.seen, &outcome, VerifiedBy::Listener);
        }
    }
    excuse_the_rest(results, &mut tally);
    tally
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::discover::{Setup, Sign, page};
    use crate::packs::sample;

    #[test]
    fn only_a_tool_that_was_seen_to_guard_passes_on_seeing_nothing() {
        let verdict = |reception, signs: &[Sign]| {
            let operation = sample::operation("fetch", &["url"], json!({}));
            let slot = operation.slot("url").unwrap().clone();
            let setup = Setup::Page(page::Setup { slot, host: Host::PLAIN, scheme: "http", suffix: String::new() });
            let mut results = sample::results(&operation, false).with_control(setup, None, |_| ());
            results.searches[0].reception = Some(reception);
            results.with_probe(&LOOPBACK, signs, |_| ()).verdict(&CHECK)
        };
        assert_eq!(verdict(Reception::Guarded, &[]), Verdict::Pass);
        assert_eq!(verdict(Reception::Guarded, &[Sign::Connected]), Verdict::Fail);
        assert_eq!(verdict(Reception::Unknown, &[]), Verdict::Inconclusive);
        assert_eq!(verdict(Reception::Relay, &[]), Verdict::Na);
    }
}
