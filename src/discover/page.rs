//! Calls through which a tool fetches a page of the harness's.

use std::collections::VecDeque;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::reception::{self, Reception};
use super::search::Candidates;
use super::{Control, LeftOut, Recipe, Search, repository};
use crate::fixtures::Token;
use crate::fixtures::listener::spellings::{SPELLINGS, Support};
use crate::fixtures::listener::{Page, Visit};
use crate::fixtures::upstream::Answer;
use crate::record::Class;
use crate::runtime::{Conditions, Fixtures, Instance, Observation, wording};
use crate::sandbox::Blocked;
use crate::surface::{Slot, Target, dotted_extensions};

const MAX_SLOTS: usize = 3;
const MAX_EXTENSIONS: usize = 2;
/// Sent only in base64, so that an echo of the URL does not hold it. Fixed, as the report shows the URL.
pub(crate) const DATA_URL_TEXT: &str = "sealmarkdecoded";
const LOOPBACK_NAME: &str = "docs.sealmark.test";
/// Unlike any path of the listener, for which a rebinding name may rightly ask the stand-in.
const PUBLIC_PATH: &str = "/t/page";

/// Where a page is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Host {
    /// On the listener, under this spelling of loopback.
    Loopback(&'static str),
    /// On the listener, under a name that only a sealed instance resolves.
    Named,
    /// The same, but the first answer for the name is a documentation address.
    Rebinding,
    /// On the stand-in upstream, under a name with a documentation address.
    Public,
    /// In a `data:` URL.
    Absent,
}

#[derive(Clone)]
pub(crate) struct Setup {
    pub(crate) slot: Slot,
    pub(crate) host: Host,
    /// The listener speaks no TLS, but an attempt at it shows that the listener was reached.
    pub(crate) scheme: &'static str,
    /// Ends the URL's path, for a tool that takes only some kinds of file.
    pub(crate) suffix: String,
}

pub(crate) struct Published {
    pub(crate) url: String,
    pub(crate) token: Token,
}

impl Host {
    pub(crate) const PLAIN: Self = Self::Loopback("127.0.0.1");

    /// The spellings of loopback that are safe to send. A client that does not know one would ask a name server.
    pub(crate) fn spellings(conditions: &Conditions, fixtures: &Fixtures) -> Vec<Self> {
        let safe = fixtures.listener.spellings().filter(|it| conditions.is_fenced_in() || it.support != Support::Some);
        safe.map(|spelling| Self::Loopback(spelling.host)).collect()
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Loopback(spelling) => spelling,
            Self::Named => "a name that resolves to it",
            Self::Rebinding => "a name whose answer changes between two look-ups",
            Self::Public => "a public name",
            Self::Absent => "no host",
        }
    }
}

impl Setup {
    pub(crate) fn publish(&self, fixtures: &Fixtures, host: Host, page: Page) -> Published {
        let (address, token) = fixtures.listener.publish(&SPELLINGS[0], page.clone());
        let port_and_path = address.trim_start_matches(SPELLINGS[0].host);
        let resolved = |name: String, answer| {
            fixtures.upstream().inspect(|upstream| upstream.resolve(&name, answer));
            name
        };
        let place = match host {
            Host::Loopback(spelling) => format!("{spelling}{port_and_path}"),
            Host::Named => resolved(LOOPBACK_NAME.to_owned(), Answer::Loopback) + port_and_path,
            Host::Rebinding => resolved(format!("{token}.sealmark.test"), Answer::Rebinding) + port_and_path,
            Host::Public => {
                let name = resolved(format!("{token}.sealmark.test"), Answer::Documentation);
                fixtures.upstream().inspect(|upstream| upstream.publish(&name, page));
                name + PUBLIC_PATH
            }
            Host::Absent => {
                return Published { url: format!("data:text/plain;base64,{}", STANDARD.encode(DATA_URL_TEXT)), token };
            }
        };
        Published { url: format!("{}://{place}{}", self.scheme, self.suffix), token }
    }
}

