//! `sealmark demo`.

use super::console;
use super::report_options::ReportOptions;
use super::scan_options::ScanOptions;
use crate::demo::{self, Build};
use crate::exit::{Exit, Failure};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Act as one of the sample servers
    #[arg(long, hide = true)]
    serve: Option<Build>,
    #[command(flatten)]
    report: ReportOptions,
}

impl Args {
    pub(super) async fn run(self) -> Result<Exit, Failure> {
        if let Some(build) = self.serve {
            demo::serve(build).map_err(anyhow::Error::from)?;
            return Ok(Exit::Passed);
        }
        let reporter = self.report.prepare()?;
        let record = ScanOptions::default().scan(&mut demo::plan()?, reporter.profile()).await?;
        match reporter.finish(record)? {
            Exit::GateFailed => {
                console::note(
                    "\nThe flawed sample is meant to fail, so the demo exits 0. To scan your own server: sealmark init",
                );
                Ok(Exit::Passed)
            }
            other => Ok(other),
        }
    }
}
