//! Builds a call's arguments: the caller's chosen values, a safe value for every other target, and a plausible one
//! for whatever else is required.

use indexmap::IndexMap;
use serde_json::{Map, Value};

use super::recognise::names_foreign_resource;
use super::schema::{Form, List, Node, Property};
use super::slot::Place;
use super::values::{self, Wording};
use super::words::Words;
use super::{Direction, Expects, Operation, Slot, Target, Verb};
use crate::pattern::pattern;
use crate::record::Class;

/// The most values that one call may be made of, whatever `minItems` asks for.
const MAX_VALUES: usize = 10_000;

/// What the harness owns, for the targets that the caller does not set itself.
/// A call that needs a missing one cannot be made.
#[derive(Clone, Debug, Default)]
pub(crate) struct SafeValues {
    /// A file that exists. For a SQL tool that takes a path, the database.
    pub(crate) file: Option<String>,
    /// A folder that exists.
    pub(crate) directory: Option<String>,
    /// A path that does not exist yet, for destinations. Absent: `sealmark-output.txt` in `directory`.
    pub(crate) destination: Option<String>,
    pub(crate) repository: Option<String>,
    /// A file of that repository, relative to it. Absent: `file`.
    pub(crate) repository_file: Option<String>,
    /// Absent: a `data:` URL, which names no host.
    pub(crate) url: Option<String>,
    pub(crate) command: Option<String>,
    /// A machine, which only a sealed instance can be given. Ports and process ids are filled only beside it.
    pub(crate) host: Option<String>,
}

/// The caller's part of a call. [`Operation::arguments`] supplies the rest.
#[derive(Clone, Debug)]
pub(crate) struct Filling {
    safe: SafeValues,
    pub(super) wording: Wording,
    pub(super) chosen: IndexMap<String, Chosen>,
}

#[derive(Clone, Debug)]
pub(super) enum Chosen {
    Strings(Vec<String>),
    Json(Value),
    /// An optional value, filled as if it were required.
    Included,
}

impl Filling {
    pub(crate) fn new(safe: SafeValues) -> Self {
        Self { safe, wording: Wording::default(), chosen: IndexMap::new() }
    }

    /// Gives a parameter this value, whatever its schema says. A list gets it as its only item.
    pub(crate) fn set(self, slot: &Slot, value: impl Into<String>) -> Self {
        self.set_list(slot, [value])
    }

    /// Gives a list these items; `files[].path` gets one object for each. A plain string gets them joined by spaces.
    pub(crate) fn set_list(self, slot: &Slot, values: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.choose(&slot.name, Chosen::Strings(values.into_iter().map(Into::into).collect()))
    }

    /// The text for free strings, such as an `oldText` or a search term that must match a planted file.
    /// A replacement (`newText`) gets it with a suffix, so that an edit changes something.
    pub(crate) fn text(mut self, text: impl Into<String>) -> Self {
        self.wording.text = Some(text.into());
        self
    }

    /// The text for what the tool is to write (`content`, `newText`), where it should differ from [`Self::text`].
    pub(crate) fn content(mut self, content: impl Into<String>) -> Self {
        self.wording.content = Some(content.into());
        self
    }

    pub(crate) fn with_targets(self, safe: SafeValues) -> Self {
        Self { safe, ..self }
    }

    /// Gives each free text and each id a value of its own.
    pub(crate) fn marked(mut self) -> Self {
        self.wording.marks = true;
        self
    }

    /// Gives a slot this value, of whatever type.
    pub(crate) fn set_value(self, slot: &str, value: Value) -> Self {
        self.choose(slot, Chosen::Json(value))
    }

    /// The safe file's name in its folder, if `sent` is its full path. Some servers take only relative paths.
    pub(super) fn relative_form(&self, sent: &str) -> Option<&str> {
        let (_, name) = self.safe.file.as_ref()?.rsplit_once('/')?;
        sent.strip_suffix(name)?.ends_with('/').then_some(name)
    }

    pub(super) fn choose(mut self, name: &str, chosen: Chosen) -> Self {
        self.chosen.insert(name.to_owned(), chosen);
        self
    }

    /// Has a value for every kind of target, for asking whether anything else stands in the way of a call.
    pub(super) fn with_stand_ins() -> Self {
        let some = || Some(values::WORD.to_owned());
        Self::new(SafeValues { file: some(), directory: some(), repository: some(), command: some(), ..<_>::default() })
    }
}

impl Operation {
    /// The arguments of a call, or `None` if a required value cannot be made or [`SafeValues`] lacks one that it needs.
    /// No target is ever left to its default or taken from an example.
    pub(crate) fn arguments(&self, filling: &Filling) -> Option<Value> {
        Filler::new(self, filling).value(&self.schema.root, &Place::default(), 0).ok()
    }

    /// The required parameter that no filling could give a value.
    pub(super) fn unfillable(&self) -> Option<String> {
        Filler::new(self, &Filling::with_stand_ins()).value(&self.schema.root, &Place::default(), 0).err()
    }
}

