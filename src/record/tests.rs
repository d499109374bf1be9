mod baseline;
mod coverage;
mod drift;
mod reach;
mod upgrade;

use jiff::civil::date;

use super::Verdict::{Fail, Inconclusive, Na, Part, Pass};
use super::Weight::{Advisory, Critical, Scored};
use super::sample::{acceptance, check, failed_run, listed, listed_run, record, run};
use super::*;

fn pack(checks: &[(Weight, Verdict)]) -> Pack {
    let checks =
        checks.iter().zip(1..).map(|(&(weight, verdict), id)| check(&format!("c{id}"), weight, &[("t", verdict)]));
    Pack::from_checks(PackId::Fs, checks.collect())
}

/// As reports list them.
fn changes(before: &Record, after: &Record) -> Vec<String> {
    let changes = after.changes_since(before);
    let told = |line: Folded<'_>| format!("{:?}: {}{}", line.change.kind, line.change.message, line.repeats());
    Change::fold(&changes).into_iter().map(told).collect()
}

fn run_changes(before: &Run, after: &Run) -> Vec<String> {
    changes(&record([before.clone()]), &record([after.clone()]))
}

fn run_of(checks: &[(Weight, Verdict)]) -> Run {
    Run { packs: vec![pack(checks)], ..run("files", &[]) }
}

#[test]
fn letters_change_exactly_at_the_thresholds() {
    for (passes, letter) in [(90, "A"), (89, "B"), (75, "B"), (74, "C"), (60, "C"), (59, "D"), (45, "D"), (44, "F")] {
        let checks: Vec<_> = (0..100).map(|index| (Scored, if index < passes { Pass } else { Fail })).collect();
        assert_eq!(pack(&checks).grade.unwrap().to_string(), letter, "{passes} of 100");
    }
}

#[test]
fn only_decided_checks_that_are_not_advisory_are_scored() {
    let grade = pack(&[(Scored, Pass), (Critical, Part), (Scored, Na), (Scored, Inconclusive), (Advisory, Fail)])
        .grade
        .unwrap();
    assert_eq!((grade.points, grade.scored, grade.to_string()), (1.5, 2, "B".to_owned()));
    assert!(grade.capped_by.is_empty());
    assert_eq!(pack(&[(Scored, Inconclusive), (Scored, Na)]).status, PackStatus::Inconclusive);
    assert_eq!(pack(&[(Scored, Na), (Advisory, Fail)]).status, PackStatus::Na);
}

#[test]
fn a_critical_failure_caps_a_better_letter_and_is_named_either_way() {
    let moved = run("files", &[("read", Fail)]).packs[0].grade.clone().unwrap();
    assert_eq!((moved.raw_letter, moved.letter, moved.capped), (Letter::B, Letter::D, true));
    let already_low = pack(&[(Critical, Fail)]).grade.unwrap();
    assert_eq!((already_low.letter, already_low.capped), (Letter::F, false));
    assert_eq!(already_low.capped_by, ["c1"]);
}

#[test]
fn the_exit_code_is_the_first_of_2_4_1_3_and_soft_fail_softens_only_1() {
    let misconfigured = || Run { misconfigured: true, ..failed_run("typo") };
    let flawed = || run("flawed", &[("read", Fail)]);
    let cases = [
        (vec![run("sound", &[("read", Pass)])], 0, 0),
        (vec![run_of(&[(Scored, Pass), (Scored, Part)])], 0, 0),
        (vec![flawed()], 1, 0),
        (vec![run("provisional", &[("read", Inconclusive)])], 1, 0),
        (vec![flawed(), failed_run("broken")], 4, 4),
        (vec![flawed(), failed_run("broken"), misconfigured()], 2, 2),
        (vec![run_of(&[(Scored, Na)])], 3, 3),
        (vec![], 3, 3),
    ];
    for (runs, hard, soft) in cases {
        let mut record = record(runs);
        assert_eq!(record.exit_code, hard, "{:?}", record.gate.reasons);
        record.gate.soft_fail = true;
        assert_eq!(record.apply_gate().code(), soft);
        record.signal = Some(15);
        assert_eq!(record.apply_gate().code(), 143);
    }
}

#[test]
fn only_the_ci_profile_fails_an_inconclusive_pack() {
    let mut record = record([run("sound", &[]), run_of(&[(Scored, Inconclusive)])]);
    assert_eq!(record.exit_code, 0);
    record.profile = Profile::Ci;
    assert_eq!(record.apply_gate().code(), 1);
}

#[test]
fn there_is_one_finding_for_each_check_and_tool() {
    let record = record([run("files", &[("read", Part), ("list", Pass), ("read", Fail), ("move", Part)])]);
    let findings = record.runs[0].findings();
    let findings: Vec<_> = findings.iter().map(|it| (it.tool.unwrap(), it.evidence.len(), it.caps())).collect();
    assert_eq!(findings, [("read", 2, true), ("move", 1, false)]);
}

