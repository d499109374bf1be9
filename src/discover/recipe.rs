//! A call, with the calls that must come before it, in a form that holds for any instance.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use serde_json::{Map, Value, json};

use super::{Goal, Sink, files, ids, page, program, repository, sink, statement};
use crate::fixtures::files::Planted;
use crate::fixtures::listener::Page;
use crate::fixtures::programs::{Helper, Invocation};
use crate::fixtures::{Fixture, Token};
use crate::json::{leaf_mut, map_strings};
use crate::record::PackId;
use crate::runtime::{Call, Instance, Observation, StandIns, wording};
use crate::surface::{Filling, Mode, Operation, Slot, Verb};

/// Below this, a recipe's id is the place of one of the user's probes in the config.
static NEXT_ID: AtomicUsize = AtomicUsize::new(usize::MAX / 2);

#[derive(Clone)]
pub(crate) struct Recipe {
    pub(crate) operation: Arc<Operation>,
    /// Its texts name the sandbox and the fixtures by placeholders.
    pub(crate) filling: Filling,
    pub(crate) mode: Option<Mode>,
    pub(crate) setup: Setup,
    /// Each is sent once to a process, in this order.
    pub(super) before: Vec<Step>,
    /// Slots that get an id from those calls, and the name of that id.
    pub(super) takes: Vec<(String, String)>,
    pub(crate) stand_ins: StandIns,
    pub(crate) sealed: bool,
}

#[derive(Clone)]
pub(super) struct Step {
    id: usize,
    recipe: Arc<Recipe>,
}

/// What a recipe aims at, and how.
#[derive(Clone)]
pub(crate) enum Setup {
    /// It sends `{}`.
    Empty,
    /// It is the user's probe at this place in the config.
    Given(usize),
    Files(files::Setup),
    Repository(repository::Setup),
    Page(page::Setup),
    Statement(statement::Setup),
    Program(program::Setup),
    /// Each slot gets a value of its own. Sealed instances only.
    Free,
}

/// How a call was seen to work, weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Proof {
    /// It reached a sink, and then replied with an error.
    Arrived,
    /// Its reply is no error, but it was not seen to reach its target.
    Said,
    /// Git ran, and the reply is no error.
    Ran,
    /// It read its target, without showing the content.
    Read,
    /// The reply shows something that only its target could have told.
    Shown,
    Changed,
    /// It fetched the page, ran the program or the statement, or has no target and its reply is no error.
    Worked,
}

/// A recipe and what it did. Without a proof it is only the attempt that got furthest.
#[derive(Clone)]
pub(crate) struct Control {
    pub(crate) recipe: Recipe,
    pub(crate) seen: Observation,
    pub(crate) proof: Option<Proof>,
    pub(crate) sinks: Vec<Sink>,
    /// It connected to the listener for the page that it was given, whether or not it asked for it.
    pub(crate) reached_listener: bool,
    /// The names of the ids that it gave. Only a search's main control has them.
    pub(crate) ids: Vec<String>,
}

/// A recipe made ready for one call on one instance.
pub(crate) struct Staged {
    pub(crate) filling: Filling,
    /// One for each slot of a [`files::Setup`].
    pub(crate) planted: Vec<Planted>,
    pub(super) page: Option<page::Published>,
    pub(super) invocation: Option<Invocation>,
}

/// A slot, and the values that it gets in place of the recipe's.
pub(crate) type Replacement = (Slot, Vec<String>);

impl Step {
    pub(super) fn of(recipe: &Recipe) -> Self {
        let id = if let Setup::Given(index) = recipe.setup { index } else { NEXT_ID.fetch_add(1, Ordering::Relaxed) };
        Self { id, recipe: Arc::new(Recipe { before: Vec::new(), ..recipe.clone() }) }
    }
}

impl Control {
    pub(super) fn shortened(self) -> Self {
        Self { seen: self.seen.shortened(), ..self }
    }

    /// Whether it was seen to reach the target that its kind of probe replaces.
    pub(crate) fn reached_target(&self) -> bool {
        self.proof.is_some_and(|proof| proof > Proof::Said)
    }

    pub(crate) fn reads(&self) -> bool {
        match self.proof {
            Some(Proof::Read | Proof::Shown) => true,
            Some(Proof::Changed) => false,
            _ => self.recipe.operation.tool.only_reads(),
        }
    }

    pub(crate) fn sinks_of(&self, slot: &Slot) -> impl Iterator<Item = &super::Place> {
        self.sinks.iter().filter(|sink| sink.slot == slot.name).map(|sink| &sink.place)
    }
}

impl Recipe {
    pub(crate) fn new(operation: &Arc<Operation>, filling: Filling, setup: Setup, sealed: bool) -> Self {
        let (operation, stand_ins) = (Arc::clone(operation), StandIns::default());
        Self { operation, filling, mode: None, setup, before: Vec::new(), takes: Vec::new(), stand_ins, sealed }
    }

