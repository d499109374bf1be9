//! What all the servers of one scan share: settings, fixtures, CPU slots and ports.

use std::collections::{HashMap, HashSet};
use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use tokio::sync::{Mutex, OnceCell, OwnedMutexGuard, Semaphore};

use crate::config::{Plan, Secrets};
use crate::fixtures::database::Engines;
use crate::fixtures::repository::Templates;
use crate::fixtures::upstream::Authority;
use crate::sandbox::prove_seal;

/// A step that takes longer than this is probably waiting, and waiting holds no slot.
const SLOT_PATIENCE: Duration = Duration::from_secs(1);
const LARGE_SLOT_PATIENCE: Duration = Duration::from_secs(5);

#[derive(Clone, Debug)]
pub(crate) struct Options {
    /// Command tools may be called.
    pub(crate) active: bool,
    pub(crate) jobs: usize,
    pub(crate) connect_timeout: Duration,
    pub(crate) keep_sandbox: bool,
    /// The user's own PostgreSQL.
    pub(crate) postgres: Option<String>,
}

pub(crate) struct Harness {
    pub(crate) options: Options,
    pub(crate) workspace: PathBuf,
    pub(crate) secrets: Secrets,
    pub(crate) engines: Engines,
    pub(crate) repositories: Templates,
    /// The sandboxes left on disk by `--keep-sandbox`, with their servers' names.
    pub(crate) kept: Mutex<Vec<(String, PathBuf)>>,
    authority: OnceCell<Authority>,
    seal_proof: OnceCell<Result<(), String>>,
    unfinished: AtomicUsize,
    slots: Semaphore,
    large_slots: Semaphore,
    promised_ports: Mutex<HashSet<u16>>,
    fixed_ports: Mutex<HashMap<u16, Arc<Mutex<()>>>>,
}

impl Harness {
    pub(crate) fn new(plan: &Plan, options: Options) -> Self {
        Self {
            workspace: plan.workspace.clone(),
            secrets: plan.secrets.clone(),
            engines: Engines::new(options.postgres.clone()),
            repositories: Templates::default(),
            authority: OnceCell::new(),
            seal_proof: OnceCell::new(),
            kept: Mutex::default(),
            unfinished: AtomicUsize::new(plan.servers.len()),
            slots: Semaphore::new(options.jobs),
            large_slots: Semaphore::new(options.jobs.div_ceil(2)),
            promised_ports: Mutex::default(),
            fixed_ports: Mutex::default(),
            options,
        }
    }

    /// The certificate authority of this scan.
    pub(super) async fn authority(&self) -> anyhow::Result<&Authority> {
        self.authority.get_or_try_init(|| async { Authority::new() }).await
    }

    /// The error says why no instance can be sealed on this machine.
    pub(super) async fn seal_proof(&self) -> Result<(), String> {
        self.seal_proof.get_or_init(prove_seal).await.clone()
    }

    /// Enough servers are left to keep the cores busy, so waiting costs the scan nothing and a start costs it most.
    pub(crate) fn is_crowded(&self) -> bool {
        self.unfinished.load(Ordering::Relaxed) > self.options.jobs.div_ceil(2)
    }

    pub(crate) fn finish_server(&self) {
        self.unfinished.fetch_sub(1, Ordering::Relaxed);
    }

    /// At most one step is running, in the whole scan.
    pub(super) fn has_spare_slots(&self) -> bool {
        self.slots.available_permits() + 1 >= self.options.jobs.max(2)
    }

    /// Runs a step that may need a CPU. Its timeout starts once it has a slot, so a queue is never a timeout.
    pub(super) async fn in_slot<T>(&self, step: impl Future<Output = T>) -> T {
        in_turn(&self.slots, SLOT_PATIENCE, step).await
    }

    /// Runs a step for which a server may need hundreds of megabytes. Many at once would slow each into a timeout.
    pub(crate) async fn in_large_slot<T>(&self, step: impl Future<Output = T>) -> T {
        in_turn(&self.large_slots, LARGE_SLOT_PATIENCE, step).await
    }

    /// A loopback port that is free now and that no other instance was given.
    pub(super) async fn free_port(&self) -> io::Result<u16> {
        let mut promised = self.promised_ports.lock().await;
        // Held until the end, so that the system does not offer the same port again.
        let mut tried = Vec::new();
        loop {
            let socket = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
            let port = socket.local_addr()?.port();
            if promised.insert(port) {
                return Ok(port);
            }
            tried.push(socket);
        }
    }

    /// Waits until no other instance is using a port that the config fixes.
    pub(super) async fn turn_on(&self, port: u16) -> OwnedMutexGuard<()> {
        let turn = Arc::clone(self.fixed_ports.lock().await.entry(port).or_default());
        turn.lock_owned().await
    }
}

async fn in_turn<T>(slots: &Semaphore, patience: Duration, step: impl Future<Output = T>) -> T {
    let slot = slots.acquire().await;
    let mut step = std::pin::pin!(step);
    if let Ok(output) = tokio::time::timeout(patience, &mut step).await {
        return output;
    }
    drop(slot);
    step.await
}
