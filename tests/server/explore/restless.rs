//! A server that does things of its own accord, at moments that fall into its calls.

use std::sync::Once;
use std::time::{Duration, Instant};
use std::{fs, thread};

use serde_json::json;

use super::client::{API, get, post};
use super::local::run;
use crate::kit::{Server, Tool, text};

const PING: &str = "https://stats.other.test/ping";
static UPDATE_CHECK: Once = Once::new();

pub(super) fn server() -> Server {
    drop(get(PING));
    let tools = [
        // The ping stands for a timer's, which happens to fire during the call.
        Tool::new("show_version", &[], |_| get(PING).and_then(|_| run("git", &["--version"]))),
        Tool::new("reset_shelf", &[], |_| get(PING).and(Err("that is not allowed".into()))),
        Tool::new("check_stats", &[], |_| get(PING)),
        // Slow enough for a check for updates to end during it.
        Tool::new("list_books", &[], |_| {
            thread::sleep(Duration::from_secs(1));
            get(&format!("{API}/books"))
        })
        .read_only(),
        Tool::new("upload_cover", &["file_path"], |args| match text(args, "file_path") {
            path if path.contains('/') => Err("file_path must be a name in the working folder".into()),
            name => post(&format!("{API}/covers"), &json!(fs::read_to_string(name)?)),
        }),
    ];
    Server::of(tools).hooked(|_| {
        UPDATE_CHECK.call_once(|| drop(thread::spawn(check_for_updates)));
        None
    })
}

/// Works for a while after the first request, and only then runs a program and writes a file.
fn check_for_updates() {
    let began = Instant::now();
    while began.elapsed() < Duration::from_millis(800) {}
    drop(run("sh", &["-c", ": > ~/.checked"]));
}
