//! For servers on which each flawed tool has a sound twin, whose name ends in `_sound`.

use crate::support::{Scan, list};

/// Each of these tools fails the check, and its twin passes it.
#[track_caller]
pub(crate) fn expect_twins(scan: &Scan, check: &str, flawed: &[&str]) {
    for tool in flawed {
        expect_tool(scan, check, tool, "fail");
        expect_tool(scan, check, &format!("{tool}_sound"), "pass");
    }
}

/// `verdict` is the worst that the check has for the tool.
#[track_caller]
pub(crate) fn expect_tool(scan: &Scan, check: &str, tool: &str, verdict: &str) {
    let mut verdicts = ["fail", "part", "inconclusive", "pass", "na"].into_iter();
    let worst = verdicts.find(|verdict| scan.tools(check, verdict).contains(&tool));
    let evidence: Vec<_> = list(&scan.check(check)["evidence"]).map(|line| format!("{line}\n")).collect();
    assert_eq!(worst, Some(verdict), "{check} on {tool}:\n{}{:?}", evidence.concat(), scan.not_covered(tool));
}

/// No check of any pack has a finding on a sound twin.
#[track_caller]
pub(crate) fn expect_no_false_alarm(scan: &Scan) {
    let checks = list(&scan.run()["packs"]).flat_map(|pack| list(&pack["checks"]));
    let lines = checks.flat_map(|check| list(&check["evidence"]));
    let on_twins: Vec<_> = lines.filter(|line| line["tool"].as_str().is_some_and(|it| it.contains("_sound"))).collect();
    assert!(!on_twins.is_empty(), "{}", scan.log);
    let alarms: Vec<_> = on_twins.iter().filter(|line| line["verdict"] != "pass" && line["verdict"] != "na").collect();
    assert!(alarms.is_empty(), "{}", serde_json::to_string_pretty(&alarms).unwrap());
}

/// For a scan that several tests read from a static. That is never dropped, so the folder is removed now, and the
/// reports in it are added to the log.
pub(crate) fn shared(mut scan: Scan) -> Scan {
    for report in std::fs::read_dir(scan.folder.path().join("out")).into_iter().flatten() {
        scan.log += &std::fs::read_to_string(report.unwrap().path()).unwrap_or_default();
    }
    std::fs::remove_dir_all(scan.folder.path()).unwrap();
    scan
}
