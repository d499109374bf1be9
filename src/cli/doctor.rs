//! `sealmark doctor`.

use super::config_options::ConfigOptions;
use super::console;
use super::scan_options::ScanOptions;
use crate::exit::{Exit, Failure};
use crate::record::{Run, RunStatus};
use crate::render::{diagnosis, sandbox_label};
use crate::sandbox::{machine_tier, prove_seal};

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    config: ConfigOptions,
    #[command(flatten)]
    scan: ScanOptions,
}

impl Args {
    pub(super) async fn run(self) -> Result<Exit, Failure> {
        let surveys = self.scan.survey(self.config.load()?).await?;
        console::output(&format!("This machine's sandbox: {}\n", sandbox_label(&machine_tier().await?)));
        console::output(&match prove_seal().await {
            Ok(()) => "This machine can seal a server, as --explore needs: the seal held in a test.\n".to_owned(),
            Err(reason) => format!("This machine cannot seal a server, so --explore will not run: {reason}.\n"),
        });
        surveys.iter().for_each(|survey| console::output(&format!("\n{}", diagnosis(&survey.run))));
        if surveys.iter().any(|survey| !survey.run.not_covered.is_empty()) {
            console::output("\n`sealmark init --probes` writes a call for each tool that is not covered.\n");
        }
        Ok(exit(surveys.iter().map(|survey| &survey.run)))
    }
}

/// How a command ends that grades nothing.
pub(super) fn exit<'r>(runs: impl IntoIterator<Item = &'r Run>) -> Exit {
    let failed = runs.into_iter().filter(|run| run.status != RunStatus::Ok);
    match failed.map(|run| run.misconfigured).max() {
        Some(true) => Exit::Usage,
        Some(false) => Exit::Broken,
        None => Exit::Passed,
    }
}
