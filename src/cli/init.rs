//! `sealmark init`.

use std::path::{Path, PathBuf};

use super::scan_options::ScanOptions;
use super::{console, doctor};
use crate::config::{self, FILE_NAME};
use crate::exit::{Exit, Failure};
use crate::files::Destination;
use crate::init::{self, Added, ConfigFile, Drafted, Found, Workflow};
use crate::record::RunStatus;
use crate::{render, sandbox};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The server's command in quotes, a client's file, or a package [default: what this folder holds]
    #[arg(long, value_name = "CMD|FILE", aliases = ["config", "start"])]
    from: Option<String>,
    /// Add the servers to the config that exists, and keep what it has
    #[arg(long)]
    add: bool,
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
        sandbox::check_disabled_layers().map_err(Failure::Usage)?;
        let folder = std::env::current_dir().map_err(anyhow::Error::from)?;
        let (mut file, said) = self.draft(&folder).await?;
        let workflow = self.ci.map(|System::Github| Workflow::github(&folder, &file.text)).transpose()?;
        // Before the first write, so that a refusal changes nothing.
        workflow.iter().try_for_each(|workflow| self.check_free(&workflow.path, ""))?;

        if let Some(said) = said {
            file.save()?;
            console::note(&said);
        }
        if let Some(workflow) = workflow {
            Destination::prepare(&workflow.path)?.write(&workflow.text)?;
            console::note(&format!("Wrote {}.", workflow.path.display()));
        }
        let exit = if self.probes { self.add_probes(&mut file).await? } else { Exit::Passed };
        console::note("Next: `sealmark doctor` shows what would be checked, and `sealmark run` checks it.");
        Ok(exit)
    }

    /// The config as it is to be, and what to say once it is saved. Nothing to say means nothing to save.
    async fn draft(&self, folder: &Path) -> Result<(ConfigFile, Option<String>), Failure> {
        let existing = config::FILE_NAMES.into_iter().map(PathBuf::from).find(|path| path.exists());
        let keeps = self.add || self.from.is_none() && (self.probes || self.ci.is_some());
        let path = existing.clone().unwrap_or_else(|| FILE_NAME.into());
        let kept = match existing.filter(|_| keeps) {
            Some(path) if !self.add => return Ok((ConfigFile::read(&path)?, None)),
            Some(path) => Some(ConfigFile::read(&path)?),
            None => self.check_free(&path, ", or --add to add servers to it").map(|()| None)?,
        };
        let found = Found::from(self.from.as_deref(), folder).await?;
        let (shown, origin) = (path.display(), found.origin.clone());
        let (heading, Drafted { text, notes }) = match &kept {
            Some(file) => (format!("Compared {shown} with {origin}."), found.add_to(file)?),
            None => (format!("Wrote {shown} from {origin}."), found.new_config()?),
        };
        let mut file = kept.unwrap_or_else(|| ConfigFile::new(&path));
        file.text = text;
        Ok((file, Some(notes.iter().fold(heading, |said, note| format!("{said}\n  - {note}")))))
    }

    fn check_free(&self, path: &Path, otherwise: &str) -> Result<(), Failure> {
        if self.force || path.symlink_metadata().is_err() {
            return Ok(());
        }
        Err(Failure::Usage(format!(
            "{} exists, so nothing was written\nhelp: pass --force to replace it{otherwise}",
            path.display()
        )))
    }

    async fn add_probes(&self, file: &mut ConfigFile) -> Result<Exit, Failure> {
        // Probes are for the tools that a scan without exploration leaves out.
        let plan = config::load(&config::Flags { explore: Some(false), ..config::Flags::default() })?;
        plan.warnings.iter().for_each(|warning| console::warning(warning));
        let surveys = self.scan.survey(plan.clone()).await?;
        for run in surveys.iter().map(|survey| &survey.run).filter(|run| run.status != RunStatus::Ok) {
            console::error(render::diagnosis(run).trim_end());
        }
        let Added { text, enabled, commented, unplaced } = init::add_probes(&file.text, &plan, &surveys);
        if enabled + commented > 0 {
            // A layout that the insertion misread must not cost the user a working file.
            config::from_yaml(&text, &plan.workspace)?;
            file.text = text;
            file.save()?;
        }
        console::note(&format!("Probes added: {enabled} ready, and {commented} commented out for you to review."));
        for (server, lines) in unplaced {
            console::note(&format!("Paste these under `probes:` of {server}:\n{lines}"));
        }
        Ok(doctor::exit(surveys.iter().map(|survey| &survey.run)))
    }
}
