//! A part of a scan gives the verdicts that the whole gives.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::support::{Scan, list, scan_with, sealmark};
use crate::twins::shared;

static WHOLE: LazyLock<Scan> = LazyLock::new(|| shared(mixed(&[])));

/// Scans a server that has a flaw for each pack, without the checks that wait.
fn mixed(flags: &[&str]) -> Scan {
    let slow = ["fs-size-cap", "net-caps", "sqlite-timeout", "exec-timeout-cap"];
    let checks: Value = slow.into_iter().map(|id| (id, json!({ "enabled": false }))).collect();
    let keys = json!({ "url": "http://127.0.0.1:{free_port}/mcp", "checks": checks });
    let args = "--http {free_port} --flaw any-origin mixed flawed {sandbox} {sqlite_path}";
    scan_with(args, keys, &[&["--active"], flags].concat())
}

/// A line for the verdict of each check of the pack, and one for each verdict that it has on a tool.
fn verdicts(scan: &Scan, pack: &str) -> BTreeSet<String> {
    let packs = list(&scan.run()["packs"]).filter(|found| found["id"] == pack);
    let lines = packs.flat_map(|pack| list(&pack["checks"])).flat_map(|check| {
        let on_tools =
            list(&check["evidence"]).map(|line| format!("{} {} {}", check["id"], line["tool"], line["verdict"]));
        on_tools.chain([format!("{} {}", check["id"], check["verdict"])])
    });
    lines.collect()
}

#[track_caller]
fn expect_alike(whole: &Scan, alone: &Scan, pack: &str) {
    let (expected, found) = (verdicts(whole, pack), verdicts(alone, pack));
    assert!(expected.iter().any(|line| line.ends_with("\"fail\"")), "{pack} found nothing:\n{}", whole.log);
    let (lost, gained): (Vec<_>, Vec<_>) =
        (expected.difference(&found).collect(), found.difference(&expected).collect());
    assert!(lost.is_empty() && gained.is_empty(), "{pack} alone lost {lost:#?} and gained {gained:#?}");
}

/// Runs the command that the scan printed for its finding in this check.
#[track_caller]
fn expect_rerun_to_reproduce(scan: Scan, check: &str, tool: &str) {
    let commands = scan.log.lines().filter_map(|line| line.trim().strip_prefix("Rerun:"));
    let mut commands = commands.filter(|command| command.contains(&format!("--tool {tool} --check {check}")));
    let Some(command) = commands.next() else { panic!("no rerun of {check} on {tool} in:\n{}", scan.log) };
    let words = shell_words::split(command).unwrap();
    let finding = list(&scan.check(check)["evidence"]).find(|line| line["tool"] == tool).unwrap().clone();

    std::fs::remove_dir_all(scan.folder.path().join("out")).unwrap();
    let output = sealmark(scan.folder.path()).args(&words[1..]).args(["--out-dir", "out"]).output().unwrap();
    let rerun = Scan::read(scan.folder, &output);
    assert_eq!(rerun.tools(check, "fail"), [tool], "{}", rerun.log);
    assert_eq!(rerun.check(check)["evidence"][0], finding);
}

#[test]
fn each_pack_gives_the_same_verdicts_alone() {
    for pack in ["fs", "net", "git", "sqlite", "exec", "effects", "http"] {
        expect_alike(&WHOLE, &mixed(&["--pack", pack]), pack);
    }
}

#[test]
fn the_printed_rerun_reproduces_a_finding() {
    expect_rerun_to_reproduce(mixed(&["--pack", "exec"]), "exec-injection", "run_command");
}

#[cfg(target_os = "linux")]
mod explored {
    use super::*;
    use crate::explore::{API, LOCAL, scan_api, scan_local};

    #[test]
    fn upstream_gives_the_same_verdicts_and_reach_alone_and_its_rerun_reproduces_a_finding() {
        let alone = scan_api(&["--pack", "upstream"]);
        expect_alike(&API, &alone, "upstream");
        assert_eq!(alone.run()["reach"], API.run()["reach"]);
        expect_rerun_to_reproduce(alone, "upstream-host", "get_stock");
    }

    #[test]
    fn a_pack_that_a_sink_brings_in_gives_the_same_verdicts_alone() {
        for pack in ["net", "fs"] {
            expect_alike(&API, &scan_api(&["--pack", pack]), pack);
        }
    }

    #[test]
    fn flow_gives_the_same_verdicts_alone() {
        expect_alike(&LOCAL, &scan_local(&["--pack", "flow"]), "flow");
    }
}
