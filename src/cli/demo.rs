//! `sealmark demo`.

use super::console;
use super::report_options::ReportOptions;
use super::scan_options::ScanOptions;
use crate::demo::{self, Sample};
use crate::exit::{Exit, Failure};
use crate::sandbox::prove_seal;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Act as one of the sample servers
    #[arg(long, hide = true)]
    serve: Option<Sample>,
    #[command(flatten)]
    report: ReportOptions,
}

impl Args {
    pub(super) async fn run(self) -> Result<Exit, Failure> {
        if let Some(sample) = self.serve {
            demo::serve(sample).await.map_err(anyhow::Error::from)?;
            return Ok(Exit::Passed);
        }
        let reporter = self.report.prepare()?;
        let seal = prove_seal().await;
        if let Err(reason) = &seal {
            console::note(&format!(
                "This machine cannot seal a server, so the sample for --explore is left out: {reason}."
            ));
        }
        let record = ScanOptions::default().scan(&mut demo::plan(seal.is_ok())?, reporter.profile()).await?;
        match reporter.finish(record)? {
            Exit::GateFailed => {
                console::note(
                    "\nA flawed sample is meant to fail, so the demo exits 0. To scan your own server: sealmark init",
                );
                Ok(Exit::Passed)
            }
            other => Ok(other),
        }
    }
}
