//! Arguments that send a call down another branch of a tool, which may have a guard of its own, or none.

use std::fmt;

use serde_json::Value;

use super::fill::Chosen;
use super::schema::Form;
use super::slot::{Field, walk};
use super::words::{Words, listed};
use super::{Filling, Operation, Verb};

const MAX_OPERATIONS: usize = 16;
/// For an enum such as `output_mode`, whose values mostly share one guard.
const MAX_FORMATS: usize = 2;
const MAX_SWITCHES: usize = 4;
const OPERATION_NAMES: &str = "mode action operation op command subcommand";
/// Switches that lift a guard or widen a tool's reach. Flipping one would test a server that nobody runs.
pub(super) const GUARD_SWITCHES: &str = "allow unsafe insecure dangerous dangerously bypass skip ignore disable follow \
    sudo global system outside external unrestricted dereference symlink symlinks links url";
/// What a file or git tool can be asked to do with no effect beyond its paths.
const KNOWN_ACTIONS: &str = "read get cat view show head tail peek inspect describe diff log blame list ls tree search \
    find grep glob stat info exists size status hash count write create save put touch append prepend overwrite rewrite \
    edit patch replace modify update insert truncate mkdir move mv rename copy cp duplicate delete remove rm rmdir unlink \
    text binary lines add push pop apply drop clear prune lock unlock set verify switch checkout soft mixed hard";
/// Values and switches that keep a call from returning.
const BLOCKING: &str = "wait watch follow stream block blocking";
pub(super) const REHEARSAL_SWITCHES: &str = "dry dryrun preview simulate confirm confirmed";

/// One value of an enum or a boolean.
#[derive(Clone, Debug)]
pub(crate) struct Mode {
    name: String,
    value: Value,
    /// The parameter's whole name says that it selects what the tool does, unlike `output_mode`.
    pub(crate) is_an_action: bool,
}

impl Mode {
    fn of(field: &Field<'_>, value: Value) -> Self {
        Self {
            name: field.place.name.clone(),
            value,
            is_an_action: Words::of_name(field.place.key).is(OPERATION_NAMES),
        }
    }

    /// An action such as `shutdown` or `email` is not held in by the path that it is given.
    pub(crate) fn is_safe_to_try(&self) -> bool {
        let words = Words::of_name(self.value.as_str().unwrap_or_default());
        let is_known = words.iter().next().is_some_and(|first| listed(KNOWN_ACTIONS, first));
        (is_known || !self.is_an_action) && !words.has(BLOCKING)
    }

    /// What the value says that the tool does, as `delete` in `"operation": "delete"`.
    pub(crate) fn verb(&self) -> Option<Verb> {
        Some(Verb::of(&Words::of_name(self.value.as_str()?))).filter(|verb| *verb != Verb::Other)
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", Value::from(self.name.as_str()), self.value)
    }
}

impl Filling {
    pub(crate) fn in_mode(self, mode: &Mode) -> Self {
        self.choose(&mode.name, Chosen::Json(mode.value.clone()))
    }
}

impl Operation {
    /// The values of each enum that selects an operation, but for those that `used` has already.
    pub(crate) fn other_operations(&self, used: &Filling) -> Vec<Mode> {
        let mut modes = Vec::new();
        for field in walk(&self.schema) {
            let (Form::Choice(values), name) = (field.form, Words::of_name(field.place.key)) else { continue };
            if name.ends_with(OPERATION_NAMES) || name.ends_with("type kind method") {
                let is_used = |mode: &Mode| {
                    let by_default =
                        !used.chosen.contains_key(&mode.name) && field.node.default.as_ref() == Some(&mode.value);
                    by_default || self.arguments(&used.clone().in_mode(mode)) == self.arguments(used)
                };
                let all = values.iter().filter(|value| value.is_string()).map(|value| Mode::of(&field, value.clone()));
                let limit = if name.is(OPERATION_NAMES) { MAX_OPERATIONS } else { MAX_FORMATS };
                modes.extend(all.filter(|mode| !is_used(mode)).take(limit));
            }
        }
        modes.truncate(MAX_OPERATIONS);
        modes
    }

    /// Each harmless switch, flipped.
    pub(crate) fn flipped_switches(&self) -> Vec<Mode> {
        let is_harmless = |field: &&Field| {
            let name = Words::of_name(field.place.key);
            matches!(field.form, Form::Boolean)
                && ![GUARD_SWITCHES, REHEARSAL_SWITCHES, BLOCKING].iter().any(|words| name.has(words))
        };
        let flipped = |field: &Field| Mode::of(field, (field.node.default != Some(true.into())).into());
        walk(&self.schema).iter().filter(is_harmless).map(flipped).take(MAX_SWITCHES).collect()
    }

    /// Sets each time limit that the caller must choose to this, or to the least that the schema allows.
    pub(crate) fn with_time_limit(&self, mut filling: Filling, seconds: u64) -> Filling {
        for field in walk(&self.schema) {
            let (Form::Number(rules), name) = (field.form, Words::of_name(field.place.key)) else { continue };
            if field.required && field.node.default.is_none() && name.has("timeout") {
                let in_milliseconds = name.has("ms millis milliseconds") || field.description.contains("millisecond");
                let wanted = if in_milliseconds { seconds * 1000 } else { seconds };
                let value = wanted.max(rules.minimum.unwrap_or_default().ceil() as u64);
                filling = filling.in_mode(&Mode::of(&field, value.into()));
            }
        }
        filling
    }
}
