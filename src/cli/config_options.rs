//! The flags that say which servers to look at, shared by every command that reads the config.

use crate::config::Plan;
use crate::exit::Failure;

#[derive(clap::Args)]
pub(super) struct ConfigOptions {}

impl ConfigOptions {
    /// Reads the config, applies the flags, and prints the plan's warnings.
    pub(super) fn load(&self) -> Result<Plan, Failure> {
        todo!()
    }
}
