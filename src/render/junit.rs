//! JUnit XML: a suite for each server and pack with a case a check, and a suite of each server's tools.

use std::collections::HashMap;

use indexmap::IndexMap;
use quick_junit::{NonSuccessKind, Property, Report, TestCase, TestCaseStatus, TestSuite};

use super::headline::headline;
use super::{flaw, inert, reach, wording};
use crate::phrase;
use crate::record::{Check, Finding, NotCovered, Pack, PackStatus, Record, Run, RunStatus, Verdict, Weight};

pub(crate) fn junit(record: &Record) -> String {
    let mut report = Report::new(headline(record));
    for run in &record.runs {
        let mut findings: HashMap<&str, Vec<Finding<'_>>> = HashMap::new();
        for finding in run.findings() {
            findings.entry(&finding.check.id).or_default().push(finding);
        }
        if run.status != RunStatus::Ok {
            report.add_test_suite(unfinished_suite(run));
        }
        report.add_test_suites(run.packs.iter().map(|pack| pack_suite(record, run, pack, &findings)));
        report.add_test_suites(Some(classification_suite(run)).filter(|suite| suite.tests > 0));
    }
    if record.exit_code != 0 && report.failures + report.errors == 0 {
        report.add_test_suite(gate_suite(record));
    }
    let xml = report.to_string().expect("writing to memory does not fail");
    // The common schema has no `skipped` on the root, which is the first element to carry one.
    xml.replacen(&format!(" skipped=\"{}\"", report.skipped), "", 1)
}

struct Suite(TestSuite);

impl Suite {
    fn new(run: &Run, part: &str) -> Self {
        let mut suite = Self(TestSuite::new(inert::terminal(&format!("{}.{part}", run.name))));
        suite.property("config", &wording::config_description(run));
        suite.property("sandbox", &wording::sandbox_label(&run.sandbox));
        suite.property("coverage", &wording::tested(run.tool_coverage()));
        if let Some(why) = &run.unexplored {
            suite.property("unexplored", why);
        }
        if let Some(caveat) = wording::caveat(run) {
            suite.property("scope", caveat);
        }
        for warning in &run.warnings {
            suite.property("warning", warning);
        }
        suite
    }

    fn property(&mut self, name: &str, value: &str) {
        self.0.add_property(Property::new(name, inert::terminal(value)));
    }

    /// Each line of `details` stays one line.
    fn case(&mut self, name: &str, mut status: TestCaseStatus, message: &str, details: &[String]) {
        let lines = std::iter::once(message).chain(details.iter().map(String::as_str));
        let text = lines.map(inert::terminal).collect::<Vec<_>>().join("\n");
        status.set_message(inert::terminal(message));
        let is_failure = matches!(status, TestCaseStatus::NonSuccess { .. });
        if is_failure {
            status.set_description(text.as_str());
        }
        let mut case = TestCase::new(inert::terminal(name), status);
        case.set_classname(self.0.name.as_str());
        if !is_failure {
            case.set_system_out(text);
        }
        self.0.add_test_case(case);
    }
}

fn non_success(kind: NonSuccessKind, label: &str) -> TestCaseStatus {
    let mut status = TestCaseStatus::non_success(kind);
    status.set_type(label);
    status
}

fn unfinished_suite(run: &Run) -> TestSuite {
    let caveat = wording::caveat(run).unwrap_or_default();
    let mut lines = run.error.iter().flat_map(|error| error.lines());
    let cause = lines.next().unwrap_or(caveat);
    let mut suite = Suite::new(run, "server");
    suite.case(
        "scan",
        non_success(NonSuccessKind::Error, caveat),
        cause,
        &lines.map(str::to_owned).collect::<Vec<_>>(),
    );
    suite.0
}

