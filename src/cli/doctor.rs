//! `sealmark doctor`.

use super::config_options::ConfigOptions;
use super::console;
use super::scan_options::ScanOptions;
use crate::exit::{Exit, Failure};
use crate::record::{Run, RunStatus};
use crate::render::{diagnosis, machine_diagnosis};
use crate::sandbox::{check_disabled_layers, machine_tier, prove_seal};

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(flatten)]
    config: ConfigOptions,
    #[command(flatten)]
    scan: ScanOptions,
}

impl Args {
    pub(super) async fn run(self) -> Result<Exit, Failure> {
        // The machine comes first, so that it can be asked about where there is no config yet.
        check_disabled_layers().map_err(Failure::Usage)?;
        console::print(&machine_diagnosis(&machine_tier().await?, prove_seal().await.err().as_deref()))?;
        let surveys = self.scan.survey(self.config.load()?).await?;
        surveys.iter().try_for_each(|survey| console::print(&format!("\n{}", diagnosis(&survey.run))))?;
        if surveys.iter().any(|survey| !survey.run.not_covered.is_empty()) {
            console::print("\n`sealmark init --probes` writes a call for each tool that is not covered.\n")?;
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
