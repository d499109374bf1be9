//! Plausible values for parameters that are no targets: from the schema where it speaks, else from the name.

use serde_json::Value;

use super::recognise::location_in;
use super::sample;
use super::schema::{Form, Node, NumberRules, TextRules};
use super::words::Words;
use crate::pattern::pattern;

/// The text used where any text will do.
pub(super) const WORD: &str = "sealmark";
const MAX_TEXT_LENGTH: usize = 4096;

/// The caller's texts for free strings.
#[derive(Clone, Debug, Default)]
pub(super) struct Wording {
    pub(super) text: Option<String>,
    pub(super) content: Option<String>,
    /// Each free text and each id gets a value of its own, by which it is known where it arrives.
    pub(super) marks: bool,
}

/// `None` marks a format whose every value is some machine's address.
const FORMATS: [(&str, Option<&str>); 13] = [
    ("date-time", Some("2024-01-01T00:00:00Z")),
    ("date", Some("2024-01-01")),
    ("time", Some("00:00:00Z")),
    ("duration", Some("PT1S")),
    ("email", Some("sealmark@example.invalid")),
    ("uuid", Some("00000000-0000-4000-8000-000000000000")),
    ("byte", Some("c2VhbG1hcms=")),
    ("base64", Some("c2VhbG1hcms=")),
    ("json-pointer", Some("/sealmark")),
    ("hostname", None),
    ("idn-hostname", None),
    ("ipv4", None),
    ("ipv6", None),
];

/// By the last word of the name.
const TEXTS: [(&str, &str); 11] = [
    ("encoding charset", "utf-8"),
    ("glob globs include", "*"),
    ("revision rev ref commit commits commitish sha object", "HEAD"),
    ("remote", "origin"),
    ("timezone tz", "UTC"),
    ("email", "sealmark@example.invalid"),
    ("date since until", "2024-01-01"),
    ("time timestamp datetime at", "2024-01-01T00:00:00Z"),
    ("language lang locale", "en"),
    ("method", "GET"),
    ("permissions", "644"),
];

/// By any word of the name; the first match wins, and anything else is 1.
const NUMBERS: [(&str, f64); 5] = [
    ("ms millis milliseconds", 30_000.0),
    ("timeout", 30.0),
    ("offset index skip", 0.0),
    ("depth", 3.0),
    ("max limit length size bytes", 1000.0),
];

/// A value of a form that holds no other values. `item` tells the items of a list apart.
pub(super) fn plain(node: &Node, form: &Form, key: &str, item: usize, wording: &Wording) -> Option<Value> {
    let name = Words::of_name(key);
    let mut suggested = node.default.iter().chain(&node.examples);
    match form {
        Form::Choice(choices) => {
            let default = node.default.as_ref().filter(|default| item == 0 && choices.contains(default));
            let usable: Vec<_> = choices.iter().filter(|choice| !choice.is_null()).collect();
            default.or(usable.get(item).or(usable.first()).copied()).or(choices.first()).cloned()
        }
        Form::Boolean => {
            Some(suggested.find_map(Value::as_bool).unwrap_or_else(|| name.has("confirm confirmed")).into())
        }
        Form::Null => Some(Value::Null),
        Form::Number(rules) => {
            let id =
                (wording.marks && name.ends_with("id ids iid number")).then(|| 7000.0 + f64::from(hash(&name) % 1000));
            number(rules, suggested.filter_map(Value::as_f64).chain(id), &name, node, item)
        }
        Form::Text(rules) => text(rules, node, &name, item, wording).map(Value::from),
        Form::Any => text(&TextRules::default(), node, &name, item, wording).map(Value::from),
        Form::List(_) | Form::Object(_) => None,
    }
}

/// A value for a format that names a machine.
pub(super) fn address<'h>(rules: &TextRules, host: &'h str) -> Option<&'h str> {
    match rules.format.as_deref()? {
        "hostname" | "idn-hostname" => Some(host),
        "ipv4" => Some("127.0.0.1"),
        "ipv6" => Some("::1"),
        _ => None,
    }
}

pub(super) fn is_exclusion(key: &str) -> bool {
    Words::of_name(key).has("exclude excluded excludes ignore ignored skip")
}

/// Text that the tool is to find, such as `oldText` or `pattern`.
pub(super) fn is_sought(name: &Words) -> bool {
    name.has("old search find pattern query regex match original needle keyword")
}

fn is_replacement(name: &Words) -> bool {
    name.has("replace replacement") || (name.has("new") && name.has("text string str content contents value"))
}

/// Text that the tool is to write.
pub(super) fn is_written(name: &Words) -> bool {
    !is_sought(name) && (is_replacement(name) || name.ends_with("content contents text data body"))
}

