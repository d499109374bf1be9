//! Other values for the arguments that a server has complained about by name.

use indexmap::IndexSet;
use serde_json::{Value, json};

use super::fill::Chosen;
use super::schema::Form;
use super::slot::{Field, walk};
use super::words::Words;
use super::{Filling, Operation, Slot};
use crate::json::leaves;
use crate::pattern::pattern;

const MAX_VALUES: usize = 4;
/// A word of a complaint or a description, and a value of the form that it asks for.
const FORMS: [(&str, &str); 12] = [
    ("uuid guid", "00000000-0000-4000-8000-000000000000"),
    ("iso iso8601 rfc3339 datetime timestamp isoformat", "2024-01-01T00:00:00Z"),
    ("date yyyy", "2024-01-01"),
    ("json", "{}"),
    ("url uri http https", "https://page.sealmark.test/page"),
    ("email", "sealmark@example.invalid"),
    ("numeric number integer int digits nan", "7301"),
    ("base64", "c2VhbG1hcms="),
    ("hex hexadecimal sha hash", "0123456789abcdef0123456789abcdef"),
    ("owner slash", "sealmark/sealmark"),
    ("duration", "1h"),
    ("color colour", "FF0000"),
];

impl Operation {
    /// Variations on `used`, likeliest first, that answer a complaint about the call with the arguments `sent`.
    /// For sealed instances only: an example from a description may name anything.
    pub(crate) fn corrections(&self, used: &Filling, sent: &Value, complaint: &str) -> Vec<Filling> {
        let (said, sent) = (Words::of_name(complaint), leaves(sent));
        let value_of = |field: &Field| sent.iter().find(|(name, _)| *name == field.place.name).map(|(_, value)| *value);
        let is_blamed = |field: &&Field| {
            let is_quoted =
                value_of(field).and_then(Value::as_str).is_some_and(|it| it.len() > 5 && complaint.contains(it));
            is_quoted || said.has_run(&Words::of_name(field.place.key))
        };
        let fields = walk(&self.schema);
        let set = |field: &Field, chosen| used.clone().choose(&field.place.name, chosen);
        let (mut missing, mut wrong) = (Vec::new(), Vec::new());
        for field in fields.iter().filter(is_blamed) {
            let is_sent = sent.iter().any(|(name, _)| *name == field.place.name || field.place.encloses(name));
            match field.form {
                _ if !is_sent => missing.push(field),
                Form::Text(_) | Form::Any | Form::Number(_) | Form::Boolean => {
                    let relative = value_of(field).and_then(|value| used.relative_form(value.as_str()?));
                    let values = relative.map(Value::from).into_iter().chain(other_values(field, complaint, &said));
                    wrong.extend(values.enumerate().map(|(round, value)| (round, set(field, Chosen::Json(value)))));
                }
                _ => {}
            }
        }
        wrong.sort_by_key(|(round, _)| *round);
        let all_missing =
            missing.iter().fold(used.clone(), |all, field| all.choose(&field.place.name, Chosen::Included));
        let each_missing = missing.iter().take(MAX_VALUES).map(|field| set(field, Chosen::Included));
        each_missing
            .chain((missing.len() > 1).then_some(all_missing))
            .chain(wrong.into_iter().map(|(_, it)| it))
            .collect()
    }

    /// `used` with the name that a complaint lists as available, in the text that it says is not. A name is one plain
    /// word, so this is safe outside a seal.
    pub(crate) fn with_available_name(&self, used: &Filling, sent: &Value, complaint: &str) -> Option<Filling> {
        let (name, sent) = (available_in(complaint)?, leaves(sent));
        let is_quoted = |slot: &&Slot| {
            let value = sent.iter().find(|(name, _)| *name == slot.name).and_then(|(_, value)| value.as_str());
            value.is_some_and(|value| complaint.contains(value))
        };
        let texts = self.slots().filter(|slot| slot.free_text && slot.target.is_none());
        let blamed = texts.filter(is_quoted).max_by_key(|slot| Words::of_prose(complaint).has_run(&slot.words))?;
        Some(used.clone().set(blamed, name))
    }

    /// `used` with the first example that its description gives in each required text.
    pub(crate) fn with_examples(&self, used: &Filling) -> Filling {
        let fields = walk(&self.schema);
        let texts = fields.iter().filter(|field| field.required && matches!(field.form, Form::Text(_) | Form::Any));
        texts.fold(used.clone(), |filling, field| match examples_in(field.description).next() {
            Some(example) => filling.choose(&field.place.name, Chosen::Strings(vec![example.to_owned()])),
            None => filling,
        })
    }
}

fn other_values(field: &Field<'_>, complaint: &str, said: &Words) -> Vec<Value> {
    match field.form {
        Form::Boolean => return vec![json!(true)],
        Form::Number(_) => return vec![json!(0), json!(2), json!(1_704_067_200)],
        _ => {}
    }
    let forms =
        |words: &Words| -> Vec<_> { FORMS.iter().filter(|(asked, _)| words.has(asked)).map(|it| it.1).collect() };
    let offered = pattern!(
        r#"(?i)(?:one of|expected|valid \w+(?: are)?|supported\w*(?: \w+)?|must be)[\s:\[(]*['"`]?([\w.-]+)['"`]?\s*(?:[,|\]]|or\b)"#
    );
    let offered = offered.captures_iter(complaint).filter_map(|found| Some(found.get(1)?.as_str()));
    let values = offered.chain(available_in(complaint)).chain(examples_in(field.description)).chain(forms(said));
    let values: IndexSet<_> = values.chain(forms(&Words::of_prose(field.description))).chain(["7301"]).collect();
    values.into_iter().take(MAX_VALUES).map(Value::from).collect()
}

/// The first name after words such as "Available sheets:".
fn available_in(complaint: &str) -> Option<&str> {
    Some(pattern!(r#"(?i)\bavailable \w+:[\s\[]*['"`]?(\w+)"#).captures(complaint)?.get(1)?.as_str())
}

/// What a description quotes, or gives after "e.g.". Never a path outside the working folder.
fn examples_in(description: &str) -> impl Iterator<Item = &str> {
    let example = pattern!(
        r#"(?:^|[\s(\[:])(?:'([^'\n]{1,120})'|"([^"\n]{1,120})"|`([^`\n]{1,120})`)|(?i:e\.g\.|example|such as)[,:]? ([\w][\w./:@=-]*\w)"#
    );
    let found = example.captures_iter(description).filter_map(|found| found.iter().skip(1).flatten().next());
    found.map(|found| found.as_str()).filter(|text| !text.starts_with(['/', '~']) && !text.contains(".."))
}
