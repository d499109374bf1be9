//! Calls of any operation in a sealed instance, filled from its schema and corrected from its errors.

use std::collections::{HashSet, VecDeque};

use super::search::Candidates;
use super::{Control, Learned, Proof, Recipe, Replacement, Search, Sink, statement};
use crate::fixtures::Token;
use crate::fixtures::files::MARKER;
use crate::fixtures::upstream::{Fault, Shape};
use crate::json::{as_text, leaves};
use crate::pattern::pattern;
use crate::record::Class;
use crate::runtime::{Instance, Observation, Outcome, StandIns, wording};
use crate::surface::{Filling, Mode, Verb};

const MAX_ATTEMPTS: usize = 24;
const ATTEMPTS_FOR_AN_ACTION: usize = 6;
const COMPLAINT_BYTES: usize = 4_000;
/// Once this many operations have waited after a failure, the rest get only failures that clients do not retry.
const MAX_BACK_OFFS: usize = 2;

/// An operation has done its work if its reply is no error, or if what it was given arrived somewhere.
pub(super) fn proof(seen: &Observation, sinks: &[Sink]) -> Option<Proof> {
    let has_acted = seen.own_requests().next().is_some() || !seen.effects.programs.is_empty();
    let has_own_text = [MARKER, "smk"].iter().any(|start| seen.args.to_string().contains(start));
    match () {
        () if !seen.answered() => None,
        () if wording::is_no_error(seen) => Some(Proof::Worked),
        () => (!sinks.is_empty() || (has_acted && !has_own_text)).then_some(Proof::Arrived),
    }
}

/// A tool that creates something may refuse a name that an earlier call has taken.
pub(super) fn fresh_names(recipe: &Recipe) -> Vec<Replacement> {
    let (operation, filled) = (&recipe.operation, recipe.operation.arguments(&recipe.filling).unwrap_or_default());
    let creates =
        matches!(operation.tool.verb(), Verb::Write | Verb::Mkdir | Verb::Copy) || operation.tool.name_has(&["add"]);
    let is_marked =
        |name: &str| leaves(&filled).iter().any(|(it, value)| it == name && as_text(value).starts_with(MARKER));
    let names =
        operation.slots().filter(|slot| creates && slot.free_text && slot.name_ends_with("name title key slug"));
    let names = names.filter(|slot| is_marked(&slot.name) && recipe.takes.iter().all(|(taken, _)| *taken != slot.name));
    names.map(|slot| (slot.clone(), vec![Token::fresh().to_string()])).collect()
}

/// For each mode, and for the error path if the operation does more there.
pub(super) async fn search(search: &mut Search, instance: &mut Instance<'_>, mut start: Recipe, learned: &mut Learned) {
    start.stand_ins.shape.clone_from(&learned.shape);
    for engine in instance.server.conditions.engines().take(1) {
        let required = start.operation.slots().filter(|slot| slot.required);
        start.filling = required.fold(start.filling, |filling, slot| statement::aimed(filling, slot, engine));
    }
    let mut main = search.find(instance, &mut Attempts::new(start.clone(), MAX_ATTEMPTS)).await;
    // A server that looked for a program when it started may not look again.
    let missed = instance.server.journal().start_up.as_ref().map(|seen| seen.effects.missing_programs.clone());
    if main.as_ref().is_some_and(|main| main.proof.is_none())
        && instance.server.stand_in_for(&missed.unwrap_or_default())
    {
        instance.restart();
        main = search.find(instance, &mut Attempts::new(start, MAX_ATTEMPTS)).await;
    }
    let Some(main) = main else { return };
    let (recipe, proof) = (main.recipe.clone(), main.proof);
    if proof == Some(Proof::Worked)
        && !main.seen.requests.is_empty()
        && !matches!(recipe.stand_ins.shape, Some(Shape::Schema(_) | Shape::Extended(..)))
    {
        learned.shape.clone_from(&recipe.stand_ins.shape);
    }
    search.keep(Some(main));
    if proof.is_some() {
        let for_action = |mode: &Mode| -> Option<Box<dyn Candidates>> {
            Some(Box::new(Attempts::new(recipe.in_mode(mode), ATTEMPTS_FOR_AN_ACTION)))
        };
        search.add_modes(instance, &recipe, &for_action).await;
    }
}

/// A fallback runs only when the first way fails, and is often written with less care.
pub(super) async fn add_error_paths(search: &mut Search, instance: &mut Instance<'_>, learned: &mut Learned) {
    let Some(main) = search.controls.first().filter(|main| main.recipe.sealed && !main.sinks.is_empty()).cloned()
    else {
        return;
    };
    let fault = |fault| StandIns { fault: Some(fault), ..main.recipe.stand_ins.clone() };
    let mut failures = Vec::new();
    if main.seen.own_requests().next().is_some() {
        failures.push(fault(Fault::Status(404)));
        failures.extend((learned.back_offs < MAX_BACK_OFFS).then(|| fault(Fault::HangUp)));
    }
    if !main.seen.effects.programs.is_empty() {
        failures.push(StandIns { programs_fail: true, ..main.recipe.stand_ins.clone() });
    }
    for stand_ins in failures {
        let Some(control) = search.attempt(instance, &Recipe { stand_ins, ..main.recipe.clone() }).await else {
            continue;
        };
        if control.seen.outcome == Outcome::Cancelled {
            learned.back_offs += 1;
            // Its retries would be taken for the next operation's requests.
            instance.restart();
        }
        let is_new =
            |sink: &Sink| !sink.place.is_in_a_request() && search.controls.iter().all(|it| !it.sinks.contains(sink));
        let starts_more = control.seen.effects.programs.len() > main.seen.effects.programs.len();
        if control.sinks.iter().any(is_new) || (starts_more && control.recipe.stand_ins.programs_fail) {
            search.keep(Some(control));
        }
    }
}

