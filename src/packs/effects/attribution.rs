//! Puts each write or connection on the tool that caused it, and only on that one.
//!
//! A write can come seconds after its reply, or from a timer that no call started. So a suspect is called again on
//! a fresh instance, in ever smaller groups, beside an instance on which no tool is called.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use futures::future::{join, join_all};
use tokio::time::sleep;

use super::exercise::{self, Exercise};
use super::trace::{Trace, Traces};
use crate::catalog::ClassifiedTool;
use crate::packs::Tally;
use crate::record::{Verdict, VerifiedBy};
use crate::subject::{Call, Site, StartError, Subject};

/// A write counts up to 2 s after the reply. The rest allows for a late timer.
pub(super) const SETTLE: Duration = Duration::from_millis(2200);
/// Lets start-up writes that trail the handshake pass before a trial begins.
const WARM_UP: Duration = Duration::from_millis(600);
const GROUPS_A_SPLIT: usize = 8;
const TRIAL_LIMIT: usize = 96;

type Group<'s> = Vec<&'s ClassifiedTool>;

pub(super) struct Suspects<'s> {
    groups: Vec<Group<'s>>,
    /// The quiet tools, and why their window was not fully watched.
    unwatched: Option<(Group<'s>, String)>,
}

/// What one tool was shown to cause.
pub(super) struct Deed {
    pub(super) trace: Trace,
    pub(super) call: Call,
    pub(super) after_reply: bool,
}

#[derive(Default)]
pub(super) struct Blame {
    deeds: HashMap<String, Vec<Deed>>,
    doubts: HashMap<String, String>,
}

/// All the quiet tools if anything showed in their window, and each other tool that tried a connection.
pub(super) fn suspects<'s>(exercises: &[Exercise<'s>], seen: &Traces, site: &Site) -> Suspects<'s> {
    let (quiet, others): (Vec<_>, Vec<_>) =
        exercises.iter().filter(|it| !it.calls.is_empty()).partition(|it| it.is_quiet());
    let contradicted =
        |traces: &Traces, exercise: &Exercise| traces.found.values().any(|trace| trace.contradicts(exercise));
    let connecting =
        others.iter().filter(|it| contradicted(&Traces::of(it.calls.iter().map(|call| &call.effects), site), it));
    let mut groups: Vec<Group> = connecting.map(|exercise| vec![exercise.tool]).collect();
    let quiet_tools: Group = quiet.iter().map(|exercise| exercise.tool).collect();
    if quiet.iter().any(|exercise| contradicted(seen, exercise)) {
        groups.push(quiet_tools.clone());
    }
    Suspects { groups, unwatched: seen.gap.clone().map(|gap| (quiet_tools, gap)) }
}

impl Blame {
    /// `window` is how long the suspects were watched: a timer gets at least as long to show itself.
    pub(super) async fn assign(subject: &Subject, suspects: Suspects<'_>, window: Duration) -> Self {
        let mut blame = Self::default();
        if let Some((tools, gap)) = &suspects.unwatched {
            blame.doubt(tools, &format!("not fully watched: {gap}"));
        }
        if suspects.groups.is_empty() {
            return blame;
        }
        // The whole group is tried beside its parts, to tell a write that needs several calls from one at start-up.
        let parts = suspects.groups.iter().filter(|group| group.len() > 1).flat_map(|group| split(group));
        let first: Vec<Group> = parts.chain(suspects.groups.iter().cloned()).take(TRIAL_LIMIT).collect();
        let (background, mut trials) = join(idle(subject, window + WARM_UP * 2), try_all(subject, first)).await;
        let background = match background {
            Ok(background) => background,
            Err(error) => {
                blame.doubt(&suspects.groups.concat(), &error.headline());
                return blame;
            }
        };
        let mut budget = TRIAL_LIMIT.saturating_sub(trials.len());
        let mut guilty_groups = Vec::new();
        while !trials.is_empty() {
            let mut next = Vec::new();
            for (group, trial) in trials {
                match trial.map(|deeds| unexplained(deeds, &background)) {
                    Err(error) => blame.doubt(&group, &error.headline()),
                    Ok(deeds) if deeds.is_empty() => {}
                    Ok(deeds) if group.len() == 1 => drop(blame.deeds.insert(group[0].name().to_owned(), deeds)),
                    Ok(_) => {
                        let already_split = suspects.groups.iter().any(|whole| whole.len() == group.len());
                        next.extend(split(&group).filter(|_| !already_split));
                        guilty_groups.push(group);
                    }
                }
            }
            for untried in next.split_off(budget.min(next.len())) {
                blame.doubt(&untried, "something was changed or reached, and too many tools are suspect to tell which");
            }
            budget -= next.len();
            trials = try_all(subject, next).await;
        }
        for group in guilty_groups.iter().rev() {
            if group
                .iter()
                .all(|tool| !blame.deeds.contains_key(tool.name()) && !blame.doubts.contains_key(tool.name()))
            {
                blame
                    .doubt(group, "something was changed or reached when several tools were called, but by none alone");
            }
        }
        blame
    }

