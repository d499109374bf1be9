//! `sealmark doctor`.

use super::config_options::ConfigOptions;
use super::console;
use super::scan_options::ScanOptions;
use crate::exit::{Exit, Failure};
use crate::init;
use crate::record::RunStatus;
use crate::render::sandbox_label;
use crate::sandbox::machine_tier;
use crate::scan::Survey;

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
        surveys.iter().for_each(|survey| console::output(&format!("\n{}", init::diagnosis(&survey.run))));
        if surveys.iter().any(|survey| !survey.run.not_covered.is_empty()) {
            console::output("\n`sealmark init --probes` writes a call for each tool that is not covered.\n");
        }
        Ok(exit(&surveys))
    }
}

pub(super) fn exit(surveys: &[Survey]) -> Exit {
    if surveys.iter().any(|survey| survey.run.misconfigured) {
        Exit::Usage
    } else if surveys.iter().any(|survey| survey.run.status != RunStatus::Ok) {
        Exit::Broken
    } else {
        Exit::Passed
    }
}
