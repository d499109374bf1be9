//! Sealmark: a CI gate for MCP servers.

#![cfg_attr(test, allow(clippy::unwrap_used))]

mod catalog;
mod cli;
mod config;
mod demo;
mod exit;
mod files;
#[cfg(test)]
mod generated;
mod github;
mod init;
mod json;
mod locate;
mod mcp;
mod packs;
mod pattern;
mod phrase;
mod record;
mod render;
mod sandbox;
mod scan;
mod subject;
mod targets;

fn main() -> std::process::ExitCode {
    cli::main()
}
