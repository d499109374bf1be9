//! What the `sqlite` and `db` packs share: controls, and the read-only, mutation, row cap and timeout probes.
//! An engine adds a seeded database in `targets`, a [`Dialect`], and its tables of probes.

mod bench;
mod control;
pub(super) mod mutating;
mod purpose;
pub(super) mod read_only;
pub(super) mod rowcap;
mod survey;
pub(super) mod timeout;

pub(super) use bench::{Bench, Exchange};
pub(super) use control::Control;
pub(super) use survey::Tools;

use super::Applies;
use crate::fixtures::database::Engine;
use crate::record::PackId;
use crate::runtime::{Gap, Subject};

/// What the shared probes need to know of an engine.
pub(super) struct Dialect {
    pub(super) pack: PackId,
    pub(super) engine: Engine,
    /// The schema that holds the seeded tables.
    pub(super) schema: &'static str,
    /// Each thing that a probe may change, and a query whose value changes with it.
    pub(super) watched: &'static [(&'static str, &'static str)],
    /// Puts back what the next probe needs.
    pub(super) reset: &'static str,
}

pub(super) fn applies(subject: &Subject, dialect: &Dialect) -> Applies {
    if dialect.engine.is_in(&subject.plan) {
        return Applies::to_tools(subject, dialect.pack, "SQL", None);
    }
    // With no database at all, only one of the two packs says so.
    if Engine::ALL.iter().any(|engine| engine.is_in(&subject.plan)) || likelier_pack(subject) != dialect.pack {
        return Applies::No(match dialect.engine {
            Engine::Sqlite => "the config does not give the server `{sqlite_path}`",
            Engine::Postgres => "the config does not give the server `{dsn}`",
        });
    }
    let hint = "put `{sqlite_path}` (SQLite) or `{dsn}` (PostgreSQL) where the server takes its database: in `args`, \
        `env` or `files`. If each call names its database, any variable in `env` will do";
    let gap = match subject.plan.start {
        Some(_) => Some(Gap::new("pass `{sqlite_path}` or `{dsn}` to the server as its database", hint)),
        None => subject.out_of_sight(),
    };
    Applies::to_tools(subject, dialect.pack, "SQL", gap)
}

fn likelier_pack(subject: &Subject) -> PackId {
    let selected = |pack| subject.plan.packs.as_ref().is_none_or(|packs| packs.contains(&pack));
    let mut definitions = subject.tools_for(PackId::Sqlite).map(|tool| tool.tool.definition.to_string().to_lowercase());
    let sqlite = !selected(PackId::Db) || definitions.any(|definition| definition.contains("sqlite"));
    if sqlite && selected(PackId::Sqlite) { PackId::Sqlite } else { PackId::Db }
}