fn pack_suite(record: &Record, run: &Run, pack: &Pack, findings: &HashMap<&str, Vec<Finding<'_>>>) -> TestSuite {
    let mut suite = Suite::new(run, pack.id.as_str());
    let reason = wording::rating_reason(pack);
    suite.property("grade", &wording::rating(pack));
    suite.property("gradeReason", &reason);
    if pack.checks.is_empty() {
        let verdict = if pack.status == PackStatus::Na { Verdict::Na } else { Verdict::Inconclusive };
        suite.case(pack.id.as_str(), TestCaseStatus::skipped(), &format!("{verdict}: {reason}"), &[]);
    }
    for check in &pack.checks {
        let is_accepted = check.verdict != Verdict::Pass && run.gate_verdict(check) == Verdict::Pass;
        let status = match check.verdict {
            Verdict::Pass => TestCaseStatus::success(),
            Verdict::Fail | Verdict::Part if !is_accepted && check.weight != Weight::Advisory => {
                non_success(NonSuccessKind::Failure, &check.verdict.to_string())
            }
            _ => TestCaseStatus::skipped(),
        };
        let accepted = if is_accepted { ", accepted" } else { "" };
        let message = format!("{} ({}{accepted}): {}", check.verdict, check.weight, wording::clip(&check.summary));
        let findings = findings.get(check.id.as_str()).map_or(&[][..], Vec::as_slice);
        suite.case(&check.id, status, &message, &check_details(record, pack, check, findings));
    }
    suite.0
}

fn check_details(record: &Record, pack: &Pack, check: &Check, findings: &[Finding<'_>]) -> Vec<String> {
    if findings.is_empty() {
        let undecided = check.evidence.iter().filter(|line| line.verdict == Verdict::Inconclusive);
        return undecided.map(wording::evidence_sentence).collect();
    }
    let mut details = vec![format!("Effect: {}", wording::effect(pack, check))];
    for finding in findings {
        details.extend(finding.evidence.first().map(|line| wording::evidence_sentence(line)));
        details.extend(finding.location.map(|location| format!("  at {location}")));
        details.extend(finding.accepted.map(|entry| format!("  {}", wording::acceptance_note(entry))));
        details.extend(flaw::rerun(record, finding, &[]).map(|command| format!("  rerun: {}", command.text)));
    }
    details.push(format!("Fix: {}", check.fix));
    details
}

fn classification_suite(run: &Run) -> TestSuite {
    let mut tools: IndexMap<&str, (Option<String>, Vec<&NotCovered>)> = IndexMap::new();
    for row in &run.classification {
        let (classes, packs) = (wording::classes(row), wording::packs(row));
        let facts =
            format!("class {classes}, confidence {}, risk {}, packs {packs}: {}", row.confidence, row.risk, row.reason);
        tools.entry(&row.tool).or_default().0 = Some(facts);
    }
    let (slots, whole): (Vec<_>, Vec<_>) = run.not_covered.iter().partition(|gap| gap.slot.is_some());
    for gap in whole {
        tools.entry(&gap.tool).or_default().1.push(gap);
    }
    let mut suite = Suite::new(run, "classification");
    for (tool, (facts, gaps)) in tools {
        if gaps.is_empty() {
            suite.case(tool, TestCaseStatus::success(), &facts.unwrap_or_default(), &[]);
        } else {
            let message = format!("Not covered: {}", phrase::joined(gaps.iter().map(|gap| &gap.reason)));
            let details: Vec<_> = gaps.iter().map(|gap| gap.hint.clone()).chain(facts).collect();
            suite.case(tool, TestCaseStatus::skipped(), &message, &details);
        }
    }
    for gap in slots {
        let message = format!("Not covered: {}", gap.reason);
        suite.case(&wording::gap_name(gap), TestCaseStatus::skipped(), &message, std::slice::from_ref(&gap.hint));
    }
    for row in run.reach.iter().flatten() {
        let who = row.tool.as_deref().unwrap_or(reach::OUTSIDE_CALLS);
        suite.property("reach", &format!("{who}: {}", reach::phrases(row).join("; ")));
    }
    for gap in &run.sandbox.unwatched {
        suite.case(&format!("not watched: {gap}"), TestCaseStatus::skipped(), &format!("Not covered: {gap}"), &[]);
    }
    suite.0
}

/// Keeps a viewer from showing green when the job failed for drift or for want of a verdict.
fn gate_suite(record: &Record) -> TestSuite {
    let reasons = record.gate.reasons.iter().map(|reason| match &reason.server {
        Some(server) => format!("{server}: {}", reason.message),
        None => reason.message.clone(),
    });
    let mut suite = Suite(TestSuite::new("sealmark"));
    let status = non_success(NonSuccessKind::Failure, "gate");
    suite.case("gate", status, &headline(record), &reasons.collect::<Vec<_>>());
    suite.0
}
