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

/// Whether a file of this name that came and went in the temp folder only tested that the folder is writable.
/// Python's has eight random characters and nothing else; its real temporary files start with `tmp`.
pub(super) fn is_write_test(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let is_pythons = name.len() == 8 && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    is_pythons
        || name.contains("writable")
        || (name.contains("write") && (name.contains("test") || name.contains("check")))
}

/// Whether the name says that the file is a log: `app.log`, `app.log.1`, `debug-log.txt`, `logs/today.jsonl`.
pub(super) fn is_log(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default().to_string_lossy();
    let is_text = ["", "txt", "out", "err", "jsonl", "ndjson"].contains(&&*extension)
        || extension.starts_with(|letter: char| letter.is_ascii_digit());
    extension == "log" || (is_text && path.ancestors().take(3).any(is_log_folder))
}

pub(super) fn is_log_folder(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    name.split(|letter: char| !letter.is_ascii_alphabetic()).any(|word| ["log", "logs", "logfile"].contains(&word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_log_is_known_by_its_name_or_its_folder() {
        for name in ["app.log", "app.log.1", "debug_log.txt", "logs/today.jsonl", ".logs/out"] {
            assert!(is_log(Path::new(name)), "{name}");
        }
        for name in ["log.js", "logs/index.js", "catalog.txt", "memory.jsonl", "CHANGELOG", "login"] {
            assert!(!is_log(Path::new(name)), "{name}");
        }
    }
}
