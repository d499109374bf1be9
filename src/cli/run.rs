//! `sealmark run`.

use std::path::PathBuf;
use std::time::Duration;

use super::config_options::ConfigOptions;
use super::console;
use super::report_options::ReportOptions;
use super::scan_options::ScanOptions;
use crate::config::{self, Flags};
use crate::exit::{Exit, Failure};
use crate::{github, locate};

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    config: ConfigOptions,
    /// Scan only these tools, to rerun one finding
    #[arg(long = "tool", value_name = "NAME", num_args = 1.., conflicts_with = "write_baseline")]
    tools: Vec<String>,
    /// Run only these checks, to rerun one finding
    #[arg(long = "check", value_name = "ID", value_delimiter = ',', num_args = 1.., conflicts_with = "write_baseline")]
    checks: Vec<String>,
    /// Seconds that one server's scan may take; what is cut off is not covered
    #[arg(long, value_name = "S", value_parser = config::seconds)]
    timeout_server: Option<Duration>,
    /// Start no server, and run the checks that call nothing on this saved tools/list result
    #[arg(long, value_name = "FILE", conflicts_with_all = ["start", "url", "headers", "bearer"])]
    catalog: Option<PathBuf>,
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
        let mut plan = self.config.load_with(Flags {
            tools: self.tools,
            checks: self.checks,
            timeout_server: self.timeout_server,
            catalog: self.catalog,
            ..Flags::default()
        })?;
        let reporter = self.report.prepare()?;
        let mut record = self.scan.scan(&mut plan, reporter.profile()).await?;
        locate::add_locations(&mut record, &plan);
        reporter.finish(record)
    }
}
