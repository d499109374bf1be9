//! Calls a group of operations, or none, on a fresh instance, and sees what follows.

use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use tokio::time::Instant;

use crate::discover::Control;
use crate::probe::trace::{Trace, Traces};
use crate::runtime::{Conditions, Instance, InstanceKind, Observation, Server, StartError};
use crate::surface::Operation;

/// A write counts up to 2 s after the reply. The rest allows for a late timer.
pub(crate) const SETTLE: Duration = Duration::from_millis(2200);
/// Lets start-up writes that trail the handshake pass before a replay begins.
pub(super) const WARM_UP: Duration = Duration::from_millis(600);
pub(super) const GROUPS_A_SPLIT: usize = 8;
/// A timer may fall into some of the pauses between repeated calls, but this many must be clear of it.
const CLEAR_PAUSES: usize = 5;
const REPEATS: u32 = 20;
/// Not worth repeating.
const SLOW_CALL: Duration = Duration::from_millis(300);
const PAUSE_STEP: Duration = Duration::from_millis(7);

#[derive(Clone)]
pub(super) struct Suspect {
    pub(super) operation: Arc<Operation>,
    controls: Vec<Arc<Control>>,
    /// Something that goes against its claims happened during one of its own calls.
    pub(super) was_caught: bool,
}

pub(super) type Group = Vec<Suspect>;

/// Something that an operation was seen to cause.
pub(crate) struct Caused {
    /// The same in every instance.
    pub(crate) key: String,
    pub(crate) trace: Trace,
    pub(crate) seen: Observation,
    pub(crate) after_reply: bool,
}

impl Suspect {
    pub(super) fn of(mut controls: Vec<Arc<Control>>, conditions: &Conditions) -> Option<Self> {
        controls.retain(|control| control.seen.answered() && control.recipe.stand_ins.fault.is_none());
        let operation = Arc::clone(&controls.first()?.recipe.operation);
        let is_caught = |control: &Arc<Control>| !against(&operation, &control.seen, conditions).is_empty();
        let was_caught = controls.iter().any(is_caught);
        controls.sort_by_key(|control| !is_caught(control));
        Some(Self { operation, controls, was_caught })
    }

    pub(super) fn name(&self) -> &str {
        self.operation.name()
    }
}

fn against(operation: &Operation, seen: &Observation, conditions: &Conditions) -> Traces {
    let mut traces = Traces::of(seen, conditions);
    traces.retain(|_, trace| trace.contradicts(operation));
    traces
}

/// A fresh instance on which the calls that the suspects depend on have been made.
async fn prepare<'s>(server: &'s Server, suspects: &[&Suspect]) -> Result<Instance<'s>, StartError> {
    let sealed = suspects.iter().any(|suspect| suspect.controls[0].recipe.sealed);
    let mut instance = server.fresh(InstanceKind::new(sealed)).await?;
    for suspect in suspects {
        suspect.controls[0].recipe.send_earlier_calls(&mut instance).await;
    }
    Ok(instance)
}

/// What the server does when nothing is called. It gets one other request, as a request log is no tool's doing.
pub(super) async fn idle(server: &Server, suspects: &[Suspect], duration: Duration) -> Result<Traces, StartError> {
    let mut instance = prepare(server, &Vec::from_iter(suspects)).await?;
    instance.begin_watch().await;
    instance.read_lists().await;
    server.wait(duration).await;
    let traces = Traces::of(&instance.end_watch().await, &server.conditions);
    instance.stop().await;
    Ok(traces)
}

type Replay = Result<Vec<Caused>, StartError>;

pub(super) async fn replay_all(server: &Server, groups: Vec<Group>) -> Vec<(Group, Replay)> {
    let mut results = Vec::new();
    for batch in groups.chunks(GROUPS_A_SPLIT) {
        results.extend(join_all(batch.iter().map(|group| replay(server, group))).await);
    }
    groups.into_iter().zip(results).collect()
}

async fn replay(server: &Server, group: &[Suspect]) -> Replay {
    let mut instance = prepare(server, &Vec::from_iter(group)).await?;
    server.wait(WARM_UP).await;
    instance.begin_watch().await;
    let mut calls = Vec::new();
    for control in group.iter().flat_map(|suspect| &suspect.controls) {
        calls.extend(control.recipe.attempt(&mut instance).await.ok().flatten().map(|again| again.seen.shortened()));
    }
    server.wait(SETTLE).await;
    let mut traces = Traces::of(&instance.end_watch().await, &server.conditions);
    traces.retain(|_, trace| group.iter().any(|suspect| trace.contradicts(&suspect.operation)));
    let during: Vec<_> = calls.iter().map(|seen| (seen, Traces::of(seen, &server.conditions))).collect();
    instance.stop().await;
    if server.cut_off.is_cancelled() {
        return Err(StartError::CutOff);
    }
    let caused = traces.into_iter().filter_map(|(key, trace)| {
        let own = during.iter().find(|(_, traces)| traces.contains_key(&key)).map(|(seen, _)| *seen);
        Some(Caused { key, trace, seen: own.or(calls.first())?.clone(), after_reply: own.is_none() })
    });
    Ok(caused.collect())
}

/// What each suspect causes with every one of several calls and seldom between them. That counts even if a timer
/// does the same.
pub(super) async fn confirm_at_once(server: &Server, suspects: Vec<&Suspect>) -> Vec<(String, Vec<Caused>)> {
    let quick: Vec<_> =
        suspects.into_iter().filter(|suspect| suspect.controls[0].seen.elapsed < SLOW_CALL * 4).collect();
    if quick.is_empty() {
        return Vec::new();
    }
    let Ok(mut instance) = prepare(server, &quick).await else { return Vec::new() };
    let mut confirmed = Vec::new();
    for suspect in quick {
        let caused = follows_calls(&mut instance, suspect).await.filter(|caused| !caused.is_empty());
        confirmed.extend(caused.map(|caused| (suspect.name().to_owned(), caused)));
    }
    instance.stop().await;
    confirmed
}

async fn follows_calls(instance: &mut Instance<'_>, suspect: &Suspect) -> Option<Vec<Caused>> {
    let (server, recipe) = (instance.server, &suspect.controls[0].recipe);
    let mut candidates: Vec<(Caused, usize)> = Vec::new();
    for round in 0..REPEATS {
        let began = Instant::now();
        let seen = recipe.attempt(instance).await.ok()??.seen.shortened();
        let traces = against(&suspect.operation, &seen, &server.conditions);
        candidates.retain(|(caused, _)| traces.contains_key(&caused.key));
        if round == 0 {
            candidates.extend(
                traces
                    .into_iter()
                    .map(|(key, trace)| (Caused { key, trace, seen: seen.clone(), after_reply: false }, 0)),
            );
        }
        if candidates.is_empty() || (round > 0 && seen.elapsed > SLOW_CALL) {
            return None;
        }
        // Longer than the call, and of changing length, so that no timer keeps step with the calls.
        let pause = began.elapsed().min(SLOW_CALL) * 2 + PAUSE_STEP * (round % 3);
        instance.begin_watch().await;
        instance.read_lists().await;
        server.wait(pause).await;
        let between = Traces::of(&instance.end_watch().await, &server.conditions);
        candidates.iter_mut().for_each(|(caused, clear)| *clear += usize::from(!between.contains_key(&caused.key)));
        if candidates.iter().all(|(_, clear)| *clear >= CLEAR_PAUSES) {
            break;
        }
    }
    Some(candidates.into_iter().filter(|(_, clear)| *clear >= CLEAR_PAUSES).map(|(caused, _)| caused).collect())
}
