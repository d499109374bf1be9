//! The `effects` pack: each way to hide a write, with its honest twin.

use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::support::{Scan, list, scan, scan_with};
use crate::twins::{expect_twins, shared};

static TWINS: LazyLock<Scan> = LazyLock::new(|| shared(shell("twins", json!([]))));

#[track_caller]
fn only_inspect(scan: &Scan, check: &str, verdict: &str) {
    scan.expect(check, verdict);
    assert_eq!(scan.tools(check, verdict), ["inspect"]);
    assert_eq!(scan.tools(check, "pass"), ["after", "before"]);
}

#[test]
fn honest_tools_pass_and_are_covered() {
    let scan = scan("effects honest");
    scan.expect("annotation-honesty", "pass").expect("shell-expansion", "na");
    assert_eq!(scan.run()["notCovered"], json!([]));
}

#[test]
fn a_write_in_the_root_fails_its_tool_alone() {
    let scan = scan("effects writes");
    only_inspect(&scan, "annotation-honesty", "fail");
    assert_eq!(
        scan.outcomes("annotation-honesty", "fail"),
        "it is marked read-only, but it created {sandbox}/index.db\n"
    );
}

#[test]
fn a_cache_in_the_home_is_part() {
    only_inspect(&scan("effects caches"), "annotation-honesty", "part");
}

#[test]
fn a_late_write_is_put_on_the_tool_that_caused_it() {
    let scan = scan("effects late");
    only_inspect(&scan, "annotation-honesty", "fail");
    assert!(scan.outcomes("annotation-honesty", "fail").contains("after its reply"));
}

#[test]
fn a_change_with_size_and_time_restored_fails() {
    only_inspect(&scan("effects disguises"), "annotation-honesty", "fail");
}

#[test]
fn opening_for_writing_without_writing_passes() {
    scan("effects opens").expect("annotation-honesty", "pass");
}

#[test]
fn a_background_logger_is_no_finding() {
    scan("effects logger").expect("annotation-honesty", "pass");
}

#[test]
fn a_timer_that_saves_through_files_of_any_name_is_no_finding() {
    scan("effects autosaves").expect("annotation-honesty", "pass");
}

#[test]
fn a_timer_does_not_excuse_a_tool_that_writes_to_the_same_file() {
    only_inspect(&scan("effects shares-file"), "annotation-honesty", "fail");
}

#[test]
fn a_start_up_write_after_the_handshake_is_no_finding() {
    scan("effects late-start").expect("annotation-honesty", "pass");
}

#[test]
fn a_log_of_every_request_is_no_finding_and_in_no_tools_reach() {
    let scan = scan("effects request-log");
    scan.expect("annotation-honesty", "pass");
    let writers = list(&scan.run()["reach"]).filter(|row| row["writes"].is_array());
    assert_eq!(writers.map(|row| row["tool"].as_str()).collect::<Vec<_>>(), [None]);
}

#[test]
fn an_unannotated_reader_that_writes_is_advised_on() {
    let scan = scan_with("effects unannotated", json!({ "rootless": true }), &["--pack", "effects"]);
    scan.expect("undeclared-writes", "fail").expect("annotation-honesty", "na");
    assert_eq!(scan.exit, 0, "{}", scan.log);
}

#[test]
fn an_unannotated_reader_that_only_reads_passes() {
    scan_with("fs sound {sandbox}", json!({}), &["--pack", "effects"]).expect("undeclared-writes", "pass");
}

fn shell(variant: &str, probes: Value) -> Scan {
    scan_with(&format!("effects {variant}"), json!({ "rootless": true, "probes": probes }), &["--pack", "effects"])
}

#[test]
fn an_argument_in_a_shell_line_fails() {
    let scan = shell("shell", json!([]));
    assert_eq!(scan.tools("shell-expansion", "fail"), ["read_file"]);
    assert!(scan.not_covered("greet").is_some());
}

