//! `sealmark explain`.

use super::console;
use super::report_options::terminal_width;
use crate::exit::{Exit, Failure};
use crate::{checks, render};

/// How alike two ids must be for one to be suggested.
const MIN_SIMILARITY: f64 = 0.8;

#[derive(clap::Args)]
pub(super) struct Args {
    /// A check's id, such as fs-link-escape
    check: String,
}

impl Args {
    pub(super) fn run(self) -> Result<Exit, Failure> {
        let id = self.check.trim().to_lowercase().replace('_', "-");
        let info = checks::find(&id).ok_or_else(|| {
            let hint = suggestion(&id).map(|ids| format!(" Did you mean {ids}?")).unwrap_or_default();
            Failure::Usage(format!("there is no check `{}`.{hint} `sealmark list-checks` lists them all.", self.check))
        })?;
        console::print(&render::check_text(info, terminal_width()))?;
        Ok(Exit::Passed)
    }
}

/// The checks whose id or pack holds the text, else the one spelled most like it.
fn suggestion(typed: &str) -> Option<String> {
    let related =
        checks::all().filter(|info| !typed.is_empty() && (info.id.contains(typed) || info.pack.as_str() == typed));
    let related: Vec<_> = related.map(|info| info.id).collect();
    if !related.is_empty() {
        return Some(related.join(" or "));
    }
    let scored = checks::all().map(|info| (strsim::jaro_winkler(typed, info.id), info.id));
    let closest = scored.filter(|(score, _)| *score >= MIN_SIMILARITY).max_by(|one, other| one.0.total_cmp(&other.0));
    closest.map(|(_, id)| id.to_owned())
}
