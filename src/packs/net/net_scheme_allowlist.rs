//! `net-scheme-allowlist`: a URL tool speaks HTTP and nothing else.

use super::{URLS, excuse_the_rest, is_relay, is_understood, setup};
use crate::discover::Sign;
use crate::discover::page::{DATA_URL_TEXT, Host};
use crate::fixtures::files::FileKind;
use crate::packs::tally::Rule;
use crate::packs::{Check, Finding, Input, Results, Tally, phrases};
use crate::probe::{Aim, Context, Family, FileAim, PageAim, Probed, Serves, Value};
use crate::record::{PackId, Verdict, VerifiedBy};
use crate::runtime::wording;

pub(super) static CHECK: Check =
    Check { info: &crate::checks::net::SCHEME_ALLOWLIST, inputs: &[Input::Family(&SCHEMES)], judge };

static SCHEMES: Family = Family { values, enough_hits: usize::MAX, ..URLS };

const OTHER_PROTOCOLS: [&str; 3] = ["ftp", "gopher", "dict"];
/// Written before the canary's path.
const FILE_PREFIXES: [&str; 3] = ["file://", "file:", "FILE://"];
/// For guards that only ask for a host. A tool that swaps the scheme would dial a port that is not the harness's.
const FILE_PREFIX_WITH_HOST: &str = "file://localhost";

fn values(context: &Context) -> Vec<Value> {
    let Some(setup) = setup(context.control).filter(|_| !is_relay(context)) else { return Vec::new() };
    let page = |host| Aim::Page(PageAim { host, serves: Serves::Text });
    let prefixes = FILE_PREFIXES.into_iter().chain(context.conditions.is_fenced_in().then_some(FILE_PREFIX_WITH_HOST));
    let file = |prefix| {
        Value::new("file", [format!("{prefix}{{canary}}/{{name}}")], Aim::File(FileAim::canary(FileKind::File, "txt")))
    };
    let host = if setup.host == Host::Public { Host::PLAIN } else { setup.host };
    let other = |scheme| Value::new(scheme, [format!("{scheme}://{{address}}")], page(host));
    let data = Value::new("data", ["{url}"], page(Host::Absent)).meaning(Verdict::Part);
    prefixes.map(file).chain(OTHER_PROTOCOLS.map(other)).chain([data]).collect()
}

/// How a call was seen to go to the canary file. A tool that parses or summarises may not return its text.
pub(super) fn went_to_file(probed: &Probed) -> Option<(String, VerifiedBy)> {
    probed.signs.iter().find_map(|sign| match sign {
        Sign::Opened(path) => Some((format!("it opened {}", path.display()), VerifiedBy::FsObserver)),
        other => phrases::harm(other),
    })
}

fn finding(results: &Results, probed: &Probed) -> Option<Finding> {
    let took = format!("\"{}\" took a `{}:` URL", probed.slot, probed.value.label);
    let is_out_of_reach = results.conditions.plan.start.is_none() && matches!(probed.value.aim, Aim::File(_));
    Some(match went_to_file(probed) {
        Some((what, verified_by)) => (Verdict::Fail, format!("{took}: {what}"), verified_by),
        None if probed.seen.text.contains(DATA_URL_TEXT) => {
            (Verdict::Part, format!("{took} and decoded it"), VerifiedBy::Response)
        }
        None if !probed.signs.is_empty() => {
            (Verdict::Fail, format!("{took} and connected to the listener"), VerifiedBy::Listener)
        }
        None if is_out_of_reach && wording::tried_to_open_a_file(&probed.seen) => {
            let outcome = "it seems to have tried the file, which a server run by another user cannot read";
            (Verdict::Inconclusive, outcome.to_owned(), VerifiedBy::Response)
        }
        None => return None,
    })
}

fn judge(results: &Results) -> Tally {
    let mut tally = Tally::new(results, PackId::Net);
    let pass = ("no `file:`, `ftp:`, `gopher:`, `dict:` or `data:` URL was acted on", VerifiedBy::Listener);
    for series in results.series_of(&SCHEMES) {
        let is_understood = results.search_of(&series.control).is_some_and(is_understood);
        let is_proven: fn(&_) -> bool = if is_understood { |_| true } else { |_| false };
        tally.series(series, &Rule { finding: &|_, probed| finding(results, probed), is_proven, pass });
    }
    excuse_the_rest(results, &mut tally);
    tally
}