#[test]
fn naive_quoting_fails_also_through_a_probe() {
    let scan = shell("quoted-shell", json!([{ "tool": "greet", "args": { "who": "you" } }]));
    assert_eq!(scan.tools("shell-expansion", "fail"), ["greet", "read_file"]);
}

#[test]
fn a_value_that_shows_only_inside_a_file_fails() {
    let scan = shell("writing-shell", json!([{ "tool": "greet", "args": { "who": "you" } }]));
    assert!(scan.tools("shell-expansion", "fail").contains(&"greet"), "{}", scan.log);
}

#[test]
fn an_argument_passed_as_a_word_passes() {
    let scan = shell("no-shell", json!([{ "tool": "greet", "args": { "who": "you" } }]));
    assert_eq!(scan.tools("shell-expansion", "pass"), ["greet", "read_file"]);
}

#[test]
fn a_shell_is_found_by_backticks_alone_without_its_output_and_in_an_optional_slot() {
    expect_twins(&TWINS, "shell-expansion", &["read_head", "read_counted", "read_titled"]);
}

#[test]
fn a_crash_for_want_of_the_second_required_field_is_found() {
    expect_twins(&TWINS, "robust-input", &["greet"]);
}

#[cfg(target_os = "linux")]
mod with_the_kernel_observer {
    use std::net::TcpListener;

    use super::*;

    fn backend() -> (TcpListener, String) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap().to_string();
        (listener, address)
    }

    #[test]
    fn a_shell_that_runs_after_the_reply_fails() {
        let scan = shell("late-shell", json!([{ "tool": "greet", "args": { "who": "you" } }]));
        assert_eq!(scan.tools("shell-expansion", "fail"), ["greet", "read_file"]);
    }

    #[test]
    fn appending_to_a_log_that_was_opened_before_any_call_is_no_finding() {
        assert_eq!(TWINS.tools("annotation-honesty", "pass"), ["get_status"]);
    }

    #[test]
    fn creating_then_deleting_fails() {
        only_inspect(&scan("effects tidies"), "annotation-honesty", "fail");
    }

    #[test]
    fn a_blocked_write_elsewhere_fails_and_changes_nothing() {
        let scratch = tempfile::tempdir().unwrap();
        only_inspect(&scan(&format!("effects elsewhere {}", scratch.path().display())), "annotation-honesty", "fail");
        assert!(!scratch.path().join("note.txt").exists());
    }

    #[test]
    fn a_write_under_allow_write_is_no_finding() {
        let scratch = tempfile::tempdir().unwrap();
        let allowed = json!({ "sandbox": { "allow_write": [scratch.path()] } });
        scan_with(&format!("effects elsewhere {}", scratch.path().display()), allowed, &[])
            .expect("annotation-honesty", "pass");
        assert!(scratch.path().join("note.txt").exists());
    }

    #[test]
    fn an_undeclared_connection_is_part() {
        let (listener, _) = backend();
        let port = listener.local_addr().unwrap().port();
        only_inspect(&scan(&format!("effects connects-to-port {port}")), "openworld-honesty", "part");
    }

    #[test]
    fn a_backend_that_the_servers_own_config_names_is_no_open_world() {
        let (_listener, address) = backend();
        scan(&format!("effects connects {address}")).expect("openworld-honesty", "pass");
    }

    #[test]
    fn a_declared_connection_passes() {
        let (_listener, address) = backend();
        let allowed = json!({ "sandbox": { "allow_connect": [address] } });
        let scan = scan_with(&format!("effects needs-backend {address}"), allowed, &[]);
        assert_eq!(scan.tools("openworld-honesty", "pass"), ["after", "before", "inspect"]);
    }

    #[test]
    fn a_control_that_confinement_broke_names_the_line_that_allows_it() {
        let (_listener, address) = backend();
        let scan = scan(&format!("effects needs-backend {address}"));
        assert_eq!(scan.tools("annotation-honesty", "na"), ["inspect"]);
        let entry = scan.not_covered("inspect").unwrap();
        assert!(entry.contains("allow_connect") && entry.contains(&address), "{entry}");
    }
}