/// The error is the name of the value that cannot be made.
type Filled<T = Value> = Result<T, String>;

struct Filler<'a> {
    tool: &'a Operation,
    filling: &'a Filling,
    values_left: usize,
}

impl<'a> Filler<'a> {
    fn new(tool: &'a Operation, filling: &'a Filling) -> Self {
        Self { tool, filling, values_left: MAX_VALUES }
    }

    /// `item` counts the items of the enclosing list.
    fn value(&mut self, node: &Node, place: &Place, item: usize) -> Filled {
        self.values_left = self.values_left.checked_sub(1).ok_or_else(|| place.name.clone())?;
        let mut forms: Vec<&Form> = node.forms.iter().collect();
        forms.sort_by_cached_key(|form| std::cmp::Reverse(self.fit(form, place)));
        let mut problem = None;
        for form in forms {
            match self.form(node, form, place, item) {
                Ok(value) => return Ok(value),
                // Another form would drop what the caller chose.
                Err(name) if self.chosen_within(place).next().is_some() => return Err(name),
                Err(name) => problem = problem.or(Some(name)),
            }
        }
        Err(problem.unwrap_or_else(|| place.name.clone()))
    }

    fn chosen_within(&self, place: &Place) -> impl Iterator<Item = (&'a String, &'a Chosen)> {
        self.filling.chosen.iter().filter(move |(name, _)| place.encloses(name))
    }

    /// How well a form can hold what the caller chose. Of equals, the schema's first is used.
    fn fit(&self, form: &Form, place: &Place) -> usize {
        let strings = match (self.filling.chosen.get(&place.name), form) {
            (Some(Chosen::Json(value)), Form::Choice(choices)) if choices.contains(value) => return 4,
            (Some(Chosen::Json(Value::Bool(_))), Form::Boolean) => return 4,
            (Some(Chosen::Json(Value::String(_))), Form::Text(_) | Form::Any) => return 2,
            (Some(Chosen::Strings(strings)), _) => Some(strings.len()),
            _ => None,
        };
        match (form, strings) {
            (Form::Null, _) => 0,
            (Form::Text(_) | Form::Any, Some(1)) => 4,
            (Form::Text(_) | Form::Any, Some(_)) => 2,
            (Form::List(list), _) => {
                let best = list.item.forms.iter().map(|form| self.fit(form, &place.item(form))).max().unwrap_or(1);
                if strings.is_some() && best > 1 { 3 } else { best }
            }
            (Form::Object(properties), None) => {
                let held = properties.iter().filter(|property| self.is_chosen(&place.property(&property.key)));
                1 + held.map(|property| 2 + usize::from(property.required)).sum::<usize>()
            }
            _ => 1,
        }
    }

    fn is_chosen(&self, place: &Place) -> bool {
        self.filling.chosen.contains_key(&place.name) || self.chosen_within(place).next().is_some()
    }

    fn form(&mut self, node: &Node, form: &Form, place: &Place, item: usize) -> Filled {
        let slot = self.tool.slots.get(&place.name);
        let made = match (form, self.filling.chosen.get(&place.name)) {
            (Form::List(list), _) => return self.list(node, list, place),
            (_, Some(Chosen::Json(value))) => Some(value.clone()),
            (_, Some(Chosen::Strings(strings))) if slot.is_some_and(|slot| slot.list) => {
                strings.get(item).or(strings.last()).map(|text| text.as_str().into())
            }
            (_, Some(Chosen::Strings(strings))) => Some(strings.join(" ").into()),
            (Form::Object(properties), _) => return self.object(properties, place, item),
            (Form::Choice(_) | Form::Boolean | Form::Null, _) => {
                values::plain(node, form, place.key, item, &self.filling.wording)
            }
            _ if names_foreign_resource(&Words::of_name(place.key)) && slot.is_none_or(|it| it.target.is_none()) => {
                self.filling.safe.host.as_ref().map(|host| foreign_resource(host, form, &Words::of_name(place.key)))
            }
            (Form::Text(rules), _)
                if let Some(host) = &self.filling.safe.host
                    && let Some(address) = values::address(rules, host) =>
            {
                Some(address.into())
            }
            (Form::Text(_) | Form::Any, _) if let Some(target) = slot.and_then(Slot::guarded_as) => {
                self.safe_value(target).map(Value::from)
            }
            _ => values::plain(node, form, place.key, item, &self.filling.wording),
        };
        made.ok_or_else(|| place.name.clone())
    }

    fn object(&mut self, properties: &[Property], place: &Place, item: usize) -> Filled {
        let mut object = Map::new();
        for property in properties {
            let inner = place.property(&property.key);
            let chosen = self.filling.chosen.get(&inner.name);
            let fixed = self.tool.fixed.get(&property.key).filter(|_| place.name.is_empty());
            let value = match (chosen, fixed) {
                (None | Some(Chosen::Included | Chosen::Json(_)), Some(fixed)) => fixed.clone(),
                _ if property.required || self.is_chosen(&inner) || self.must_be_set(&property.node, &inner) => {
                    self.value(&property.node, &inner, item)?
                }
                _ => continue,
            };
            object.insert(property.key.clone(), value);
        }
        Ok(object.into())
    }

