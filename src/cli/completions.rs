//! `sealmark completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use super::{Cli, console};
use crate::exit::{Exit, Failure};

#[derive(clap::Args)]
pub(super) struct Args {
    /// The shell that will load the script
    shell: Shell,
}

impl Args {
    pub(super) fn run(self) -> Result<Exit, Failure> {
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "sealmark", &mut script);
        console::print(&String::from_utf8(script).map_err(anyhow::Error::from)?)?;
        Ok(Exit::Passed)
    }
}
