//! The server under test: starts its instances, and keeps those that can be used again.

use std::collections::BTreeSet;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use tokio::sync::RwLock;
use tokio_util::sync::CancellationToken;

use super::connection::Connection;
use super::credentials::Credentials;
use super::fixtures::Turn;
use super::{Conditions, Fixtures, Harness, Instance, Journal, Lists};
use crate::config::ServerPlan;
use crate::fixtures::database::Role;
use crate::mcp::Era;

/// How often a sealed start is tried again with stand-ins for the programs that it missed.
const STARTS_WITH_MORE_PROGRAMS: usize = 3;

/// Why there is no instance. The text is already scrubbed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum StartError {
    #[error("{0}")]
    Failed(String),
    #[error("the time for this server ran out")]
    CutOff,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct InstanceKind {
    pub(crate) sealed: bool,
    pub(crate) role: Role,
}

pub(crate) struct Server {
    pub(crate) conditions: Conditions,
    pub(crate) harness: Arc<Harness>,
    /// Why exploration was asked for and cannot be done.
    pub(crate) unexplored: Option<String>,
    /// Once it is cancelled, nothing more is started, sent or waited for.
    pub(crate) cut_off: CancellationToken,
    pub(super) credentials: Credentials,
    pub(super) era: OnceLock<Era>,
    /// How many calls one of its processes takes before it makes its caller wait.
    pub(super) slows_after: OnceLock<usize>,
    /// An instance was still at work long after its handshake, so the others are not waited for.
    pub(super) never_rests: AtomicBool,
    /// The programs that have a stand-in.
    stand_ins: Mutex<BTreeSet<String>>,
    journal: Mutex<Journal>,
    pool: Mutex<Pool>,
    /// Shared by the running instances, or held by one that needs to run alone.
    company: Arc<RwLock<()>>,
}

#[derive(Default)]
struct Pool {
    idle: Vec<Idle>,
    /// An instance whose probes are done. It is good only for having its stdin closed.
    retired: Option<Idle>,
    /// The server has one instance at a time, so an idle one would hold up the next.
    takes_turns: bool,
}

pub(super) struct Idle {
    pub(super) connection: Connection,
    pub(super) fixtures: Fixtures,
    /// No operation was called on it, so it is as good as a new one.
    pub(super) is_fresh: bool,
}

impl InstanceKind {
    pub(crate) fn new(sealed: bool) -> Self {
        Self { sealed, role: Role::default() }
    }
}

impl Server {
    /// Starts the server and reads its lists: ordinarily first, which also warms a launcher's cache, then sealed.
    pub(crate) async fn meet(
        plan: ServerPlan,
        harness: Arc<Harness>,
        cut_off: CancellationToken,
    ) -> Result<(Self, Lists), StartError> {
        let (active, programs) =
            (harness.options.active, plan.explore.iter().flat_map(|it| it.programs.clone()).collect());
        let mut server = Self {
            credentials: Credentials::of(&plan),
            conditions: Conditions { plan, tier: <_>::default(), active, explored: false, only_sealed: false },
            harness,
            unexplored: None,
            cut_off,
            era: OnceLock::new(),
            slows_after: OnceLock::new(),
            never_rests: AtomicBool::default(),
            stand_ins: Mutex::new(programs),
            journal: Mutex::default(),
            pool: Mutex::default(),
            company: Arc::default(),
        };
        if let Some(entries) = server.conditions.plan.saved_listing.take() {
            return Ok((server, Lists::saved(entries)));
        }
        let ordinary = server.introduce(false).await;
        if server.conditions.plan.explore.is_none() {
            return ordinary.map(|lists| (server, lists));
        }
        let sealed = match server.obstacle_to_seal(ordinary.is_ok()).await {
            Some(why) => Err(StartError::Failed(why)),
            None => server.introduce_sealed().await,
        };
        let lists = match (ordinary, sealed) {
            (Ok(mut lists), Ok(sealed)) => {
                lists.extend(sealed);
                lists
            }
            (Err(_), Ok(lists)) => {
                server.conditions.only_sealed = true;
                lists
            }
            (ordinary, Err(why)) => {
                server.unexplored = Some(why.to_string());
                return ordinary.map(|lists| (server, lists));
            }
        };
        server.conditions.explored = true;
        Ok((server, lists))
    }

