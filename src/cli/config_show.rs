//! `sealmark config-show`.

use crate::exit::{Exit, Failure};

#[derive(clap::Args)]
pub(super) struct Args {}

impl Args {
    pub(super) fn run(self) -> Result<Exit, Failure> {
        todo!()
    }
}
