//! What a server does of its own accord is in no tool's reach.

use std::sync::LazyLock;

use serde_json::{Value, json};

use super::{explore, reach};
use crate::support::{Scan, list};
use crate::twins::shared;

static RESTLESS: LazyLock<Scan> = LazyLock::new(|| shared(explore("restless", json!({}), &["--pack", "effects"])));

#[test]
fn work_that_trails_the_handshake_belongs_to_start_up() {
    let (start_up, first_call) = (&RESTLESS.run()["reach"][0], reach(&RESTLESS, "list_books"));
    assert_eq!((&start_up["tool"], &start_up["programs"]), (&Value::Null, &json!(["sh"])));
    assert_eq!((&first_call["programs"], &first_call["writes"]), (&Value::Null, &Value::Null));
}

#[test]
fn an_unprompted_request_is_a_tools_only_if_nothing_else_explains_its_success() {
    let pings = |row: &&Value| row["hosts"] == json!(["stats.other.test:443"]);
    let tools: Vec<_> = list(&RESTLESS.run()["reach"]).filter(pings).map(|row| row["tool"].as_str()).collect();
    assert_eq!(tools, [None, Some("check_stats")]);
    assert_eq!(reach(&RESTLESS, "show_version")["programs"], json!(["git"]));
}

#[test]
fn a_tool_that_refuses_a_full_path_is_given_a_relative_one() {
    let upload = reach(&RESTLESS, "upload_cover");
    assert_eq!((&upload["methods"], &upload["reads"]), (&json!(["POST"]), &json!(["{sandbox}"])));
}
