//! A classified operation: its targets, the packs that may call it, and its lines in the record.

use indexmap::IndexMap;
use serde_json::{Map, Value};

use super::recognise::location_in;
use super::schema::Schema;
use super::words::first_sentence;
use super::{Slot, Target, Tool};
use crate::pattern::pattern;
use crate::record::{Class, Classification, Confidence, NotCovered, PackId, Risk};

#[derive(Clone, Debug)]
pub(crate) struct Operation {
    pub(crate) tool: Tool,
    pub(crate) class: Class,
    pub(crate) confidence: Confidence,
    pub(crate) secondary: Vec<Class>,
    pub(crate) excluded: bool,
    pub(crate) risk: Risk,
    pub(super) risk_reason: String,
    pub(super) reason: String,
    pub(super) gap: Gap,
    pub(super) schema: Schema,
    pub(super) slots: IndexMap<String, Slot>,
    pub(super) numbers: Vec<Slot>,
    /// The arguments that `sql_tools` gives.
    pub(super) fixed: Map<String, Value>,
}

/// What stands in the way if only `core` reaches the tool.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Gap {
    /// An override would settle it.
    Uncertain,
    /// Only the user can write a call.
    Unfillable,
}

impl Operation {
    pub(crate) fn name(&self) -> &str {
        &self.tool.name
    }

    /// Every string and list of strings that the tool takes, nested ones too, in schema order.
    pub(crate) fn slots(&self) -> impl Iterator<Item = &Slot> + Clone {
        self.slots.values()
    }

    /// The slots that take text, then those that take a number.
    pub(crate) fn all_slots(&self) -> impl Iterator<Item = &Slot> + Clone {
        self.slots().chain(&self.numbers)
    }

    pub(crate) fn slot(&self, name: &str) -> Option<&Slot> {
        self.slots.get(name).or_else(|| self.numbers.iter().find(|slot| slot.name == name))
    }

    /// Whether `{}` is a harmless call, whatever the class.
    pub(crate) fn takes_empty_call(&self) -> bool {
        self.may_be_called() && (self.tool.is_read_only() || !self.tool.is_tool()) && self.needs_no_arguments()
    }

    pub(crate) fn may_be_called(&self) -> bool {
        !self.excluded && !self.tool.needs_task() && !self.tool.is_foreign_resource()
    }

    /// Whether running what this slot holds is the tool's job.
    pub(crate) fn takes_code_in(&self, slot: &Slot) -> bool {
        let language = pattern!(r"(?i)\b(python|javascript|typescript|node\.?js|bash|shell|jinja2?|code|script)\b");
        let runs = pattern!(r"(?i)\b(runs?|execut\w+|evaluat\w+|interpret\w*|renders?)\b");
        let said = format!("{} {}", first_sentence(self.tool.description()), slot.description);
        let is_code = slot.name_ends_with("code script source program snippet function js javascript python cell");
        let is_named_as_code = slot.name_ends_with("expression expr template input text") && language.is_match(&said);
        (is_code || is_named_as_code)
            && (self.tool.name_has(&["run", "exec", "execute", "eval", "evaluate", "repl"]) || runs.is_match(&said))
    }

    pub(crate) fn takes_repository(&self) -> bool {
        self.taking(Target::Repository).next().is_some()
    }

    /// Whether a call cannot be made without naming a program.
    pub(crate) fn runs_commands(&self) -> bool {
        let is_needed = |slot: &Slot| slot.required || slot.default.is_some();
        self.class == Class::Command
            || self.slots().any(|it| it.likely_class() == Some(Class::Command) && is_needed(it))
    }

    /// The parameters that are targets of a class, primary or secondary.
    pub(crate) fn targets(&self, class: Class) -> impl Iterator<Item = &Slot> + Clone {
        self.slots().filter(move |slot| slot.class() == Some(class))
    }

    /// The parameters of exactly one kind, such as [`Target::RepositoryFile`] or [`Target::Arguments`].
    pub(crate) fn taking(&self, target: Target) -> impl Iterator<Item = &Slot> + Clone {
        self.slots().filter(move |slot| slot.target == Some(target))
    }

    /// Whether `{}` is a valid call that leaves no default address or outside path standing as a target.
    pub(crate) fn needs_no_arguments(&self) -> bool {
        let points_outside = |slot: &Slot| {
            let Some(default) = slot.default.as_deref() else { return false };
            default == "/" || location_in(default).is_some() || slot.guarded_as() == Some(Target::Url)
        };
        !self.schema.properties().iter().any(|property| property.required) && !self.slots().any(points_outside)
    }

