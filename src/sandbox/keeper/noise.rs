//! Writes that runtimes make on their own, whatever the server's code does.

use std::path::Path;

/// Bytecode and compile caches, and the Java runtime's performance counters.
const RUNTIME_FOLDERS: [&str; 3] = ["__pycache__", "node-compile-cache", "hsperfdata_"];

pub(super) fn is_noise(path: &Path) -> bool {
    let text = path.to_string_lossy();
    let is_device = (path.starts_with("/dev") && !path.starts_with("/dev/shm")) || path.starts_with("/proc");
    is_device
        || text.split('/').any(|name| RUNTIME_FOLDERS.iter().any(|folder| name.starts_with(folder)))
        || text.ends_with("/.npm")
        || text.contains("/.npm/_logs")
        || text.ends_with("/.npm/_update-notifier-last-checked")
        || is_idle_sqlite_sidecar(&text)
}

/// Merely reading a database in WAL mode makes its index and an empty log. A real write shows in the log or the database.
fn is_idle_sqlite_sidecar(path: &str) -> bool {
    let has_database = |suffix: &str| path.strip_suffix(suffix).is_some_and(|database| Path::new(database).is_file());
    has_database("-shm") || (has_database("-wal") && !Path::new(path).metadata().is_ok_and(|log| log.len() > 0))
}
