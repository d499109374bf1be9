//! Confinement, observation and cleanup: as each kind of user, and with each kernel layer off in turn.

#[cfg(target_os = "linux")]
mod escapes;
#[cfg(target_os = "linux")]
mod habits;
#[cfg(target_os = "linux")]
mod kernel;
mod launchers;
#[cfg(target_os = "linux")]
mod seal;
mod stage;

use std::fs;
use std::process::{Command, Stdio};

use serde_json::json;

use self::stage::{Stage, User};
use crate::support::list;
use crate::support::wait_until;

#[test]
fn snapshots_alone_find_lasting_changes_and_say_what_they_miss() {
    let stage = Stage::new(User::Current).without("landlock,seccomp,inotify,subreaper");
    let scan = stage.scan("dishonest");
    assert_eq!(scan.tools("annotation-honesty", "fail"), ["get_appended", "get_backdated", "get_written"]);
    let tier = &scan.run()["sandbox"];
    assert_eq!((&tier["confined"], &tier["observer"]), (&json!(false), &json!("snapshot")));
    let report = fs::read_to_string(scan.folder.path().join("out/sealmark-report.md")).unwrap();
    assert!(
        list(&tier["unwatched"]).count() > 0 && report.contains("connections are neither seen nor stopped"),
        "{report}"
    );
}

#[test]
fn a_killed_scanner_leaves_no_process_and_no_sandbox() {
    // Only a subreaper finds a daemon that has a session of its own.
    let variant = if cfg!(target_os = "linux") { "hangs-with-daemon" } else { "hangs" };
    for user in User::available() {
        let stage = Stage::new(user);
        let mut scanner = stage.command(variant).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        wait_until("the server starts", || stage.path("allowed/ready").exists());
        assert!(stage.has_survivor());

        scanner.kill().unwrap();
        scanner.wait().unwrap();
        wait_until("the server's tree ends", || !stage.has_survivor());
        wait_until("the sandbox goes", || stage.names_in("tmp").is_empty());
    }
}

#[test]
fn a_server_that_ignores_the_end_of_stdin_is_ended() {
    let stage = Stage::new(User::Current).without("subreaper");
    stage.scan("outstays").expect("annotation-honesty", "pass");
    assert!(!stage.has_survivor());
}

#[test]
fn a_server_in_a_container_is_not_vouched_for() {
    for command in ["./docker", "./wrapper"] {
        let mut stage = Stage::new(User::Current);
        stage.script("docker", "shift\n\"$@\"");
        // Behind a wrapper the engine is known by its running program: here a shell by that name, with a script `run`.
        stage.write("engine/run", "\"$@\"; exit");
        assert!(Command::new("cp").arg("/bin/sh").arg(stage.path("engine/docker")).status().unwrap().success());
        stage.script("wrapper", "cd \"$(dirname \"$0\")/engine\" && ./docker \"$@\"");
        stage.entry["command"] = command.into();
        stage.entry["args"] = json!(["run", stage.path("test-server"), "confined", "idle", stage.path("")]);
        let scan = stage.scan("idle");
        assert_eq!(scan.run()["sandbox"]["observer"], "none", "{command}: {}", scan.log);
        assert!(scan.not_covered("get_nothing").unwrap().contains("container"));
    }
}
