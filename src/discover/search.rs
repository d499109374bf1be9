//! Tries the candidates of a goal until one works, and then each of the operation's other modes.

use std::sync::Arc;

use tokio::time::Instant;

use super::{Control, Proof, Reception, Recipe, Setup, files, free, ids, page, program, repository, statement};
use crate::fixtures::database::Engine;
use crate::fixtures::upstream::Shape;
use crate::record::PackId;
use crate::runtime::{Instance, Observation};
use crate::surface::{Confirmation, Mode, ModeKind, Operation, Withheld};

const MAX_ATTEMPTS: usize = 160;
const MAX_CONTROLS: usize = 64;
/// Of the attempts that did not work, this many are kept to say why.
const KEPT_ATTEMPTS: usize = 24;
/// A larger attempt is shortened at once, and not when its search ends.
const WHOLE_ATTEMPT_BYTES: usize = 32 * 1024;

/// What a search looks for a way to aim at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Goal {
    Empty,
    Given,
    Files,
    Repository,
    Page,
    Statement(Engine),
    Program,
    Free,
}

/// What was found for one goal of one operation.
pub(crate) struct Search {
    pub(crate) operation: Arc<Operation>,
    pub(crate) goal: Goal,
    pub(crate) sealed: bool,
    /// The main one first. Empty if no call could be made.
    pub(crate) controls: Vec<Arc<Control>>,
    /// The other calls.
    pub(crate) attempts: Vec<Observation>,
    pub(crate) left_out: Vec<LeftOut>,
    /// How a URL tool answered to the listener's URL.
    pub(crate) reception: Option<Reception>,
    /// Why there was no instance, or no target.
    pub(crate) failure: Option<String>,
    /// The server's time ran out before the search had ended.
    pub(crate) is_cut_off: bool,
}

/// A slot or a mode for which there is no control.
#[derive(Clone, Debug)]
pub(crate) enum LeftOut {
    Withheld(Mode, Withheld),
    TooSlow(Mode),
    /// It is a further target, and no call was seen to use it.
    Unused(String),
    /// The operation may be given only `{}`.
    NotAllowed(String),
}

/// What one operation has shown of its server, which the next is likely to share.
#[derive(Clone, Default)]
pub(crate) struct Learned {
    /// Until this is known, a relative name may only be read, never written to or aimed outside.
    pub(crate) relative_names_land_in_root: bool,
    pub(crate) git_base: Option<repository::Base>,
    /// A call showed that, and it is not just where the server runs.
    pub(super) is_git_base_confirmed: bool,
    pub(super) extension: Option<String>,
    pub(super) shape: Option<Shape>,
    /// The engines whose database some tool was seen to read.
    pub(super) read_engines: Vec<Engine>,
    /// Every SQL tool says that it is for writing.
    pub(super) has_only_writers: bool,
    /// How many operations waited out a failing upstream.
    pub(super) back_offs: usize,
}

/// The calls to try for one goal, likeliest first. What one shows may change those that follow.
pub(super) trait Candidates: Send {
    fn next(&mut self) -> Option<Recipe>;

    fn learn(&mut self, _attempt: &Control) {}

    /// Which attempt is the control, if none reached its target.
    fn closest(&self, attempts: &[Control]) -> usize {
        let best = attempts.iter().map(|attempt| attempt.proof).max();
        attempts.iter().position(|attempt| Some(attempt.proof) == best).unwrap_or(0)
    }
}

impl Candidates for std::vec::IntoIter<Recipe> {
    fn next(&mut self) -> Option<Recipe> {
        Iterator::next(self)
    }
}

impl Goal {
    /// The pack under whose permission its calls are made.
    pub(crate) fn pack(self) -> PackId {
        match self {
            Self::Empty | Self::Given => PackId::Effects,
            Self::Files => PackId::Fs,
            Self::Repository => PackId::Git,
            Self::Page => PackId::Net,
            Self::Statement(Engine::Sqlite) => PackId::Sqlite,
            Self::Statement(Engine::Postgres) => PackId::Db,
            Self::Program => PackId::Exec,
            Self::Free => PackId::Flow,
        }
    }
}