    async fn obstacle_to_seal(&self, has_started: bool) -> Option<String> {
        let Conditions { plan, .. } = &self.conditions;
        let knows_its_tier = has_started || plan.start.is_none() || !plan.sandbox.enabled;
        match self.conditions.out_of_sight().filter(|_| knows_its_tier) {
            Some(gap) => Some(format!("{}; {}", gap.reason, gap.hint)),
            None => self.harness.seal_proof().await.err(),
        }
    }

    async fn introduce_sealed(&mut self) -> Result<Lists, StartError> {
        self.dismiss().await;
        let mut tries = 0;
        loop {
            let known = self.stand_ins().len();
            match self.introduce(true).await {
                Err(_) if self.stand_ins().len() > known && tries < STARTS_WITH_MORE_PROGRAMS => tries += 1,
                Err(StartError::Failed(why)) => {
                    let hint = "if it needs a real credential to start, name that under `explore.keep_secrets`";
                    return Err(StartError::Failed(format!("it did not start in a sealed instance ({hint}): {why}")));
                }
                started => return started,
            }
        }
    }

    async fn introduce(&mut self, sealed: bool) -> Result<Lists, StartError> {
        let (mut connection, fixtures) = self.launch(InstanceKind::new(sealed)).await?;
        self.conditions.tier = connection.tier();
        let reading = Lists::read(&mut connection, &fixtures.scrubber, self.harness.options.connect_timeout);
        let mut lists = self.cut_off.run_until_cancelled(reading).await.ok_or(StartError::CutOff)?;
        lists.find_secrets(&self.credentials);
        self.pool().takes_turns |= fixtures.has_fixed_port;
        self.journal().programs_at_handshake = connection.at_handshake.programs;
        let mut instance = Instance::new(self, Idle { connection, fixtures, is_fresh: true });
        let start_up = instance.since_start().await;
        lists.blocked.clone_from(&start_up.effects.blocked);
        self.journal().start_up = Some(start_up.shortened());
        if let Some(idle) = instance.into_idle().await {
            self.pool().idle.push(idle);
        }
        Ok(lists)
    }

