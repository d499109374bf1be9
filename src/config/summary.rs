//! Says whether a server runs with the standard settings, and how it differs if not.

use std::time::Duration;

use clap::ValueEnum;
use serde_json::{Value, json};

use super::{Secrets, ServerPlan};
use crate::checks;
use crate::record::{ConfigSummary, PackId, sha256};

pub(super) const STANDARD_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) fn of(server: &ServerPlan, secrets: &Secrets) -> ConfigSummary {
    let differences = differences(server);
    // How the server is started stays out: that is where a machine's paths and most secrets are.
    let written = &server.written;
    let mut hashed = json!([differences, written["sql_tools"], written["probes"], server.rootless]);
    if let (Some(_), Value::Array(parts)) = (&server.explore, &mut hashed) {
        parts.push(written["explore"].clone());
    }
    hashed.sort_all_objects();
    let text = secrets.redact(&hashed.to_string());
    let hash = sha256(&text).chars().take(16).collect();
    ConfigSummary { standard: differences.is_empty(), hash, standard_diff: differences }
}

pub(super) fn needs_exploration(pack: PackId) -> bool {
    matches!(pack, PackId::Flow | PackId::Upstream)
}

/// The locked settings that do not have their default, sorted so that the order of keys changes nothing.
fn differences(server: &ServerPlan) -> Vec<String> {
    let mut found = Vec::new();
    let mut differs = |key: &str, value: &Value| found.push(format!("{key}: {}", flow(value)));
    let tools = &server.written["tools"];
    if tools["include"].as_array().is_some_and(|patterns| !patterns.contains(&json!("*"))) {
        differs("tools.include", &tools["include"]);
    }
    if !tools["exclude"].is_null() {
        differs("tools.exclude", &tools["exclude"]);
    }
    for (tool, entry) in tools["overrides"].as_object().into_iter().flatten() {
        differs(&format!("tools.overrides.{tool}"), entry);
    }
    for (id, check) in &server.checks {
        if !check.enabled {
            differs(&format!("checks.{id}.enabled"), &json!(false));
        }
        if check.severity.is_some() && check.severity != checks::find(id).map(|info| info.weight) {
            differs(&format!("checks.{id}.severity"), &json!(check.severity));
        }
    }
    if server.timeout_probe != STANDARD_TIMEOUT {
        differs("timeout_probe_sec", &json!(server.timeout_probe.as_secs_f64().to_string()));
    }
    if !server.sandbox.enabled {
        differs("sandbox.enabled", &json!(false));
    }
    let mut could_run =
        PackId::value_variants().iter().filter(|id| server.explore.is_some() || !needs_exploration(**id));
    if let Some(packs) = server.packs.as_ref().filter(|packs| could_run.any(|id| !packs.contains(id))) {
        differs("packs", &json!(packs));
    }
    for (flag, names) in [("--tool", &server.only_tools), ("--check", &server.only_checks)] {
        if !names.is_empty() {
            differs(flag, &json!(names));
        }
    }
    if let Some(budget) = server.timeout_server {
        differs("--timeout-server", &json!(budget.as_secs_f64().to_string()));
    }
    if server.saved_listing.is_some() {
        differs("--catalog", &json!("no server is started"));
    }
    let custom: Vec<_> = server.probes.iter().filter_map(|probe| Some(&probe.check.as_ref()?.id)).collect();
    if !custom.is_empty() {
        differs("custom checks", &json!(custom));
    }
    found.sort();
    found
}

/// For reading, not for parsing: nothing is quoted.
fn flow(value: &Value) -> String {
    let sorted = |mut items: Vec<String>| {
        items.sort();
        items.join(", ")
    };
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => format!("[{}]", sorted(items.iter().map(flow).collect())),
        Value::Object(map) => {
            format!("{{ {} }}", sorted(map.iter().map(|(key, value)| format!("{key}: {}", flow(value))).collect()))
        }
        other => other.to_string(),
    }
}
