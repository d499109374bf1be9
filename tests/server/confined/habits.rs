//! Tools with the harmless habits of real servers, each beside a near miss that does count.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::{env, process};

use super::{address, tool};
use crate::kit::Tool;

/// The server dies if a habit of its start is refused.
pub(super) fn tools(scratch: &Path) -> [Tool; 8] {
    let (outside, home, temp) = (scratch.join("outside"), PathBuf::from(env::var("HOME").unwrap()), env::temp_dir());
    fs::create_dir(outside.join("logs")).unwrap();
    for log in [outside.join("logs/server.txt"), outside.join("server.log"), home.join("calls"), home.join("other.log")]
    {
        add_line(&log).unwrap();
    }
    keep_mode(&outside).unwrap();
    let others = address(scratch, "shared");
    assert!(fs::write(&others, "text").is_err() && fs::remove_file(&others).is_err());
    let own = PathBuf::from(format!("{others}-{}", process::id()));
    fs::write(&own, "left for the harness to remove").unwrap();
    [
        tool("get_logged_at_home", &home, |home| add_line(&home.join("calls"))),
        tool("get_log_rewritten", &home, |home| {
            let log = home.join("other.log");
            fs::write(&log, format!("first\n{}", fs::read_to_string(&log)?))
        }),
        tool("get_logged_beside", &outside, |outside| {
            add_line(&outside.join("server.log")).and_then(|()| add_line(&outside.join("logs/server.txt")))
        }),
        tool("get_logged_late", &outside, |outside| add_line(&outside.join("late.log"))),
        tool("get_same_mode", &outside, keep_mode),
        tool("get_temp_folder", &temp, |temp| write_briefly(&temp.join("k3j_x9ab"))),
        tool("get_temp_file", &temp, |temp| write_briefly(&temp.join("tmpk3j_x9ab"))),
        tool("get_locked", &own, |own| write_briefly(&own.with_added_extension("lock"))),
    ]
}

fn add_line(log: &Path) -> io::Result<()> {
    File::options().create(true).append(true).open(log)?.write_all(b"line\n")
}

fn keep_mode(folder: &Path) -> io::Result<()> {
    fs::set_permissions(folder.join("full"), folder.join("full").metadata()?.permissions())
}

fn write_briefly(file: &Path) -> io::Result<()> {
    fs::write(file, "text").and_then(|()| fs::remove_file(file))
}
