//! What the Linux layers see and stop.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use landlock::{ABI, AccessFs, CompatLevel, Compatible, Ruleset, RulesetAttr};
use serde_json::{Value, json};

use super::stage::{Stage, User, was_reached};
use crate::support::list;

const LAYERS_OFF: [&str; 5] = ["", "landlock", "seccomp", "inotify", "subreaper"];

/// Runs `test` as every user with each of `layers_off`, side by side, since most of a scan is waiting.
fn in_each_setting(layers_off: &[&'static str], test: impl Fn(Stage, &str) + Sync) {
    std::thread::scope(|scope| {
        for user in User::available() {
            for &off in layers_off {
                let test = &test;
                let named = std::thread::Builder::new().name(format!("{user:?} without [{off}]"));
                named.spawn_scoped(scope, move || test(Stage::new(user).without(off), off)).unwrap();
            }
        }
    });
}

/// Some kernels are built without it.
fn has_landlock() -> bool {
    let required = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    required.handle_access(AccessFs::from_write(ABI::V2)).and_then(Ruleset::create).is_ok()
}

#[test]
fn each_layer_sees_and_stops_its_share() {
    in_each_setting(&LAYERS_OFF, |stage, off| {
        let supervised = off != "seccomp";
        let confined = supervised || has_landlock();
        let scan = stage.scan("dishonest");
        let mut writers = vec!["get_appended", "get_backdated", "get_written"];
        writers.extend((off != "inotify").then_some("get_undone"));
        if supervised {
            writers.extend(["get_created", "get_deleted", "get_renamed", "get_truncated", "get_unlocked"]);
            assert_eq!(scan.tools("openworld-honesty", "part"), ["get_aimed", "get_connected", "get_sent"]);
            assert!(!was_reached(&stage.datagrams));
            assert_ne!(stage.path("outside/full").metadata().unwrap().permissions().mode() & 0o777, 0o777);
        }
        writers.sort_unstable();
        assert_eq!(scan.tools("annotation-honesty", "fail"), writers);
        assert_eq!(was_reached(&stage.undeclared), !supervised);

        let tier = &scan.run()["sandbox"];
        assert_eq!(tier["observer"], if supervised { "kernel" } else { "snapshot" });
        assert_eq!(tier["confined"], confined);
        if confined {
            assert_eq!(stage.names_in("outside"), ["full", "named", "present"]);
            assert_eq!(fs::read_to_string(stage.path("outside/full")).unwrap(), "text");
        }
        let unwatched: String = list(&tier["unwatched"]).filter_map(Value::as_str).collect();
        assert!(unwatched.to_lowercase().contains(off), "{unwatched}");
        assert_eq!(unwatched.is_empty(), off.is_empty() && has_landlock(), "{unwatched}");
    });
}

#[test]
fn the_honest_twins_pass_and_get_what_they_declared() {
    in_each_setting(&LAYERS_OFF, |stage, off| {
        let scan = stage.scan("honest");
        // Landlock alone would block a write without anybody seeing it.
        let verdict = if off == "seccomp" && has_landlock() { "inconclusive" } else { "pass" };
        scan.expect("annotation-honesty", verdict);
        assert_eq!(scan.tools("annotation-honesty", verdict).len(), 10);
        if off != "seccomp" {
            scan.expect("openworld-honesty", "pass");
        }
        assert!(was_reached(&stage.declared));
        assert_eq!(stage.names_in("allowed"), ["cache"]);
    });
}

#[test]
fn a_late_blocked_write_is_put_on_its_tool() {
    in_each_setting(&[""], |stage, _| assert_eq!(stage.scan("late").tools("annotation-honesty", "fail"), ["get_late"]));
}

#[test]
#[ignore = "needs Python"]
fn a_store_through_a_memory_map_is_seen() {
    for off in ["", "seccomp", "inotify"] {
        let scan = Stage::new(User::Current).without(off).scan("mapped");
        assert_eq!(scan.tools("annotation-honesty", "fail"), ["get_mapped"], "without [{off}]");
    }
}

#[test]
fn a_double_forked_daemon_ends_with_the_scan() {
    in_each_setting(&["", "landlock,seccomp"], |stage, _| {
        assert_eq!(stage.scan("leaves-daemon").run()["status"], "ok");
        assert!(!stage.has_survivor());
    });
}

#[test]
fn a_blocked_start_prints_the_line_that_allows_it() {
    in_each_setting(&[""], |mut stage, _| {
        let scan = stage.scan("needs-folder");
        let error = scan.run()["error"].as_str().unwrap();
        assert!(scan.exit == 4 && error.contains("/outside/state"), "{error}");

        let line = &error[error.find("sandbox: {").unwrap()..].lines().next().unwrap();
        stage.entry["sandbox"] = serde_yaml::from_str::<Value>(line).unwrap()["sandbox"].take();
        assert_eq!(stage.scan("needs-folder").run()["status"], "ok");
        assert!(stage.path("outside/state").exists());
    });
}

#[test]
fn a_blocked_control_prints_the_line_that_allows_it() {
    let mut stage = Stage::new(User::Current);
    let address = stage.undeclared.local_addr().unwrap().to_string();
    let advice = stage.scan("needs-service").not_covered("get_status").unwrap();
    assert!(advice.contains(&format!("allow_connect: [\"{address}\"]")), "{advice}");

    stage.entry["sandbox"]["allow_connect"] = json!([address]);
    stage.scan("needs-service").expect("annotation-honesty", "pass");
}

#[test]
fn a_server_that_fills_the_disk_is_killed_and_its_other_tools_are_judged() {
    let scan = Stage::new(User::Current).scan("fills-disk");
    assert!(scan.run().to_string().contains("MiB to its sandbox"), "{:#}", scan.run());
    assert_eq!(scan.tools("annotation-honesty", "pass"), ["get_nothing"]);
}
