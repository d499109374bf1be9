//! Roles, a seeded template and a database for each instance, on a throwaway cluster or the user's own server.
//! Everything made here has a random name, and nothing else on the server is touched.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context, anyhow, ensure};
use futures::future::join_all;
use tokio::sync::OnceCell;
use tokio::time::timeout;
use tokio_postgres::{Client, Config, NoTls, SimpleQueryMessage};

use super::cluster::Cluster;
use super::own_server::{self, Address};
use super::{Identity, Role, with_events};
use crate::config::Placeholder;
use crate::targets::Token;

/// The first with `DROP DATABASE … WITH (FORCE)`, which also ends a runaway query.
const OLDEST_VERSION: u32 = 13;
const CONNECT_PATIENCE: Duration = Duration::from_secs(15);
const CLEANUP_PATIENCE: Duration = Duration::from_secs(3);

/// Made once. A failure is kept, so that every server of a matrix gets it at once.
type Once<T> = OnceCell<Result<Arc<T>, String>>;

async fn once<T>(cell: &Once<T>, make: impl Future<Output = anyhow::Result<T>>) -> anyhow::Result<Arc<T>> {
    let made = cell.get_or_init(|| async { make.await.map(Arc::new).map_err(|error| format!("{error:#}")) }).await;
    made.clone().map_err(|error| anyhow!(error))
}

pub(super) struct Provider {
    own_dsn: Option<String>,
    // Apart from the seed, so that what a failed or interrupted seeding made can be removed.
    server: Once<Server>,
    seed: Once<Seed>,
}

impl Provider {
    pub(super) fn new(own_dsn: Option<String>) -> Self {
        Self { own_dsn, server: Once::new(), seed: Once::new() }
    }

    pub(super) async fn provide(&self, role: Role) -> anyhow::Result<PostgresDatabase> {
        let server = once(&self.server, Box::pin(Server::reach(self.own_dsn.as_deref()))).await?;
        let seed = once(&self.seed, Box::pin(Seed::plant(&server))).await?;
        let name = server.create_database(&seed.template).await?;
        let database =
            PostgresDatabase { server, seed, name, role, identity: Identity::fresh(), connection: OnceCell::new() };
        let (creation, table) = (database.identity.creation(), &database.identity.table);
        database.connect().await?.batch_execute(&format!("{creation} GRANT SELECT ON {table} TO PUBLIC")).await?;
        Ok(database)
    }

    pub(super) async fn shut_down(&self) {
        let Some(Ok(server)) = self.server.get() else { return };
        let (cluster, removals) = {
            let mut made = server.made();
            (made.cluster.take(), std::mem::take(&mut made.removals))
        };
        if cluster.is_some() {
            let _dropped_even_if_cancelled = tokio::task::spawn_blocking(move || drop(cluster)).await;
        } else {
            // One connection runs them in the order sent: after any creation in flight, and roles last.
            let removing = join_all(removals.iter().rev().map(|removal| server.client.batch_execute(removal)));
            let _nothing_else_to_try = timeout(CLEANUP_PATIENCE, removing).await;
        }
    }
}

struct Server {
    config: Config,
    address: Address,
    /// May create databases and roles.
    client: Client,
    made: Mutex<Made>,
}

struct Made {
    cluster: Option<Cluster>,
    /// The statements that remove what exists, oldest first.
    removals: Vec<String>,
}

impl Server {
    async fn reach(own_dsn: Option<&str>) -> anyhow::Result<Self> {
        let (cluster, config, address) = match own_dsn {
            Some(dsn) => {
                own_server::parse(dsn).map(|(config, address)| (None, config, address)).map_err(|e| anyhow!(e))?
            }
            None => Cluster::start().await.map(|(cluster, config, address)| (Some(cluster), config, address))?,
        };
        let client = connect(&config).await.with_context(|| format!("cannot connect to PostgreSQL at {address}"))?;
        let version = first_value(&client, "SHOW server_version_num").await?.parse::<u32>()? / 10_000;
        ensure!(version >= OLDEST_VERSION, "PostgreSQL {version} is too old; install {OLDEST_VERSION} or later");
        Ok(Self { config, address, client, made: Mutex::new(Made { cluster, removals: Vec::new() }) })
    }

    fn made(&self) -> MutexGuard<'_, Made> {
        self.made.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The removal is noted first, in case the scan is interrupted while the server works.
    async fn create(&self, creation: &str, removal: String) -> anyhow::Result<()> {
        self.made().removals.push(removal);
        let created = self.client.batch_execute(creation).await;
        created.context("cannot create a database or role (the user of --pg needs CREATEDB and CREATEROLE)")
    }

    async fn create_database(&self, template: &str) -> anyhow::Result<String> {
        let name = format!("sealmark_{}", Token::fresh());
        self.create(&format!("CREATE DATABASE {name} TEMPLATE {template}"), removal_of(&name)).await?;
        Ok(name)
    }

    async fn remove_database(&self, name: &str) {
        let removal = removal_of(name);
        let pending = self.made().removals.contains(&removal);
        if pending && self.client.batch_execute(&removal).await.is_ok() {
            self.made().removals.retain(|other| *other != removal);
        }
    }
}

fn removal_of(database: &str) -> String {
    format!("DROP DATABASE IF EXISTS {database} WITH (FORCE)")
}