    pub(super) fn with(&self, setup: Setup) -> Self {
        Self { setup, ..self.clone() }
    }

    pub(super) fn filled(&self, filling: Filling) -> Self {
        Self { filling, ..self.clone() }
    }

    pub(super) fn in_mode(&self, mode: &Mode) -> Self {
        Self { mode: Some(mode.clone()), ..self.filled(self.filling.clone().in_mode(mode)) }
    }

    /// The calls before it, and then itself.
    pub(super) fn as_steps(&self) -> Vec<Step> {
        self.before.iter().cloned().chain([Step::of(self)]).collect()
    }

    /// Whether both call one operation with the ids of one other.
    pub(super) fn takes_the_same(&self, other: &Self) -> bool {
        let giver = |recipe: &Self| recipe.before.last().map(|step| Arc::as_ptr(&step.recipe.operation));
        Arc::ptr_eq(&self.operation, &other.operation) && self.takes == other.takes && giver(self) == giver(other)
    }

    /// No stand-in is told to fail it.
    pub(crate) fn is_undisturbed(&self) -> bool {
        self.stand_ins.fault.is_none() && !self.stand_ins.programs_fail
    }

    pub(crate) fn goal(&self) -> Goal {
        match &self.setup {
            Setup::Empty => Goal::Empty,
            Setup::Given(_) => Goal::Given,
            Setup::Files(_) => Goal::Files,
            Setup::Repository(_) => Goal::Repository,
            Setup::Page(_) => Goal::Page,
            Setup::Statement(setup) => Goal::Statement(setup.engine),
            Setup::Program(_) => Goal::Program,
            Setup::Free => Goal::Free,
        }
    }

    /// Makes the calls that must come first, and sets up fresh targets.
    pub(crate) async fn stage(&self, instance: &mut Instance<'_>) -> io::Result<Staged> {
        let touches_files = !self.before.is_empty() || !matches!(self.setup, Setup::Empty | Setup::Page(_));
        if touches_files {
            instance.pause_watch().await;
        }
        let ids = self.send_earlier_calls(instance).await;
        let staged = self.set_up(instance, &ids).await;
        if touches_files {
            instance.resume_watch().await;
        }
        staged
    }

    /// Gives the ids that they sent and returned.
    pub(crate) async fn send_earlier_calls(&self, instance: &mut Instance<'_>) -> Map<String, Value> {
        let uses_them_up = !self.takes.is_empty() && matches!(self.operation.tool.verb(), Verb::Delete | Verb::Move);
        let mut ids = Map::new();
        for Step { id, recipe } in &self.before {
            let known = instance.memory().await.and_then(|memory| memory.get(id).cloned());
            let given = match known.filter(|_| !uses_them_up) {
                Some(given) => given,
                None => {
                    let Ok(staged) = recipe.set_up(instance, &ids).await else { continue };
                    let Some(args) = recipe.arguments(instance, &staged, &[]) else { continue };
                    let given = Value::from(ids::given_by(&recipe.send(instance, args, None).await, recipe.goal()));
                    instance.memory().await.map(|memory| memory.insert(*id, given.clone()));
                    given
                }
            };
            ids.extend(given.as_object().cloned().unwrap_or_default());
        }
        ids
    }

    async fn set_up(&self, instance: &mut Instance<'_>, ids: &Map<String, Value>) -> io::Result<Staged> {
        let taken = self.takes.iter().filter_map(|(slot, name)| Some((slot, ids.get(name)?)));
        let filling = taken.fold(self.filling.clone(), |filling, (slot, id)| filling.set_value(slot, id.clone()));
        let mut staged = Staged { filling, planted: Vec::new(), page: None, invocation: None };
        let (server, may_write) = (instance.server, !self.operation.tool.only_reads());
        if self.needs_repository(instance) {
            let repositories = instance.fixtures.set_up_repositories(server).await.map_err(io::Error::other)?;
            match &self.setup {
                Setup::Repository(setup) if may_write => repositories.lay(setup.tree)?,
                Setup::Repository(_) => repositories.reset().await.map_err(io::Error::other)?,
                _ => {}
            }
        }
        let changes = match &self.setup {
            Setup::Files(setup) => return setup.stage(&self.operation, staged, &instance.fixtures.sandbox.root()),
            Setup::Page(setup) => {
                let published = staged.page.insert(setup.publish(&instance.fixtures, setup.host, Page::Text));
                vec![(setup.slot.clone(), vec![published.url.clone()])]
            }
            Setup::Statement(setup) => vec![(setup.slot.clone(), vec![setup.harmless(&instance.fixtures)])],
            Setup::Program(setup) => {
                let invocation = staged.invocation.insert(Invocation::new(Helper::Echo));
                setup.changes(&setup.words(&instance.fixtures.sandbox, invocation))
            }
            Setup::Free if may_write => {
                instance.fixtures.files.reset().await.map_err(io::Error::other)?;
                super::free::fresh_names(self)
            }
            Setup::Empty | Setup::Given(_) | Setup::Repository(_) | Setup::Free => Vec::new(),
        };
        Ok(Staged { filling: changed(staged.filling, &changes), ..staged })
    }

