//! Sample servers, built into the binary so that a first scan needs nothing installed.

mod notes;
mod stdio;
mod tool;
mod weather;

use serde_json::json;

pub(crate) use stdio::serve;

use crate::config::{self, Plan};
use crate::exit::Failure;

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Sample {
    Sound,
    Flawed,
    Weather,
}

/// Starts this binary for each sample, as in `demo --serve sound`. Only a sealed instance shows the weather's flaws.
pub(crate) fn plan(can_seal: bool) -> Result<Plan, Failure> {
    let program = std::env::current_exe().map_err(anyhow::Error::from)?;
    let notes = |sample| json!({ "command": program, "args": ["demo", "--serve", sample], "rootless": true });
    let mut servers = json!({ "sound-memos": notes("sound"), "flawed-notes": notes("flawed") });
    if can_seal {
        servers["flawed-weather"] = json!({
            "command": program,
            "args": ["demo", "--serve", "weather"],
            "env": { weather::KEY_VARIABLE: "a-made-up-key-for-the-demo" },
            "explore": true,
        });
    }
    let config = json!({ "servers": servers });
    config::from_yaml(&config.to_string(), &std::env::current_dir().map_err(anyhow::Error::from)?)
}
