//! Runs a scan for each command that starts servers, and shows its progress.

use std::sync::Arc;

use super::console;
use super::progress::Display;
use crate::config::{Plan, ScanFlags};
use crate::exit::Failure;
use crate::record::{Profile, Record};
use crate::scan::{self, Depth, Scanned, Survey};

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Scanning")]
pub(super) struct ScanOptions {
    #[command(flatten)]
    flags: ScanFlags,
}

impl ScanOptions {
    /// Starts each server, lists and classifies its tools, and calls nothing.
    pub(super) async fn survey(&self, mut plan: Plan) -> Result<Vec<Survey>, Failure> {
        let scanned = self.examine(&mut plan, Depth::List).await?;
        scanned.signal.map_or(Ok(scanned.servers), |signal| Err(Failure::Signal(signal)))
    }

    /// Scans each server. After a signal, the record holds what was finished.
    pub(super) async fn scan(&self, plan: &mut Plan, profile: Profile) -> Result<Record, Failure> {
        Ok(self.examine(plan, Depth::Probe).await?.into_record(plan, profile))
    }

    async fn examine(&self, plan: &mut Plan, depth: Depth) -> Result<Scanned, Failure> {
        let options = scan::prepare(plan, &self.flags)?;
        let display = Arc::new(Display::new(plan.servers.len()));
        let scanned = scan::scan(plan, options, depth, display.clone()).await?;
        display.clear();
        for (server, folder) in &scanned.kept {
            console::note(&format!("kept a sandbox of {server}: {}", folder.display()));
        }
        Ok(scanned)
    }
}
