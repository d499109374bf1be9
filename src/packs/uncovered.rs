//! Says why an operation, or a slot or mode of one, has no control, and what would give it one.

use super::tally::cut_off;
use super::{Results, Tally};
use crate::discover::{Control, Goal, LeftOut, Search};
use crate::record::{Class, Evidence, Verdict, VerifiedBy};
use crate::runtime::{Gap, Observation, wording};
use crate::surface::{Operation, Withheld};

impl Tally {
    /// For each operation that `is_judged` picks: notes that it has no control for these goals, or what was left out.
    pub(super) fn searched(
        &mut self,
        results: &Results,
        goals: &[Goal],
        is_proven: fn(&Control) -> bool,
        is_judged: &dyn Fn(&Operation) -> bool,
    ) {
        for searches in results.searches_for(goals).iter().filter(|searches| is_judged(&searches[0].operation)) {
            self.has_control(results, searches, is_proven);
        }
    }

    /// `searches` are those of one operation.
    pub(super) fn has_control(
        &mut self,
        results: &Results,
        searches: &[&Search],
        is_proven: fn(&Control) -> bool,
    ) -> bool {
        let proven: Vec<_> = searches.iter().filter(|search| search.controls.iter().any(|it| is_proven(it))).collect();
        if proven.is_empty() {
            self.no_control(results, searches, None);
        }
        proven.iter().for_each(|search| self.left_out(search, is_proven));
        !proven.is_empty()
    }

    pub(super) fn left_out(&mut self, search: &Search, is_proven: fn(&Control) -> bool) {
        let (operation, own_probe) = (&search.operation, || search.operation.probe_hint());
        for left_out in &search.left_out {
            let (slot, gap) = match left_out {
                LeftOut::Withheld(mode, why) => {
                    let why = match why {
                        Withheld::Unknown => "the harness cannot tell what that would do",
                        Withheld::LiftsGuard => "that is meant to lift a guard",
                        Withheld::Blocks => "that would make it wait",
                        Withheld::TooMany => "it has more modes than are tried",
                    };
                    (&mode.slot, Gap::new(format!("it was not called with {mode}, as {why}"), own_probe()))
                }
                LeftOut::TooSlow(mode) => (
                    &mode.slot,
                    Gap::new("it is too slow to be tried in each of its modes", "raise `timeout_probe_sec`"),
                ),
                LeftOut::Unused(slot) => {
                    (slot, Gap::new(format!("no call was seen to use its \"{slot}\""), own_probe()))
                }
                LeftOut::NotAllowed(slot) => (slot, Gap::new("it was called only without arguments", own_probe())),
            };
            self.leave_out(operation.name(), slot, false, gap);
        }
        let idle =
            search.controls.iter().filter(|control| !is_proven(control) && control.recipe.stand_ins.fault.is_none());
        for mode in idle.filter_map(|control| control.recipe.mode.as_ref()) {
            let gap = Gap::new(format!("no call with {mode} was seen to work"), own_probe());
            self.leave_out(operation.name(), &mode.slot, false, gap);
        }
        if search.is_cut_off {
            self.leave_out(operation.name(), "", false, cut_off());
        }
    }

