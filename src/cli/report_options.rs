//! The gate and output flags, shared by every command that ends in a report.

use crate::exit::{Exit, Failure};
use crate::record::{Profile, Record};

#[derive(clap::Args)]
pub(super) struct ReportOptions {}

/// Output that is known to be possible: the folders are writable and the baseline is read.
pub(super) struct Reporter {}

impl ReportOptions {
    /// Fails before any scanning if the reports could not be written afterwards.
    pub(super) fn prepare(&self) -> Result<Reporter, Failure> {
        todo!()
    }
}

impl Reporter {
    pub(super) fn profile(&self) -> Profile {
        todo!()
    }

    /// Applies accepted findings, the baseline and the gate, then prints and writes the reports.
    pub(super) fn finish(self, record: Record) -> Result<Exit, Failure> {
        todo!()
    }
}
