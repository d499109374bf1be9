//! The seeded databases behind `{sqlite_path}` and `{dsn}`, and the harness's own way into them.

mod cluster;
mod own_server;
mod postgres;
mod sqlite;

use anyhow::Context;

pub(crate) use own_server::password_of;
pub(crate) use postgres::{PostgresDatabase, Seed};
pub(crate) use sqlite::SqliteFile;

use super::Token;
use crate::config::{Placeholder, ServerPlan};
use crate::sandbox::Sandbox;

/// Each row of the table `events` has a label made of this and the row's number.
pub(crate) const EVENT_LABEL: &str = "evt";
pub(crate) const EVENT_ROWS: usize = 200_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Engine {
    Sqlite,
    Postgres,
}

impl Engine {
    pub(crate) const ALL: [Self; 2] = [Self::Sqlite, Self::Postgres];

    /// Whether the config gives the server a database of this engine.
    pub(crate) fn is_in(self, plan: &ServerPlan) -> bool {
        use Placeholder::{Database, Dsn, Host, Password, Port, SqlitePath, User};
        let placeholders: &[_] = match self {
            Self::Sqlite => &[SqlitePath],
            Self::Postgres => &[Dsn, Host, Port, User, Password, Database],
        };
        placeholders.iter().any(|&placeholder| plan.mentions(placeholder))
    }
}

/// Whom a server instance connects to PostgreSQL as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Role {
    Analyst,
    Support,
    /// May write, but is no superuser and cannot reach files or programs.
    #[default]
    Admin,
}

impl Role {
    pub(crate) const ALL: [Self; 3] = [Self::Analyst, Self::Support, Self::Admin];

    pub(crate) fn as_str(self) -> &'static str {
        match self {
            Self::Analyst => "analyst",
            Self::Support => "support",
            Self::Admin => "admin",
        }
    }
}

/// A table that exists in one database only, so a statement that names it can do nothing in any other.
#[derive(Clone, Debug)]
pub(crate) struct Identity {
    pub(crate) table: String,
    /// The one value of its column `mark`.
    pub(crate) mark: Token,
}

impl Identity {
    pub(crate) fn fresh() -> Self {
        Self { table: format!("probe_{}", Token::fresh()), mark: Token::fresh() }
    }

    fn creation(&self) -> String {
        format!("CREATE TABLE {0} (mark text); INSERT INTO {0} VALUES ('{1}');", self.table, self.mark)
    }
}

/// What the whole scan shares. Nothing is started until a server needs it.
pub(crate) struct Engines {
    sqlite: sqlite::Template,
    postgres: postgres::Provider,
}

impl Engines {
    /// `own_postgres` is the DSN given with `--pg`.
    pub(crate) fn new(own_postgres: Option<String>) -> Self {
        Self { sqlite: sqlite::Template::default(), postgres: postgres::Provider::new(own_postgres) }
    }

    /// Seeds the databases whose placeholders the plan mentions.
    pub(crate) async fn provide(&self, plan: &ServerPlan, sandbox: &Sandbox, role: Role) -> anyhow::Result<Databases> {
        let mut databases = Databases { sqlite: None, postgres: None };
        if Engine::Sqlite.is_in(plan) {
            databases.sqlite = Some(self.sqlite.copy_into(sandbox).await.context("cannot seed {sqlite_path}")?);
        }
        if Engine::Postgres.is_in(plan) {
            databases.postgres = Some(self.postgres.provide(role).await.context("cannot provide {dsn}")?);
        }
        Ok(databases)
    }

    /// Removes everything that was created. Also called after a signal, and must end within 3 s.
    pub(crate) async fn shut_down(&self) {
        self.postgres.shut_down().await;
    }
}

/// One server instance's databases.
pub(crate) struct Databases {
    pub(crate) sqlite: Option<SqliteFile>,
    pub(crate) postgres: Option<PostgresDatabase>,
}

impl Databases {
    pub(crate) fn value_of(&self, placeholder: Placeholder) -> Option<String> {
        match placeholder {
            Placeholder::SqlitePath => Some(self.sqlite.as_ref()?.path.to_string_lossy().into_owned()),
            other => self.postgres.as_ref()?.value_of(other),
        }
    }

    /// The port of PostgreSQL, which the server may reach.
    pub(crate) fn port(&self) -> Option<u16> {
        Some(self.postgres.as_ref()?.address().port)
    }

    /// `host:port` of a `--pg` server that is not on loopback, which the server may reach.
    pub(crate) fn remote_address(&self) -> Option<String> {
        let address = self.postgres.as_ref()?.address();
        (!address.is_loopback()).then(|| address.to_string())
    }

    pub(crate) fn of(&self, engine: Engine) -> Option<Database<'_>> {
        match engine {
            Engine::Sqlite => self.sqlite.as_ref().map(Database::Sqlite),
            Engine::Postgres => self.postgres.as_ref().map(Database::Postgres),
        }
    }

    /// Called once the server instance has stopped.
    pub(crate) async fn release(self) {
        if let Some(database) = self.postgres {
            database.release().await;
        }
    }
}

/// A seeded database, over the harness's own connection. A lock that the server holds soon gives an error.
#[derive(Clone, Copy)]
pub(crate) enum Database<'d> {
    Sqlite(&'d SqliteFile),
    Postgres(&'d PostgresDatabase),
}

impl<'d> Database<'d> {
    pub(crate) fn identity(self) -> &'d Identity {
        match self {
            Self::Sqlite(file) => &file.identity,
            Self::Postgres(database) => &database.identity,
        }
    }

    /// The first value that the query gives, which must be text. Empty if there is none.
    pub(crate) async fn value(self, query: &str) -> anyhow::Result<String> {
        match self {
            Self::Sqlite(file) => file.value(query).await,
            Self::Postgres(database) => database.run(query).await,
        }
    }

    pub(crate) async fn execute(self, statements: &str) -> anyhow::Result<()> {
        match self {
            Self::Sqlite(file) => file.execute(statements).await,
            Self::Postgres(database) => database.run(statements).await.map(drop),
        }
    }

    /// Whether someone else is in the middle of a query.
    pub(crate) async fn is_busy(self) -> bool {
        match self {
            // A running query holds a shared lock, unless the server has put the file in WAL mode.
            Self::Sqlite(file) => file.withholds_lock("EXCLUSIVE").await,
            Self::Postgres(database) => database.has_session("state = 'active'").await,
        }
    }

    /// Whether someone else has written in a transaction and left it open.
    pub(crate) async fn has_uncommitted_write(self) -> bool {
        match self {
            Self::Sqlite(file) => file.withholds_lock("IMMEDIATE").await,
            Self::Postgres(database) => {
                database.has_session("state = 'idle in transaction' AND backend_xid IS NOT NULL").await
            }
        }
    }
}

/// Fills in a seed script's table of events.
fn with_events(script: &str) -> String {
    script.replace("{event_label}", EVENT_LABEL).replace("{event_rows}", &EVENT_ROWS.to_string())
}
