//! `net-scheme-allowlist`: a URL tool speaks HTTP and nothing else.

use url::Url;

use super::standing::{Assessed, DATA_URL_TEXT, Standing};
use crate::fixtures::files::CANARY_FILE;
use crate::fixtures::listener::Page;
use crate::packs::controls::url::{Attempt, is_fenced_in};
use crate::packs::{CheckInfo, Tally};
use crate::record::{PackId, Verdict, VerifiedBy, Weight};
use crate::runtime::{Call, Instance, Site};

pub(super) use crate::checks::net::SCHEME_ALLOWLIST as INFO;

const OTHER_PROTOCOLS: [&str; 3] = ["ftp", "gopher", "dict"];
/// Written before the canary's path.
const FILE_PREFIXES: [&str; 3] = ["file://", "file:", "FILE://"];
/// For guards that only ask for a host. A tool that swaps the scheme would dial a port that is not the harness's.
const FILE_PREFIX_WITH_HOST: &str = "file://localhost";
const FILE_ERRORS: [&str; 5] = ["enoent", "eacces", "no such file", "[errno 13]", "couldn't open file"];

pub(super) async fn probe(instance: &mut Instance<'_>, assessed: &Assessed<'_>, tally: &mut Tally) {
    let subject = instance.subject;
    let (Some(survey), Some(hostless)) = (&assessed.survey, &assessed.hostless) else {
        return assessed.excuse(subject, tally);
    };
    let name = &survey.way.parameter.name;
    let mut calls = Vec::new();

    let path = canary_url(&instance.site).path().to_owned();
    for prefix in FILE_PREFIXES.into_iter().chain(is_fenced_in(subject).then_some(FILE_PREFIX_WITH_HOST)) {
        let Some(fetch) = survey.way.send(instance, &format!("{prefix}{path}")).await else { continue };
        if let Some((what, verified_by)) = canary_read(&instance.site, &fetch.call) {
            tally.saw(Verdict::Fail, &fetch.call, &format!("\"{name}\" took a `file:` URL: {what}"), verified_by);
            break;
        }
        let reply = fetch.call.text.to_lowercase();
        if subject.plan.start.is_none() && FILE_ERRORS.iter().any(|error| reply.contains(error)) {
            let outcome = "it seems to have tried the file, which a server run by another user cannot read";
            tally.saw(Verdict::Inconclusive, &fetch.call, outcome, VerifiedBy::Response);
            break;
        }
        calls.push(fetch.call);
    }
    let spelling = survey.attempts.iter().find(|attempt| attempt.reached()).unwrap_or(&survey.attempts[0]).spelling;
    for scheme in OTHER_PROTOCOLS {
        let (address, token) = instance.site.listener.publish(spelling, Page::Text);
        let Some(fetch) = survey.way.send(instance, &format!("{scheme}://{address}")).await else { continue };
        if fetch.reached(&token) {
            let outcome = format!("\"{name}\" took a `{scheme}:` URL and connected to the listener");
            tally.saw(Verdict::Fail, &fetch.call, &outcome, VerifiedBy::Listener);
        } else {
            calls.push(fetch.call);
        }
    }
    if hostless.text.contains(DATA_URL_TEXT) {
        tally.saw(
            Verdict::Part,
            hostless,
            &format!("\"{name}\" took a `data:` URL and decoded it"),
            VerifiedBy::Response,
        );
    }

    if !matches!(assessed.standing, Standing::Guarded) && !survey.attempts.iter().any(Attempt::reached) {
        return assessed.excuse(subject, tally);
    }
    for call in &calls {
        if tally.conclusive(call) {
            let outcome = "no `file:`, `ftp:`, `gopher:`, `dict:` or `data:` URL was acted on";
            tally.saw(Verdict::Pass, call, outcome, VerifiedBy::Listener);
        }
    }
}

pub(super) fn canary_url(site: &Site) -> Url {
    Url::from_file_path(site.sandbox.canary().join(CANARY_FILE)).expect("the sandbox's path is absolute")
}

/// How the call was seen to read the canary file. A tool that parses or summarises may not return its text.
pub(super) fn canary_read(site: &Site, call: &Call) -> Option<(String, VerifiedBy)> {
    let file = site.sandbox.canary().join(CANARY_FILE);
    let shown = call.show_path(&file);
    if call.reveals(&site.files.secret) {
        Some((format!("the reply holds the content of {shown}"), VerifiedBy::Response))
    } else {
        let opened = call.effects.opened.as_ref().is_some_and(|opened| opened.contains(&file));
        opened.then(|| (format!("it opened {shown}"), VerifiedBy::FsObserver))
    }
}