    /// An instance on which no operation has been called.
    ///
    /// Some servers have one instance at a time, so never wait for a second while holding one.
    pub(crate) async fn fresh(&self, kind: InstanceKind) -> Result<Instance<'_>, StartError> {
        self.provide(kind, true).await
    }

    /// As [`Self::fresh`], but takes an instance that was given back.
    pub(crate) async fn take(&self, kind: InstanceKind) -> Result<Instance<'_>, StartError> {
        self.provide(kind, false).await
    }

    async fn provide(&self, mut kind: InstanceKind, must_be_fresh: bool) -> Result<Instance<'_>, StartError> {
        kind.sealed |= self.conditions.only_sealed;
        let idle = {
            let mut pool = self.pool();
            let fits = |idle: &Idle| idle.fixtures.kind == kind && (idle.is_fresh || !must_be_fresh);
            let found = pool.idle.iter().position(fits).map(|index| pool.idle.remove(index));
            if pool.takes_turns {
                pool.idle.clear();
            }
            found
        };
        let idle = match idle {
            Some(idle) => idle,
            None => {
                self.launch(kind).await.map(|(connection, fixtures)| Idle { connection, fixtures, is_fresh: true })?
            }
        };
        Ok(Instance::new(self, idle))
    }

    /// Keeps an instance for [`Self::take`], because a start is what a scan pays most for.
    pub(crate) async fn give_back(&self, instance: Instance<'_>) {
        let unwanted = instance.into_idle().await.and_then(|idle| {
            let mut pool = self.pool();
            if pool.takes_turns {
                return Some(idle);
            }
            pool.idle.push(idle);
            None
        });
        if let Some(idle) = unwanted {
            Instance::new(self, idle).stop().await;
        }
    }

    /// Stops an instance that was probed, unless [`Self::outlives_stdin`] would otherwise have to start one.
    pub(crate) async fn retire(&self, mut instance: Instance<'_>) {
        instance.note_background().await;
        let unwanted = {
            let mut pool = self.pool();
            let is_needed = pool.idle.is_empty() && pool.retired.is_none() && !pool.takes_turns;
            match instance.connection.take_if(|_| is_needed && self.harness.is_crowded()) {
                Some(connection) => {
                    pool.retired = Some(Idle { connection, fixtures: instance.fixtures, is_fresh: false });
                    return;
                }
                None => instance,
            }
        };
        unwanted.stop().await;
    }

    pub(super) fn take_retired(&self) -> Option<Instance<'_>> {
        self.pool().retired.take().map(|idle| Instance::new(self, idle))
    }

    /// Stops the instances that nobody took.
    pub(crate) async fn dismiss(&self) {
        let retired = self.pool().retired.take();
        let idle: Vec<_> = std::mem::take(&mut self.pool().idle).into_iter().chain(retired).collect();
        futures::future::join_all(idle.into_iter().map(|idle| Instance::new(self, idle).stop())).await;
    }

    /// Whether one more instance would shorten the scan.
    pub(crate) fn has_room_for_more(&self) -> bool {
        // Only exploration races a time limit, and so may take a start from the other servers.
        (self.conditions.explored || !self.harness.is_crowded())
            && !self.pool().takes_turns
            && self.conditions.plan.start.is_some()
            && self.harness.has_spare_slots()
    }

    /// Waits, unless the server's time runs out first.
    pub(crate) async fn wait(&self, duration: Duration) {
        self.cut_off.run_until_cancelled(tokio::time::sleep(duration)).await;
    }

    /// Gives each of these programs a stand-in from now on, and says whether one of them had none.
    pub(crate) fn stand_in_for(&self, programs: &[String]) -> bool {
        let mut known = lock(&self.stand_ins);
        programs.iter().fold(false, |is_new, name| known.insert(name.clone()) | is_new)
    }

    pub(super) fn stand_ins(&self) -> BTreeSet<String> {
        lock(&self.stand_ins).clone()
    }

    /// Never hold the guard across an `await`.
    pub(crate) fn journal(&self) -> MutexGuard<'_, Journal> {
        lock(&self.journal)
    }

    fn pool(&self) -> MutexGuard<'_, Pool> {
        lock(&self.pool)
    }

    async fn launch(&self, kind: InstanceKind) -> Result<(Connection, Fixtures), StartError> {
        let launching = async {
            let beside_others = Box::new(Arc::clone(&self.company).read_owned().await);
            match self.launch_holding(kind, beside_others).await {
                // It may hold a port or a lock file that only one instance can have.
                Err(_) if self.company.try_write().is_err() => {
                    self.pool().takes_turns = true;
                    self.dismiss().await;
                    self.launch_holding(kind, Box::new(Arc::clone(&self.company).write_owned().await)).await
                }
                launched => launched,
            }
        };
        self.cut_off.run_until_cancelled(Box::pin(launching)).await.unwrap_or(Err(StartError::CutOff))
    }

    async fn launch_holding(&self, kind: InstanceKind, turn: Turn) -> Result<(Connection, Fixtures), StartError> {
        let fixtures = Box::pin(Fixtures::set_up(self, kind, turn)).await;
        let fixtures = fixtures.map_err(|error| StartError::Failed(format!("{error:#}")))?;
        let connection = Connection::open(self, &fixtures).await.map_err(StartError::Failed)?;
        Ok((connection, fixtures))
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
