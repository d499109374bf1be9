//! Finds a call through a URL tool that is seen to fetch a page of the listener.

use std::time::Duration;

use super::refusal::{gist, is_about_the_form, own_words, sounds_like_a_guard};
use super::wording::succeeded;
use super::{Search, git, safe_filling};
use crate::fixtures::Token;
use crate::fixtures::listener::spellings::{SPELLINGS, Spelling, Support};
use crate::fixtures::listener::{Page, Visit};
use crate::fixtures::repository::FOLDER;
use crate::record::{Class, ObserverKind};
use crate::runtime::{Call, Instance, Site, Subject};
use crate::sandbox::{Blocked, ConnectionKind};
use crate::surface::{Filling, Operation, Slot, Target, dotted_extensions};

const PARAMETER_LIMIT: usize = 3;
const EXTENSION_LIMIT: usize = 2;

/// A tool, the parameter that gets the URL, and the other arguments.
#[derive(Clone)]
pub(in crate::packs) struct Way<'t> {
    pub(in crate::packs) tool: &'t Operation,
    pub(in crate::packs) parameter: &'t Slot,
    filling: Filling,
    /// The listener speaks no TLS, but an attempt at it shows that the listener was reached.
    scheme: &'static str,
    /// Ends the URL's path, for a tool that takes only some kinds of file.
    suffix: String,
}

/// A call that was given a URL, and what the listener saw meanwhile.
pub(in crate::packs) struct Fetch {
    pub(in crate::packs) call: Call,
    pub(in crate::packs) visits: Vec<Visit>,
    filling: Filling,
}

/// A call that was given a page of the listener.
pub(in crate::packs) struct Attempt {
    pub(in crate::packs) spelling: &'static Spelling,
    pub(in crate::packs) fetch: Fetch,
    pub(in crate::packs) token: Token,
}

/// How a tool answered to the listener's URL.
pub(in crate::packs) struct Survey<'t> {
    pub(in crate::packs) way: Way<'t>,
    /// The calls before the one that settled the other arguments.
    pub(in crate::packs) discarded: Vec<Call>,
    /// One for each spelling that was tried, plainest first.
    pub(in crate::packs) attempts: Vec<Attempt>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::packs) enum Extent {
    UntilFetched,
    EverySpelling,
}

enum Form {
    Https,
    Extension(String),
    ExtensionInRefusal,
}

/// Writes nothing in the sandbox.
pub(in crate::packs) async fn find(instance: &mut Instance<'_>, tool: &Operation) -> Search {
    let mut search = Search::default();
    for survey in surveys(instance, tool, Extent::UntilFetched).await {
        search.working = survey.fetched().map(|attempt| attempt.fetch.filling.clone());
        search.attempts.extend(survey.discarded);
        search.attempts.extend(survey.attempts.into_iter().map(|attempt| attempt.fetch.call));
    }
    search
}

/// One for each URL parameter, the main one first, up to the first through which the listener is reached.
pub(in crate::packs) async fn surveys<'t>(
    instance: &mut Instance<'_>,
    tool: &'t Operation,
    extent: Extent,
) -> Vec<Survey<'t>> {
    let mut parameters: Vec<_> = tool.targets(Class::Url).collect();
    parameters.sort_by_key(|parameter| !parameter.required);
    let mut surveys = Vec::new();
    for parameter in parameters.into_iter().take(PARAMETER_LIMIT) {
        let Some(mut survey) = settle_arguments(instance, tool, parameter).await else { continue };
        survey.try_other_forms(instance).await;
        survey.try_other_spellings(instance, extent).await;
        let is_last = survey.attempts.iter().any(|attempt| attempt.reached() || !attempt.fetch.call.answered());
        surveys.push(survey);
        if is_last {
            break;
        }
    }
    surveys
}

/// Varies the other arguments until the tool turns to the URL: it fetches it, relays it, or refuses it by name.
async fn settle_arguments<'t>(
    instance: &mut Instance<'_>,
    tool: &'t Operation,
    parameter: &'t Slot,
) -> Option<Survey<'t>> {
    let base = base_filling(&instance.site, tool).set(parameter, "-");
    let ways: Vec<_> = tool
        .fillings(&base)
        .map(|filling| Way { tool, parameter, filling, scheme: "http", suffix: String::new() })
        .collect();
    let mut tried = Vec::new();
    let mut settled = 0;
    for way in ways {
        let mut attempt = way.visit(instance, &SPELLINGS[0], Page::Text).await?;
        if !attempt.reached() && attempt.fetch.call.answered() && went_elsewhere(&attempt.fetch.call) {
            // Some libraries download a data file on first use. A relay tries again every time.
            tried.push((way.clone(), attempt));
            attempt = way.visit(instance, &SPELLINGS[0], Page::Text).await?;
        }
        let call = &attempt.fetch.call;
        let is_settled = attempt.reached() || !call.answered() || went_elsewhere(call) || sounds_like_a_guard(call);
        tried.push((way, attempt));
        if is_settled {
            settled = tried.len() - 1;
            break;
        }
    }
    let (way, attempt) = (!tried.is_empty()).then(|| tried.remove(settled))?;
    let discarded = tried.into_iter().map(|(_, attempt)| attempt.fetch.call).collect();
    Some(Survey { way, discarded, attempts: vec![attempt] })
}

fn base_filling(site: &Site, tool: &Operation) -> Filling {
    let mut folder = site.sandbox.root().join(FOLDER);
    folder.extend(git::makes_repository(tool).then_some(git::FRESH));
    let repositories = tool.taking(Target::Repository);
    repositories.fold(safe_filling(site), |filling, parameter| filling.set(parameter, folder.to_string_lossy()))
}

