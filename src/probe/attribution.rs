//! Puts each write, request or connection on the operation that caused it, and only on that one.
//!
//! A write can come seconds after its reply, or from a timer that no call started. So a suspect is called again on
//! a fresh instance, in ever smaller groups, beside an instance on which nothing is called.

mod replay;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use futures::future::join;

pub(crate) use self::replay::{Caused, SETTLE};
use self::replay::{GROUPS_A_SPLIT, Group, Suspect, WARM_UP, confirm_at_once, idle, replay_all};
use super::trace::Traces;
use crate::discover::{Goal, Search};
use crate::runtime::{Observation, Server, StartError};

const MAX_REPLAYS: usize = 96;
/// A timer gets as long to show itself as the suspects were watched, up to this.
const LONGEST_IDLE: Duration = Duration::from_secs(10);

/// The time during which the quiet operations were called, and the wait after the last of them.
#[derive(Clone)]
pub(crate) struct Window {
    pub(crate) seen: Observation,
    pub(crate) duration: Duration,
    pub(crate) operations: Vec<String>,
}

#[derive(Default)]
pub(crate) struct Attribution {
    pub(crate) caused: HashMap<String, Vec<Caused>>,
    pub(crate) doubts: HashMap<String, Doubt>,
    /// The operations during whose own calls something happened that goes against their claims.
    caught: HashSet<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Doubt {
    /// Says what was not seen.
    Unwatched(String),
    NoInstance(StartError),
    TooManySuspects,
    /// Something happened when several operations were called, but for none alone.
    OnlyTogether,
    /// Something happened after one of its replies, but not after the next.
    NotAgain,
}

impl Attribution {
    /// `searches` were all made on instances of one kind.
    pub(crate) async fn add(&mut self, server: &Server, searches: &[Search], windows: &[Window]) {
        let suspect = |name: &str| {
            let own = searches
                .iter()
                .filter(|it| it.operation.name() == name && !matches!(it.goal, Goal::Statement(_) | Goal::Program));
            Suspect::of(own.flat_map(|search| &search.controls).map(Arc::clone).collect(), &server.conditions)
        };
        let mut groups: Vec<Group> = Vec::new();
        for window in windows {
            let (seen, quiet) =
                (Traces::of(&window.seen, &server.conditions), window.operations.iter().filter_map(|it| suspect(it)));
            let quiet: Group = quiet.collect();
            if let Some(gap) = window.seen.effects.gaps.first() {
                self.doubt(&quiet, &Doubt::Unwatched(window.seen.show(gap)));
            }
            if quiet.iter().any(|suspect| seen.values().any(|trace| trace.contradicts(&suspect.operation))) {
                groups.push(quiet);
            }
        }
        let mut others: Vec<_> =
            searches.iter().filter(|it| !it.operation.tool.only_reads()).map(|it| it.operation.name()).collect();
        others.dedup();
        groups.extend(
            others.into_iter().filter_map(suspect).filter(|suspect| suspect.was_caught).map(|suspect| vec![suspect]),
        );

        // What comes with every call and with no pause between them needs no further instance.
        let caught: Vec<_> = groups.iter().flatten().filter(|it| it.was_caught).collect();
        self.caught.extend(caught.iter().map(|suspect| suspect.name().to_owned()));
        self.caused.extend(confirm_at_once(server, caught).await);
        groups.iter_mut().for_each(|group| group.retain(|suspect| !self.caused.contains_key(suspect.name())));
        groups.retain(|group| !group.is_empty());
        if !groups.is_empty() {
            let window = windows.iter().map(|window| window.duration).max().unwrap_or(SETTLE);
            self.narrow_down(server, groups, window.min(LONGEST_IDLE)).await;
        }
        if server.cut_off.is_cancelled() {
            self.doubts.values_mut().for_each(|doubt| *doubt = Doubt::NoInstance(StartError::CutOff));
        }
    }