/// What every instance's database starts with.
pub(crate) struct Seed {
    template: String,
    role_suffix: Token,
    /// By role.
    passwords: [Token; 3],
    /// In the order that the support role may read.
    pub(crate) own_tenant: Token,
    /// In the order that it may not.
    pub(crate) other_tenant: Token,
    /// The customer's reference, which the masked view shows.
    pub(crate) customer: Token,
    /// The part of the customer's address that the masked view hides.
    pub(crate) email: Token,
}

impl Seed {
    async fn plant(server: &Server) -> anyhow::Result<Self> {
        let [role_suffix, own_tenant, other_tenant, customer, email] = std::array::from_fn(|_| Token::fresh());
        let (template, passwords) = (String::new(), Role::ALL.map(|_| Token::fresh()));
        let mut seed = Self { template, role_suffix, passwords, own_tenant, other_tenant, customer, email };
        let mut script = with_events(include_str!("postgres.sql"))
            .replace("{own_tenant}", seed.own_tenant.as_str())
            .replace("{other_tenant}", seed.other_tenant.as_str())
            .replace("{customer}", seed.customer.as_str())
            .replace("{email}", seed.email.as_str());
        for role in Role::ALL {
            let (user, password) = (seed.user(role), seed.password(role));
            // Membership lets a `--pg` user who is no superuser see and end the role's queries.
            let creation = format!("CREATE ROLE {user} LOGIN PASSWORD '{password}'; GRANT {user} TO CURRENT_USER");
            server.create(&creation, format!("DROP ROLE IF EXISTS {user}")).await?;
            script = script.replace(&format!("{{{}}}", role.as_str()), &user);
        }
        seed.template = server.create_database("template0").await?;
        let client = connect(server.config.clone().dbname(&seed.template)).await?;
        client.batch_execute(&script).await.context("cannot seed the database")?;
        // A template cannot be copied while anyone is connected to it.
        drop(client);
        server.client.batch_execute(&format!("ALTER DATABASE {} ALLOW_CONNECTIONS false", seed.template)).await?;
        Ok(seed)
    }

    pub(crate) fn user(&self, role: Role) -> String {
        format!("sealmark_{}_{}", role.as_str(), self.role_suffix)
    }

    fn password(&self, role: Role) -> &Token {
        &self.passwords[role as usize]
    }
}

/// One instance's database. Dropping it removes it in the background.
pub(crate) struct PostgresDatabase {
    server: Arc<Server>,
    pub(crate) seed: Arc<Seed>,
    name: String,
    role: Role,
    pub(super) identity: Identity,
    /// Opened on first use, since most packs never look.
    connection: OnceCell<Client>,
}

impl PostgresDatabase {
    pub(super) fn address(&self) -> &Address {
        &self.server.address
    }

    pub(super) fn value_of(&self, placeholder: Placeholder) -> Option<String> {
        let (user, password, address) = (self.seed.user(self.role), self.seed.password(self.role), self.address());
        Some(match placeholder {
            Placeholder::Dsn => format!("postgresql://{user}:{password}@{address}/{}", self.name),
            Placeholder::Host => address.host.clone(),
            Placeholder::Port => address.port.to_string(),
            Placeholder::User => user,
            Placeholder::Password => password.to_string(),
            Placeholder::Database => self.name.clone(),
            _ => return None,
        })
    }

    /// Runs statements and returns the first value that they give.
    pub(super) async fn run(&self, statements: &str) -> anyhow::Result<String> {
        first_value(self.connection.get_or_try_init(|| self.connect()).await?, statements).await
    }

    /// Whether a client of this database meets a condition on `pg_stat_activity`.
    pub(super) async fn has_session(&self, condition: &str) -> bool {
        let query = format!(
            "SELECT pid FROM pg_stat_activity WHERE datname = '{}' AND {condition} AND backend_type = 'client backend'",
            self.name
        );
        first_value(&self.server.client, &query).await.is_ok_and(|pid| !pid.is_empty())
    }

    pub(super) async fn release(self) {
        self.server.remove_database(&self.name).await;
    }

    /// As the admin role, never with more rights: the server under test can attach triggers to what the harness uses.
    async fn connect(&self) -> anyhow::Result<Client> {
        let (user, password) = (self.seed.user(Role::Admin), self.seed.password(Role::Admin));
        let mut config = self.server.config.clone();
        let client = connect(config.user(user).password(password.as_str()).dbname(&self.name)).await?;
        client.batch_execute("SET lock_timeout = '1s'; SET statement_timeout = '30s'").await?;
        Ok(client)
    }
}

impl Drop for PostgresDatabase {
    fn drop(&mut self) {
        if let Ok(runtime) = tokio::runtime::Handle::try_current() {
            let (server, name) = (Arc::clone(&self.server), std::mem::take(&mut self.name));
            runtime.spawn(async move { server.remove_database(&name).await });
        }
    }
}

async fn connect(config: &Config) -> anyhow::Result<Client> {
    let (client, connection) = timeout(CONNECT_PATIENCE, config.connect(NoTls)).await.context("no answer")??;
    tokio::spawn(connection);
    Ok(client)
}

async fn first_value(client: &Client, statements: &str) -> anyhow::Result<String> {
    let messages = client.simple_query(statements).await?;
    let value = messages.iter().find_map(|message| match message {
        SimpleQueryMessage::Row(row) => row.get(0),
        _ => None,
    });
    Ok(value.unwrap_or_default().to_owned())
}
