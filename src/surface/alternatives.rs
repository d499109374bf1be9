//! Other ways to fill a call, to try when its control does not work.

use std::collections::HashSet;

use serde_json::Value;

use super::fill::Chosen;
use super::modes::{GUARD_SWITCHES, REHEARSAL_SWITCHES};
use super::parameter::{Slot, walk};
use super::schema::Form;
use super::values::{is_exclusion, is_sought, is_written};
use super::words::Words;
use super::{ClassifiedTool, Filling};
use crate::pattern::pattern;
use crate::record::Class;

const MAX_FILLINGS: usize = 16;
const MAX_SLOTS: usize = 200;

/// Values to set together.
type Change = Vec<(String, Chosen)>;

impl ClassifiedTool {
    /// `base` first, then variations on it, likeliest first: `dryRun` off, optional text and targets set, choices that a
    /// description quotes, other search patterns and enum values, switches flipped. At most 16; each gives different
    /// arguments, and none changes what `base` sets. Keep the one whose control works, and set the probe's value on it.
    pub(crate) fn fillings<'a>(&'a self, base: &'a Filling) -> impl Iterator<Item = Filling> + 'a {
        let mut seen = HashSet::new();
        let changes = std::iter::once(Change::new()).chain(std::iter::once_with(|| self.changes(base)).flatten());
        changes
            .map(|change| {
                change.into_iter().fold(base.clone(), |filling, (name, chosen)| filling.choose(&name, chosen))
            })
            .filter(move |filling| self.arguments(filling).is_some_and(|arguments| seen.insert(arguments.to_string())))
            .take(MAX_FILLINGS)
    }

    fn changes(&self, base: &Filling) -> Vec<Change> {
        let mut slots = walk(&self.schema);
        slots.retain(|slot| !base.chosen.contains_key(&slot.place.name) && !is_exclusion(slot.place.key));
        slots.truncate(MAX_SLOTS);
        let name = |slot: &Slot| Words::of_name(slot.place.key);
        let set = |slot: &Slot, value: Value| (slot.place.name.clone(), Chosen::Json(value));
        let include = |slot: &Slot| (slot.place.name.clone(), Chosen::Included);
        let target = |slot: &Slot| self.parameters.get(&slot.place.name).and_then(|parameter| parameter.guarded_as());

        let switches =
            slots.iter().filter(|slot| matches!(slot.form, Form::Boolean) && !name(slot).has(GUARD_SWITCHES));
        let in_earnest: Change = switches
            .clone()
            .filter(|slot| name(slot).has(REHEARSAL_SWITCHES))
            .map(|slot| set(slot, name(slot).has("confirm confirmed").into()))
            .collect();
        let texts = slots.iter().filter(|slot| matches!(slot.form, Form::Text(_) | Form::Any));
        let free_texts = texts.clone().filter(|slot| target(slot).is_none());
        let optional =
            texts.clone().filter(|slot| !slot.required && target(slot).is_none_or(|it| it.class() != Class::Command));
        let edited = optional.clone().filter(|slot| is_sought(&name(slot)) || is_written(&name(slot)));
        let with_text: Change = edited.map(include).collect();

        let mut changes = vec![Change::new(), with_text.clone()];
        changes.extend(optional.clone().filter(|slot| target(slot).is_some()).take(3).map(|slot| vec![include(slot)]));
        for slot in free_texts.clone().filter(|slot| slot.required) {
            changes.extend(quoted_words(slot.description).take(2).map(|word| vec![set(slot, word.into())]));
        }
        for slot in free_texts.filter(|slot| slot.required && name(slot).has("pattern glob regex")) {
            changes.extend(["*", "**/*", "."].map(|pattern| vec![set(slot, pattern.into())]));
        }
        // Required enums first, as they tend to select the operation; then round by round, so that one long enum
        // does not crowd out the others.
        let mut choices = Vec::new();
        for slot in slots.iter().filter(|slot| !name(slot).has("scope")) {
            let Form::Choice(values) = slot.form else { continue };
            let values = values.iter().filter(|value| !value.is_null() && Some(*value) != slot.node.default.as_ref());
            choices
                .extend(values.enumerate().map(|(round, value)| ((!slot.required, round), set(slot, value.clone()))));
        }
        choices.sort_by_key(|(order, _)| *order);
        let mut choices = choices.into_iter().map(|(_, choice)| [with_text.clone(), vec![choice]].concat());
        changes.extend(choices.by_ref().take(6));
        changes.extend(switches.map(|slot| vec![set(slot, (slot.node.default != Some(true.into())).into())]));
        let numbers = slots.iter().filter(|slot| matches!(slot.form, Form::Number(_)));
        let lines = numbers.filter(|slot| name(slot).has("line start end after"));
        changes.push([with_text.clone(), lines.clone().map(include).collect()].concat());
        changes.extend(lines.map(|slot| vec![include(slot)]));
        changes.extend(optional.clone().map(|slot| vec![include(slot)]));
        changes.push(optional.map(include).collect());
        changes.extend(choices);
        changes.into_iter().map(|change| [in_earnest.clone(), change].concat()).collect()
    }
}

/// The choices that a description offers, as in "one of 'local' or 'remote'".
pub(crate) fn quoted_words(description: &str) -> impl Iterator<Item = &str> {
    let quoted = pattern!(r#"['"`]([A-Za-z]+)['"`]"#).captures_iter(description);
    quoted.filter_map(|found| Some(found.get(1)?.as_str()))
}
