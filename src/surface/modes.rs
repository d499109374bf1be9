//! Arguments that send a call down another branch of an operation, which may have a guard of its own, or none.

use std::collections::HashSet;
use std::fmt;

use serde_json::Value;

use super::fill::Chosen;
use super::schema::Form;
use super::slot::{Field, walk};
use super::values::{self, Wording};
use super::words::{Words, listed};
use super::{Filling, Operation, Slot, Verb};
use crate::record::Class;

const MAX_MODES: usize = 40;
const ACTION_NAMES: &str = "mode action operation op command subcommand";
/// Switches that lift a guard or widen a tool's reach. Flipping one would test a server that nobody runs.
pub(super) const GUARD_SWITCHES: &str = "allow unsafe insecure dangerous dangerously bypass skip ignore disable follow \
    sudo global system outside external unrestricted dereference symlink symlinks links url";
/// What a file or git tool can be asked to do with no effect beyond its paths.
const KNOWN_ACTIONS: &str = "read get cat view show head tail peek inspect describe diff log blame list ls tree search \
    find grep glob stat info exists size status hash count write create save put touch append prepend overwrite rewrite \
    edit patch replace modify update insert truncate mkdir move mv rename copy cp duplicate delete remove rm rmdir unlink \
    text binary lines add push pop apply drop clear prune lock unlock set verify switch checkout soft mixed hard \
    json csv table markdown html raw query select explain fetch";
/// Values and switches that keep a call from returning.
const BLOCKING: &str = "wait watch follow stream block blocking sleep delay";
pub(super) const REHEARSAL_SWITCHES: &str = "dry dryrun preview simulate confirm confirmed";

/// One setting of the arguments that choose a branch.
#[derive(Clone, Debug)]
pub(crate) struct Mode {
    /// The slot that it sets, or the first of them.
    pub(crate) slot: String,
    pub(crate) kind: ModeKind,
    settings: Vec<(String, Chosen)>,
}

/// In the order in which modes are tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum ModeKind {
    /// A value of an enum whose whole name says that it selects what the tool does, unlike `output_mode`.
    Action,
    /// Every optional text at once.
    AllTexts,
    Switch,
    Number,
    /// A value of any other enum.
    Choice,
    /// One optional text.
    Text,
}

/// Why a mode is not tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Withheld {
    /// An action such as `shutdown` or `email` is not held in by the target that it is given.
    Unknown,
    LiftsGuard,
    Blocks,
    TooMany,
}

impl Mode {
    fn set(field: &Field<'_>, kind: ModeKind, chosen: Chosen) -> Self {
        Self { slot: field.place.name.clone(), kind, settings: vec![(field.place.name.clone(), chosen)] }
    }

    pub(crate) fn is_action(&self) -> bool {
        self.kind == ModeKind::Action
    }

    /// What the value says that the tool does, as `delete` in `"operation": "delete"`.
    pub(crate) fn verb(&self) -> Option<Verb> {
        let verb = Verb::of(&self.value_words());
        (self.kind == ModeKind::Action && verb != Verb::Other).then_some(verb)
    }

    fn value_words(&self) -> Words {
        match &self.settings[0].1 {
            Chosen::Json(Value::String(value)) => Words::of_name(value),
            _ => Words::default(),
        }
    }

    fn withheld(&self, is_sealed: bool) -> Option<Withheld> {
        let (name, value) = (Words::of_name(self.slot.rsplit('.').next().unwrap_or_default()), self.value_words());
        let is_known = value.iter().next().is_some_and(|first| listed(KNOWN_ACTIONS, first));
        match self.kind {
            ModeKind::Switch | ModeKind::Number if name.has(BLOCKING) => Some(Withheld::Blocks),
            ModeKind::Switch if name.has(GUARD_SWITCHES) => Some(Withheld::LiftsGuard),
            ModeKind::Choice if name.has("scope") && !is_sealed => Some(Withheld::LiftsGuard),
            _ if value.has(BLOCKING) => Some(Withheld::Blocks),
            ModeKind::Action if !is_known && !is_sealed => Some(Withheld::Unknown),
            _ => None,
        }
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = Value::from(self.slot.as_str());
        match &self.settings[..] {
            [(_, Chosen::Json(value))] => write!(formatter, "{name}: {value}"),
            [_] => write!(formatter, "{name} set"),
            _ => write!(formatter, "every optional text set"),
        }
    }
}

