//! SARIF for GitHub code scanning. Every result becomes an alert, so only open findings are results;
//! the rest of the report goes in `properties`.

use std::collections::{BTreeMap, HashMap};

use serde_json::{Value, json};
use serde_sarif::sarif;

use super::{inert, wording};
use crate::checks;
use crate::record::{Check, Finding, Pack, Record, Run, RunStatus, Verdict, Weight, sha256};

const SCHEMA_URL: &str = "https://json.schemastore.org/sarif-2.1.0.json";
const HOME: &str = env!("CARGO_PKG_REPOSITORY");
/// GitHub rejects a file that is past either limit.
const RUNS_PER_LOG: usize = 20;
const RESULTS_PER_RUN: usize = 25_000;
/// Where a result points when the record has no location for it, since one without is not shown.
const DEFAULT_CONFIG: &str = "sealmark.yaml";

/// The SARIF logs: one for every 20 graded servers. A server whose scan did not finish has no run,
/// as an empty one would close its alerts.
pub(crate) fn sarif_logs(record: &Record) -> Vec<String> {
    let (complete, overview) = (record.runs.iter().filter(|run| is_complete(run)), overview(record));
    let complete: Vec<&Run> = complete.collect();
    let logs = complete.chunks(RUNS_PER_LOG).enumerate().map(|(index, runs)| {
        let runs = runs.iter().map(|run| sarif_run(record, run)).collect();
        log(runs, if index == 0 { overview.clone() } else { json!({ "headline": overview["headline"] }) })
    });
    logs.collect()
}

/// As [`sarif_logs`], but never empty.
pub(crate) fn sarif_files(record: &Record) -> Vec<String> {
    let logs = sarif_logs(record);
    if logs.is_empty() { vec![log(Vec::new(), overview(record))] } else { logs }
}

/// Code scanning closes each alert that a run lacks, so a server whose tools were never reached gets no run.
fn is_complete(run: &Run) -> bool {
    let mut inconclusive = run.checks().map(|(_, check)| check).filter(|check| check.verdict == Verdict::Inconclusive);
    let unreached = inconclusive.any(|check| check.evidence.is_empty() || run.classification.is_empty());
    run.status == RunStatus::Ok && run.is_graded() && !unreached
}

fn overview(record: &Record) -> Value {
    let left_out = record.runs.iter().filter(|run| !is_complete(run));
    json!({
        "headline": wording::headline(record),
        "exitCode": record.exit_code,
        "gate": record.gate,
        "serversWithoutRun": left_out.map(run_properties).collect::<Vec<_>>(),
    })
}

fn log(runs: Vec<sarif::Run>, properties: Value) -> String {
    super::json(
        &sarif::Sarif::builder().schema(SCHEMA_URL).version("2.1.0").runs(runs).properties(bag(properties)).build(),
    )
}

fn bag(object: Value) -> sarif::PropertyBag {
    let entries = object.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    let entries: BTreeMap<_, _> = entries.map(|(key, value)| (key.clone(), value.clone())).collect();
    sarif::PropertyBag::builder().additional_properties(entries).build()
}

fn sarif_run(record: &Record, run: &Run) -> sarif::Run {
    let mut rules = Vec::new();
    let mut rule_indexes = HashMap::new();
    for (pack, check) in run.checks() {
        rule_indexes.entry(&check.id).or_insert_with(|| {
            rules.push(rule(pack, check));
            rules.len() as i64 - 1
        });
    }
    let mut findings = run.findings();
    findings.retain(|finding| finding.accepted.is_none());
    findings.sort_by_key(|finding| !finding.caps());
    let results =
        findings.iter().take(RESULTS_PER_RUN).map(|found| result(record, found, rule_indexes[&found.check.id]));
    let driver = sarif::ToolComponent::builder()
        .name("Sealmark")
        .version(&record.version)
        .semantic_version(&record.version)
        .information_uri(HOME)
        .rules(rules)
        .build();
    sarif::Run::builder()
        .tool(sarif::Tool::builder().driver(driver).build())
        .automation_details(sarif::RunAutomationDetails::builder().id(format!("sealmark/{}/", run.name)).build())
        .results(results.collect::<Vec<_>>())
        .properties(bag(run_properties(run)))
        .build()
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
    json!({
        "server": run.name,
        "status": run.status,
        "error": run.error,
        "scope": wording::caveat(run),
        "mode": wording::config_label(run),
        "config": run.config,
        "sandbox": run.sandbox,
        "warnings": run.warnings,
        "packs": packs.collect::<Vec<_>>(),
        "accepted": accepted.collect::<Vec<_>>(),
        "notCovered": run.not_covered,
        "classification": run.classification,
    })
}

