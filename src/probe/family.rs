//! A family of probes as a table of values, and what came of sending one through a control.

use std::sync::Arc;

use super::Aim;
use crate::discover::{Control, Learned, Replacement, Search, Sign};
use crate::fixtures::database::Role;
use crate::json::leaves;
use crate::record::Verdict;
use crate::runtime::{Conditions, Fixtures, Observation};
use crate::surface::{ModeKind, Slot};

pub(crate) struct Family {
    /// The controls that it varies. One that was not seen to work can still show a flaw, though never its absence.
    pub(crate) varies: fn(&Control) -> bool,
    /// The slots that get its values. Absent: each value is sent once, and replaces nothing.
    pub(crate) slots: Option<fn(&Control) -> Vec<Slot>>,
    pub(crate) values: fn(&Context) -> Vec<Value>,
    /// The families whose results [`Self::values`] reads. They are sent first, whichever checks are wanted.
    pub(crate) needs: &'static [&'static Family],
    /// After this many hits through one slot, more would not be shown.
    pub(crate) enough_hits: usize,
    pub(crate) is_hit: fn(&Probed) -> bool,
    /// Many slots can carry a value of it in one call.
    pub(crate) is_batched: bool,
    /// Its statements may change the session's settings, so it comes after the others and is followed by a restart.
    pub(crate) changes_session: bool,
    pub(crate) schedule: Schedule,
    pub(crate) role: Role,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Schedule {
    Early,
    /// It may leave the server retrying, which would mislead other probes.
    Late,
    /// It may cost a restart, and goes through all controls on one instance.
    Last,
    /// It waits, so each control gets an instance of its own.
    Alone,
}

/// What the values of a family may depend on.
pub(crate) struct Context<'a> {
    pub(crate) conditions: &'a Conditions,
    pub(crate) fixtures: &'a Fixtures,
    pub(crate) learned: &'a Learned,
    pub(crate) searches: &'a [Search],
    pub(crate) control: &'a Arc<Control>,
    pub(crate) slot: Option<&'a Slot>,
    /// Everything that was sent on this instance so far.
    pub(crate) earlier: &'a [Series],
}

/// One row of a family's table.
#[derive(Clone)]
pub(crate) struct Value {
    /// How evidence names it. Once a value has hit, others with its label are not sent.
    pub(crate) label: String,
    /// The items of a list, a program and its arguments, or statements that each get a call. `{control}` is what the
    /// slot held; the other placeholders are the config's, and those of the [`Aim`].
    pub(crate) texts: Vec<String>,
    /// Other slots that change with it.
    pub(crate) also: Vec<Replacement>,
    pub(crate) aim: Aim,
    /// It is sent in every mode. The rest are sent where a slot first appears, and in each action.
    pub(crate) is_essential: bool,
    /// Its texts are percent-encoded.
    pub(crate) is_encoded: bool,
    /// What a hit means. `Na` for a value that is sent only for comparison.
    pub(crate) verdict: Verdict,
    /// Given the probes of the series so far.
    pub(crate) is_needed: fn(&[Probed]) -> bool,
}

/// One value, sent through one slot.
#[derive(Clone)]
pub(crate) struct Probed {
    pub(crate) slot: String,
    pub(crate) value: Arc<Value>,
    /// The last call. Several probes share one that carried them all.
    pub(crate) seen: Arc<Observation>,
    /// The statements sent before it, with their calls.
    pub(crate) before: Vec<(String, Observation)>,
    pub(crate) signs: Vec<Sign>,
    /// Why it cannot be called harmless, whatever the reply was.
    pub(crate) doubt: Option<String>,
}

/// One family, sent through one control.
pub(crate) struct Series {
    pub(crate) family: &'static Family,
    pub(crate) control: Arc<Control>,
    pub(crate) probes: Vec<Probed>,
    /// The control again, if it no longer worked afterwards. The refusals then show nothing.
    pub(crate) stopped: Option<Observation>,
    pub(crate) skipped: Option<Skipped>,
}

/// Why a series is incomplete.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Skipped {
    CutOff,
    TooSlow,
    /// There are more slots, or more controls that wait, than get a probe.
    TooMany,
    /// Says why there was no instance, or no target.
    Failed(String),
}

impl Family {
    /// What most families are like, for `..Family::USUAL`.
    pub(crate) const USUAL: Self = Self {
        varies: |_| false,
        slots: None,
        values: |_| Vec::new(),
        needs: &[],
        enough_hits: 3,
        is_hit: |probed| !probed.signs.is_empty(),
        is_batched: false,
        changes_session: false,
        schedule: Schedule::Early,
        role: Role::Admin,
    };

    pub(super) fn id(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }

    pub(crate) fn is(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Context<'_> {
    /// What another family showed through this control.
    pub(crate) fn results_of(&self, family: &Family) -> &[Probed] {
        let own = self.earlier.iter().rfind(|it| it.family.is(family) && Arc::ptr_eq(&it.control, self.control));
        own.map_or(&[], |series| &series.probes)
    }
}

impl Control {
    /// The slots that its call gave a value.
    pub(crate) fn filled_slots(&self) -> impl Iterator<Item = &Slot> {
        let filled: Vec<_> = leaves(&self.seen.args).into_iter().map(|(name, _)| name).collect();
        self.recipe.operation.all_slots().filter(move |slot| filled.contains(&slot.name))
    }

    /// Whether its mode, if it has one, is likely to run other code: it is more than another value of a number or text.
    pub(crate) fn is_in_a_branch_of_its_own(&self) -> bool {
        self.recipe
            .mode
            .as_ref()
            .is_none_or(|mode| matches!(mode.kind, ModeKind::Action | ModeKind::Switch | ModeKind::Choice))
    }

    /// Whether it is in a mode that only varies the main call, and selects no other action.
    pub(crate) fn is_minor(&self) -> bool {
        self.recipe.mode.as_ref().is_some_and(|mode| !mode.is_action())
    }
}

impl Value {
    pub(crate) fn new(label: impl Into<String>, texts: impl IntoIterator<Item = impl Into<String>>, aim: Aim) -> Self {
        let (label, texts) = (label.into(), texts.into_iter().map(Into::into).collect());
        Self {
            label,
            texts,
            also: Vec::new(),
            aim,
            is_essential: true,
            is_encoded: false,
            verdict: Verdict::Fail,
            is_needed: |_| true,
        }
    }

    pub(crate) fn essential_if(self, is_essential: bool) -> Self {
        Self { is_essential, ..self }
    }

    pub(crate) fn meaning(self, verdict: Verdict) -> Self {
        Self { verdict, ..self }
    }

    pub(crate) fn only_if(self, is_needed: fn(&[Probed]) -> bool) -> Self {
        Self { is_needed, ..self }
    }
}

impl Probed {
    pub(crate) fn has(&self, sign: &Sign) -> bool {
        self.signs.contains(sign)
    }

    pub(crate) fn calls(&self) -> impl Iterator<Item = &Observation> {
        self.before.iter().map(|(_, seen)| seen).chain([&*self.seen])
    }
}

impl Series {
    pub(crate) fn new(family: &'static Family, control: &Arc<Control>, skipped: Option<Skipped>) -> Self {
        Self { family, control: Arc::clone(control), probes: Vec::new(), stopped: None, skipped }
    }

    pub(crate) fn operation(&self) -> &str {
        self.control.recipe.operation.name()
    }
}
