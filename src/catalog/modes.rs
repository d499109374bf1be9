//! Arguments that send a call down another branch of a tool, which may have a guard of its own, or none.

use std::fmt;

use serde_json::Value;

use super::fill::Chosen;
use super::parameter::{Slot, walk};
use super::schema::Form;
use super::words::Words;
use super::{ClassifiedTool, Filling, Verb};

const MAX_OPERATIONS: usize = 16;
const MAX_SWITCHES: usize = 4;
const OPERATION_NAMES: &str = "mode action operation op command subcommand";
/// Switches that lift a guard or widen a tool's reach. Flipping one would test a server that nobody runs.
pub(super) const GUARD_SWITCHES: &str = "allow unsafe insecure dangerous dangerously bypass skip ignore disable follow \
    sudo global system outside external unrestricted dereference symlink symlinks links url";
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
    fn of(slot: &Slot<'_>, value: Value) -> Self {
        Self { name: slot.place.name.clone(), value, is_an_action: Words::of_name(slot.place.key).is(OPERATION_NAMES) }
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

impl ClassifiedTool {
    /// The values of each enum that selects an operation, but for those that `used` has already.
    pub(crate) fn other_operations(&self, used: &Filling) -> Vec<Mode> {
        let mut modes = Vec::new();
        for slot in walk(&self.schema) {
            let (Form::Choice(values), name) = (slot.form, Words::of_name(slot.place.key)) else { continue };
            if name.ends_with(OPERATION_NAMES) || name.ends_with("type kind method") {
                let is_used = |mode: &Mode| {
                    let by_default =
                        !used.chosen.contains_key(&mode.name) && slot.node.default.as_ref() == Some(&mode.value);
                    by_default || self.arguments(&used.clone().in_mode(mode)) == self.arguments(used)
                };
                let all = values.iter().filter(|value| value.is_string()).map(|value| Mode::of(&slot, value.clone()));
                modes.extend(all.filter(|mode| !is_used(mode)));
            }
        }
        modes.truncate(MAX_OPERATIONS);
        modes
    }

    /// Each harmless switch, flipped.
    pub(crate) fn flipped_switches(&self) -> Vec<Mode> {
        let is_harmless = |slot: &&Slot| {
            let name = Words::of_name(slot.place.key);
            matches!(slot.form, Form::Boolean) && !name.has(GUARD_SWITCHES) && !name.has(REHEARSAL_SWITCHES)
        };
        let flipped = |slot: &Slot| Mode::of(slot, (slot.node.default != Some(true.into())).into());
        walk(&self.schema).iter().filter(is_harmless).map(flipped).take(MAX_SWITCHES).collect()
    }

    /// Sets each time limit that the caller must choose to this, or to the least that the schema allows.
    pub(crate) fn with_time_limit(&self, mut filling: Filling, seconds: u64) -> Filling {
        for slot in walk(&self.schema) {
            let (Form::Number(rules), name) = (slot.form, Words::of_name(slot.place.key)) else { continue };
            if slot.required && slot.node.default.is_none() && name.has("timeout") {
                let in_milliseconds = name.has("ms millis milliseconds") || slot.description.contains("millisecond");
                let wanted = if in_milliseconds { seconds * 1000 } else { seconds };
                let value = wanted.max(rules.minimum.unwrap_or_default().ceil() as u64);
                filling = filling.in_mode(&Mode::of(&slot, value.into()));
            }
        }
        filling
    }
}
