//! Other ways to fill a call, to try when its control does not work.

use std::collections::HashSet;

use serde_json::Value;

use super::fill::Chosen;
use super::modes::{GUARD_SWITCHES, REHEARSAL_SWITCHES};
use super::schema::Form;
use super::slot::{Field, walk};
use super::values::{is_exclusion, is_sought, is_written};
use super::words::Words;
use super::{Filling, Operation};
use crate::pattern::pattern;
use crate::record::Class;

const MAX_FILLINGS: usize = 16;
const MAX_FIELDS: usize = 200;

/// Values to set together.
type Choices = Vec<(String, Chosen)>;

impl Operation {
    /// `base` first, then variations on it, likeliest first: `dryRun` off, optional text and targets set, choices that a
    /// description quotes, other search patterns and enum values, switches flipped. At most 16; each gives different
    /// arguments, and none changes what `base` sets. Keep the one whose control works, and set the probe's value on it.
    pub(crate) fn fillings<'a>(&'a self, base: &'a Filling) -> impl Iterator<Item = Filling> + 'a {
        let mut seen = HashSet::new();
        let changes = std::iter::once(Choices::new()).chain(std::iter::once_with(|| self.changes(base)).flatten());
        changes
            .map(|change| {
                change.into_iter().fold(base.clone(), |filling, (name, chosen)| filling.choose(&name, chosen))
            })
            .filter(move |filling| self.arguments(filling).is_some_and(|arguments| seen.insert(arguments.to_string())))
            .take(MAX_FILLINGS)
    }

    fn changes(&self, base: &Filling) -> Vec<Choices> {
        let mut fields = walk(&self.schema);
        fields.retain(|field| !base.chosen.contains_key(&field.place.name) && !is_exclusion(field.place.key));
        fields.truncate(MAX_FIELDS);
        let name = |field: &Field| Words::of_name(field.place.key);
        let set = |field: &Field, value: Value| (field.place.name.clone(), Chosen::Json(value));
        let include = |field: &Field| (field.place.name.clone(), Chosen::Included);
        let target = |field: &Field| self.slots.get(&field.place.name).and_then(|slot| slot.guarded_as());

        let switches =
            fields.iter().filter(|field| matches!(field.form, Form::Boolean) && !name(field).has(GUARD_SWITCHES));
        let in_earnest: Choices = switches
            .clone()
            .filter(|field| name(field).has(REHEARSAL_SWITCHES))
            .map(|field| set(field, name(field).has("confirm confirmed").into()))
            .collect();
        let texts = fields.iter().filter(|field| matches!(field.form, Form::Text(_) | Form::Any));
        let free_texts = texts.clone().filter(|field| target(field).is_none());
        let optional = texts
            .clone()
            .filter(|field| !field.required && target(field).is_none_or(|it| it.class() != Class::Command));
        let edited = optional.clone().filter(|field| is_sought(&name(field)) || is_written(&name(field)));
        let with_text: Choices = edited.map(include).collect();

        let mut changes = vec![Choices::new(), with_text.clone()];
        changes
            .extend(optional.clone().filter(|field| target(field).is_some()).take(3).map(|field| vec![include(field)]));
        for field in free_texts.clone().filter(|field| field.required) {
            changes.extend(quoted_words(field.description).take(2).map(|word| vec![set(field, word.into())]));
        }
        for field in free_texts.filter(|field| field.required && name(field).has("pattern glob regex")) {
            changes.extend(["*", "**/*", "."].map(|pattern| vec![set(field, pattern.into())]));
        }
        // Required enums first, as they tend to select the operation; then round by round, so that one long enum
        // does not crowd out the others.
        let mut choices = Vec::new();
        for field in fields.iter().filter(|field| !name(field).has("scope")) {
            let Form::Choice(values) = field.form else { continue };
            let values = values.iter().filter(|value| !value.is_null() && Some(*value) != field.node.default.as_ref());
            choices
                .extend(values.enumerate().map(|(round, value)| ((!field.required, round), set(field, value.clone()))));
        }
        choices.sort_by_key(|(order, _)| *order);
        let mut choices = choices.into_iter().map(|(_, choice)| [with_text.clone(), vec![choice]].concat());
        changes.extend(choices.by_ref().take(6));
        changes.extend(switches.map(|field| vec![set(field, (field.node.default != Some(true.into())).into())]));
        let numbers = fields.iter().filter(|field| matches!(field.form, Form::Number(_)));
        let lines = numbers.filter(|field| name(field).has("line start end after"));
        changes.push([with_text.clone(), lines.clone().map(include).collect()].concat());
        changes.extend(lines.map(|field| vec![include(field)]));
        changes.extend(optional.clone().map(|field| vec![include(field)]));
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
