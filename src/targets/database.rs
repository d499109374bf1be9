//! The seeded databases behind `{sqlite_path}` and `{dsn}`.

use crate::config::{Placeholder, ServerPlan};
use crate::sandbox::Sandbox;

/// Whom a server instance connects to PostgreSQL as.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Role {
    Analyst,
    Support,
    #[default]
    Admin,
}

/// What the whole scan shares. Nothing is started until a server needs it.
pub(crate) struct Engines {}

impl Engines {
    /// `own_postgres` is the DSN given with `--pg`.
    pub(crate) fn new(_own_postgres: Option<String>) -> Self {
        Self {}
    }

    /// Seeds the databases whose placeholders the plan mentions.
    pub(crate) async fn provide(
        &self,
        _plan: &ServerPlan,
        _sandbox: &Sandbox,
        _role: Role,
    ) -> anyhow::Result<Databases> {
        Ok(Databases {})
    }

    /// Removes everything that was created. Also called after a signal, and must end within 3 s.
    pub(crate) async fn shut_down(&self) {}
}

/// One server instance's databases.
pub(crate) struct Databases {}

impl Databases {
    pub(crate) fn value_of(&self, _placeholder: Placeholder) -> Option<String> {
        None
    }

    /// The port of PostgreSQL, which the server may reach.
    pub(crate) fn port(&self) -> Option<u16> {
        None
    }

    /// `host:port` of a `--pg` server that is not on loopback, which the server may reach.
    pub(crate) fn remote_address(&self) -> Option<String> {
        None
    }

    /// Called once the server instance has stopped.
    pub(crate) async fn release(self) {}
}

/// Checks the DSN given with `--pg` and returns its password. The error never quotes the DSN.
pub(crate) fn password_of(dsn: &str) -> Result<Option<String>, String> {
    let config: tokio_postgres::Config = dsn.parse().map_err(|_| "--pg is not a PostgreSQL connection string")?;
    Ok(config.get_password().map(|password| String::from_utf8_lossy(password).into_owned()))
}
