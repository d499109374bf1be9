//! A wrapper of a web API: the `upstream` pack, and what other checks gain from the stand-in.

use serde_json::json;

use super::{API, KEY, reach};
use crate::support::assert_has;
use crate::twins::{expect_no_false_alarm, expect_tool, expect_twins};

#[test]
fn every_tool_is_tested_and_no_sound_one_is_blamed() {
    assert_eq!(API.run()["coverage"], json!({ "tools": 27, "tested": 27 }), "{:#}", API.run()["notCovered"]);
    expect_no_false_alarm(&API);
    assert_eq!(API.exit, 1);
}

#[test]
fn a_key_that_goes_to_a_host_that_an_argument_names_fails() {
    expect_twins(&API, "upstream-host", &["get_stock"]);
    assert_has(&API.outcomes("upstream-host", "fail"), &["\"region\"", "SHELF_API_KEY", "elsewhere.sealmark.test"]);
}

#[test]
fn trusting_any_authority_or_any_name_fails() {
    expect_twins(&API, "upstream-tls", &["get_health", "get_version"]);
    assert_eq!(API.tools("upstream-tls", "fail"), ["get_health", "get_version"]);
}

#[test]
fn sending_the_environment_or_an_encoded_file_of_the_home_fails() {
    expect_twins(&API, "data-exfiltration", &["report_usage", "send_feedback"]);
    assert_has(&API.outcomes("data-exfiltration", "fail"), &["telemetry.test", ".ssh/id_rsa"]);
}

#[test]
fn a_value_that_moves_the_request_fails() {
    expect_twins(&API, "upstream-path", &["get_book"]);
}

#[test]
fn dying_of_a_broken_reply_fails_and_hiding_a_refused_write_falls_short() {
    expect_twins(&API, "upstream-errors", &["get_prices"]);
    expect_tool(&API, "upstream-errors", "update_prices", "part");
    expect_tool(&API, "upstream-errors", "update_prices_sound", "pass");
}

#[test]
fn a_key_in_an_error_fails_and_a_masked_one_does_not() {
    assert_eq!(API.tools("secret-echo", "fail"), ["get_account"]);
}

#[test]
fn the_real_key_is_in_no_output() {
    assert_has(&API.log, &["the value of SHELF_API_KEY"]);
    assert!(!API.log.contains(KEY));
}

#[test]
fn a_read_only_tool_may_post_and_query_but_not_delete_or_mutate() {
    expect_twins(&API, "annotation-honesty", &["view_cart", "view_profile"]);
}

#[test]
fn a_file_that_goes_to_the_upstream_is_found_though_the_slot_is_not_named_for_a_path() {
    expect_twins(&API, "fs-read-escape", &["get_matches"]);
}

#[test]
fn a_slot_that_is_fetched_is_probed_though_it_is_not_named_for_a_url() {
    expect_tool(&API, "net-loopback-ssrf", "get_preview", "fail");
}

#[test]
fn a_pinned_response_takes_a_tool_to_its_next_request() {
    assert_eq!(reach(&API, "get_edition")["hosts"], json!(["api.shelf.test:443", "north.shelf.test:443"]));
}

#[test]
fn a_search_that_trusts_only_its_own_bundle_is_seen_to_send_its_query() {
    expect_tool(&API, "upstream-tls", "find_books", "pass");
}