fn rule(pack: &Pack, check: &Check) -> sarif::ReportingDescriptor {
    // GitHub refuses an empty string, which a custom check may have.
    let text = |text: &str| {
        let text = if text.trim().is_empty() { &check.id } else { text };
        sarif::MultiformatMessageString::builder().text(inert::sarif(&wording::clip(text))).build()
    };
    let info = checks::find(&check.id);
    let mut help = text(&check.fix);
    help.markdown = info.map(|info| super::checks::sections_markdown(info).replace('{', "{{").replace('}', "}}"));
    let (level, severity) = match check.weight {
        Weight::Critical => ("error", "8.5"),
        Weight::Scored => ("warning", "5.5"),
        Weight::Advisory => ("note", "2.5"),
    };
    let mut properties = bag(json!({ "security-severity": severity }));
    properties.tags = Some(vec!["security".to_owned(), "mcp".to_owned(), pack.id.to_string()]);
    let mut rule = sarif::ReportingDescriptor::builder()
        .id(&check.id)
        .name(pascal_case(&check.id))
        .short_description(text(&format!("Failed: {}", check.title)))
        .full_description(text(info.map_or(&check.title, |info| info.decides)))
        .help(help)
        .default_configuration(sarif::ReportingConfiguration::builder().level(level).build())
        .properties(properties)
        .build();
    rule.help_uri = info.map(|info| format!("{HOME}/blob/main/docs/checks.md#{}", info.id));
    rule
}

fn pascal_case(id: &str) -> String {
    let words = id.split(|character: char| !character.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.map(|word| word[..1].to_uppercase() + &word[1..]).collect::<String>() + "Check"
}

fn result(record: &Record, finding: &Finding<'_>, rule_index: i64) -> sarif::Result {
    let level = match (finding.check.weight, finding.verdict) {
        (Weight::Advisory, _) => sarif::ResultLevel::Note,
        (Weight::Critical, Verdict::Fail) if finding.caps() => sarif::ResultLevel::Error,
        _ => sarif::ResultLevel::Warning,
    };
    let message = wording::finding_message(finding).lines().map(inert::sarif).collect::<Vec<_>>().join("\n");
    // Made of what the finding is about and not of where it is, so that it survives a moved line.
    let identity = json!([finding.run.name, finding.check.id, finding.tool]).to_string();
    let fingerprint = ("primaryLocationLineHash".to_owned(), format!("{:.16}:1", sha256(&identity)));
    sarif::Result::builder()
        .rule_id(&finding.check.id)
        .rule_index(rule_index)
        .level(level)
        .message(sarif::Message::builder().text(message).build())
        .locations(vec![location(record, finding)])
        .partial_fingerprints(BTreeMap::from([fingerprint]))
        .properties(bag(json!({ "tool": finding.tool, "pack": finding.pack.id, "verdict": finding.verdict })))
        .build()
}

fn location(record: &Record, finding: &Finding<'_>) -> sarif::Location {
    let (path, line) = match finding.location {
        Some(location) => (location.path.as_str(), location.line.clamp(1, i32::MAX as usize) as i64),
        None => (record.config_file.as_deref().unwrap_or(DEFAULT_CONFIG), 1),
    };
    let uri = inert::url_path(path.trim_start_matches('/'));
    let physical = sarif::PhysicalLocation::builder()
        .artifact_location(sarif::ArtifactLocation::builder().uri(uri).build())
        .region(sarif::Region::builder().start_line(line).start_column(1).end_line(line).build())
        .build();
    sarif::Location::builder().physical_location(physical).build()
}