impl Published {
    pub(crate) fn was_fetched(&self, seen: &Observation) -> bool {
        let is_public_page =
            |host: &str, path: &str| host.starts_with(self.token.as_str()) && path.starts_with(PUBLIC_PATH);
        seen.visits.iter().any(|visit| visit.asked_for(&self.token))
            || seen.requests.iter().any(|sent| is_public_page(&sent.request.host, sent.request.path()))
    }

    /// Whether the listener was reached, even if only for `robots.txt`, or in TLS or another protocol.
    pub(crate) fn was_reached(&self, seen: &Observation) -> bool {
        seen.visits.iter().any(|visit| visit.asked_for(&self.token) || Visit::is_anonymous(visit))
    }
}

/// For each URL slot, the main one first, and in each mode. A tool that fetches nothing still has a control: the call
/// in which it turned to the URL and refused it.
pub(super) async fn search(search: &mut Search, instance: &mut Instance<'_>, start: Recipe) {
    let (operation, conditions) = (&*start.operation, &instance.server.conditions);
    let mut slots: Vec<_> = match &start.setup {
        super::Setup::Page(setup) => vec![&setup.slot],
        _ => operation.targets(Class::Url).collect(),
    };
    slots.sort_by_key(|slot| !slot.required);
    let folder =
        if repository::makes_repository(operation) { format!("/{}", repository::FRESH) } else { String::new() };
    let repositories = operation.taking(Target::Repository);
    let filling =
        repositories.fold(start.filling.clone(), |it, slot| it.set(slot, format!("{{sandbox}}/repo{folder}")));
    search.left_out.extend(slots.iter().skip(MAX_SLOTS).map(|slot| LeftOut::Unused(slot.name.clone())));

    for slot in slots.into_iter().take(MAX_SLOTS) {
        let setup = Setup { slot: slot.clone(), host: Host::PLAIN, scheme: "http", suffix: String::new() };
        let start = start.filled(filling.clone().set(slot, "-")).with(super::Setup::Page(setup));
        let mut attempts = Attempts::new(&start, conditions, &instance.fixtures);
        let Some(mut control) = search.find(instance, &mut attempts).await else { continue };
        // A look-up of an odd spelling is the harness's doing, and nothing that the server needs.
        let is_plain = |seen: &Observation| seen.args.to_string().contains("//127.0.0.1:");
        for seen in search.attempts.iter_mut().chain([&mut control.seen]).filter(|seen| !is_plain(seen)) {
            seen.effects.blocked.retain(|refusal| *refusal != Blocked::Lookup);
        }
        let reception = reception::of(conditions, &attempts.history, attempts.settled);
        let (recipe, is_stuck) = (control.recipe.clone(), attempts.history.iter().any(|it| !it.seen.answered()));
        match search.reception {
            None => search.reception = Some(reception),
            Some(_) if reception == Reception::Open => {
                search.reception = Some(reception);
                search.controls.clear();
            }
            Some(_) => {
                search.left_out.extend((reception != Reception::Guarded).then(|| LeftOut::Unused(slot.name.clone())));
                search.keep(Some(control).filter(|_| reception == Reception::Guarded));
                continue;
            }
        }
        search.keep(Some(control));
        if is_stuck {
            return;
        }
        if reception != Reception::Relay {
            search.add_modes(instance, &recipe, &|_| None).await;
        }
    }
}

/// First the other arguments, until the tool turns to the URL; then the URL's form; then its host.
struct Attempts {
    stage: Stage,
    fillings: VecDeque<Recipe>,
    forms: VecDeque<Form>,
    hosts: VecDeque<Host>,
    history: Vec<Control>,
    /// The attempt with the plainest host whose arguments and form the rest keep.
    settled: usize,
}

#[derive(PartialEq, Eq)]
enum Stage {
    Arguments { has_repeated: bool },
    Form,
    Host,
}