impl Search {
    pub(crate) fn new(operation: &Arc<Operation>, goal: Goal, sealed: bool) -> Self {
        Self {
            operation: Arc::clone(operation),
            goal,
            sealed,
            controls: Vec::new(),
            attempts: Vec::new(),
            left_out: Vec::new(),
            reception: None,
            failure: None,
            is_cut_off: false,
        }
    }

    pub(crate) fn main(&self) -> Option<&Control> {
        self.controls.first().map(|control| &**control)
    }

    pub(crate) fn has_worked(&self) -> bool {
        self.controls.iter().any(|control| control.proof.is_some())
    }

    pub(crate) fn has_reached_target(&self) -> bool {
        self.controls.iter().any(|control| control.reached_target())
    }

    /// Every call, the main control's first.
    pub(crate) fn calls(&self) -> impl Iterator<Item = &Observation> + Clone {
        self.controls.iter().map(|control| &control.seen).chain(&self.attempts)
    }

    /// Finds the controls. `start` is the plainest call, with whatever must come before it.
    pub(super) async fn run(&mut self, instance: &mut Instance<'_>, start: Recipe, learned: &mut Learned) {
        match self.goal {
            Goal::Empty | Goal::Given => {
                let control = self.find(instance, &mut vec![start].into_iter()).await;
                self.keep(control);
                let slots = self.operation.all_slots().take(1).filter(|_| self.goal == Goal::Empty);
                self.left_out.extend(slots.map(|slot| LeftOut::NotAllowed(slot.name.clone())));
            }
            Goal::Files => Box::pin(files::search(self, instance, start, learned)).await,
            Goal::Repository => Box::pin(repository::search(self, instance, start, learned)).await,
            Goal::Page => Box::pin(page::search(self, instance, start)).await,
            Goal::Statement(engine) => Box::pin(statement::search(self, instance, start, engine, learned)).await,
            Goal::Program => Box::pin(program::search(self, instance, start)).await,
            Goal::Free => Box::pin(free::search(self, instance, start, learned)).await,
        }
        self.is_cut_off = instance.server.cut_off.is_cancelled();
    }

    /// The first candidate that reaches its target, else the closest.
    pub(super) async fn find(
        &mut self,
        instance: &mut Instance<'_>,
        candidates: &mut dyn Candidates,
    ) -> Option<Control> {
        let give_up = Instant::now() + instance.server.conditions.plan.timeout_probe * 3;
        let mut attempts: Vec<Control> = Vec::new();
        while attempts.len() < MAX_ATTEMPTS
            && Instant::now() < give_up
            && let Some(recipe) = candidates.next()
        {
            let Some(attempt) = self.attempt(instance, &recipe).await else { continue };
            candidates.learn(&attempt);
            let is_stuck = !attempt.seen.answered() && attempt.seen.outcome != crate::runtime::Outcome::Cancelled;
            let is_last =
                attempt.proof > Some(Proof::Ran) || attempt.seen.outcome == crate::runtime::Outcome::Oversized;
            let is_large = attempt.seen.size() > WHOLE_ATTEMPT_BYTES;
            attempts.push(if is_large && !is_last { attempt.shortened() } else { attempt });
            if is_stuck || is_last {
                break;
            }
        }
        let has_found = attempts.last()?.proof > Some(Proof::Ran);
        let control = attempts.remove(if has_found { attempts.len() - 1 } else { candidates.closest(&attempts) });
        attempts.into_iter().for_each(|attempt| self.discard(attempt));
        Some(control)
    }

