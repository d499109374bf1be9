//! The flags that hold for a whole scan: their defaults, and what the user must have agreed to.

use std::num::NonZeroU16;
use std::time::Duration;

use super::Plan;
use crate::exit::Failure;
use crate::record::PackId;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(60);
const LONGEST_WAIT_SECONDS: f64 = 86_400.0;

#[derive(clap::Args, Default)]
pub(crate) struct ScanFlags {
    /// Let the exec pack and your probes call tools that run commands
    #[arg(long)]
    pub(crate) active: bool,
    /// How many server starts and calls run at once [default: twice the cores, plus two]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroU16>,
    /// Seconds that a server may take to start and answer the handshake [default: 60]
    #[arg(long, value_name = "S", value_parser = seconds)]
    connect_timeout: Option<Duration>,
    /// Leave the sandboxes on disk and print where they are
    #[arg(long)]
    pub(crate) keep_sandbox: bool,
    /// Use this PostgreSQL for the db pack in place of a throwaway cluster; needs --yes
    #[arg(long, value_name = "DSN")]
    pub(crate) pg: Option<String>,
    /// Agree that uniquely named databases and roles are created on --pg, and dropped afterwards
    #[arg(long)]
    yes: bool,
}

pub(crate) fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().filter(|seconds| *seconds > 0.0 && *seconds <= LONGEST_WAIT_SECONDS);
    seconds
        .map(Duration::from_secs_f64)
        .ok_or(format!("give a number of seconds above 0, up to {LONGEST_WAIT_SECONDS}"))
}

impl ScanFlags {
    pub(crate) fn jobs(&self) -> usize {
        // A call leaves its core idle while it passes between processes.
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        self.jobs.map_or(2 * cores + 2, |jobs| jobs.get().into())
    }

    pub(crate) fn connect_timeout(&self) -> Duration {
        self.connect_timeout.unwrap_or(CONNECT_TIMEOUT)
    }

    /// A config can arrive in a pull request, so only the command line can agree to what is risky.
    pub(crate) fn permit(&self, plan: &Plan) -> Result<(), Failure> {
        let refuse = |message: &str| Err(Failure::Usage(message.to_owned()));
        for server in plan.servers.iter().filter(|server| server.packs.iter().flatten().any(|&id| id == PackId::Exec)) {
            if !self.active {
                return refuse("the exec pack makes the server run programs, so it needs --active on the command line");
            }
            if !server.sandbox.enabled {
                return refuse("the exec pack runs only with the sandbox on");
            }
        }
        if self.pg.is_some() && !self.yes {
            return refuse(
                "--pg creates and drops uniquely named databases and roles on that server; add --yes to agree",
            );
        }
        Ok(())
    }
}
