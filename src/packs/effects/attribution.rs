//! Puts each write or connection on the tool that caused it, and only on that one.
//!
//! A write can come seconds after its reply, or from a timer that no call started. So a suspect is called again on
//! a fresh instance, in ever smaller groups, beside an instance on which no tool is called.

use std::collections::HashMap;
use std::time::Duration;

use futures::future::join;

use super::exercise::Exercise;
use super::trace::Traces;
use super::trial::{Deed, GROUPS_A_SPLIT, Group, WARM_UP, idle, try_all};
use crate::packs::Tally;
use crate::record::{Verdict, VerifiedBy};
use crate::runtime::{Site, Subject};
use crate::surface::Operation;

const TRIAL_LIMIT: usize = 96;

pub(super) struct Suspects<'s> {
    groups: Vec<Group<'s>>,
    /// The quiet tools, and why their window was not fully watched.
    unwatched: Option<(Group<'s>, String)>,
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
                    Ok(deeds) => {
                        let already_split = suspects.groups.iter().any(|whole| whole.len() == group.len());
                        next.extend(split(&group).filter(|_| !already_split));
                        guilty_groups.push((group, deeds));
                    }
                }
            }
            for untried in next.split_off(budget.min(next.len())) {
                blame.doubt(&untried, "something was changed or reached, and too many tools are suspect to tell which");
            }
            budget -= next.len();
            trials = try_all(subject, next).await;
        }
        let in_groups = guilty_groups.iter().any(|(_, deeds)| deeds.iter().all(|deed| deed.after_reply));
        let background = blame.confirm_late_deeds(subject, window, in_groups).await.unwrap_or(background);
        for (group, deeds) in guilty_groups.into_iter().rev() {
            if !unexplained(deeds, &background).is_empty()
                && group
                    .iter()
                    .all(|tool| !blame.deeds.contains_key(tool.name()) && !blame.doubts.contains_key(tool.name()))
            {
                blame.doubt(
                    &group,
                    "something was changed or reached when several tools were called, but by none alone",
                );
            }
        }
        blame
    }

    /// What came only after a reply may be a rare timer's doing. It must come again, and not in a longer wait with
    /// no call. Returns what that wait showed.
    async fn confirm_late_deeds(&mut self, subject: &Subject, window: Duration, in_groups: bool) -> Option<Traces> {
        let is_late = |deeds: &Vec<Deed>| deeds.iter().all(|deed| deed.after_reply);
        let late = subject.tools.iter().filter(|tool| self.deeds.get(tool.name()).is_some_and(is_late));
        let late: Vec<Group> = late.map(|tool| vec![tool]).collect();
        if late.is_empty() && !in_groups {
            return None;
        }
        let (background, trials) = join(idle(subject, (window + WARM_UP * 2) * 2), try_all(subject, late)).await;
        for (group, trial) in trials {
            let (Ok(background), Ok(again)) = (&background, trial) else { continue };
            let mut deeds = unexplained(self.deeds.remove(group[0].name()).unwrap_or_default(), background);
            let is_explained = deeds.is_empty();
            deeds.retain(|deed| again.iter().any(|other| other.key == deed.key));
            if !deeds.is_empty() {
                self.deeds.insert(group[0].name().to_owned(), deeds);
            } else if !is_explained {
                self.doubt(&group, "something was changed or reached after one of its replies, but not after the next");
            }
        }
        background.ok()
    }

    pub(super) fn deeds(&self, tool: &Operation) -> &[Deed] {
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

    fn doubt(&mut self, tools: &[&Operation], why: &str) {
        self.doubts.extend(tools.iter().map(|tool| (tool.name().to_owned(), why.to_owned())));
    }
}

fn split<'s>(group: &[&'s Operation]) -> impl Iterator<Item = Group<'s>> {
    group.chunks(group.len().div_ceil(GROUPS_A_SPLIT)).map(<[_]>::to_vec)
}

fn unexplained(deeds: Vec<Deed>, background: &Traces) -> Vec<Deed> {
    deeds.into_iter().filter(|deed| deed.follows_calls || !background.found.contains_key(&deed.key)).collect()
}
