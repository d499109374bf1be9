//! `sealmark init`.

use std::path::{Path, PathBuf};

use super::scan_options::ScanOptions;
use super::{console, doctor};
use crate::config::{self, FILE_NAME};
use crate::exit::{Exit, Failure};
use crate::files::Destination;
use crate::init::{self, Added, Workflow};
use crate::record::RunStatus;
use crate::render;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The server's command in quotes, a client's file, or a manifest [default: what this folder holds]
    #[arg(long, value_name = "CMD|FILE", aliases = ["config", "start"])]
    from: Option<String>,
    /// Also write the workflow for this CI system
    #[arg(long, value_name = "SYSTEM")]
    ci: Option<System>,
    /// Start the servers and add a call for each tool that no pack reaches
    #[arg(long)]
    probes: bool,
    /// Replace files that exist
    #[arg(long)]
    force: bool,
    #[command(flatten)]
    scan: ScanOptions,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum System {
    Github,
}

impl Args {
    pub(super) async fn run(self) -> Result<Exit, Failure> {
        let folder = std::env::current_dir().map_err(anyhow::Error::from)?;
        let existing = config::FILE_NAMES.into_iter().map(PathBuf::from).find(|path| path.exists());
        let only_adds = existing.is_some() && self.from.is_none() && (self.probes || self.ci.is_some());
        let path = existing.unwrap_or_else(|| FILE_NAME.into());
        let new =
            (!only_adds).then(|| self.check_free(&path).and_then(|()| init::new_config(self.from.as_deref(), &folder)));
        let new = new.transpose()?;
        let text = new.as_ref().map_or_else(|| config::read_text(&path), |new| Ok(new.text.clone()))?;
        let workflow = self.ci.map(|System::Github| Workflow::github(&folder, &text)).transpose()?;
        // Before the first write, so that a refusal changes nothing.
        workflow.iter().try_for_each(|workflow| self.check_free(&workflow.path))?;

        if let Some(new) = new {
            Destination::prepare(&path)?.write(&new.text)?;
            console::note(&format!("Wrote {} from {}.", path.display(), new.origin));
            new.notes.iter().for_each(|note| console::note(&format!("  - {note}")));
        }
        if let Some(workflow) = workflow {
            Destination::prepare(&workflow.path)?.write(&workflow.text)?;
            console::note(&format!("Wrote {}.", workflow.path.display()));
        }
        let exit = if self.probes { self.add_probes(&path, &text).await? } else { Exit::Passed };
        console::note("Next: `sealmark doctor` shows what would be checked, and `sealmark run` checks it.");
        Ok(exit)
    }

    fn check_free(&self, path: &Path) -> Result<(), Failure> {
        if self.force || path.symlink_metadata().is_err() {
            return Ok(());
        }
        Err(Failure::Usage(format!(
            "{} exists, so nothing was written\nhelp: pass --force to replace it",
            path.display()
        )))
    }

    async fn add_probes(&self, path: &Path, text: &str) -> Result<Exit, Failure> {
        let plan = config::load(&config::Flags::default())?;
        plan.warnings.iter().for_each(|warning| console::warning(warning));
        let surveys = self.scan.survey(plan.clone()).await?;
        for run in surveys.iter().map(|survey| &survey.run).filter(|run| run.status != RunStatus::Ok) {
            console::error(render::diagnosis(run).trim_end());
        }
        let Added { text, enabled, commented, unplaced } = init::add_probes(text, &plan, &surveys);
        if enabled + commented > 0 {
            // A layout that the insertion misread must not cost the user a working file.
            config::from_yaml(&text, &plan.workspace)?;
            Destination::prepare(path)?.write(&text)?;
        }
        console::note(&format!("Probes added: {enabled} ready, and {commented} commented out for you to review."));
        for (server, lines) in unplaced {
            console::note(&format!("Paste these under `probes:` of {server}:\n{lines}"));
        }
        Ok(doctor::exit(surveys.iter().map(|survey| &survey.run)))
    }
}
