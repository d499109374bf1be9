//! `sealmark classify`: each tool's class, confidence and risk, from a saved listing or from the servers themselves.

use std::path::{Path, PathBuf};

use serde_json::json;

use super::config_options::ConfigOptions;
use super::scan_options::ScanOptions;
use super::{console, doctor};
use crate::config::Flags;
use crate::exit::{Exit, Failure};
use crate::record::{Run, RunStatus};
use crate::render;
use crate::surface::{self, Operation, Tool};

#[derive(clap::Args)]
pub(super) struct Args {
    /// Read a saved tools/list result and start no server; with --config, that server's tool settings apply
    #[arg(long, value_name = "FILE", conflicts_with_all = ["start", "url"])]
    catalog: Option<PathBuf>,
    /// Print {"classification": [...]}
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    config: ConfigOptions,
    #[command(flatten)]
    scan: ScanOptions,
}

impl Args {
    pub(super) async fn run(self) -> Result<Exit, Failure> {
        let runs: Vec<_> = match &self.catalog {
            Some(file) => self.saved_run(file)?.into_iter().collect(),
            None => self.scan.survey(self.config.load()?).await?.into_iter().map(|survey| survey.run).collect(),
        };
        console::print(&if self.json { as_json(&runs) } else { as_text(&runs) })?;

        for run in runs.iter().filter(|run| run.status != RunStatus::Ok) {
            console::error(&format!("{}: {}", run.name, run.error.as_deref().unwrap_or("interrupted")));
        }
        Ok(doctor::exit(&runs))
    }

    /// Nothing for a shard that has no server.
    fn saved_run(&self, file: &Path) -> Result<Option<Run>, Failure> {
        let plan = self.config.load_with(Flags { catalog: Some(file.to_owned()), ..Flags::default() })?;
        let Some(server) = plan.servers.into_iter().next() else { return Ok(None) };
        let readable = server.saved_listing.into_iter().flatten().zip(1..).filter_map(|(entry, number): (_, usize)| {
            let skip =
                |reason: &String| console::warning(&format!("{}: skipped tool {number}: {reason}", file.display()));
            Tool::read(entry).inspect_err(skip).ok()
        });
        let tools = surface::classify(readable.collect(), &server.tools, &server.sql_tools).map_err(Failure::Usage)?;
        let mut not_covered: Vec<_> = tools.iter().filter_map(Operation::not_covered).collect();
        not_covered.sort_by_key(|entry| std::cmp::Reverse(entry.risk));
        let name = file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let classification = tools.iter().map(Operation::row).collect();
        Ok(Some(Run { name, classification, not_covered, ..Run::default() }))
    }
}

/// The record's rows, each with the name of its server.
fn as_json(runs: &[Run]) -> String {
    let rows = runs.iter().flat_map(|run| {
        run.classification.iter().map(|row| {
            let mut row = json!(row);
            row["server"] = run.name.as_str().into();
            row
        })
    });
    render::json(&json!({ "classification": rows.collect::<Vec<_>>() }))
}

fn as_text(runs: &[Run]) -> String {
    let blocks = runs.iter().filter(|run| run.status == RunStatus::Ok).map(|run| {
        let heading = format!("Server: {}\n", render::inert::terminal_lines(&run.name));
        [heading, render::classification_text(&run.classification), render::not_covered_text(&run.not_covered, &[])]
            .concat()
    });
    blocks.collect::<Vec<_>>().join("\n")
}