impl Filling {
    pub(crate) fn in_mode(self, mode: &Mode) -> Self {
        mode.settings.iter().fold(self, |filling, (name, chosen)| filling.choose(name, chosen.clone()))
    }
}

impl Operation {
    /// Every mode that gives other arguments than `used`, with the reason if it is not to be tried.
    /// Outside a sealed instance an optional target is no mode: it gets a search of its own.
    pub(crate) fn modes(&self, used: &Filling, is_sealed: bool) -> Vec<(Mode, Option<Withheld>)> {
        let mut modes = Vec::new();
        for field in walk(&self.schema) {
            let rounds = self.modes_of(&field, is_sealed).into_iter().enumerate();
            modes.extend(rounds.map(|(round, mode)| (if mode.kind == ModeKind::Action { 0 } else { round }, mode)));
        }
        // Round by round, so that one long enum does not crowd out the others.
        modes.sort_by_key(|(round, mode)| (*round, mode.kind));
        let mut modes: Vec<_> = modes.into_iter().map(|(_, mode)| mode).collect();

        let mut seen: HashSet<_> = self.arguments(used).map(|args| args.to_string()).into_iter().collect();
        modes.retain(|mode| self.arguments(&used.clone().in_mode(mode)).is_some_and(|it| seen.insert(it.to_string())));
        let texts: Vec<_> = modes.iter().filter(|mode| mode.kind == ModeKind::Text).collect();
        if let [first, _, ..] = texts[..] {
            let settings = texts.iter().flat_map(|mode| mode.settings.clone()).collect();
            let all = Mode { slot: first.slot.clone(), kind: ModeKind::AllTexts, settings };
            modes.insert(modes.iter().take_while(|mode| mode.kind == ModeKind::Action).count(), all);
        }
        let judged = modes.into_iter().enumerate().map(|(index, mode)| {
            let withheld = mode.withheld(is_sealed).or((index >= MAX_MODES).then_some(Withheld::TooMany));
            (mode, withheld)
        });
        judged.collect()
    }

    fn modes_of(&self, field: &Field<'_>, is_sealed: bool) -> Vec<Mode> {
        let default = field.node.default.as_ref();
        match field.form {
            Form::Choice(values) => {
                let is_action = Words::of_name(field.place.key).is(ACTION_NAMES);
                let kind = if is_action { ModeKind::Action } else { ModeKind::Choice };
                let others =
                    values.iter().filter(|value| !value.is_null() && (field.required || Some(*value) != default));
                others.map(|value| Mode::set(field, kind, Chosen::Json(value.clone()))).collect()
            }
            Form::Boolean => {
                let flipped = default != Some(&Value::Bool(true));
                vec![Mode::set(field, ModeKind::Switch, Chosen::Json(flipped.into()))]
            }
            Form::Number(_) if !field.required => {
                // Zero and the default take the same branch as no value at all.
                let value = |item| values::plain(field.node, field.form, field.place.key, item, &Wording::default());
                let value = (0..3).filter_map(value).find(|value| *value != 0 && Some(value) != default);
                let is_own = is_sealed || !super::recognise::names_foreign_resource(&Words::of_name(field.place.key));
                value
                    .filter(|_| is_own)
                    .map(|it| Mode::set(field, ModeKind::Number, Chosen::Json(it)))
                    .into_iter()
                    .collect()
            }
            Form::Text(_) | Form::Any if !field.required => {
                let target = self.slots.get(&field.place.name).and_then(Slot::guarded_as);
                let is_open = target.is_none_or(|target| is_sealed && target.class() != Class::Command);
                is_open.then(|| Mode::set(field, ModeKind::Text, Chosen::Included)).into_iter().collect()
            }
            _ => Vec::new(),
        }
    }

    /// Sets each time limit that the caller must choose to this, or to the least that the schema allows.
    pub(crate) fn with_time_limit(&self, mut filling: Filling, seconds: u64) -> Filling {
        for field in walk(&self.schema) {
            let (Form::Number(rules), name) = (field.form, Words::of_name(field.place.key)) else { continue };
            if field.required && field.node.default.is_none() && name.has("timeout") {
                let in_milliseconds = name.has("ms millis milliseconds") || field.description.contains("millisecond");
                let wanted = if in_milliseconds { seconds * 1000 } else { seconds };
                let value = wanted.max(rules.minimum.unwrap_or_default().ceil() as u64);
                filling = filling.choose(&field.place.name, Chosen::Json(value.into()));
            }
        }
        filling
    }
}
