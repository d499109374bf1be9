//! The flags that say which servers to look at, shared by every command that reads the config.

use std::path::PathBuf;

use super::console;
use crate::config::{self, Flags, Plan};
use crate::exit::Failure;
use crate::record::{PackId, Shard};

#[derive(clap::Args)]
#[command(next_help_heading = "Servers")]
pub(super) struct ConfigOptions {
    /// A sealmark.yaml, or a client's file such as .mcp.json [default: sealmark.yaml]
    #[arg(long, short, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Start this server instead of those in a config; quote the whole command
    #[arg(long, value_name = "CMD")]
    start: Option<String>,
    /// Reach the server over Streamable HTTP; without --start it is already running
    #[arg(long)]
    url: Option<String>,
    /// Send this HTTP header; may be repeated
    #[arg(long = "header", value_name = "NAME: VALUE")]
    headers: Vec<String>,
    /// Send this bearer token; '${VAR}' in single quotes keeps it off the command line
    #[arg(long, value_name = "TOKEN")]
    bearer: Option<String>,
    /// What to call the one server in reports
    #[arg(long)]
    name: Option<String>,
    /// Take only these servers from the config
    #[arg(long = "server", value_name = "NAME", value_delimiter = ',', num_args = 1..)]
    servers: Vec<String>,
    /// Run only these packs, and core
    #[arg(long = "pack", value_name = "ID", value_delimiter = ',', num_args = 1..)]
    packs: Vec<PackId>,
    /// Take part I of the servers, split N ways
    #[arg(long, value_name = "I/N", value_parser = shard)]
    shard: Option<Shard>,
    /// Seconds to wait for one call [default: 10]
    #[arg(long, value_name = "S")]
    timeout_probe: Option<f64>,
    /// Neither confine nor watch the servers, which leaves out the fs, git, effects and exec packs
    #[arg(long)]
    no_sandbox: bool,
    /// Call every operation, in a sealed instance; --explore=false overrides the config
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    explore: Option<bool>,
}

impl ConfigOptions {
    /// Reads the config, applies the flags, and prints the plan's warnings.
    pub(super) fn load(&self) -> Result<Plan, Failure> {
        self.load_with(Flags::default())
    }

    /// `own` holds the flags that only the calling command has.
    pub(super) fn load_with(&self, own: Flags) -> Result<Plan, Failure> {
        let plan = config::load(&Flags {
            config: self.config.clone(),
            start: self.start.clone(),
            url: self.url.clone(),
            headers: self.headers.clone(),
            bearer: self.bearer.clone(),
            name: self.name.clone(),
            servers: self.servers.clone(),
            packs: self.packs.clone(),
            shard: self.shard,
            timeout_probe: self.timeout_probe,
            no_sandbox: self.no_sandbox,
            explore: self.explore,
            ..own
        })?;
        plan.warnings.iter().for_each(|warning| console::warning(warning));
        Ok(plan)
    }
}

fn shard(text: &str) -> Result<Shard, &'static str> {
    let numbers =
        text.split_once('/').and_then(|(index, count)| index.trim().parse().ok().zip(count.trim().parse().ok()));
    match numbers {
        Some((index, count)) if (1..=count).contains(&index) && count <= 1000 => Ok(Shard { index, count }),
        _ => Err("write it as 2/4: parts count from 1, and there are at most 1000"),
    }
}
