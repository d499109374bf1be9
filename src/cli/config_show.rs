//! `sealmark config show`.

use super::config_options::ConfigOptions;
use super::console;
use crate::exit::{Exit, Failure};
use crate::render::inert;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Check the config and print what each server gets, with secrets redacted
    Show(ConfigOptions),
}

impl Args {
    pub(super) fn run(self) -> Result<Exit, Failure> {
        let Action::Show(options) = self.action;
        let yaml = options.load()?.to_yaml().map_err(anyhow::Error::from)?;
        console::print(&format!("{}\n", inert::terminal_lines(yaml.trim_end())))?;
        Ok(Exit::Passed)
    }
}