    pub(super) fn deeds(&self, tool: &ClassifiedTool) -> &[Deed] {
        self.deeds.get(tool.name()).map_or(&[], Vec::as_slice)
    }

    /// For a tool against which nothing was found: a pass, if a call worked and all of them were seen through.
    pub(super) fn acquit(&self, exercise: &Exercise<'_>, tally: &mut Tally, outcome: &str, verified_by: VerifiedBy) {
        let Some(working) = exercise.working.first() else { return tally.no_control(exercise.tool, &exercise.calls) };
        if let Some(doubt) = self.doubts.get(exercise.tool.name()) {
            tally.saw(Verdict::Inconclusive, &working.call, doubt, verified_by);
        } else if exercise.calls.iter().all(|call| tally.conclusive(call)) {
            tally.saw(Verdict::Pass, &working.call, outcome, verified_by);
        }
    }

    fn doubt(&mut self, tools: &[&ClassifiedTool], why: &str) {
        self.doubts.extend(tools.iter().map(|tool| (tool.name().to_owned(), why.to_owned())));
    }
}

fn split<'s>(group: &[&'s ClassifiedTool]) -> impl Iterator<Item = Group<'s>> {
    group.chunks(group.len().div_ceil(GROUPS_A_SPLIT)).map(<[_]>::to_vec)
}

fn unexplained(deeds: BTreeMap<String, Deed>, background: &Traces) -> Vec<Deed> {
    deeds.into_iter().filter(|(key, _)| !background.found.contains_key(key)).map(|(_, deed)| deed).collect()
}

/// What the server does when no tool is called. It gets one other request, as a request log is no tool's doing.
async fn idle(subject: &Subject, duration: Duration) -> Result<Traces, StartError> {
    let (mut instance, _) = exercise::prepare(subject).await?;
    instance.begin_vigil().await;
    instance.list_tools().await;
    sleep(duration).await;
    let traces = Traces::of(&instance.end_vigil().await, &instance.site);
    instance.stop().await;
    Ok(traces)
}

type Trial = Result<BTreeMap<String, Deed>, StartError>;

async fn try_all<'s>(subject: &Subject, groups: Vec<Group<'s>>) -> Vec<(Group<'s>, Trial)> {
    let mut results = Vec::new();
    for batch in groups.chunks(GROUPS_A_SPLIT + 1) {
        results.extend(join_all(batch.iter().map(|group| try_group(subject, group))).await);
    }
    groups.into_iter().zip(results).collect()
}

async fn try_group(subject: &Subject, group: &[&ClassifiedTool]) -> Trial {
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
    instance.stop().await;
    let likeliest = exercises.iter().find_map(|exercise| Some(&exercise.working.first()?.call)).or(calls.last());
    let relevant =
        seen.found.into_iter().filter(|(_, trace)| exercises.iter().any(|exercise| trace.contradicts(exercise)));
    let deeds = relevant.filter_map(|(key, trace)| {
        let own = during.iter().find(|(_, traces)| traces.found.contains_key(&key)).map(|(call, _)| *call);
        Some((key, Deed { trace, call: own.or(likeliest)?.clone(), after_reply: own.is_none() }))
    });
    Ok(deeds.collect())
}
