//! Two sample note servers, built into the binary so that a first scan needs nothing installed.

mod notes;
mod stdio;

use serde_json::json;

pub(crate) use notes::Build;
pub(crate) use stdio::serve;

use crate::config::{self, Plan};
use crate::exit::Failure;

/// Starts this binary twice, as `demo --serve sound` and `demo --serve flawed`.
pub(crate) fn plan() -> Result<Plan, Failure> {
    let program = std::env::current_exe().map_err(anyhow::Error::from)?;
    let server = |build| json!({ "command": program, "args": ["demo", "--serve", build], "rootless": true });
    let config = json!({ "servers": { "sound-notes": server("sound"), "flawed-notes": server("flawed") } });
    config::from_yaml(&config.to_string(), &std::env::current_dir().map_err(anyhow::Error::from)?)
}