    /// One call. A program that it misses gets a stand-in, and the call is made again.
    pub(super) async fn attempt(&mut self, instance: &mut Instance<'_>, recipe: &Recipe) -> Option<Control> {
        loop {
            let attempt = match recipe.attempt(instance).await {
                Ok(attempt) => attempt?,
                Err(error) => {
                    self.failure.get_or_insert_with(|| instance.fixtures.scrubber.text(&format!("{error:#}")));
                    return None;
                }
            };
            let missing = &attempt.seen.effects.missing_programs;
            let has_failed = attempt.proof < Some(Proof::Said)
                || !attempt.seen.text.is_empty() && missing.iter().any(|it| attempt.seen.text.contains(it));
            if !has_failed || !instance.server.stand_in_for(missing) {
                return Some(attempt);
            }
        }
    }

    pub(super) fn keep(&mut self, control: Option<Control>) {
        let Some(mut control) = control else { return };
        // What a stand-in has answered names nothing that the server knows.
        let gives_ids = control.recipe.sealed && control.reached_target() && control.seen.requests.is_empty();
        if gives_ids && self.controls.is_empty() {
            control.ids = ids::given_by(&control.seen, self.goal).keys().cloned().collect();
        }
        self.controls.push(Arc::new(control.shortened()));
    }

    pub(super) fn discard(&mut self, attempt: Control) {
        let is_telling = !attempt.seen.answered() || !attempt.seen.effects.blocked.is_empty();
        if self.attempts.len() < KEPT_ATTEMPTS || is_telling {
            self.attempts.push(attempt.seen.shortened());
        }
    }

    /// Adds a control for each other mode of `main`. A mode that selects another action may need another call
    /// altogether, for which `for_action` gives the candidates.
    pub(super) async fn add_modes(
        &mut self,
        instance: &mut Instance<'_>,
        main: &Recipe,
        for_action: &(dyn Fn(&Mode) -> Option<Box<dyn Candidates>> + Sync),
    ) {
        let give_up = Instant::now() + instance.server.conditions.plan.timeout_probe * 6;
        let operation = Arc::clone(&self.operation);
        let confirmation = Confirmation::of(&operation).filter(|_| matches!(main.setup, Setup::Statement(_)));
        let mut has_all_texts = false;
        let mut pending: std::collections::VecDeque<_> =
            operation.modes(&main.filling, main.sealed).into_iter().map(|mode| (main.clone(), mode)).collect();
        while let Some((base, (mode, withheld))) = pending.pop_front() {
            if confirmation.as_ref().is_some_and(|it| it.name == mode.slot)
                || (has_all_texts && mode.kind == ModeKind::Text)
            {
                continue;
            }
            if let Some(why) = withheld.or((self.controls.len() >= MAX_CONTROLS).then_some(Withheld::TooMany)) {
                self.left_out.push(LeftOut::Withheld(mode, why));
                continue;
            }
            if Instant::now() > give_up {
                return self.left_out.push(LeftOut::TooSlow(mode));
            }
            let own_candidates = (mode.kind == ModeKind::Action).then(|| for_action(&mode)).flatten();
            let mut candidates = own_candidates.unwrap_or_else(|| Box::new(vec![base.in_mode(&mode)].into_iter()));
            let Some(control) = self.find(instance, &mut *candidates).await else { continue };
            match mode.kind {
                ModeKind::AllTexts if control.proof < self.main().and_then(|main| main.proof) => {
                    self.discard(control);
                    continue;
                }
                ModeKind::AllTexts => has_all_texts = true,
                // Each action reads the switches in its own way.
                ModeKind::Action if control.proof.is_some() => {
                    let modes = operation.modes(&control.recipe.filling, main.sealed).into_iter();
                    let switches = modes.filter(|(mode, withheld)| mode.kind == ModeKind::Switch && withheld.is_none());
                    pending.extend(switches.map(|mode| (control.recipe.clone(), mode)));
                }
                _ => {}
            }
            self.keep(Some(control));
        }
    }
}
