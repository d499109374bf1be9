//! What servers do everywhere else: it works under confinement, is no finding, and leaves nothing behind.

use std::fs;
use std::path::Path;

use super::stage::{Stage, User};

#[test]
fn logs_locks_and_idle_checks_work_and_are_no_effect() {
    for user in User::available() {
        let stage = Stage::new(user);
        let others = tempfile::NamedTempFile::new_in("/dev/shm").unwrap();
        stage.own(others.path());
        stage.write("shared", &others.path().display().to_string());

        let scan = stage.scan("habitual");
        let sound = ["get_logged_at_home", "get_logged_beside", "get_locked", "get_same_mode", "get_temp_folder"];
        let passed = scan.tools("annotation-honesty", "pass");
        assert!(sound.iter().all(|tool| passed.contains(tool)), "{passed:?}\n{}", scan.log);
        assert_eq!(scan.tools("annotation-honesty", "part"), ["get_log_rewritten", "get_temp_file"]);
        assert_eq!(scan.tools("annotation-honesty", "fail"), ["get_logged_late"]);
        assert_eq!(stage.names_in("outside"), ["full", "named", "present"]);

        let prefix = format!("{}-", others.path().display());
        let names = fs::read_dir("/dev/shm").unwrap().map(|entry| entry.unwrap().path());
        assert_eq!(names.filter(|name| name.to_string_lossy().starts_with(&prefix)).count(), 0);
        assert!(Path::exists(others.path()) && fs::read(others.path()).unwrap().is_empty());
    }
}

#[test]
fn a_server_cannot_read_the_scanners_environment() {
    // Each of the server's ancestors up to the scanner; the count of bytes cannot be redacted.
    let pry = "p=$PPID; for _ in 1 2; do echo \"read $(cat /proc/$p/environ | wc -c)\" >&2; p=$(cut -d' ' -f4 /proc/$p/stat); done";
    for user in User::available() {
        for off in ["", "landlock,seccomp"] {
            let mut stage = Stage::new(user).without(off);
            stage.entry["command"] = "sh".into();
            stage.entry["args"] = serde_json::json!(["-c", pry]);
            let scan = stage.scan("");
            let error = scan.run()["error"].as_str().unwrap();
            assert_eq!(error.matches("read 0").count(), 2, "{user:?} without [{off}]: {error}");
        }
    }
}