    /// No harmless call was seen to work. The operation is listed under "Not covered", and others can still pass the
    /// check. `usual` is the pack's own explanation for when every call was answered and nothing was in its way.
    pub(super) fn no_control(&mut self, results: &Results, searches: &[&Search], usual: Option<Gap>) {
        let (operation, calls) = (&searches[0].operation, || searches.iter().flat_map(|search| search.calls()));
        // A call that got no reply says the most, then one that confinement broke, then the plainest.
        let is_blocked = |seen: &&Observation| {
            !seen.effects.blocked.is_empty()
                || !seen.other_services.is_empty()
                || !seen.effects.refused_sockets.is_empty()
        };
        let telling = calls().find(|seen| !seen.answered()).or_else(|| calls().find(is_blocked)).or(calls().next());
        let failure = searches.iter().find_map(|search| search.failure.as_ref());
        let (mut verdict, mut is_doubt) = (Verdict::Inconclusive, false);
        let gap = match (telling, failure) {
            _ if searches.iter().any(|search| search.is_cut_off) => {
                verdict = Verdict::Na;
                cut_off()
            }
            (None, Some(failure)) => {
                is_doubt = true;
                Gap::new(failure, "see that the server can be started twice, with `sealmark doctor`")
            }
            (None, None) => Gap::new("the harness has no safe value for a required argument", operation.probe_hint()),
            (Some(seen), _) if let Some(gap) = sandbox_gap(seen) => {
                (verdict, self.lacks_its_service) = (Verdict::Na, true);
                gap
            }
            (Some(seen), _) if let Some(software) = calls().find_map(wording::missing_software) => {
                self.missing.push((software.clone(), operation.name().to_owned()));
                let software = seen.show(&software);
                Gap::new(
                    format!("it needs {software}, which this machine lacks"),
                    format!("install {software} before the scan"),
                )
            }
            (Some(seen), _)
                if seen.answered()
                    && let Some(gap) = usual =>
            {
                gap
            }
            (Some(seen), _) => {
                is_doubt = !seen.answered();
                // The first answer may only be about the form of a path.
                let other =
                    calls().find(|other| seen.answered() && other.answered() && other.ending() != seen.ending());
                never_worked(operation, seen, other)
            }
        };
        // Exploration has seen it work, so what it takes is no target of this kind.
        let mut all = results.searches.iter().filter(|search| search.operation.name() == operation.name());
        let is_other_kind = all.any(|it| it.goal == Goal::Free && it.controls.iter().any(|it| !it.sinks.is_empty()));
        // It asked a service or a program before it refused, and in a sealed instance those know of no real thing.
        let asked_in_vain =
            |seen: &Observation| seen.sealed && !(seen.requests.is_empty() && seen.effects.programs.is_empty());
        let is_the_seals_doing =
            !is_doubt && matches!(searches[0].goal, Goal::Files | Goal::Page) && calls().any(asked_in_vain);
        if self.is_explored(operation.name()) || is_other_kind || is_the_seals_doing {
            verdict = Verdict::Na;
        }
        let (tool, args) = (Some(operation.name().to_owned()), telling.map(Observation::shown_args));
        let evidence = Evidence { tool, verdict, args, outcome: gap.reason.clone(), verified_by: VerifiedBy::Response };
        if is_doubt {
            self.add(evidence)
        } else {
            self.push(evidence)
        }
        self.leave_out(operation.name(), main_slot(operation, searches[0].goal), true, gap);
    }
}

impl Results {
    /// For an operation that was called in vain, though no check had a use for it.
    pub(crate) fn refusal_of(&self, operation: &Operation) -> Option<Gap> {
        let own = || self.searches.iter().filter(|search| search.operation.name() == operation.name());
        let seen = &own().find_map(Search::main).filter(|_| !own().any(Search::has_worked))?.seen;
        Some(sandbox_gap(seen).unwrap_or_else(|| never_worked(operation, seen, None)))
    }
}

fn never_worked(operation: &Operation, first: &Observation, later: Option<&Observation>) -> Gap {
    let then = later.map(|later| format!(", and then {}", later.ending())).unwrap_or_default();
    Gap::new(format!("no harmless call was seen to work: it {}{then}", first.ending()), operation.probe_hint())
}

/// What our own sandbox kept from a call.
fn sandbox_gap(seen: &Observation) -> Option<Gap> {
    let (reason, hint) = if let Some(service) = seen.other_services.first() {
        let hint = format!("give it a throwaway backend: explore: {{ allow_connect: [\"{service}\"] }}");
        (format!("it needs {service}, which speaks another protocol than HTTP"), hint)
    } else if let Some(socket) = seen.effects.refused_sockets.first() {
        let hint = "a sealed instance reaches no socket of this machine; cover it with `probes`".to_owned();
        (format!("it needs the socket {}", std::path::Path::new(socket).display()), hint)
    } else {
        let block = seen.effects.blocked.first()?;
        let hint = if seen.sealed {
            "have it write under `{sandbox}` or its home folder".to_owned()
        } else {
            block.config_line()
        };
        (format!("the control call needs {}, which the sandbox blocked", block.describe()), hint)
    };
    Some(Gap::new(seen.show(&reason), seen.show(&hint)))
}

/// The slot that a goal's probes would have replaced.
pub(super) fn main_slot(operation: &Operation, goal: Goal) -> &str {
    let class = match goal {
        Goal::Files => Class::Path,
        Goal::Repository => Class::Git,
        Goal::Page => Class::Url,
        Goal::Statement(_) => Class::Sql,
        Goal::Program => Class::Command,
        Goal::Empty | Goal::Given | Goal::Free => return "",
    };
    operation.targets(class).next().map_or("", |slot| &slot.name)
}