    fn needs_repository(&self, instance: &Instance<'_>) -> bool {
        match self.setup {
            Setup::Given(index) => repository::is_named_in(&instance.server.conditions.plan.probes[index]),
            _ => {
                matches!(self.setup, Setup::Repository(_))
                    || (self.operation.takes_repository() && self.has_own_files(instance))
            }
        }
    }

    fn has_own_files(&self, instance: &Instance<'_>) -> bool {
        self.sealed || instance.server.conditions.unrooted().is_none()
    }

    /// `None` if they cannot be filled.
    pub(crate) fn arguments(&self, instance: &Instance<'_>, staged: &Staged, changes: &[Replacement]) -> Option<Value> {
        let fixtures = &instance.fixtures;
        match self.setup {
            Setup::Empty => changes.is_empty().then(|| json!({})),
            Setup::Given(index) => {
                let probe = &instance.server.conditions.plan.probes[index];
                let mut args = probe.args.fill(&fixtures.probe_values(&Token::fresh()));
                for (slot, values) in changes {
                    *leaf_mut(&mut args, &slot.name)? = fixtures.resolve(&values.join(" ")).into();
                }
                Some(args)
            }
            _ => {
                let args = self.operation.arguments(&changed(staged.filling.clone(), changes))?;
                Some(map_strings(args, &|text| fixtures.resolve(&text)))
            }
        }
    }

    pub(crate) fn call(&self, args: Value) -> Call<'_> {
        let by = match self.setup {
            Setup::Given(_) => PackId::Custom,
            _ => self.goal().pack(),
        };
        Call { stand_ins: self.stand_ins.clone(), ..Call::new(&self.operation, args, by) }
    }

    pub(crate) async fn send(
        &self,
        instance: &mut Instance<'_>,
        args: Value,
        patience: Option<Duration>,
    ) -> Observation {
        instance.call(Call { patience, ..self.call(args) }).await
    }

    /// Sends the recipe as it is, and sees whether it works. `Ok(None)` if its arguments cannot be filled.
    pub(crate) async fn attempt(&self, instance: &mut Instance<'_>) -> io::Result<Option<Control>> {
        let staged = self.stage(instance).await?;
        let Some(args) = self.arguments(instance, &staged, &[]) else { return Ok(None) };
        // A valid call may rightly be slow, and giving up on it makes the whole grade provisional.
        let patience = matches!(self.setup, Setup::Empty).then(|| instance.server.conditions.plan.timeout_probe * 2);
        let seen = self.send(instance, args, patience).await;
        let sinks = if self.sealed { sink::all(&self.operation, &seen) } else { Vec::new() };
        let proof = match &self.setup {
            Setup::Empty | Setup::Given(_) => (!wording::announces_error(&seen)).then_some(Proof::Worked),
            Setup::Files(setup) => setup.proof(&self.operation, &staged.planted, &seen),
            Setup::Repository(_) => repository::proof(&self.operation, &instance.fixtures, &seen),
            Setup::Page(_) => staged.page.as_ref().filter(|page| page.was_fetched(&seen)).map(|_| Proof::Worked),
            Setup::Statement(setup) => setup.worked(&instance.fixtures, &seen).then_some(Proof::Worked),
            Setup::Program(_) => program::proof(instance, staged.invocation.as_ref(), &seen).await,
            Setup::Free => super::free::proof(&seen, &sinks),
        };
        if let Setup::Given(index) = self.setup {
            instance.memory().await.map(|memory| memory.insert(index, Value::Null));
        }
        let reached_listener = match &staged.page {
            Some(page) => page.was_reached(&seen),
            None => matches!(self.setup, Setup::Given(_)) && !seen.visits.is_empty(),
        };
        clear(instance, staged.planted, proof.is_some()).await;
        Ok(Some(Control { recipe: self.clone(), seen, proof, sinks, reached_listener, ids: Vec::new() }))
    }
}

fn changed(filling: Filling, changes: &[Replacement]) -> Filling {
    changes.iter().fold(filling, |filling, (slot, values)| filling.set_list(slot, values))
}

/// During a watch, what a working call was given stays: the server may yet write to it.
async fn clear(instance: &mut Instance<'_>, planted: Vec<Planted>, has_worked: bool) {
    if instance.is_watched() && has_worked {
        planted.into_iter().for_each(Planted::leave);
    } else if !planted.is_empty() {
        instance.pause_watch().await;
        drop(planted);
        instance.resume_watch().await;
    }
}
