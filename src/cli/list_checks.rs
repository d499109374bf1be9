//! `sealmark list-checks`.

use serde_json::json;

use super::console;
use super::report_options::terminal_width;
use crate::exit::{Exit, Failure};
use crate::record::PackId;
use crate::{checks, render};

#[derive(clap::Args)]
pub(super) struct Args {
    /// List only the checks of these packs
    #[arg(long, value_enum, value_delimiter = ',', value_name = "ID")]
    pack: Vec<PackId>,
    /// Print JSON, with everything that `explain` says
    #[arg(long)]
    json: bool,
}

impl Args {
    pub(super) fn run(self) -> Result<Exit, Failure> {
        let checks: Vec<_> =
            checks::all().filter(|info| self.pack.is_empty() || self.pack.contains(&info.pack)).collect();
        if self.json {
            let entries = checks.iter().map(|info| {
                json!({
                    "id": info.id,
                    "pack": info.pack,
                    "weight": info.weight,
                    "title": info.title,
                    "probes": info.probes,
                    "decides": info.decides,
                    "fix": info.fix,
                    "falsePositives": info.false_positives,
                    "falseNegatives": info.false_negatives,
                })
            });
            console::print(&render::json(&json!({ "checks": entries.collect::<Vec<_>>() })))?;
        } else {
            console::print(&render::check_list_text(&checks, terminal_width()))?;
        }
        Ok(Exit::Passed)
    }
}