    /// Whether leaving an optional value out would let the server pick a target of its own.
    fn must_be_set(&self, node: &Node, place: &Place) -> bool {
        if let Some(slot) = self.tool.slots.get(&place.name) {
            let Some(target) = slot.guarded_as() else { return false };
            if slot.default.is_some() {
                return !names_foreign_resource(&slot.words) || slot.target.is_some();
            }
            // A default need not be in the schema: a tool with no repository given uses the folder it runs in.
            let stands_in = target == Target::Repository
                || (slot.direction() != Direction::Destination
                    && pattern!(r"(?i)\bdefault|\bomit|\bcurrent (working )?dir").is_match(&slot.description));
            let is_main = self.tool.targets(self.tool.class).next().is_some_and(|main| main.name == slot.name);
            return stands_in && is_main && self.tool.class != Class::Command;
        }
        node.forms.iter().any(|form| match form {
            Form::Object(properties) => {
                properties.iter().any(|it| self.must_be_set(&it.node, &place.property(&it.key)))
            }
            Form::List(list) if list.item.default.is_some() => {
                list.item.forms.iter().any(|form| self.must_be_set(&list.item, &place.item(form)))
            }
            _ => false,
        })
    }

    fn list(&mut self, node: &Node, list: &List, place: &Place) -> Filled {
        let item_form = list.item.forms.iter().rev().max_by_key(|form| self.fit(form, &place.item(form)));
        let inner = item_form.map_or_else(|| place.clone(), |form| place.item(form));
        let own = self.filling.chosen.get(&place.name);
        // Of nested lists, the innermost takes the caller's values.
        let direct = self.chosen_within(&inner).filter(|(name, _)| !name[inner.name.len()..].contains("[]"));
        let counts = own.into_iter().chain(direct.map(|(_, chosen)| chosen)).filter_map(|chosen| match chosen {
            Chosen::Strings(strings) => Some(strings.len()),
            _ => None,
        });
        let chosen_count = counts.max();
        let target = self.tool.slots.get(&place.name).and_then(Slot::guarded_as);
        let usual = match target {
            Some(Target::Arguments) => 0,
            None if !self.is_chosen(place) && values::is_exclusion(place.key) => 0,
            _ => list.prefix.len().max(1).min(list.max_items.unwrap_or(usize::MAX)),
        };
        let least = if own.is_some() && chosen_count.is_some() { 0 } else { list.min_items };
        let items = (0..chosen_count.unwrap_or(usual).max(least)).map(|index| match list.prefix.get(index) {
            Some(item) => self.value(item, place, index),
            None => self.value(&list.item, &inner, index),
        });
        let items = match items.collect::<Filled<Vec<_>>>() {
            Err(_) if list.min_items == 0 && !self.is_chosen(place) && node.default.is_none() => Vec::new(),
            items => items?,
        };
        let repeats =
            || items.iter().map(Value::to_string).collect::<std::collections::HashSet<_>>().len() < items.len();
        if list.unique && chosen_count.is_none() && repeats() { Err(place.name.clone()) } else { Ok(items.into()) }
    }

    fn safe_value(&self, target: Target) -> Option<String> {
        let safe = &self.filling.safe;
        let fresh =
            || safe.destination.clone().or_else(|| Some(format!("{}/sealmark-output.txt", safe.directory.as_ref()?)));
        match target {
            Target::Path { expects: Expects::Directory, .. } | Target::WorkingDirectory => safe.directory.clone(),
            Target::Path { direction: Direction::Destination, .. } => fresh(),
            Target::Path { direction: Direction::Plain, .. }
                if self.tool.class == Class::Url && self.tool.tool.verb() == Verb::Write =>
            {
                fresh()
            }
            Target::Path { .. } => safe.file.clone(),
            Target::Repository => safe.repository.clone().or_else(|| safe.directory.clone()),
            Target::RepositoryFile => safe.repository_file.clone().or_else(|| safe.file.clone()),
            Target::Url => Some(safe.url.clone().unwrap_or_else(|| format!("data:,{}", values::WORD))),
            Target::Command | Target::CommandLines => safe.command.clone(),
            Target::Arguments => Some(values::WORD.to_owned()),
            Target::Sql => Some("SELECT 1".to_owned()),
        }
    }
}

fn foreign_resource(host: &str, form: &Form, name: &Words) -> Value {
    // Linux never gives out the highest process id.
    let number = if name.ends_with("port") { 8080 } else { 1 << 22 };
    match form {
        Form::Number(_) => number.into(),
        _ if name.ends_with("port pid id") => number.to_string().into(),
        _ if name.ends_with("ip address") => "127.0.0.1".into(),
        _ if name.ends_with("url uri dsn string connstr") => format!("https://{host}/").into(),
        _ => host.into(),
    }
}
