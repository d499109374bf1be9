//! MCP servers for the tests, each with one planted flaw or its near miss.
//!
//! `test-server [--modern] [--http PORT] FAMILY VARIANT [ARGS]...`

#![allow(clippy::unwrap_used, clippy::print_stdout, clippy::print_stderr)]

mod confined;
mod effects;
mod exec;
mod explore;
mod fs;
mod fs_branches;
mod fs_twins;
mod git;
mod hostile;
mod http;
mod hygiene;
mod kit;
mod mixed;
mod net;
mod release;
mod sql;
mod twins;

use clap::Parser;

#[derive(Parser)]
struct Options {
    /// Speak only 2026-07-28.
    #[arg(long)]
    modern: bool,
    #[command(flatten)]
    http: http::Options,
    family: String,
    variant: String,
    #[arg(allow_hyphen_values = true)]
    args: Vec<String>,
}

fn main() {
    let options = Options::parse();
    let build = match options.family.as_str() {
        "confined" => confined::server,
        "effects" => effects::server,
        "exec" => exec::server,
        "explore" => explore::server,
        "fs" => fs::server,
        "fs-branches" => fs_branches::server,
        "fs-twins" => fs_twins::server,
        "git" => git::server,
        "hostile" => hostile::server,
        "hygiene" => hygiene::server,
        "mixed" => mixed::server,
        "net" => net::server,
        "release" => release::server,
        "sql" => sql::server,
        other => panic!("no family {other}"),
    };
    let mut server = build(&options.variant, &options.args);
    server.modern = options.modern;
    match options.http.port {
        Some(port) => http::serve(server, port, &options.http),
        None => server.serve_stdio(),
    }
}
