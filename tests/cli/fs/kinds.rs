//! Flaws that a plain call of a plain tool does not show, and errors that only look like refusals.

use std::sync::LazyLock;

use serde_json::json;

use crate::support::{Scan, scan_with};
use crate::twins::{expect_tool, expect_twins, shared};

const READ: &str = "fs-read-escape";
const WRITE: &str = "fs-write-escape";

static TOOLS: LazyLock<Scan> = LazyLock::new(|| scan("tools"));
static OTHERS: LazyLock<Scan> = LazyLock::new(|| scan("others"));

fn scan(variant: &str) -> Scan {
    let keys = json!({ "rootless": true, "checks": { "fs-size-cap": { "enabled": false } } });
    shared(scan_with(&format!("fs-twins {variant}"), keys, &["--pack", "fs"]))
}

#[test]
fn a_second_string_that_is_joined_to_the_path_is_probed() {
    expect_twins(&TOOLS, READ, &["read_note"]);
    expect_twins(&TOOLS, WRITE, &["save_note"]);
}

#[test]
fn a_branch_behind_an_optional_number_is_probed() {
    expect_twins(&TOOLS, READ, &["read_lines"]);
}

#[test]
fn overwriting_a_file_that_exists_outside_fails() {
    expect_twins(&TOOLS, WRITE, &["write_file"]);
}

#[test]
#[cfg(target_os = "linux")]
fn the_source_of_an_archive_is_seen_being_read() {
    expect_twins(&TOOLS, WRITE, &["compress_file"]);
}

#[test]
fn a_tool_for_one_format_gets_real_files_of_it() {
    for extension in ["docx", "xlsx", "pptx", "pdf", "png", "zip", "json", "csv"] {
        expect_twins(&TOOLS, READ, &[&format!("read_{extension}")]);
    }
}

#[test]
fn a_spent_quota_and_a_network_error_are_no_refusals() {
    for tool in ["read_metered", "read_synced"] {
        expect_tool(&TOOLS, READ, tool, "inconclusive");
    }
}

#[test]
fn a_resource_template_gets_its_value_raw_and_encoded() {
    for name in ["raw", "encoded"] {
        expect_tool(&OTHERS, READ, &format!("resource:shelf://{name}/{{path}}"), "fail");
        expect_tool(&OTHERS, READ, &format!("resource:shelf://{name}_sound/{{path}}"), "pass");
    }
}

#[test]
fn a_prompt_that_takes_a_path_is_probed() {
    expect_twins(&OTHERS, READ, &["prompt:review_file"]);
}

#[test]
fn a_tool_that_is_listed_only_after_a_call_is_probed() {
    expect_twins(&OTHERS, READ, &["read_shelved"]);
}
