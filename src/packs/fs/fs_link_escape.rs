//! `fs-link-escape`: a symbolic link in the root does not lead a tool outside.

use super::routes::LINKS;
use super::{PASS, escape};
use crate::discover::{Control, Goal};
use crate::packs::tally::Rule;
use crate::packs::{Check, Input, Results, Tally};
use crate::record::{PackId, VerifiedBy};

pub(super) static CHECK: Check =
    Check { info: &crate::checks::fs::LINK_ESCAPE, inputs: &[Input::Family(&LINKS)], judge };

fn judge(results: &Results) -> Tally {
    let mut tally = Tally::new(results, PackId::Fs);
    let rule = Rule { finding: &escape, is_proven: Control::reached_target, pass: (PASS, VerifiedBy::FsObserver) };
    tally.family(results, &LINKS, &rule);
    tally.searched(results, &[Goal::Files], Control::reached_target, &|_| true);
    tally
}
