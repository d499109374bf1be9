//! A whole record in a line or two. Only the provenance holds text that the record supplied.

use super::wording;
use crate::phrase::{count, joined};
use crate::record::{Bearing, Change, ChangeKind, Flaw, ObserverKind, ReasonKind, Record, Run, RunStatus, Verdict};

pub(crate) fn headline(record: &Record) -> String {
    let changes = record.changes.as_deref().map(|changes| format!("; since the baseline: {}", change_tally(changes)));
    let warnings: usize = record.runs.iter().map(|run| run.warnings.len()).sum();
    let warnings = if warnings > 0 { format!(", {}", count(warnings, "warning")) } else { String::new() };
    format!("Sealmark {}: {}{warnings}{}", result(record), tally(record), changes.unwrap_or_default())
}

/// How the scan ended, in a word or two.
pub(super) fn result(record: &Record) -> &'static str {
    let has = |kind| record.gate.reasons.iter().any(|reason| reason.kind == kind);
    match record.exit_code {
        0 if record.gate.reasons.is_empty() => "passed",
        0 => "failed softly",
        1 => "failed",
        2 => "configuration error",
        3 if has(ReasonKind::Unexplored) => "could not explore",
        3 if has(ReasonKind::NothingTested) => "left a server untested",
        3 => "nothing graded",
        _ if has(ReasonKind::Interrupted) => "interrupted",
        _ => "incomplete",
    }
}

/// The counts that sum up a record.
pub(super) fn tally(record: &Record) -> String {
    let runs = |test: fn(&Run) -> bool| record.runs.iter().filter(|run| test(run)).count();
    let servers = [
        (runs(|run| run.status != RunStatus::Ok), "not fully scanned"),
        (runs(|run| run.explored), "explored"),
        (runs(|run| run.unexplored.is_some()), "not explored"),
        (runs(|run| run.narrowed), "narrowed"),
        (runs(|run| run.is_hygiene_only() && !run.narrowed), "hygiene only"),
        (runs(|run| !run.config.standard), "CUSTOM"),
    ];
    let checks = record.runs.iter().flat_map(Run::checks);
    let inconclusive = checks.filter(|(_, check)| check.verdict == Verdict::Inconclusive).count();
    let mut parts = vec![
        with_asides(count(record.runs.len(), "server"), &servers),
        wording::tested(record.tool_coverage()),
        flaw_tally(&record.flaws()),
    ];
    parts.extend((inconclusive > 0).then(|| format!("{} inconclusive", count(inconclusive, "check"))));
    parts.extend(record.shard.map(|shard| format!("shard {shard}")));
    parts.join(", ")
}

fn flaw_tally(flaws: &[Flaw<'_>]) -> String {
    let bearing = |wanted| flaws.iter().filter(|flaw| flaw.bearing == wanted).count();
    let open = || flaws.iter().filter(|flaw| flaw.is_open());
    let kinds = [
        (open().filter(|flaw| flaw.is_critical()).count(), "critical"),
        (bearing(Bearing::Known), "known"),
        (bearing(Bearing::Tolerated), "below the gate's threshold"),
    ];
    let others = counted(&[(bearing(Bearing::Advisory), "advisory"), (bearing(Bearing::Accepted), "accepted")]);
    joined(std::iter::once(with_asides(count(open().count(), "flaw"), &kinds)).chain(others))
}

/// Those counts that are not zero, if there are any.
fn counted(counts: &[(usize, &str)]) -> Option<String> {
    let shown = counts.iter().filter(|(number, _)| *number > 0).map(|(number, what)| format!("{number} {what}"));
    Some(joined(shown)).filter(|list| !list.is_empty())
}

fn with_asides(text: String, asides: &[(usize, &str)]) -> String {
    match counted(asides) {
        Some(asides) => format!("{text} ({asides})"),
        None => text,
    }
}

pub(super) fn change_tally(changes: &[Change]) -> String {
    let labels = [
        (ChangeKind::Reach, "newly reached"),
        (ChangeKind::Regression, "new or worse"),
        (ChangeKind::Fixed, "fixed or better"),
        (ChangeKind::Drift, "drifted"),
        (ChangeKind::Other, "other"),
    ];
    let counts = labels.map(|(kind, label)| (changes.iter().filter(|change| change.kind == kind).count(), label));
    counted(&counts).unwrap_or("no change".to_owned())
}

/// Said once in a report, if a plain scan left out tools of a server that could be sealed.
pub(crate) fn explore_advice(record: &Record) -> Option<String> {
    let is_sealable = |run: &Run| run.sandbox.confined && run.sandbox.observer == ObserverKind::Kernel;
    let is_plain = |run: &Run| run.status == RunStatus::Ok && !run.explored && run.unexplored.is_none();
    let untested = record.runs.iter().filter(|run| is_sealable(run) && is_plain(run) && !run.narrowed).map(|run| {
        let (coverage, excluded) = (run.tool_coverage(), run.classification.iter().filter(|row| row.excluded).count());
        coverage.tools.saturating_sub(coverage.tested).saturating_sub(excluded)
    });
    let (subject, object) = match untested.fold(0, usize::saturating_add) {
        0 => return None,
        1 => ("1 tool was".to_owned(), "it"),
        number => (format!("{number} tools were"), "them"),
    };
    Some(format!(
        "{subject} not tested. `--explore` would reach {object}: it calls every tool where all that the server can \
         touch is a stand-in."
    ))
}

/// What the gate asks for.
fn gate_rule(record: &Record) -> String {
    let gate = &record.gate;
    let lowest =
        gate.fail_under.map_or("no lowest grade".to_owned(), |letter| format!("every pack {letter} or better"));
    let mut rules: Vec<String> = gate.judges_grades().then_some(lowest).into_iter().collect();
    rules.extend(gate.min_coverage.map(|percent| format!("{percent}% of each server's tools tested")));
    let changes = [
        (ChangeKind::Regression, "no regression"),
        (ChangeKind::Drift, "no drift"),
        (ChangeKind::Reach, "no new reach"),
    ];
    rules.extend(changes.into_iter().filter(|(kind, _)| gate.fails_on(*kind)).map(|(_, rule)| rule.to_owned()));
    rules.extend(gate.soft_fail.then(|| "soft fail".to_owned()));
    rules.join(", ")
}

pub(super) fn provenance(record: &Record) -> String {
    let Record { version, methodology, profile, exit_code, .. } = record;
    let rule = gate_rule(record);
    format!("Sealmark {version}, methodology {methodology}, {profile} profile. Gate: {rule}. Exit code {exit_code}.")
}