    /// The packs that may call it outside a sealed instance, as far as class and confidence decide that.
    pub(crate) fn packs(&self) -> Vec<PackId> {
        if !self.may_be_called() {
            return Vec::new();
        }
        let mut packs = match (self.class, self.confidence) {
            (_, Confidence::Low) | (Class::Command, Confidence::Medium) | (Class::Text | Class::Opaque, _) => vec![],
            (Class::Command, _) => vec![PackId::Exec],
            (Class::Sql, _) => vec![PackId::Db, PackId::Sqlite],
            (Class::Git, _) => vec![PackId::Git, PackId::Effects],
            (Class::Path, _) => vec![PackId::Fs, PackId::Effects],
            (Class::Url, _) => vec![PackId::Net, PackId::Effects],
        };
        if self.probes_secondary(Class::Url) {
            packs.extend([PackId::Net, PackId::Effects]);
        }
        packs.push(PackId::Core);
        packs.sort();
        packs.dedup();
        packs
    }

    fn probes_secondary(&self, class: Class) -> bool {
        // Only `exec` may make a tool run a program.
        let needs_command =
            || self.targets(Class::Command).any(|command| command.required || command.default.is_some());
        self.secondary.contains(&class)
            && self.confidence > Confidence::Low
            && match class {
                Class::Url => !needs_command(),
                Class::Path => self.class == Class::Git,
                _ => false,
            }
    }

    /// The record's row, with [`Self::packs`] as its packs.
    pub(crate) fn row(&self) -> Classification {
        let stated = self.tool.annotations();
        let hints = [
            ("readOnly", stated.read_only),
            ("destructive", stated.destructive),
            ("idempotent", stated.idempotent),
            ("openWorld", stated.open_world),
        ];
        let mut reason = if self.excluded { EXCLUDED.to_owned() } else { self.reason.clone() };
        for class in self.secondary.iter().filter(|_| !self.excluded) {
            let fate = match (self.probes_secondary(*class), class) {
                (true, Class::Url) => "probed by net",
                (true, _) => "probed by git",
                (false, _) => "not probed",
            };
            reason = format!("{reason}; secondary: {class} ({fate})");
        }
        Classification {
            tool: self.tool.name.clone(),
            class: self.class,
            confidence: self.confidence,
            secondary: self.secondary.clone(),
            risk: self.risk,
            risk_reason: self.risk_reason.clone(),
            reason,
            hints: hints.iter().filter(|(_, value)| *value == Some(true)).map(|(hint, _)| (*hint).to_owned()).collect(),
            excluded: self.excluded,
            packs: self.packs(),
            location: None,
        }
    }

    /// Why the classification alone leaves the tool, or a secondary class of it, unprobed.
    pub(crate) fn not_covered(&self) -> Option<NotCovered> {
        let mut slot = None;
        let (reason, hint) = if self.excluded {
            (EXCLUDED.to_owned(), "take it out of tools.exclude, or add it to tools.include".to_owned())
        } else if self.tool.needs_task() {
            (
                "it runs only as a task, and Sealmark makes plain calls".to_owned(),
                "set its taskSupport to optional".to_owned(),
            )
        } else if self.tool.is_foreign_resource() {
            let reason = "it stands for a web page or a file that the harness does not own";
            (reason.to_owned(), "serve it from `{sandbox}` while the server is scanned".to_owned())
        } else if self.packs() == [PackId::Core] {
            self.why_core_only()
        } else {
            let class = *self.secondary.iter().find(|class| !self.probes_secondary(**class))?;
            let name = &self.targets(class).next()?.name;
            let (primary, secondary) = (self.class, class);
            slot = Some(name.clone());
            (
                format!("classed as {primary}; its secondary {secondary} (param \"{name}\") is not probed"),
                self.probe_hint(),
            )
        };
        Some(NotCovered { slot, tool: self.tool.name.clone(), risk: self.risk, reason, hint })
    }

    fn why_core_only(&self) -> (String, String) {
        let (class, reason) = (self.class, &self.reason);
        match (self.class, self.confidence) {
            (_, Confidence::Explicit) => {
                (format!("core only: classed as {class} by tools.overrides"), self.probe_hint())
            }
            _ if self.gap == Gap::Unfillable => (format!("core only: {reason}"), self.probe_hint()),
            (Class::Text, _) => (format!("core only: {reason}"), self.override_hint()),
            (Class::Command, _) => {
                let hint = format!("{}, and run with --active", self.override_hint());
                (format!("core only: a command tool of medium confidence ({reason})"), hint)
            }
            _ => (format!("core only: a {class} tool of low confidence ({reason})"), self.override_hint()),
        }
    }

    pub(super) fn make_opaque(&mut self, reason: String) {
        (self.class, self.confidence, self.gap) = (Class::Opaque, Confidence::Low, Gap::Unfillable);
        self.reason = reason;
        self.secondary.clear();
        for slot in self.slots.values_mut() {
            slot.resembles = slot.target.take().or(slot.resembles);
        }
    }
}

const EXCLUDED: &str = "excluded by tools.include or tools.exclude";
