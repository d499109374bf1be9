//! Schedules servers and packs and builds each run. It formats nothing.

mod coverage;
mod gather;
mod judging;
mod operations;
mod planner;
mod prepare;
mod reach;
mod redact;
mod searching;
mod server;
mod signals;
mod walking;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use tokio::sync::Semaphore;
use tokio_util::sync::CancellationToken;

pub(crate) use prepare::prepare;
pub(crate) use server::Depth;

use self::signals::Signals;
use crate::config::Plan;
use crate::record::{Profile, Record, Run};
use crate::runtime::{Harness, Options};
use crate::surface::Operation;

/// Servers mostly wait, so more are in flight than there are CPU slots.
const SERVERS_A_JOB: usize = 4;
/// How long an interrupted scan waits for a server that is still being judged.
const WIND_DOWN: Duration = Duration::from_secs(2);

/// What was learned about one server.
pub(crate) struct Survey {
    /// At [`Depth::List`], the packs that would run are `inconclusive` and have no checks.
    pub(crate) run: Run,
    /// Kept only at [`Depth::List`].
    pub(crate) tools: Vec<Operation>,
}

impl Survey {
    fn of(run: Run) -> Self {
        Self { run, tools: Vec::new() }
    }
}

pub(crate) struct Scanned {
    /// In config order.
    pub(crate) servers: Vec<Survey>,
    /// The sandboxes left on disk on request, with their servers' names.
    pub(crate) kept: Vec<(String, PathBuf)>,
    /// The signal that ended the scan early.
    pub(crate) signal: Option<u8>,
}

impl Scanned {
    pub(crate) fn into_record(self, plan: &Plan, profile: Profile) -> Record {
        let runs = self.servers.into_iter().zip(&plan.servers).map(|(survey, server)| Run {
            rerun: server.rerun.clone(),
            only_tools: server.only_tools.clone(),
            ..survey.run
        });
        let mut record = Record::new(profile, runs.collect());
        (record.signal, record.shard) = (self.signal, plan.shard);
        record.unselected.clone_from(&plan.unselected);
        record
    }
}

pub(crate) trait Progress: Send + Sync {
    fn started(&self, server: &str);
    fn finished(&self, run: &Run);
}

/// After a signal, each unfinished server becomes an interrupted run with what it has so far.
pub(crate) async fn scan(
    plan: &Plan,
    options: Options,
    depth: Depth,
    progress: Arc<dyn Progress>,
) -> anyhow::Result<Scanned> {
    let (mut signals, stop) = (Signals::catch()?, CancellationToken::new());
    let mut scanning = std::pin::pin!(scan_until(plan, options, depth, progress, stop.clone()));
    Ok(tokio::select! {
        scanned = &mut scanning => scanned,
        signal = signals.first() => {
            stop.cancel();
            Scanned { signal: Some(signal), ..scanning.await }
        }
    })
}

async fn scan_until(
    plan: &Plan,
    options: Options,
    depth: Depth,
    progress: Arc<dyn Progress>,
    stop: CancellationToken,
) -> Scanned {
    let in_flight = Arc::new(Semaphore::new(options.jobs * SERVERS_A_JOB));
    let harness = Arc::new(Harness::new(plan, options));
    let mut tasks = Vec::new();
    for server in plan.servers.iter().cloned() {
        let place = stop.run_until_cancelled(Arc::clone(&in_flight).acquire_owned()).await;
        let (harness, progress, stop) = (Arc::clone(&harness), Arc::clone(&progress), stop.clone());
        tasks.push(tokio::spawn(async move {
            let _place = place;
            progress.started(&server.name);
            let mut survey = server::examine(server, Arc::clone(&harness), depth, &stop).await;
            harness.finish_server();
            survey.run = redact::redact(survey.run, &harness.secrets);
            progress.finished(&survey.run);
            survey
        }));
    }
    let out_of_time = stop.cancelled().then(|()| tokio::time::sleep(WIND_DOWN)).shared();
    let mut servers = Vec::new();
    for (task, server) in tasks.into_iter().zip(&plan.servers) {
        let crashed =
            || server::failed(server, "the harness crashed while scanning this server; please report it".to_owned());
        servers.push(tokio::select! {
            biased;
            survey = task => survey.unwrap_or_else(|_| Survey::of(crashed())),
            () = out_of_time.clone() => Survey::of(server::interrupted(server)),
        });
    }
    harness.engines.shut_down().await;
    let kept = std::mem::take(&mut *harness.kept.lock().await);
    Scanned { servers, kept, signal: None }
}