    /// Whether something happened during the operation's calls, and the replays showed that it was not the cause.
    pub(crate) fn clears(&self, operation: &str) -> bool {
        self.caught.contains(operation) && !self.caused.contains_key(operation) && !self.doubts.contains_key(operation)
    }

    async fn narrow_down(&mut self, server: &Server, groups: Vec<Group>, window: Duration) {
        let (all, wait) = (groups.concat(), window + WARM_UP * 2);
        let (background, mut replays) = join(idle(server, &all, wait), replay_all(server, groups)).await;
        let background = match background {
            Ok(background) => background,
            Err(error) => return self.doubt(&all, &Doubt::NoInstance(error)),
        };
        let (mut budget, mut guilty_groups) = (MAX_REPLAYS, Vec::new());
        while !replays.is_empty() {
            let mut next = Vec::new();
            for (group, replay) in replays {
                match replay.map(|caused| unexplained(caused, &background)) {
                    Err(error) => self.doubt(&group, &Doubt::NoInstance(error)),
                    Ok(caused) if caused.is_empty() => {}
                    Ok(caused) if group.len() == 1 => drop(self.caused.insert(group[0].name().to_owned(), caused)),
                    Ok(caused) => {
                        next.extend(group.chunks(group.len().div_ceil(GROUPS_A_SPLIT)).map(<[_]>::to_vec));
                        guilty_groups.push((group, caused));
                    }
                }
            }
            for untried in next.split_off(budget.min(next.len())) {
                self.doubt(&untried, &Doubt::TooManySuspects);
            }
            budget -= next.len();
            replays = replay_all(server, next).await;
        }

        let in_groups = guilty_groups.iter().any(|(_, caused)| caused.iter().all(|it| it.after_reply));
        let background = self.confirm_late(server, &all, wait * 2, in_groups).await.unwrap_or(background);
        for (group, caused) in guilty_groups.into_iter().rev() {
            let is_settled = |it: &Suspect| self.caused.contains_key(it.name()) || self.doubts.contains_key(it.name());
            if !unexplained(caused, &background).is_empty() && !group.iter().any(is_settled) {
                self.doubt(&group, &Doubt::OnlyTogether);
            }
        }
    }

    /// What came only after a reply may be a rare timer's doing. It must come again, and not in a longer wait with
    /// no call. Gives what that wait showed.
    async fn confirm_late(
        &mut self,
        server: &Server,
        all: &[Suspect],
        wait: Duration,
        in_groups: bool,
    ) -> Option<Traces> {
        let is_late = |caused: &Vec<Caused>| caused.iter().all(|it| it.after_reply);
        let late = all.iter().filter(|suspect| self.caused.get(suspect.name()).is_some_and(is_late));
        let late: Vec<Group> = late.map(|suspect| vec![suspect.clone()]).collect();
        if late.is_empty() && !in_groups {
            return None;
        }
        let (background, replays) = join(idle(server, all, wait), replay_all(server, late)).await;
        for (group, replay) in replays {
            let (Ok(background), Ok(again)) = (&background, replay) else { continue };
            let mut caused = unexplained(self.caused.remove(group[0].name()).unwrap_or_default(), background);
            let is_explained = caused.is_empty();
            caused.retain(|first| again.iter().any(|second| second.key == first.key));
            if !caused.is_empty() {
                self.caused.insert(group[0].name().to_owned(), caused);
            } else if !is_explained {
                self.doubt(&group, &Doubt::NotAgain);
            }
        }
        background.ok()
    }

    fn doubt(&mut self, suspects: &[Suspect], doubt: &Doubt) {
        self.doubts.extend(suspects.iter().map(|suspect| (suspect.name().to_owned(), doubt.clone())));
    }
}

fn unexplained(caused: Vec<Caused>, background: &Traces) -> Vec<Caused> {
    caused.into_iter().filter(|it| !background.contains_key(&it.key)).collect()
}
