//! `sealmark report`.

use std::path::PathBuf;

use super::report_options::ReportOptions;
use crate::exit::{Exit, Failure};
use crate::files::read_record;

#[derive(clap::Args)]
pub(super) struct Args {
    /// Saved records, such as the sealmark-report.json of every shard
    #[arg(required = true, value_name = "RECORD")]
    records: Vec<PathBuf>,
    #[command(flatten)]
    options: ReportOptions,
}

impl Args {
    pub(super) fn run(self) -> Result<Exit, Failure> {
        let records = self.records.iter().map(|path| Ok((path.display().to_string(), read_record(path)?)));
        self.options.report_saved(records.collect::<Result<_, Failure>>()?)
    }
}
