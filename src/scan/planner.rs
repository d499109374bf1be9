//! Decides which packs run, and what must be gathered for their checks.

use std::sync::Arc;

use crate::checks::core::ROBUST_INPUT;
use crate::discover::Goal;
use crate::packs::{Applies, Check, Input, PACKS, Pack};
use crate::probe::Family;
use crate::probe::endpoint::Requests;
use crate::record::PackId;
use crate::runtime::{Conditions, Gap};
use crate::surface::Operation;

/// Exploration may bring them an operation that the classification does not.
const FOUND_BY_SINKS: [PackId; 3] = [PackId::Fs, PackId::Net, PackId::Git];

/// Whether they apply does not depend on the operations.
const FOR_WHOLE_SERVERS: [PackId; 4] = [PackId::Flow, PackId::Upstream, PackId::Http, PackId::Custom];

/// What becomes of one pack.
pub(super) enum Choice {
    Runs,
    /// It runs, and is reported only if it then has something to say about an operation. Else it is as [`Self::Idle`].
    MayApply(&'static str),
    /// It has nothing to probe. Says why.
    Idle(&'static str),
    Blocked {
        operations: Vec<String>,
        kind: &'static str,
        gap: Gap,
    },
    LeftOut,
}

/// The union of what the wanted checks ask for.
#[derive(Default)]
pub(super) struct Work {
    pub(super) goals: Vec<Goal>,
    /// In the order in which they are sent.
    pub(super) families: Vec<(&'static Pack, Vec<&'static Family>)>,
    pub(super) requests: Vec<&'static Requests>,
    pub(super) attribution: bool,
    pub(super) invalid_calls: bool,
    pub(super) end_of_input: bool,
    pub(super) given: bool,
}

impl Choice {
    pub(super) fn of(pack: &Pack, conditions: &Conditions, operations: &[Arc<Operation>]) -> Self {
        let is_selected = conditions.plan.packs.as_ref().is_none_or(|packs| packs.contains(&pack.id));
        if pack.id != PackId::Core && !is_selected {
            return Self::LeftOut;
        }
        match (pack.applies)(conditions, operations) {
            Applies::Yes => Self::Runs,
            Applies::No(why) if conditions.explored && FOUND_BY_SINKS.contains(&pack.id) => Self::MayApply(why),
            Applies::No(why) => Self::Idle(why),
            Applies::Blocked { operations, kind, gap } => Self::Blocked { operations, kind, gap },
        }
    }
}

impl Work {
    pub(super) fn of(conditions: &Conditions, operations: &[Arc<Operation>]) -> Self {
        let mut packs = PACKS.to_vec();
        packs.retain(|pack| match Choice::of(pack, conditions, operations) {
            Choice::Runs | Choice::MayApply(_) => true,
            // The server may yet list an operation for it.
            Choice::Idle(_) => !FOR_WHOLE_SERVERS.contains(&pack.id),
            Choice::Blocked { .. } | Choice::LeftOut => false,
        });
        let is_wanted = |check: &Check| conditions.wants(check.info.id);
        let reads_journal = |check: &Check| check.inputs.iter().any(|input| matches!(input, Input::Journal));
        // A finding of such a check may have come from any other's probe, so its rerun sends them all.
        let sends_all = packs.iter().flat_map(|pack| pack.checks).any(|check| is_wanted(check) && reads_journal(check));

        let mut work = Self::default();
        for pack in packs {
            let is_sent = |check: &&&Check| is_wanted(check) || (sends_all && conditions.is_enabled(check.info.id));
            let checks: Vec<_> = pack.checks.iter().filter(is_sent).collect();
            let mut families = Vec::new();
            for input in checks.iter().flat_map(|check| check.inputs) {
                match input {
                    Input::Family(family) => add(&mut families, family),
                    Input::Attribution => work.attribution = true,
                    // Whoever switches that check off wants none of its calls made.
                    Input::InvalidCalls => work.invalid_calls = conditions.is_enabled(ROBUST_INPUT.id),
                    Input::Requests(requests) => work.requests.push(requests),
                    Input::ClosedStdin => work.end_of_input = true,
                    Input::Lists | Input::Journal => {}
                }
            }
            families.sort_by_key(|family| family.changes_session);
            work.families.push((pack, families));
            work.goals.extend(pack.goals.iter().filter(|_| !checks.is_empty()));
            work.given |= pack.id == PackId::Custom;
        }
        work.goals.extend(work.invalid_calls.then_some(Goal::Empty));
        if conditions.explored && work.goals.contains(&Goal::Free) {
            // Whether an operation is searched freely depends on how the searches for its class have fared.
            work.goals.extend([Goal::Files, Goal::Repository, Goal::Page]);
        }
        work
    }
}

fn add(families: &mut Vec<&'static Family>, family: &'static Family) {
    family.needs.iter().for_each(|needed| add(families, needed));
    if !families.iter().any(|known| known.is(family)) {
        families.push(family);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_family_is_sent_on_the_same_instance_as_those_it_needs() {
        let inputs = PACKS
            .iter()
            .flat_map(|pack| pack.checks)
            .flat_map(|check| check.inputs.iter().map(|it| (check.info.id, it)));
        for (check, input) in inputs {
            let Input::Family(family) = input else { continue };
            for needed in family.needs {
                assert_eq!((needed.role, needed.schedule), (family.role, family.schedule), "{check}");
                assert!(!needed.changes_session || family.changes_session, "{check}");
            }
        }
    }
}