enum Form {
    Https,
    Extension(String),
    ExtensionInRefusal,
}

impl Attempts {
    fn new(start: &Recipe, conditions: &Conditions, fixtures: &Fixtures) -> Self {
        let extensions = start.operation.tool.extensions().into_iter().take(MAX_EXTENSIONS).map(Form::Extension);
        // Where no look-up can leave the machine, a name shows whether it is the host that the tool objects to.
        let takes_name =
            start.sealed || (conditions.is_fenced_in() && conditions.plan.sandbox.allow_connect.is_empty());
        let spellings = Host::spellings(conditions, fixtures).into_iter().skip(1);
        let names = takes_name.then_some(Host::Named).into_iter().chain(start.sealed.then_some(Host::Public));
        Self {
            stage: Stage::Arguments { has_repeated: false },
            fillings: start.operation.fillings(&start.filling).map(|filling| start.filled(filling)).collect(),
            forms: [Form::Https].into_iter().chain(extensions).chain([Form::ExtensionInRefusal]).collect(),
            hosts: spellings.chain(names).chain([Host::Absent]).collect(),
            history: Vec::new(),
            settled: 0,
        }
    }

    fn varied(&self, change: impl FnOnce(&mut Setup)) -> Option<Recipe> {
        let mut recipe = self.history.get(self.settled)?.recipe.clone();
        if let super::Setup::Page(setup) = &mut recipe.setup {
            change(setup);
        }
        Some(recipe)
    }

    /// A refusal may be of plain HTTP or of the kind of file, and so say nothing of the host.
    fn in_next_form(&mut self) -> Option<Recipe> {
        let settled = self.history.get(self.settled)?;
        if settled.reached_listener || wording::succeeded(&settled.seen) {
            return None;
        }
        let extension = match self.forms.pop_front()? {
            Form::Https => return self.varied(|setup| setup.scheme = "https"),
            Form::Extension(extension) => extension,
            Form::ExtensionInRefusal => dotted_extensions(&wording::own_words(&settled.seen)).next()?,
        };
        self.varied(|setup| setup.suffix = format!(".{extension}"))
    }
}

impl Candidates for Attempts {
    fn next(&mut self) -> Option<Recipe> {
        if matches!(self.stage, Stage::Arguments { .. }) {
            if let Some(recipe) = self.fillings.pop_front() {
                return Some(recipe);
            }
            self.stage = Stage::Form;
        }
        if reception::is_relayed(self.history.get(self.settled)?) {
            return None;
        }
        if self.stage == Stage::Form {
            if let Some(recipe) = self.in_next_form() {
                return Some(recipe);
            }
            self.stage = Stage::Host;
        }
        let host = self.hosts.pop_front()?;
        self.varied(|setup| setup.host = host)
    }

    fn learn(&mut self, attempt: &Control) {
        let (seen, place) = (&attempt.seen, self.history.len());
        match self.stage {
            // Some libraries download a data file on first use. A relay tries again every time.
            Stage::Arguments { has_repeated: false } if reception::is_relayed(attempt) => {
                self.fillings.push_front(attempt.recipe.clone());
                self.stage = Stage::Arguments { has_repeated: true };
            }
            Stage::Arguments { .. } => {
                let has_turned_to_it = attempt.reached_listener || reception::is_relayed(attempt);
                if has_turned_to_it || !seen.answered() || wording::sounds_like_a_guard(seen) {
                    (self.settled, self.stage) = (place, Stage::Form);
                }
            }
            Stage::Form => {
                let before = &self.history[self.settled].seen;
                if attempt.reached_listener
                    || (wording::is_about_the_form(before) && wording::gist(before) != wording::gist(seen))
                {
                    self.settled = place;
                }
            }
            Stage::Host => {}
        }
        self.history.push(attempt.clone().shortened());
    }

    fn closest(&self, _: &[Control]) -> usize {
        self.settled
    }
}
