//! The flags that say how to start servers, shared by every command that starts one.

use std::num::NonZeroU16;
use std::sync::Arc;
use std::time::Duration;

use super::console;
use super::progress::Display;
use crate::config::Plan;
use crate::exit::Failure;
use crate::record::{PackId, Profile, Record};
use crate::runtime::Options;
use crate::scan::{self, Depth, Survey};
use crate::{fixtures, sandbox};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(60);
const LONGEST_CONNECT_TIMEOUT: f64 = 86_400.0;

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Scanning")]
pub(super) struct ScanOptions {
    /// Let the exec pack and your probes call tools that run commands
    #[arg(long)]
    active: bool,
    /// How many server starts and calls run at once [default: one more than the cores]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroU16>,
    /// Seconds that a server may take to start and answer the handshake [default: 60]
    #[arg(long, value_name = "S", value_parser = seconds)]
    connect_timeout: Option<Duration>,
    /// Leave the sandboxes on disk and print where they are
    #[arg(long)]
    keep_sandbox: bool,
    /// Use this PostgreSQL for the db pack in place of a throwaway cluster; needs --yes
    #[arg(long, value_name = "DSN")]
    pg: Option<String>,
    /// Agree that uniquely named databases and roles are created on --pg, and dropped afterwards
    #[arg(long)]
    yes: bool,
}

fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().filter(|seconds| *seconds > 0.0 && *seconds <= LONGEST_CONNECT_TIMEOUT);
    seconds
        .map(Duration::from_secs_f64)
        .ok_or(format!("give a number of seconds above 0, up to {LONGEST_CONNECT_TIMEOUT}"))
}

impl ScanOptions {
    /// Starts each server, lists and classifies its tools, and calls nothing.
    pub(super) async fn survey(&self, mut plan: Plan) -> Result<Vec<Survey>, Failure> {
        match self.examine(&mut plan, Depth::List).await? {
            (surveys, None) => Ok(surveys),
            (_, Some(signal)) => Err(Failure::Signal(signal)),
        }
    }

    /// Scans each server. After a signal, the record holds what was finished.
    pub(super) async fn scan(&self, plan: &mut Plan, profile: Profile) -> Result<Record, Failure> {
        let (surveys, signal) = self.examine(plan, Depth::Probe).await?;
        let mut record = Record::new(profile, surveys.into_iter().map(|survey| survey.run).collect());
        (record.signal, record.shard) = (signal, plan.shard);
        record.unselected.clone_from(&plan.unselected);
        Ok(record)
    }

    async fn examine(&self, plan: &mut Plan, depth: Depth) -> Result<(Vec<Survey>, Option<u8>), Failure> {
        let options = self.options(plan)?;
        let display = Arc::new(Display::new(plan.servers.len()));
        let scanned = scan::scan(plan, options, depth, display.clone()).await?;
        display.clear();
        for (server, folder) in &scanned.kept {
            console::note(&format!("kept a sandbox of {server}: {}", folder.display()));
        }
        Ok((scanned.servers, scanned.signal))
    }

    fn options(&self, plan: &mut Plan) -> Result<Options, Failure> {
        let usage = |message: &str| Err(Failure::Usage(message.to_owned()));
        for server in plan.servers.iter().filter(|server| server.packs.iter().flatten().any(|&id| id == PackId::Exec)) {
            if !self.active {
                return usage("the exec pack makes the server run programs, so it needs --active on the command line");
            }
            if !server.sandbox.enabled {
                return usage("the exec pack runs only with the sandbox on");
            }
        }
        if let Some(dsn) = &self.pg {
            if !self.yes {
                return usage(
                    "--pg creates and drops uniquely named databases and roles on that server; add --yes to agree",
                );
            }
            if let Some(password) = fixtures::database::password_of(dsn).map_err(Failure::Usage)? {
                plan.secrets.add(&password);
            }
        }
        for secret in sandbox::inherited_secrets(&plan.workspace) {
            plan.secrets.add(&secret);
        }
        // A call leaves its core idle while it passes between processes.
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        Ok(Options {
            active: self.active,
            jobs: self.jobs.map_or(cores + 1, |jobs| jobs.get().into()),
            connect_timeout: self.connect_timeout.unwrap_or(CONNECT_TIMEOUT),
            keep_sandbox: self.keep_sandbox,
            postgres: self.pg.clone(),
        })
    }
}
