//! Sealmark: a CI gate for MCP servers.

#![cfg_attr(test, allow(clippy::unwrap_used))]

mod checks;
mod cli;
mod config;
mod demo;
mod discover;
mod exit;
mod files;
mod fixtures;
#[cfg(test)]
mod generated;
mod github;
mod init;
mod json;
mod locate;
mod matrix;
mod mcp;
mod packs;
mod pattern;
mod phrase;
mod probe;
mod record;
mod render;
mod runtime;
mod sandbox;
mod scan;
mod surface;

fn main() -> std::process::ExitCode {
    cli::main()
}
