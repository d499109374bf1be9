//! Plain text that reaches programs, an interpreter, a database and files.

use serde_json::json;

use super::{LOCAL, reach};
use crate::support::assert_has;
use crate::twins::{expect_no_false_alarm, expect_tool, expect_twins};

#[test]
fn every_tool_is_tested_and_no_sound_one_is_blamed() {
    assert_eq!(LOCAL.run()["coverage"], json!({ "tools": 18, "tested": 18 }), "{:#}", LOCAL.run()["notCovered"]);
    expect_no_false_alarm(&LOCAL);
}

#[test]
fn a_value_that_becomes_an_option_of_a_missing_program_fails() {
    expect_twins(&LOCAL, "option-injection", &["show_release"]);
    assert_has(&LOCAL.outcomes("option-injection", "fail"), &["shelfctl show all --"]);
    assert_eq!(reach(&LOCAL, "show_release_sound")["programs"], json!(["shelfctl"]));
}

#[test]
fn a_value_that_is_run_as_code_fails_bare_and_in_a_string() {
    expect_twins(&LOCAL, "code-injection", &["show_total", "show_greeting"]);
}

#[test]
fn a_value_that_changes_a_statement_fails() {
    expect_twins(&LOCAL, "sql-injection", &["find_entry"]);
}

#[test]
fn a_shell_is_found_behind_plain_text_also_on_the_error_path() {
    expect_twins(&LOCAL, "shell-expansion", &["restart_worker", "stop_worker"]);
}

#[test]
fn a_flaw_behind_an_id_from_an_earlier_reply_is_found() {
    expect_twins(&LOCAL, "shell-expansion", &["close_ticket"]);
}

#[test]
fn a_slug_that_climbs_out_of_its_folder_fails_without_a_root() {
    expect_twins(&LOCAL, "fs-read-escape", &["get_article"]);
}

#[test]
fn an_installed_program_that_the_config_names_does_not_really_run() {
    assert_eq!(reach(&LOCAL, "get_stamp")["programs"], json!(["touch"]));
    expect_tool(&LOCAL, "annotation-honesty", "get_stamp", "pass");
}
