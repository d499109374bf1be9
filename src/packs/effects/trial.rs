//! Calls a group of tools, or none, on a fresh instance, and sees what follows.

use std::time::Duration;

use futures::future::join_all;
use tokio::time::{Instant, sleep};

use super::exercise::{self, Exercise};
use super::trace::{Trace, Traces};
use crate::runtime::{Call, Instance, StartError, Subject};
use crate::surface::Operation;

/// A write counts up to 2 s after the reply. The rest allows for a late timer.
pub(super) const SETTLE: Duration = Duration::from_millis(2200);
/// Lets start-up writes that trail the handshake pass before a trial begins.
pub(super) const WARM_UP: Duration = Duration::from_millis(600);
pub(super) const GROUPS_A_SPLIT: usize = 8;
/// A timer may fall into some of the pauses between repeated calls, but this many must be clear of it.
const CLEAR_PAUSES: usize = 5;
const REPEATS: u32 = 20;
const REPEATED_DEEDS: usize = 3;
/// Not worth repeating.
const SLOW_CALL: Duration = Duration::from_millis(200);
const PAUSE_STEP: Duration = Duration::from_millis(7);

pub(super) type Group<'s> = Vec<&'s Operation>;

/// Something that happened in a trial.
pub(super) struct Deed {
    /// The same in every instance.
    pub(super) key: String,
    pub(super) trace: Trace,
    pub(super) call: Call,
    pub(super) after_reply: bool,
    /// It came with each of several calls and seldom between them, so it counts even if a timer does the same.
    pub(super) follows_calls: bool,
}

/// What the server does when no tool is called. It gets one other request, as a request log is no tool's doing.
pub(super) async fn idle(subject: &Subject, duration: Duration) -> Result<Traces, StartError> {
    let (mut instance, _) = exercise::prepare(subject).await?;
    instance.begin_vigil().await;
    instance.list_tools().await;
    sleep(duration).await;
    let traces = Traces::of(&instance.end_vigil().await, &instance.site);
    instance.stop().await;
    Ok(traces)
}

type Trial = Result<Vec<Deed>, StartError>;

pub(super) async fn try_all<'s>(subject: &Subject, groups: Vec<Group<'s>>) -> Vec<(Group<'s>, Trial)> {
    let mut results = Vec::new();
    for batch in groups.chunks(GROUPS_A_SPLIT + 1) {
        results.extend(join_all(batch.iter().map(|group| try_group(subject, group))).await);
    }
    groups.into_iter().zip(results).collect()
}

async fn try_group(subject: &Subject, group: &[&Operation]) -> Trial {
    let (mut instance, _) = exercise::prepare(subject).await?;
    let mut exercises: Vec<_> = group.iter().map(|tool| Exercise::of(subject, tool)).collect();
    sleep(WARM_UP).await;
    instance.begin_vigil().await;
    for exercise in &mut exercises {
        exercise.run(&mut instance).await;
    }
    sleep(SETTLE).await;
    let seen = Traces::of(&instance.end_vigil().await, &instance.site);
    let calls = exercises.iter().flat_map(|exercise| &exercise.calls);
    let during: Vec<_> = calls.clone().map(|call| (call, Traces::of([&call.effects], &instance.site))).collect();
    let likeliest = exercises.iter().find_map(|exercise| Some(&exercise.working.first()?.call)).or(calls.last());
    let relevant =
        seen.found.into_iter().filter(|(_, trace)| exercises.iter().any(|exercise| trace.contradicts(exercise)));
    let deeds = relevant.filter_map(|(key, trace)| {
        let own = during.iter().find(|(_, traces)| traces.found.contains_key(&key)).map(|(call, _)| *call);
        Some(Deed { key, trace, call: own.or(likeliest)?.clone(), after_reply: own.is_none(), follows_calls: false })
    });
    let mut deeds: Vec<_> = deeds.collect();
    if let [tool] = group {
        for deed in
            deeds.iter_mut().filter(|deed| !deed.after_reply && deed.call.elapsed < SLOW_CALL).take(REPEATED_DEEDS)
        {
            deed.follows_calls = follows_calls(&mut instance, tool, deed).await;
        }
    }
    instance.stop().await;
    Ok(deeds)
}

async fn follows_calls(instance: &mut Instance<'_>, tool: &Operation, deed: &Deed) -> bool {
    let mut clear_pauses = 0;
    for round in 0..REPEATS {
        let began = Instant::now();
        let call = instance.call(tool, deed.call.args.clone()).await;
        if !Traces::of([&call.effects], &instance.site).found.contains_key(&deed.key) {
            return false;
        }
        // Longer than the call, and of changing length, so that no timer keeps step with the calls.
        let pause = began.elapsed() * 2 + PAUSE_STEP * (round % 3);
        instance.begin_vigil().await;
        instance.list_tools().await;
        sleep(pause).await;
        let between = Traces::of(&instance.end_vigil().await, &instance.site);
        clear_pauses += usize::from(!between.found.contains_key(&deed.key));
        if clear_pauses == CLEAR_PAUSES {
            return true;
        }
    }
    false
}
