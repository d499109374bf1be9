//! Runs a scan for each command that starts servers, and shows its progress.

use std::sync::Arc;

use super::console;
use super::progress::Display;
use crate::config::{Plan, ScanFlags};
use crate::exit::Failure;
use crate::fixtures::database::password_of;
use crate::record::{Profile, Record, Run};
use crate::runtime::Options;
use crate::sandbox;
use crate::scan::{self, Depth, Survey};

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Scanning")]
pub(super) struct ScanOptions {
    #[command(flatten)]
    flags: ScanFlags,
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
        let runs = surveys.into_iter().zip(&plan.servers).map(|(survey, server)| Run {
            rerun: server.rerun.iter().cloned().chain(self.flags.active.then(|| "--active".to_owned())).collect(),
            only_tools: server.only_tools.clone(),
            ..survey.run
        });
        let mut record = Record::new(profile, runs.collect());
        (record.signal, record.shard) = (signal, plan.shard);
        record.unselected.clone_from(&plan.unselected);
        Ok(record)
    }

    async fn examine(&self, plan: &mut Plan, depth: Depth) -> Result<(Vec<Survey>, Option<u8>), Failure> {
        let flags = &self.flags;
        flags.permit(plan)?;
        sandbox::check_disabled_layers().map_err(Failure::Usage)?;
        plan.secrets.extend(flags.pg.as_deref().map_or(Ok(None), password_of).map_err(Failure::Usage)?);
        plan.secrets.extend(sandbox::inherited_secrets(&plan.workspace));
        let options = Options {
            active: flags.active,
            jobs: flags.jobs(),
            connect_timeout: flags.connect_timeout(),
            keep_sandbox: flags.keep_sandbox,
            postgres: flags.pg.clone(),
        };
        let display = Arc::new(Display::new(plan.servers.len()));
        let scanned = scan::scan(plan, options, depth, display.clone()).await?;
        display.clear();
        for (server, folder) in &scanned.kept {
            console::note(&format!("kept a sandbox of {server}: {}", folder.display()));
        }
        Ok((scanned.servers, scanned.signal))
    }
}
