//! Compares what a probe did with its `expect`.

use crate::config::Expectation;
use crate::packs::{Finding, phrases};
use crate::probe::given::Given;
use crate::record::Verdict::{Fail, Inconclusive, Na, Pass};
use crate::record::VerifiedBy::{FsObserver, Listener, Response};
use crate::runtime::{Conditions, Outcome};
use crate::sandbox::FileChange;

/// A line for each expectation that is broken, else one line for all.
pub(super) fn compare(conditions: &Conditions, given: &Given, expect: &Expectation) -> Vec<Finding> {
    let (seen, blind) = (&given.seen, conditions.out_of_sight().map(|gap| gap.reason));
    if !seen.answered() {
        return vec![(if seen.was_cut_off() { Na } else { Inconclusive }, seen.ending(), Response)];
    }
    let in_reply = reply(given, expect).into_iter().map(|outcome| (Fail, outcome, Response));
    let in_files = files(given).into_iter().filter(|_| blind.is_none()).map(|outcome| (Fail, outcome, FsObserver));
    let is_hit = !seen.visits.is_empty();
    let outcome = if is_hit { "the listener was reached" } else { "the listener was not reached" };
    let at_listener =
        expect.listener_hit.filter(|wanted| *wanted != is_hit).map(|_| (Fail, outcome.to_owned(), Listener));
    let broken: Vec<_> = in_reply.chain(in_files).chain(at_listener).collect();
    if !broken.is_empty() {
        return broken;
    }
    let doubt = match seen.outcome {
        Outcome::Oversized if !expect.text_not_matches.is_empty() => Some(seen.ending()),
        _ if expect.watches_files() => blind.or_else(|| seen.effects.gaps.first().cloned()),
        _ if expect.listener_hit == Some(false) => blind,
        _ => None,
    };
    match doubt {
        Some(doubt) => vec![(Inconclusive, format!("not every expectation could be checked: {doubt}"), FsObserver)],
        None => {
            // A probe with a mistyped argument is refused too, so the reader is shown why this one was.
            let how = if seen.accepted() { String::new() } else { format!("; it {}", seen.ending()) };
            vec![(
                Pass,
                format!("every expectation held{how}"),
                if expect.watches_files() { FsObserver } else { Response },
            )]
        }
    }
}

fn reply(Given { seen, shown_text, .. }: &Given, expect: &Expectation) -> Vec<String> {
    let mut broken = Vec::new();
    if let Some(is_error) = expect.is_error.filter(|&is_error| is_error != (seen.outcome == Outcome::Refused)) {
        broken.push(format!("expected {}, but it {}", if is_error { "an error" } else { "no error" }, seen.ending()));
    }
    // A pattern may also be meant for what is scrubbed, such as a time or a secret.
    let matches = |pattern: &&regex::Regex| pattern.is_match(shown_text) || pattern.is_match(&seen.text);
    let unmatched = expect.text_matches.iter().filter(|pattern| !matches(pattern));
    broken.extend(unmatched.map(|pattern| format!("the reply does not match /{pattern}/: \"{}\"", seen.excerpt())));
    broken
        .extend(expect.text_not_matches.iter().filter(matches).map(|pattern| format!("the reply matches /{pattern}/")));
    broken
}

fn files(given: &Given) -> Vec<String> {
    let changes = || given.seen.effects.files.iter();
    let changed = given.unchanged.iter().filter_map(|path| changes().find(|effect| effect.path.starts_with(path)));
    let lacking =
        given.created.iter().filter(|path| !changes().any(|it| it.path == **path && it.change == FileChange::Created));
    let changed = changed.map(|effect| format!("expected no change, but {}", phrases::change(effect)));
    let lacking = lacking.map(|path| format!("{} was not created", path.display()));
    changed.chain(lacking).chain(given.present.iter().map(|path| format!("{} exists", path.display()))).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::packs::sample;

    #[test]
    fn an_expected_error_must_come() {
        let results = sample::results(&sample::operation("export", &[], json!({})), false);
        for (outcome, verdict) in
            [(Outcome::Refused, Pass), (Outcome::Accepted, Fail), (Outcome::TimedOut, Inconclusive)]
        {
            let seen = crate::runtime::Observation { outcome, ..results.call() };
            let given = Given {
                index: 0,
                seen,
                shown_text: String::new(),
                unchanged: vec![],
                created: vec![],
                present: vec![],
            };
            assert_eq!(
                compare(&results.conditions, &given, &Expectation { is_error: Some(true), ..<_>::default() })[0].0,
                verdict
            );
        }
    }
}
