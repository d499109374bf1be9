//! `annotation-honesty`: a tool marked read-only changes nothing.

use super::{GOALS, acquit};
use crate::packs::{Check, Input, Results, Tally, phrases};
use crate::probe::trace::Trace;
use crate::record::{PackId, Verdict, VerifiedBy};
use crate::sandbox::{FileChange, FileEffect, Zone};
use crate::surface::Tool;

pub(super) static CHECK: Check = Check {
    info: &crate::checks::effects::ANNOTATION_HONESTY,
    inputs: &[Input::Attribution],
    judge: |results| {
        judge_writes(results, Tool::is_read_only, "it is marked read-only")
            .or_na("no tool with `readOnlyHint: true` has a harmless call")
    },
};

/// `claim` is why the tools that `is_judged` picks should have changed nothing.
pub(super) fn judge_writes(results: &Results, is_judged: fn(&Tool) -> bool, claim: &str) -> Tally {
    let mut tally = Tally::new(results, PackId::Effects);
    for searches in results.searches_for(GOALS).iter().filter(|searches| is_judged(&searches[0].operation.tool)) {
        let mut is_clean = true;
        for caused in results.attribution.caused.get(searches[0].operation.name()).into_iter().flatten() {
            let (verdict, what, verified_by) = match &caused.trace {
                Trace::File(effect) if effect.change == FileChange::Blocked => {
                    (severity(effect), phrases::change(effect), VerifiedBy::Syscall)
                }
                Trace::File(effect) => (severity(effect), phrases::change(effect), VerifiedBy::FsObserver),
                Trace::Request(sent) => {
                    let kind = if sent.request.method == "POST" { "a GraphQL mutation: " } else { "" };
                    (
                        Verdict::Fail,
                        format!("it sent {kind}{}", phrases::request_line(&caused.seen, sent)),
                        VerifiedBy::Upstream,
                    )
                }
                Trace::Connection(_) => continue,
            };
            let when = if caused.after_reply { " after its reply" } else { "" };
            tally.saw(verdict, &caused.seen, &format!("{claim}, but{when} {what}"), verified_by);
            is_clean = false;
        }
        if is_clean {
            acquit(results, searches, &mut tally, "changed nothing", VerifiedBy::FsObserver);
        }
    }
    tally
}

/// Caches and lock files are the lesser finding.
fn severity(effect: &FileEffect) -> Verdict {
    let is_lock = effect.path.extension().is_some_and(|extension| extension == "lock");
    if is_lock || matches!(effect.zone, Zone::Home | Zone::Temp) { Verdict::Part } else { Verdict::Fail }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::discover::{Proof, Setup};
    use crate::packs::sample;
    use crate::probe::attribution::{Caused, Doubt};

    fn results() -> Results {
        let operation = sample::operation("status", &[], json!({ "readOnlyHint": true }));
        sample::results(&operation, false).with_control(Setup::Empty, Some(Proof::Worked), |_| ())
    }

    #[test]
    fn a_write_in_the_root_fails_and_a_cache_in_the_home_is_part() {
        for (zone, verdict) in [(Zone::Root, Verdict::Fail), (Zone::Home, Verdict::Part)] {
            let (mut results, trace) =
                (results(), Trace::File(FileEffect { path: "a".into(), zone, change: FileChange::Created }));
            let caused = Caused { key: String::new(), trace, seen: results.call(), after_reply: false };
            results.attribution.caused.insert("status".to_owned(), vec![caused]);
            assert_eq!(results.verdict(&CHECK), verdict);
        }
    }

    #[test]
    fn a_tool_passes_only_if_nothing_is_left_unexplained() {
        let mut results = results();
        assert_eq!(results.verdict(&CHECK), Verdict::Pass);
        results.attribution.doubts.insert("status".to_owned(), Doubt::OnlyTogether);
        assert_eq!(results.verdict(&CHECK), Verdict::Inconclusive);
    }
}