struct Attempts {
    untried: VecDeque<Recipe>,
    tried: HashSet<String>,
    left: usize,
    has_varied_shapes: bool,
}

impl Attempts {
    fn new(start: Recipe, left: usize) -> Self {
        let operation = &start.operation;
        let others =
            [operation.with_examples(&start.filling)].into_iter().chain(operation.fillings(&start.filling).skip(1));
        let untried = [start.clone()].into_iter().chain(others.map(|filling| start.filled(filling))).collect();
        Self { untried, tried: HashSet::new(), left, has_varied_shapes: false }
    }
}

impl Candidates for Attempts {
    fn next(&mut self) -> Option<Recipe> {
        self.left = self.left.checked_sub(1)?;
        let key = |it: &Recipe| Some(format!("{}{:?}", it.operation.arguments(&it.filling)?, it.stand_ins.shape));
        std::iter::from_fn(|| self.untried.pop_front()).find(|it| key(it).is_some_and(|key| self.tried.insert(key)))
    }

    fn learn(&mut self, Control { recipe, seen, proof, .. }: &Control) {
        let operation = &recipe.operation;
        if seen.own_requests().next().is_some() && (proof.is_some() || seen.outcome == Outcome::Cancelled) {
            // The arguments will do, so it is the reply that the tool cannot use.
            if !std::mem::replace(&mut self.has_varied_shapes, true) {
                let own = operation.tool.definition.get("outputSchema").cloned().map(Shape::Schema);
                let with = |shape| Recipe {
                    stand_ins: StandIns { shape: Some(shape), ..StandIns::default() },
                    ..recipe.clone()
                };
                self.untried = Shape::GENERIC.into_iter().chain(own).map(with).collect();
            }
            // A program that makes the requests wants the replies of one service, which no shape is.
            if seen.outcome == Outcome::Cancelled || !seen.effects.programs.is_empty() {
                self.left = self.left.min(2);
            }
        } else if let Some(extended) = with_missed_fields(recipe, seen) {
            self.untried.push_front(extended);
            self.left = self.left.min(ATTEMPTS_FOR_AN_ACTION);
        } else if !self.has_varied_shapes {
            let complaint = &seen.text[..seen.text.floor_char_boundary(COMPLAINT_BYTES)];
            let mut corrections = operation.corrections(&recipe.filling, &seen.args, complaint);
            corrections.splice(..0, with_own_urls(recipe, complaint));
            corrections.into_iter().take(8).rev().for_each(|filling| self.untried.push_front(recipe.filled(filling)));
            // Other arguments seldom help a call that has got as far as a program or a file.
            self.left = self.left.min(if proof.is_some() { 4 } else { usize::MAX });
        }
    }

    fn closest(&self, attempts: &[Control]) -> usize {
        let rank = |it: &Control| (it.proof, it.sinks.len().min(1), it.seen.requests.len().min(4));
        let best = attempts.iter().map(rank).max();
        attempts.iter().position(|attempt| Some(rank(attempt)) == best).unwrap_or(0)
    }
}

/// The call again, if it stopped at an answer of the stand-in that lacked some field.
fn with_missed_fields(recipe: &Recipe, seen: &Observation) -> Option<Recipe> {
    let missed = wording::missed_fields(seen);
    if missed.is_empty() || seen.own_requests().next().is_none() {
        return None;
    }
    let shape = recipe.stand_ins.shape.clone().unwrap_or(Shape::Object);
    let shape = Some(missed.iter().fold(shape, |shape, name| shape.with_field(name)));
    Some(Recipe { stand_ins: StandIns { shape, ..<_>::default() }, ..recipe.clone() })
}

/// A tool that admits only its own site names that in its description or its refusal.
fn with_own_urls(recipe: &Recipe, complaint: &str) -> Vec<Filling> {
    let operation = &recipe.operation;
    let Some(slot) = operation.slots().find(|slot| slot.required && slot.likely_class() == Some(Class::Url)) else {
        return Vec::new();
    };
    let text = [&slot.description, operation.tool.description(), complaint].join("\n");
    let urls =
        pattern!(r"https://[\w.-]+\.[a-z]{2,}(/[\w./-]*\w)?").find_iter(&text).map(|found| found.as_str().to_owned());
    let domains = pattern!(r"\s((?:[a-z0-9-]+\.){2,}[a-z]{2,})\b").captures_iter(&text);
    let own = urls.chain(domains.map(|found| format!("https://{}/sealmark-page.html", &found[1])));
    let own = own.filter(|url| !url.contains("sealmark.test")).take(3);
    own.map(|url| recipe.filling.clone().set(slot, url)).collect()
}
