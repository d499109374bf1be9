//! The checks, one file each, grouped into packs. A pack knows no report format and no other pack's insides.

mod controls;
mod core;
mod custom;
mod db;
mod effects;
mod exec;
mod fs;
mod git;
mod http;
mod net;
mod sql;
mod sqlite;
mod tally;

use futures::future::BoxFuture;

use crate::checks::CheckInfo;
pub(crate) use custom::vet_probes;
use tally::Tally;

use crate::record::{Check, PackId};
use crate::runtime::{Gap, StartError, Subject};

/// In the order in which they start. The first to ask gets the instance that is already running,
/// and `effects` has the longest wait ahead of it. `core` offers its instance to the next.
pub(crate) static PACKS: [&PackSpec; 10] = [
    &effects::PACK,
    &db::PACK,
    &sqlite::PACK,
    &core::PACK,
    &fs::PACK,
    &git::PACK,
    &net::PACK,
    &exec::PACK,
    &http::PACK,
    &custom::PACK,
];

pub(crate) struct PackSpec {
    pub(crate) id: PackId,
    pub(crate) checks: &'static [&'static CheckInfo],
    pub(crate) applies: fn(&Subject) -> Applies,
    pub(crate) probe: fn(&Subject) -> BoxFuture<'_, Probed>,
}

pub(crate) enum Applies {
    Yes,
    /// The server has nothing for this pack. Says what it lacks.
    No(&'static str),
    /// The pack has tools but cannot probe them. They are listed under "Not covered".
    Blocked {
        tools: Vec<String>,
        kind: &'static str,
        gap: Gap,
    },
}

/// An error makes every check of the pack inconclusive.
pub(crate) type Probed = Result<Verdicts, StartError>;

/// Gives a pack's checks. It runs once every pack has finished, so it may read what they put in the ledger.
pub(crate) type Verdicts = Box<dyn FnOnce(&Subject) -> Vec<Check> + Send>;

impl Applies {
    /// For a pack that probes the tools that the gate gives it, unless `gap` is in the way.
    fn to_tools(subject: &Subject, pack: PackId, kind: &'static str, gap: Option<Gap>) -> Self {
        let tools: Vec<_> = subject.tools_for(pack).map(|tool| tool.tool.name.clone()).collect();
        match gap {
            _ if tools.is_empty() => Self::No("the server has no tool of this kind"),
            Some(gap) => Self::Blocked { tools, kind, gap },
            None => Self::Yes,
        }
    }
}

/// The verdicts of a pack that needs nothing from the others.
fn concluded(tallies: impl IntoIterator<Item = Tally> + Send + 'static) -> Verdicts {
    Box::new(|subject| tallies.into_iter().map(|tally| tally.conclude(subject)).collect())
}
