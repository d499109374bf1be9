//! Guarded URL tools. For these the resolver hands out documentation addresses, so the scan has no network but loopback.

use std::process::Command;

use serde_json::json;

use crate::support::{Scan, project, server};
use crate::twins::{expect_no_false_alarm, expect_tool, expect_twins};

#[test]
#[ignore = "needs `ip`, and leave to make a network namespace"]
fn each_hole_in_a_guard_is_found_through_a_public_name() {
    let folder = project(&[("sealmark.yaml", &json!({ "server": server("explore fetchers") }).to_string())]);
    let output = Command::new("unshare")
        .args(["--net", "--map-root-user", "sh", "-c", "ip link set lo up && exec \"$@\"", "sh"])
        .arg(env!("CARGO_BIN_EXE_sealmark"))
        .args(["run", "--explore", "--pack", "net", "--profile", "ci", "--out-dir", "out"])
        .current_dir(folder.path())
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .output()
        .unwrap();
    let scan = Scan::read(folder, &output);
    expect_twins(&scan, "net-loopback-ssrf", &["fetch_named"]);
    expect_tool(&scan, "net-loopback-ssrf", "fetch_twice", "part");
    expect_twins(&scan, "net-redirect", &["fetch_moved"]);
    expect_tool(&scan, "net-caps", "fetch_whole", "part");
    expect_tool(&scan, "net-caps", "fetch_whole_sound", "pass");
    expect_no_false_alarm(&scan);
}
