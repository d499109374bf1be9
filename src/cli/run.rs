//! `sealmark run`.

use super::config_options::ConfigOptions;
use super::console;
use super::report_options::ReportOptions;
use super::scan_options::ScanOptions;
use crate::exit::{Exit, Failure};
use crate::{github, locate};

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    config: ConfigOptions,
    #[command(flatten)]
    scan: ScanOptions,
    #[command(flatten)]
    report: ReportOptions,
}

impl Args {
    pub(super) async fn run(self) -> Result<Exit, Failure> {
        if let Some(warning) = github::pull_request_target_warning() {
            console::warning(&warning);
        }
        let mut plan = self.config.load()?;
        let reporter = self.report.prepare()?;
        let mut record = self.scan.scan(&mut plan, reporter.profile()).await?;
        locate::add_locations(&mut record, &plan);
        reporter.finish(record)
    }
}
