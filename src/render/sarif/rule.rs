//! A check as a SARIF rule.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde_json::{Value, json};

use super::{Alert, HOME, Level, without_nulls};
use crate::checks;
use crate::record::{Run, Weight};
use crate::render::checks::sections_markdown;
use crate::render::{inert, wording};

/// By check. Every server's run repeats it.
static HELP: LazyLock<HashMap<&str, String>> = LazyLock::new(|| {
    checks::all().map(|info| (info.id, sections_markdown(info).replace('{', "{{").replace('}', "}}"))).collect()
});

/// The check may be one that the run lacks, for an alert that is kept from an earlier scan.
pub(super) fn rule(run: &Run, id: &str, alerts: &[Alert]) -> Value {
    let info = checks::find(id);
    let (pack, weight, title, fix) = match (run.checks().find(|(_, check)| check.id == id), info) {
        (Some((pack, check)), _) => (Some(pack.id), check.weight, check.title.as_str(), check.fix.as_str()),
        (None, Some(info)) => (Some(info.pack), info.weight, info.title, info.fix),
        (None, None) => (None, Weight::Critical, id, id),
    };
    // GitHub refuses an empty string, which a custom check may have.
    let text = |text: &str| inert::sarif(&wording::clip(if text.trim().is_empty() { id } else { text }));
    let markdown = HELP.get(id);
    let (level, severity) = severity(weight, alerts.iter().filter(|alert| alert.check == id).map(|alert| alert.level));
    let tags: Vec<_> = ["security", "mcp"].into_iter().chain(pack.map(|pack| pack.as_str())).collect();
    without_nulls(json!({
        "id": id,
        "name": pascal_case(id),
        "shortDescription": { "text": text(&format!("Failed: {title}")) },
        "fullDescription": { "text": text(info.map_or(title, |info| info.decides)) },
        "help": without_nulls(json!({ "text": text(fix), "markdown": markdown })),
        "helpUri": info.map(|info| format!("{HOME}/blob/main/docs/checks.md#{}", info.id)),
        "defaultConfiguration": { "level": level },
        "properties": without_nulls(json!({ "tags": tags, "security-severity": severity })),
    }))
}

/// GitHub gives all of a rule's results the rule's security severity. So a critical check is High only if none of
/// its results is a `part`, and where they are mixed it has none, which shows each result's own level.
fn severity(weight: Weight, levels: impl Iterator<Item = Level> + Clone) -> (Level, Option<&'static str>) {
    let has = |is_error| levels.clone().any(|level| (level == Level::Error) == is_error);
    match (weight, has(true), has(false)) {
        (Weight::Advisory, ..) => (Level::Note, Some("2.5")),
        (Weight::Scored, ..) | (Weight::Critical, false, true) => (Level::Warning, Some("5.5")),
        (Weight::Critical, true, true) => (Level::Error, None),
        (Weight::Critical, _, false) => (Level::Error, Some("8.5")),
    }
}

fn pascal_case(id: &str) -> String {
    let words = id.split(|character: char| !character.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.map(|word| word[..1].to_uppercase() + &word[1..]).collect::<String>() + "Check"
}
