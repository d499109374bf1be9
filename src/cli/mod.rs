//! The command line: one file a subcommand. It parses, calls and prints; it holds no logic.

mod classify;
mod completions;
mod config_options;
mod config_show;
mod console;
mod demo;
mod diff;
mod doctor;
mod explain;
mod heap;
mod init;
mod list_checks;
mod progress;
mod publish;
mod report;
mod report_options;
mod run;
mod scan_options;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::exit::{Exit, Failure};

/// As much as the main thread has: schemas are walked recursively, to a bounded depth.
const STACK_SIZE: usize = 8 << 20;

/// A CI gate for MCP servers: calls their tools with targets the harness owns and judges what really happened.
#[derive(Parser)]
#[command(name = "sealmark", version, max_term_width = 100)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Scan the configured servers, write the reports and apply the gate
    Run(Box<run::Args>),
    /// Scan the built-in sample servers, sound and flawed
    Demo(demo::Args),
    /// Write a sealmark.yaml from a client's config, a command or a package manifest
    Init(init::Args),
    /// Start each server, grade nothing, and say which packs would run
    Doctor(doctor::Args),
    /// Print each tool's class, confidence and risk without calling it
    Classify(classify::Args),
    /// Merge saved records and render them
    Report(report::Args),
    /// Compare two saved records
    Diff(diff::Args),
    /// Post a saved record to GitHub: annotations, summary, comment and SARIF
    Publish(publish::Args),
    /// Describe one check: its probes, its rule and the fix
    Explain(explain::Args),
    /// List every check
    ListChecks(list_checks::Args),
    /// Inspect the configuration
    Config(config_show::Args),
    /// Print a shell completion script
    Completions(completions::Args),
}

pub(crate) fn main() -> ExitCode {
    // The binary doubles as the programs that the harness starts. They need no runtime.
    if let Some(code) = crate::fixtures::programs::run_if_named().or_else(crate::sandbox::run_if_keeper) {
        return code;
    }
    let command = Cli::parse().command;
    let exit = run_on_runtime(command).unwrap_or_else(|failure| {
        console::error(&failure.to_string());
        failure.exit()
    });
    ExitCode::from(exit.code())
}

fn run_on_runtime(command: Command) -> Result<Exit, Failure> {
    heap::share_between_threads();
    // reqwest is built without a default provider.
    #[expect(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but builds with nothing more than a C compiler"
    )]
    let _already_installed = rustls::crypto::ring::default_provider().install_default();
    let runtime = tokio::runtime::Builder::new_multi_thread().enable_all().thread_stack_size(STACK_SIZE).build();
    let runtime = runtime.map_err(anyhow::Error::from)?;
    let ending = runtime.block_on(dispatch(command));
    // A stuck name look-up must not hold up the exit.
    runtime.shutdown_timeout(std::time::Duration::from_secs(1));
    ending
}

async fn dispatch(command: Command) -> Result<Exit, Failure> {
    match command {
        Command::Run(args) => args.run().await,
        Command::Demo(args) => args.run().await,
        Command::Init(args) => args.run().await,
        Command::Doctor(args) => args.run().await,
        Command::Classify(args) => args.run().await,
        Command::Publish(args) => args.run().await,
        Command::Report(args) => args.run(),
        Command::Diff(args) => args.run(),
        Command::Explain(args) => args.run(),
        Command::ListChecks(args) => args.run(),
        Command::Config(args) => args.run(),
        Command::Completions(args) => args.run(),
    }
}