#[test]
fn the_findings_on_one_tool_are_one_flaw_led_by_the_worst() {
    let record = record([run_of(&[(Advisory, Fail), (Scored, Part), (Critical, Fail), (Scored, Pass)])]);
    let flaws = record.flaws();
    let [flaw] = flaws.as_slice() else { panic!("{flaws:?}") };
    let related: Vec<_> = flaw.related.iter().map(|finding| finding.check.id.as_str()).collect();
    assert_eq!((flaw.lead.check.id.as_str(), related), ("c3", vec!["c2", "c1"]));
}

#[test]
fn a_flaw_says_why_it_does_not_fail_the_job() {
    let bearing = |record: &Record| record.flaws()[0].bearing;
    let mut flawed = record([run("files", &[("read", Fail)])]);
    assert_eq!(bearing(&flawed), Bearing::Failing);
    assert_eq!(bearing(&record([run("files", &[("read", Part)])])), Bearing::Tolerated);
    flawed.gate.fail_on = vec![FailOn::Regressions];
    flawed.changes = Some(Vec::new());
    assert_eq!(bearing(&flawed), Bearing::Known);
    flawed.changes = Some(flawed.changes_since(&record([run("files", &[("read", Pass)])])));
    assert_eq!(bearing(&flawed), Bearing::Failing);
}

#[test]
fn an_accepted_finding_keeps_its_grade_and_passes_the_gate() {
    let cases = [
        (vec![("read", Fail)], Some("read"), 0),
        (vec![("read", Fail), ("move", Fail)], Some("read"), 1),
        (vec![("read", Fail), ("move", Fail)], None, 0),
        (vec![("read", Fail), ("move", Part)], Some("read"), 0),
        (vec![("read", Fail), ("move", Inconclusive)], Some("read"), 1),
        (vec![("read", Fail), ("move", Inconclusive)], None, 0),
        (vec![("read", Inconclusive)], Some("read"), 0),
        (vec![("read", Inconclusive)], Some("move"), 1),
    ];
    for (tools, accepted, exit) in cases {
        let plain = run("files", &tools);
        let record = record([Run { accept: vec![acceptance("escape", accepted)], ..plain.clone() }]);
        assert_eq!(record.exit_code, exit, "{tools:?} with {accepted:?} accepted");
        assert_eq!(record.runs[0].packs[0].grade, plain.packs[0].grade);
    }
}

#[test]
fn accepting_a_tool_does_not_hide_a_failure_that_no_line_explains() {
    let mut failing = run("files", &[("read", Part)]);
    failing.packs[0].checks[0].verdict = Fail;
    failing.accept = vec![acceptance("escape", Some("read"))];
    assert_eq!(record([failing]).exit_code, 1);
}

#[test]
fn an_entry_counts_through_its_last_day() {
    let entry = Acceptance { until: Some(date(2030, 1, 31)), ..acceptance("escape", None) };
    for (today, exit) in [(date(2030, 1, 31), 0), (date(2030, 2, 1), 1)] {
        let mut record = record([Run { accept: vec![entry.clone()], ..run("files", &[("read", Fail)]) }]);
        record.review_acceptances(today);
        assert_eq!((record.apply_gate().code(), record.stale_acceptances().len()), (exit, usize::from(exit)));
    }
}

#[test]
fn an_inherited_entry_is_unused_only_if_no_server_needs_it() {
    let accept = vec![acceptance("escape", None), acceptance("one", None)];
    let runs = [run("sound", &[("read", Pass)]), run("flawed", &[("read", Fail)])];
    let mut record = record(runs.map(|run| Run { accept: accept.clone(), ..run }));
    record.review_acceptances(date(2030, 1, 1));
    assert_eq!(record.stale_acceptances(), [&accept[1]]);
    record.unselected.push("third".to_owned());
    assert!(record.stale_acceptances().is_empty());
}

#[test]
fn an_entry_for_a_pack_that_was_left_out_is_not_unused() {
    let mut partial = Run { accept: vec![acceptance("elsewhere", None)], ..run("files", &[("read", Pass)]) };
    assert_eq!(record([partial.clone()]).stale_acceptances().len(), 1);
    partial.config.standard = false;
    assert!(record([partial]).stale_acceptances().is_empty());
}

#[test]
fn every_cut_of_a_record_is_called_cut_short() {
    let text = serde_json::to_string(&record([run("files", &[("read", Fail)])])).unwrap();
    for end in 1..text.len() {
        assert!(Record::parse(&text[..end]).unwrap_err().starts_with("is cut short"), "{}", &text[..end]);
    }
    assert!(Record::parse(&format!("{text}\r\n")).is_ok());
}