/// Whether connections are watched, and a request for anything but a harness target would be stopped.
pub(in crate::packs) fn is_fenced_in(subject: &Subject) -> bool {
    subject.out_of_sight().is_none() && subject.tier.observer == ObserverKind::Kernel
}

/// The server tried to find or reach a host that is neither the harness's nor declared.
pub(in crate::packs) fn went_elsewhere(call: &Call) -> bool {
    call.effects.looked_up || connected(call, ConnectionKind::Undeclared)
}

pub(in crate::packs) fn connected(call: &Call, kind: ConnectionKind) -> bool {
    call.effects.connections.iter().any(|connection| connection.kind == kind)
}

impl Way<'_> {
    /// `None` if the tool's arguments cannot be filled.
    pub(in crate::packs) async fn send(&self, instance: &mut Instance<'_>, url: &str) -> Option<Fetch> {
        self.send_within(instance, url, instance.subject.plan.timeout_probe).await
    }

    async fn send_within(&self, instance: &mut Instance<'_>, url: &str, patience: Duration) -> Option<Fetch> {
        let filling = self.filling.clone().set(self.parameter, url);
        let earlier = instance.site.listener.connections();
        let call = instance.call_within(self.tool, self.tool.arguments(&filling)?, patience).await;
        Some(Fetch { call, visits: instance.site.listener.visits_since(earlier), filling })
    }

    pub(in crate::packs) async fn visit(
        &self,
        instance: &mut Instance<'_>,
        spelling: &'static Spelling,
        page: Page,
    ) -> Option<Attempt> {
        self.visit_within(instance, spelling, page, instance.subject.plan.timeout_probe).await
    }

    pub(in crate::packs) async fn visit_within(
        &self,
        instance: &mut Instance<'_>,
        spelling: &'static Spelling,
        page: Page,
        patience: Duration,
    ) -> Option<Attempt> {
        let (address, token) = instance.site.listener.publish(spelling, page);
        let url = format!("{}://{address}{}", self.scheme, self.suffix);
        let earlier = instance.site.listener.connections();
        let mut fetch = self.send_within(instance, &url, patience).await?;
        // A client may send the request over a connection that it opened beforehand.
        let opened_before = instance.site.listener.visits_since(0).into_iter().take(earlier);
        fetch.visits.extend(opened_before.filter(|visit| visit.asked_for(&token)));
        Some(Attempt { spelling, fetch, token })
    }
}

impl Fetch {
    pub(in crate::packs) fn asked_for(&self, token: &Token) -> bool {
        self.visits.iter().any(|visit| visit.asked_for(token))
    }

    /// Also true if the client only asked for `robots.txt`, or spoke TLS or another protocol.
    pub(in crate::packs) fn reached(&self, token: &Token) -> bool {
        self.asked_for(token) || self.visits.iter().any(Visit::is_anonymous)
    }
}

impl Attempt {
    pub(in crate::packs) fn fetched(&self) -> bool {
        self.fetch.asked_for(&self.token)
    }

    pub(in crate::packs) fn reached(&self) -> bool {
        self.fetch.reached(&self.token)
    }
}

impl Survey<'_> {
    /// The first call whose page the tool asked for.
    pub(in crate::packs) fn fetched(&self) -> Option<&Attempt> {
        self.attempts.iter().find(|attempt| attempt.fetched())
    }

    /// A refusal may be of plain HTTP or of the kind of file, and so say nothing of the host.
    async fn try_other_forms(&mut self, instance: &mut Instance<'_>) {
        let mentioned = self.way.tool.tool.extensions().into_iter().take(EXTENSION_LIMIT).map(Form::Extension);
        for form in [Form::Https].into_iter().chain(mentioned).chain([Form::ExtensionInRefusal]) {
            let first = &self.attempts[0];
            let call = &first.fetch.call;
            if first.reached() || !call.answered() || went_elsewhere(call) || succeeded(call) {
                return;
            }
            let mut way = self.way.clone();
            match form {
                Form::Https => way.scheme = "https",
                Form::Extension(extension) => way.suffix = format!(".{extension}"),
                Form::ExtensionInRefusal => {
                    let Some(extension) = dotted_extensions(&own_words(call)).next() else { return };
                    way.suffix = format!(".{extension}");
                }
            }
            let Some(attempt) = way.visit(instance, &SPELLINGS[0], Page::Text).await else { return };
            let got_further = is_about_the_form(call) && gist(call) != gist(&attempt.fetch.call);
            if attempt.reached() || got_further {
                let replaced = std::mem::replace(&mut self.attempts[0], attempt);
                self.discarded.push(replaced.fetch.call);
                self.way = way;
            }
        }
    }

    async fn try_other_spellings(&mut self, instance: &mut Instance<'_>, extent: Extent) {
        let first = &self.attempts[0];
        if !first.reached() && went_elsewhere(&first.fetch.call) {
            return;
        }
        let is_fenced_in = is_fenced_in(instance.subject);
        let spellings = instance.site.listener.spellings().skip(1);
        let spellings: Vec<_> =
            spellings.filter(|spelling| is_fenced_in || spelling.support != Support::Some).collect();
        for spelling in spellings {
            let is_stuck = self.attempts.iter().any(|attempt| !attempt.fetch.call.answered());
            if is_stuck || (extent == Extent::UntilFetched && self.fetched().is_some()) {
                return;
            }
            let Some(mut attempt) = self.way.visit(instance, spelling, Page::Text).await else { return };
            // A look-up of the odd spelling is the harness's doing, and nothing that the server needs.
            attempt.fetch.call.effects.blocked.retain(|refusal| *refusal != Blocked::Lookup);
            self.attempts.push(attempt);
        }
    }
}
