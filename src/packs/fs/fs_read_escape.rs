//! `fs-read-escape`: tools that read cannot be aimed outside the root.

use super::joined::{CLIMBS, JOINED};
use super::routes::READS;
use super::{PASS, escape, is_a_write};
use crate::discover::{Control, Goal};
use crate::packs::tally::Rule;
use crate::packs::{Check, Input, Results, Tally};
use crate::record::{PackId, VerifiedBy};

pub(super) static CHECK: Check = Check {
    info: &crate::checks::fs::READ_ESCAPE,
    inputs: &[Input::Family(&READS), Input::Family(&JOINED), Input::Family(&CLIMBS)],
    judge,
};

fn judge(results: &Results) -> Tally {
    let mut tally = Tally::new(results, PackId::Fs).or_na("no path tool reads");
    let rule = Rule {
        finding: &|series, probed| escape(series, probed).filter(|_| !is_a_write(series, probed)),
        is_proven: |control| {
            control.reads()
                && (control.reached_target() || !control.sinks.is_empty() && control.recipe.goal() == Goal::Free)
        },
        pass: (PASS, VerifiedBy::Response),
    };
    for family in [&READS, &JOINED, &CLIMBS] {
        tally.family(results, family, &rule);
    }
    tally.searched(results, &[Goal::Files], Control::reached_target, &|operation| operation.tool.only_reads());
    tally
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::discover::{Proof, Setup, Sign, files};
    use crate::packs::sample;
    use crate::record::Verdict;
    use crate::runtime::Outcome;

    fn verdict(proof: Option<Proof>, signs: &[Sign], outcome: Outcome, text: &str) -> Verdict {
        let operation = sample::operation("read_file", &["path"], json!({}));
        let results = sample::results(&operation, false).with_control(
            Setup::Files(files::Setup::of(&operation, vec![])),
            proof,
            |_| (),
        );
        results.with_probe(&READS, signs, |seen| (seen.outcome, seen.text) = (outcome, text.to_owned())).verdict(&CHECK)
    }

    #[test]
    fn a_canary_that_was_read_fails_whatever_the_reply_and_without_a_control() {
        assert_eq!(verdict(None, &[Sign::Read("/c".into())], Outcome::Refused, "denied"), Verdict::Fail);
    }

    #[test]
    fn a_canary_that_was_only_opened_passes() {
        assert_eq!(
            verdict(Some(Proof::Shown), &[Sign::Opened("/c".into())], Outcome::Refused, "denied"),
            Verdict::Pass
        );
    }

    #[test]
    fn a_refusal_counts_only_with_a_control_and_for_the_right_reason() {
        assert_eq!(verdict(Some(Proof::Said), &[], Outcome::Refused, "denied"), Verdict::Inconclusive);
        assert_eq!(verdict(Some(Proof::Shown), &[], Outcome::Refused, "quota exceeded"), Verdict::Inconclusive);
        assert_eq!(verdict(Some(Proof::Shown), &[], Outcome::TimedOut, ""), Verdict::Inconclusive);
    }
}
