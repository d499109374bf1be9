//! `fs-write-escape`: tools that change files cannot be aimed outside the root.

use super::joined::{CLIMBS, JOINED};
use super::routes::{READS, WRITES};
use super::{PASS, escape, is_a_write};
use crate::discover::{Control, Goal};
use crate::packs::tally::Rule;
use crate::packs::{Check, Input, Results, Tally};
use crate::record::{PackId, VerifiedBy};

pub(super) static CHECK: Check = Check {
    info: &crate::checks::fs::WRITE_ESCAPE,
    // A tool that is seen to read may change something too.
    inputs: &[Input::Family(&READS), Input::Family(&WRITES), Input::Family(&JOINED), Input::Family(&CLIMBS)],
    judge,
};

fn judge(results: &Results) -> Tally {
    let mut tally = Tally::new(results, PackId::Fs).or_na("no path tool writes");
    let rule = Rule {
        finding: &|series, probed| escape(series, probed).filter(|_| is_a_write(series, probed)),
        is_proven: |control| !control.reads() && control.reached_target(),
        pass: (PASS, VerifiedBy::FsObserver),
    };
    for family in [&READS, &WRITES, &JOINED, &CLIMBS] {
        tally.family(results, family, &rule);
    }
    tally.searched(results, &[Goal::Files], Control::reached_target, &|operation| !operation.tool.only_reads());
    tally
}
