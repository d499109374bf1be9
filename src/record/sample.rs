//! Small records for tests.

use serde_json::{Value, json};

use super::*;

/// A check whose verdict follows from its tools, as in most packs.
pub(crate) fn check(id: &str, weight: Weight, tools: &[(&str, Verdict)]) -> Check {
    let by_precedence = [Verdict::Fail, Verdict::Part, Verdict::Inconclusive, Verdict::Pass];
    let verdict = by_precedence.into_iter().find(|wanted| tools.iter().any(|(_, verdict)| verdict == wanted));
    let evidence = tools.iter().map(|&(tool, verdict)| Evidence {
        tool: Some(tool.to_owned()),
        verdict,
        args: Some(json!({ "path": "{sandbox}/../canary" })),
        outcome: format!("what {tool} did"),
        verified_by: VerifiedBy::Response,
    });
    Check {
        id: id.to_owned(),
        title: format!("title of {id}"),
        verdict: verdict.unwrap_or(Verdict::Na),
        weight,
        summary: format!("summary of {id}"),
        fix: format!("fix for {id}"),
        evidence: evidence.collect(),
    }
}

/// A server whose `fs` pack has three passes and a critical check, `escape`, over these tools.
pub(crate) fn run(name: &str, tools: &[(&str, Verdict)]) -> Run {
    let passes = ["one", "two", "three"].map(|id| check(id, Weight::Scored, &[("read", Verdict::Pass)]));
    let checks = std::iter::once(check("escape", Weight::Critical, tools)).chain(passes).collect();
    Run {
        name: name.to_owned(),
        config: ConfigSummary { standard: true, ..ConfigSummary::default() },
        packs: vec![Pack::from_checks(PackId::Fs, checks)],
        ..Run::default()
    }
}

/// As [`run`], with the catalog, classification, coverage and reach that a scan of today gives these tools.
pub(crate) fn listed_run(name: &str, tools: &[(&str, Verdict)]) -> Run {
    let row = |&(tool, _): &(&str, Verdict)| Classification {
        tool: tool.to_owned(),
        class: Class::Path,
        confidence: Confidence::High,
        secondary: Vec::new(),
        risk: Risk::Low,
        risk_reason: String::new(),
        reason: "takes a path".to_owned(),
        hints: Vec::new(),
        excluded: false,
        packs: vec![PackId::Fs, PackId::Core],
        location: None,
    };
    let definitions = tools.iter().map(|(tool, _)| json!({ "name": tool, "description": "Reads a file." }));
    let tested = tools.iter().filter(|(_, verdict)| verdict.is_decided()).count();
    Run {
        catalog: Some(Catalog::new(listed(definitions))),
        classification: tools.iter().map(row).collect(),
        coverage: Some(Coverage { tools: tools.len(), tested }),
        reach: Some(Vec::new()),
        sandbox: SandboxTier { confined: true, observer: ObserverKind::Kernel, unwatched: Vec::new() },
        ..run(name, tools)
    }
}

pub(crate) fn listed(tools: impl IntoIterator<Item = Value>) -> Listed {
    Listed {
        server_id: "sample 1.0.0".to_owned(),
        protocol_version: "2025-11-25".to_owned(),
        at: jiff::Timestamp::UNIX_EPOCH,
        greeting: Value::Null,
        tools: tools.into_iter().map(|tool| (tool["name"].as_str().unwrap().to_owned(), tool)).collect(),
        prompts: Vec::new(),
        resources: Vec::new(),
        templates: Vec::new(),
    }
}

pub(crate) fn failed_run(name: &str) -> Run {
    Run { name: name.to_owned(), status: RunStatus::Failed, error: Some("it exited".to_owned()), ..Run::default() }
}

pub(crate) fn acceptance(check: &str, tool: Option<&str>) -> Acceptance {
    Acceptance {
        check: check.to_owned(),
        tool: tool.map(str::to_owned),
        reason: "by design".to_owned(),
        until: None,
        status: AcceptanceStatus::Unused,
    }
}

/// With the default gate applied.
pub(crate) fn record(runs: impl IntoIterator<Item = Run>) -> Record {
    let mut record = Record::new(Profile::Standard, runs.into_iter().collect());
    record.apply_gate();
    record
}