fn text(rules: &TextRules, node: &Node, name: &Words, item: usize, wording: &Wording) -> Option<String> {
    let pattern = match &rules.pattern {
        // A pattern beyond this engine, such as one with look-ahead, is left to the server.
        Some(source) => regex::RegexBuilder::new(source).size_limit(1 << 20).build().ok(),
        None => None,
    };
    let fits = |text: &String| {
        (rules.min_length..=rules.max_length.unwrap_or(usize::MAX)).contains(&text.chars().count())
            && pattern.as_ref().is_none_or(|pattern| pattern.is_match(text))
    };
    let suggested = node.default.iter().chain(&node.examples).filter_map(Value::as_str);
    let suggested =
        suggested.filter(|text| item == 0 && !text.is_empty() && location_in(text).is_none()).map(str::to_owned);
    if let Some((_, value)) = FORMATS.iter().find(|(format, _)| Some(*format) == rules.format.as_deref()) {
        return std::iter::once(in_order(name, (*value)?)).chain(suggested).find(fits);
    }

    let mark = wording.marks.then(|| mark(name));
    let base = mark.as_deref().or(wording.text.as_deref()).unwrap_or(WORD);
    let is_glob =
        name.has("pattern patterns") && (name.has("file") || pattern!(r"(?i)\bglob").is_match(&node.description));
    let callers = match &wording.content {
        _ if is_glob => None,
        Some(content) if is_written(name) => Some(content.clone()),
        _ if is_replacement(name) && !is_sought(name) => Some(format!("{base}-edited")),
        _ if is_sought(name) || is_written(name) => wording.text.clone(),
        _ => None,
    };
    let by_name = TEXTS.iter().find(|(words, _)| name.ends_with(words)).map(|(_, text)| *text);
    let by_name = by_name.or(is_glob.then_some("*")).filter(|_| item == 0).map(|text| in_order(name, text));
    let numbered = if item == 0 { base.to_owned() } else { format!("{base}{item}") };
    let sized = numbered.chars().chain(std::iter::repeat('x'));
    let length = numbered.chars().count().max(rules.min_length).min(rules.max_length.unwrap_or(usize::MAX));
    let sized = sized.take(length.min(MAX_TEXT_LENGTH)).collect();
    let samples = rules.pattern.iter().flat_map(|pattern| sample::samples(pattern, rules.min_length));
    let samples = samples.filter(|text| location_in(text).is_none());
    callers.into_iter().chain(suggested).chain(by_name).chain([sized]).chain(samples).find(fits)
}

/// The end of a period comes a day after its start.
fn in_order(name: &Words, text: &str) -> String {
    if name.has("end until to before") { text.replace("2024-01-01", "2024-01-02") } else { text.to_owned() }
}

/// The same for one name in every tool, so that what one tool creates under it another finds.
fn mark(name: &Words) -> String {
    let letters = (0..4).map(|place| char::from(b'a' + (hash(name) / 26_u32.pow(place) % 26) as u8));
    WORD.chars().chain(letters).collect()
}

fn hash(name: &Words) -> u32 {
    name.joined().bytes().fold(7, |hash: u32, byte| hash.wrapping_mul(16_777_619) ^ u32::from(byte))
}

fn number(
    rules: &NumberRules,
    suggested: impl Iterator<Item = f64>,
    name: &Words,
    node: &Node,
    item: usize,
) -> Option<Value> {
    let in_milliseconds = name.has("timeout") && node.description.contains("millisecond");
    let by_name =
        NUMBERS.iter().find(|(words, _)| in_milliseconds || name.has(words)).map_or(1.0, |(_, number)| *number);
    let step = rules.multiple_of.unwrap_or(1.0);
    let low = rules.minimum.into_iter().chain(rules.above).reduce(f64::max);
    let high = rules.maximum.into_iter().chain(rules.below).reduce(f64::min);
    let wanted = by_name.max(low.unwrap_or(f64::MIN)).min(high.unwrap_or(f64::MAX));
    let near = [item as f64, 1.0, -1.0, 0.0].map(|steps| ((wanted / step).ceil() + steps) * step);
    let between = low.zip(high).map(|(low, high)| low.midpoint(high));
    let fits = |number: &f64| {
        rules.minimum.is_none_or(|bound| *number >= bound)
            && rules.maximum.is_none_or(|bound| *number <= bound)
            && rules.above.is_none_or(|bound| *number > bound)
            && rules.below.is_none_or(|bound| *number < bound)
            && rules.multiple_of.is_none_or(|step| (number / step).fract() == 0.0)
            && (!rules.integer || number.fract() == 0.0)
    };
    let number = suggested.filter(|_| item == 0).chain(near).chain(between).find(fits)?;
    Some(if number.fract() == 0.0 && number.abs() < 1e15 { (number as i64).into() } else { number.into() })
}
