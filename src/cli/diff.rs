//! `sealmark diff`.

use std::path::PathBuf;

use super::console;
use super::report_options::terminal_width;
use crate::exit::{Exit, Failure};
use crate::files::read_record;
use crate::record::{FailOn, Gate};
use crate::render;

#[derive(clap::Args)]
pub(super) struct Args {
    /// The earlier record
    before: PathBuf,
    /// The later record
    after: PathBuf,
    /// Which changes make the exit code 1
    #[arg(long, value_enum, value_delimiter = ',', value_name = "LIST", default_value = "regressions")]
    fail_on: Vec<FailOn>,
    /// How to print the changes
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    #[value(alias = "md")]
    Markdown,
}

impl Args {
    pub(super) fn run(self) -> Result<Exit, Failure> {
        let before = read_record(&self.before)?;
        let changes = read_record(&self.after)?.changes_since(&before);
        console::print(&match self.format {
            Format::Text => render::changes_text(&changes, terminal_width()),
            Format::Json => render::json(&serde_json::json!({ "changes": changes })),
            Format::Markdown => render::changes_markdown(&changes),
        })?;
        let gate = Gate { fail_on: self.fail_on, ..Gate::default() };
        Ok(if changes.iter().any(|change| gate.fails_on(change.kind)) { Exit::GateFailed } else { Exit::Passed })
    }
}
