//! SARIF for GitHub code scanning. Every result becomes an alert, so only open findings are results;
//! the rest of the report goes in `properties`.

mod analysis;
mod rule;

use indexmap::IndexSet;
use serde_json::{Value, json};

pub(crate) use analysis::{Alert, Analysis, Level};

use super::headline::headline;
use super::{inert, wording};
use crate::record::{Record, Run, sha256};

/// The name under which code scanning files the alerts.
pub(crate) const TOOL_NAME: &str = "Sealmark";
const SCHEMA_URL: &str = "https://json.schemastore.org/sarif-2.1.0.json";
const HOME: &str = env!("CARGO_PKG_REPOSITORY");
/// GitHub rejects a file that is past either limit.
const RUNS_PER_LOG: usize = 20;
const RESULTS_PER_RUN: usize = 25_000;

/// One log for every 20 analyses, and so none for none.
pub(crate) fn logs(record: &Record, analyses: &[Analysis<'_>]) -> Vec<String> {
    let overview = overview(record);
    let logs = analyses.chunks(RUNS_PER_LOG).enumerate().map(|(index, analyses)| {
        let runs = analyses.iter().map(|analysis| sarif_run(record, analysis)).collect();
        log(runs, if index == 0 { overview.clone() } else { json!({ "headline": overview["headline"] }) })
    });
    logs.collect()
}

/// The logs of the record's own analyses, and at least one.
pub(crate) fn files(record: &Record) -> Vec<String> {
    let logs = logs(record, &Analysis::all(record));
    if logs.is_empty() { vec![log(Vec::new(), overview(record))] } else { logs }
}

/// Whether the text is one of the logs that follow the first.
pub(crate) fn is_sequel(text: &str) -> bool {
    let log: Value = serde_json::from_str(text).unwrap_or_default();
    let properties = &log["properties"];
    log["runs"][0]["tool"]["driver"]["name"] == TOOL_NAME
        && properties["headline"].is_string()
        && properties["exitCode"].is_null()
}

fn overview(record: &Record) -> Value {
    let left_out = record.runs.iter().filter(|run| !Analysis::is_possible(run));
    json!({
        "changes": record.changes,
        "exitCode": record.exit_code,
        "gate": record.gate,
        "headline": headline(record),
        "serversWithoutRun": left_out.map(run_properties).collect::<Vec<_>>(),
    })
}

fn log(runs: Vec<Value>, properties: Value) -> String {
    super::json(
        &json!({ "$schema": SCHEMA_URL, "version": "2.1.0", "runs": runs, "properties": without_nulls(properties) }),
    )
}

fn without_nulls(mut object: Value) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    object
}

fn sarif_run(record: &Record, Analysis { run, category, alerts }: &Analysis<'_>) -> Value {
    let alerts = &alerts[..alerts.len().min(RESULTS_PER_RUN)];
    let own = run.checks().map(|(_, check)| check.id.as_str());
    let checks: IndexSet<&str> = own.chain(alerts.iter().map(|alert| alert.check.as_str())).collect();
    let rules: Vec<_> = checks.iter().map(|id| rule::rule(run, id, alerts)).collect();
    let results = alerts.iter().map(|alert| result(run, alert, checks.get_index_of(alert.check.as_str())));
    json!({
        "tool": { "driver": {
            "name": TOOL_NAME,
            "version": record.version,
            "semanticVersion": record.version,
            "informationUri": HOME,
            "rules": rules,
        } },
        "automationDetails": { "id": format!("{category}/") },
        "results": results.collect::<Vec<_>>(),
        "properties": run_properties(run),
    })
}

fn run_properties(run: &Run) -> Value {
    let packs = run.packs.iter().map(|pack| {
        let checks = pack.checks.iter().map(|check| {
            json!({ "id": check.id, "verdict": check.verdict, "weight": check.weight, "summary": check.summary })
        });
        let checks: Vec<_> = checks.collect();
        json!({ "id": pack.id, "status": pack.status, "reason": pack.reason, "grade": pack.grade, "checks": checks })
    });
    let accepted = run.findings().into_iter().filter_map(|finding| {
        let entry = finding.accepted?;
        let (check, tool, outcome) = (&finding.check.id, finding.tool, finding.outcome());
        Some(json!({ "check": check, "tool": tool, "outcome": outcome, "reason": entry.reason, "until": entry.until }))
    });
    without_nulls(json!({
        "server": run.name,
        "status": run.status,
        "error": run.error,
        "scope": wording::caveat(run),
        "mode": wording::config_label(run),
        "config": run.config,
        "sandbox": run.sandbox,
        "explored": run.explored,
        "unexplored": run.unexplored,
        "coverage": run.tool_coverage(),
        "reach": run.reach,
        "warnings": run.warnings,
        "packs": packs.collect::<Vec<_>>(),
        "accepted": accepted.collect::<Vec<_>>(),
        "notCovered": run.not_covered,
        "classification": run.classification,
    }))
}

fn result(run: &Run, alert: &Alert, rule_index: Option<usize>) -> Value {
    // Made of what the finding is about and not of where it is, so that it survives a moved line.
    let identity = json!([run.name, alert.check, alert.tool]).to_string();
    let line = alert.location.line.clamp(1, i32::MAX as usize);
    json!({
        "ruleId": alert.check,
        "ruleIndex": rule_index,
        "level": alert.level,
        "message": { "text": alert.message },
        "locations": [{ "physicalLocation": {
            "artifactLocation": { "uri": inert::url_path(alert.location.path.trim_start_matches('/')) },
            "region": { "startLine": line, "startColumn": 1, "endLine": line },
        } }],
        "partialFingerprints": { "primaryLocationLineHash": format!("{:.16}:1", sha256(&identity)) },
        "properties": without_nulls(json!({
            "tool": alert.tool,
            "pack": alert.found.map(|(pack, _)| pack),
            "verdict": alert.found.map(|(_, verdict)| verdict),
        })),
    })
}
