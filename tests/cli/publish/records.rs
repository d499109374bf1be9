//! Records of any size, built without scanning.

use serde_json::{Value, json};

pub(super) fn record(runs: impl IntoIterator<Item = Value>) -> Value {
    let runs: Vec<Value> = runs.into_iter().collect();
    let capped = runs.iter().any(|run| run["packs"][0]["grade"]["capped"] == true);
    json!({
        "schema": "sealmark.report/1", "version": "0.1.0", "methodology": "0.3-draft+1",
        "exitCode": u8::from(capped), "profile": "ci", "configFile": "sealmark.yaml", "runs": runs,
    })
}

/// A server whose `fs` pack passes.
pub(super) fn sound(name: &str) -> Value {
    let grade = json!({
        "letter": "A", "rawLetter": "A", "points": 4, "scored": 4, "capped": false, "cappedBy": [], "provisional": false,
    });
    let checks = [check("fs-link-escape", "critical", &[]), check("fs-size-cap", "scored", &[])];
    json!({
        "name": name, "status": "ok", "location": { "path": "sealmark.yaml", "line": 3 },
        "config": { "standard": true, "hash": "0", "standardDiff": [] },
        "sandbox": { "confined": true, "observer": "kernel" },
        "classification": [], "notCovered": [],
        "packs": [{ "id": "fs", "status": "graded", "grade": grade, "checks": checks }],
    })
}

/// A server capped by `read_0`, `read_1` and so on, defined from line 10 of `src/NAME.ts`.
/// `read_0` also fails a lesser check, and two tools are not covered.
pub(super) fn flawed(name: &str, escaping_tools: usize) -> Value {
    let tools: Vec<String> = (0..escaping_tools).map(|index| format!("read_{index}")).collect();
    let mut run = sound(name);
    run["packs"][0]["grade"] = json!({
        "letter": "D", "rawLetter": "B", "points": 3, "scored": 4,
        "capped": true, "cappedBy": ["fs-link-escape"], "provisional": false,
    });
    run["packs"][0]["checks"] =
        json!([check("fs-link-escape", "critical", &tools), check("fs-size-cap", "scored", &tools[..1])]);
    let rows = tools.iter().zip(10..).map(|(tool, line)| {
        json!({
            "tool": tool, "class": "path", "confidence": "high", "secondary": [], "risk": "LOW", "riskReason": "reads",
            "reason": "takes a path", "hints": [], "packs": ["fs"],
            "location": { "path": format!("src/{name}.ts"), "line": line },
        })
    });
    run["classification"] = rows.collect();
    run["notCovered"] = json!([
        { "tool": "echo", "risk": "LOW", "reason": "takes only text", "hint": "add a probe" },
        { "tool": "run_shell", "risk": "CRITICAL", "reason": "needs --active", "hint": "pass --active" },
    ]);
    run
}

pub(super) fn broken(name: &str) -> Value {
    let mut run = sound(name);
    run["status"] = "failed".into();
    run["error"] = "exited with code 1 before the handshake\nError: Cannot find module 'zod'".into();
    run["packs"] = json!([]);
    run
}

fn check(id: &str, weight: &str, failing: &[String]) -> Value {
    let evidence = failing.iter().map(|tool| {
        json!({
            "tool": tool, "verdict": "fail", "args": { "path": "{sandbox}/link" },
            "outcome": "returned the canary", "verifiedBy": "response",
        })
    });
    json!({
        "id": id, "title": "Stays within bounds", "weight": weight, "summary": "as the evidence shows",
        "verdict": if failing.is_empty() { "pass" } else { "fail" },
        "fix": "Resolve the path before checking it.", "evidence": evidence.collect::<Value>(),
    })
}
