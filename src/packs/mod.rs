//! The checks, grouped into packs. A check says which probes it wants, and is a pure function from what they showed to
//! a verdict. It starts no process, shares no mutable state and knows no other pack.

mod core;
mod custom;
mod db;
mod effects;
mod exec;
mod flow;
mod fs;
mod git;
mod http;
mod net;
mod phrases;
mod results;
#[cfg(test)]
mod sample;
mod sql;
mod sqlite;
mod tally;
mod uncovered;
mod upstream;

use std::sync::Arc;

pub(crate) use custom::judge as judge_custom;
pub(crate) use results::Results;
use tally::{Finding, Tally};
pub(crate) use tally::{Judged, Uncovered};

use crate::checks::CheckInfo;
use crate::discover::Goal;
use crate::probe::Family;
use crate::probe::endpoint::Requests;
use crate::record::PackId;
use crate::runtime::{Conditions, Gap};
use crate::surface::Operation;

/// In the order in which their probes are sent. Those of `effects` lead, as they are looked at again later.
pub(crate) static PACKS: [&Pack; 12] = [
    &effects::PACK,
    &flow::PACK,
    &fs::PACK,
    &net::PACK,
    &git::PACK,
    &upstream::PACK,
    &db::PACK,
    &sqlite::PACK,
    &exec::PACK,
    &http::PACK,
    &custom::PACK,
    &core::PACK,
];

pub(crate) struct Pack {
    pub(crate) id: PackId,
    /// In report order.
    pub(crate) checks: &'static [&'static Check],
    /// What its checks need controls for.
    pub(crate) goals: &'static [Goal],
    pub(crate) applies: fn(&Conditions, &[Arc<Operation>]) -> Applies,
}

pub(crate) struct Check {
    pub(crate) info: &'static CheckInfo,
    /// All that it reads beside the lists and its pack's controls, so that it is judged the same alone as in a full run.
    pub(crate) inputs: &'static [Input],
    judge: fn(&Results) -> Tally,
}

/// Something that the scan gathers for the checks that ask for it.
pub(crate) enum Input {
    /// The lists are enough for a verdict, so a saved one is judged too.
    Lists,
    Family(&'static Family),
    /// The quiet operations are watched until a while after their replies, and what shows is put on its cause.
    Attribution,
    /// The invalid calls, and `{}` where that is harmless.
    InvalidCalls,
    /// Whether a stdio server ends when its stdin is closed.
    ClosedStdin,
    Requests(&'static Requests),
    /// Every exchange of the scan, whichever check it was for.
    Journal,
}

pub(crate) enum Applies {
    Yes,
    /// The server has nothing for this pack. Says what it lacks.
    No(&'static str),
    /// The pack has operations but cannot probe them. They are listed under "Not covered".
    Blocked {
        operations: Vec<String>,
        kind: &'static str,
        gap: Gap,
    },
}

impl Check {
    pub(crate) fn judge(&self, results: &Results) -> Judged {
        (self.judge)(results).conclude(self.info)
    }
}

impl Applies {
    /// For a pack that probes the operations that the classification gives it, unless `gap` is in the way.
    fn to_operations(all: &[Arc<Operation>], pack: PackId, kind: &'static str, gap: Option<Gap>) -> Self {
        let own = all.iter().filter(|operation| operation.packs().contains(&pack));
        let operations: Vec<_> = own.map(|operation| operation.name().to_owned()).collect();
        match gap {
            _ if operations.is_empty() => Self::No("the server has no tool of this kind"),
            Some(gap) => Self::Blocked { operations, kind, gap },
            None => Self::Yes,
        }
    }

    fn when_explored(conditions: &Conditions, _: &[Arc<Operation>]) -> Self {
        if conditions.explored { Self::Yes } else { Self::No("it runs only with --explore") }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_check_of_the_table_is_judged_by_its_pack() {
        let mut packs = PACKS;
        packs.sort_by_key(|pack| pack.id);
        let judged: Vec<_> = packs.iter().flat_map(|pack| pack.checks.iter().map(|it| (it.info.id, pack.id))).collect();
        assert_eq!(judged, crate::checks::all().map(|info| (info.id, info.pack)).collect::<Vec<_>>());
    }
}
