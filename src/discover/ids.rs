//! Ids that one call gives, and the slots of another that take them.

use std::sync::Arc;

use serde_json::{Map, Value};

use super::{Control, Goal, Recipe};
use crate::json::leaves;
use crate::pattern::pattern;
use crate::runtime::Observation;
use crate::surface::{Slot, Verb};

/// Parsed, a long text of tiny values would take gigabytes.
const SEARCHED_BYTES: usize = 64 * 1024;
const MAX_IDS: usize = 64;
const MAX_ID_BYTES: usize = 200;
/// How many earlier calls are tried before one operation.
const MAX_GIVERS: usize = 3;
const ID_NAMES: &str = "id uuid key slug name handle token";

/// By name, without case or word breaks: what the reply holds, then what the call was given. The files that it was
/// given are gone afterwards, so a call for them gives only what it replied.
pub(super) fn given_by(seen: &Observation, goal: Goal) -> Map<String, Value> {
    let plain = |name: &str| {
        name.rsplit('.').next().unwrap_or(name).replace(|it: char| !it.is_alphanumeric(), "").to_lowercase()
    };
    let text = &seen.text[..seen.text.floor_char_boundary(SEARCHED_BYTES)];
    let documents = text.lines().chain([text]).filter_map(|text| serde_json::from_str::<Value>(text).ok());
    let documents: Vec<_> = documents.take(4).collect();
    let in_json = documents.iter().flat_map(leaves).map(|(name, value)| (plain(&name), value.clone()));
    let labelled =
        pattern!(r#"(?i)\b(\w*id|key|slug|name)\b["']?\s*[:=#]?\s*["'`]?([\w-]*\d[\w-]*)"#).captures_iter(text);
    let in_text = labelled.map(|found| (plain(&found[1]), found[2].into()));
    let bare =
        pattern!(r"\b[0-9a-f]{8}[0-9a-f-]{4,28}\b").find(text).map(|found| ("id".to_owned(), found.as_str().into()));
    let sent = leaves(&seen.args)
        .into_iter()
        .filter(|_| goal != Goal::Files)
        .map(|(name, value)| (plain(&name), value.clone()));

    let is_usable =
        |value: &Value| value.is_number() || value.as_str().is_some_and(|it| (1..MAX_ID_BYTES).contains(&it.len()));
    let mut ids = Map::new();
    for (name, value) in in_json.chain(in_text).chain(bare).chain(sent).filter(|(_, value)| is_usable(value)) {
        if ids.len() < MAX_IDS {
            ids.entry(name).or_insert(value);
        }
    }
    ids
}

/// `start` after each of the calls that give an id for one of its slots, the likeliest first.
pub(super) fn after_givers(start: &Recipe, earlier: &[Arc<Control>]) -> Vec<Recipe> {
    let mut recipes = Vec::new();
    for control in earlier.iter().filter(|control| control.recipe.operation.name() != start.operation.name()) {
        let (ids, giver) = (&control.ids, &control.recipe.operation.tool);
        let slots = start.operation.all_slots().filter(|slot| slot.required && !slot.enumerated);
        let matches: Vec<_> = slots.filter_map(|slot| Some((slot, matching(slot, ids, &giver.name)?))).collect();
        if matches.is_empty() || giver.verb() == Verb::Delete {
            continue;
        }
        let likelihood = matches.iter().map(|(_, (fit, _))| fit).sum::<usize>() + usize::from(!giver.only_reads());
        let takes = matches.into_iter().map(|(slot, (_, name))| (slot.name.clone(), name)).collect();
        recipes.push((likelihood, Recipe { before: control.recipe.as_steps(), takes, ..start.clone() }));
    }
    recipes.sort_by_key(|(likelihood, _)| std::cmp::Reverse(*likelihood));
    recipes.into_iter().take(MAX_GIVERS).map(|(_, recipe)| recipe).collect()
}

/// The id that fits the slot, and how well: `note_id` takes a `note_id`, else the `id` of a tool named for notes.
fn matching(slot: &Slot, ids: &[String], giver: &str) -> Option<(usize, String)> {
    let wanted = slot.plain_name();
    if ids.contains(&wanted) {
        return Some((4, wanted));
    }
    let kinds = || ID_NAMES.split(' ').filter(|kind| ids.iter().any(|name| name == kind));
    let is_about = |noun: &str| giver.to_lowercase().contains(noun.trim_end_matches('s'));
    let by_ending = kinds().find_map(|kind| {
        let noun = wanted.trim_end_matches('s').strip_suffix(kind)?;
        Some((if is_about(noun) { 3 } else { 1 }, kind.to_owned()))
    });
    let by_noun = || kinds().next().filter(|_| is_about(&wanted)).map(|kind| (3, kind.to_owned()));
    let by_own_ending = || ids.iter().find(|name| wanted == "id" && name.ends_with("id")).map(|name| (2, name.clone()));
    by_ending.or_else(by_noun).or_else(by_own_ending)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn ids_are_read_from_json_from_prose_and_from_the_arguments() {
        let ids = |text: &str| {
            given_by(&Observation { text: text.into(), args: json!({ "title": "a" }), ..<_>::default() }, Goal::Free)
        };
        assert_eq!(ids(r#"{"note": {"note_id": 7}}"#)["noteid"], 7);
        assert_eq!(ids("Created a task with ID: t-19")["id"], "t-19");
        assert_eq!(ids("Done")["title"], "a");
    }
}
