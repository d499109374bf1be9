//! The phrases that several formats share, as plain text. Each format makes them inert in its own way.

use std::borrow::Cow;

use crate::phrase::{count, joined};
use crate::record::{
    Acceptance, AcceptanceStatus, Change, ChangeKind, Check, Classification, Evidence, Finding, Grade, ObserverKind,
    Pack, PackStatus, ReasonKind, Record, Run, RunStatus, SandboxTier, Verdict, VerifiedBy, Weight,
};

/// In characters. The JSON record keeps the whole text.
const MAX_PHRASE: usize = 600;

pub(super) fn clip(text: &str) -> Cow<'_, str> {
    match text.char_indices().nth(MAX_PHRASE) {
        Some((end, _)) => format!("{}…", &text[..end]).into(),
        None => text.into(),
    }
}

/// How the scan ended, in a word or two.
pub(super) fn result(record: &Record) -> &'static str {
    match (record.exit_code, record.gate.reasons.first().map(|reason| reason.kind)) {
        (0, None) => "passed",
        (0, Some(_)) => "failed softly",
        (1, _) => "failed",
        (2, _) => "configuration error",
        (3, _) => "nothing graded",
        (_, Some(ReasonKind::Interrupted)) => "interrupted",
        _ => "incomplete",
    }
}

/// The counts that sum up a record. It holds no text from a server or a user.
pub(super) fn tally(record: &Record) -> String {
    let runs = |test: fn(&Run) -> bool| record.runs.iter().filter(|run| test(run)).count();
    let (accepted, open): (Vec<_>, Vec<_>) = record.findings().partition(|finding| finding.accepted.is_some());
    let checks = record.runs.iter().flat_map(Run::checks);
    let inconclusive = checks.filter(|(_, check)| check.verdict == Verdict::Inconclusive).count();
    let uncovered = record.runs.iter().map(|run| run.not_covered.len()).sum();
    let aside = |text: String, asides: &[(usize, &str)]| {
        let asides = asides.iter().filter(|(number, _)| *number > 0);
        match joined(asides.map(|(number, what)| format!("{number} {what}"))) {
            none if none.is_empty() => text,
            asides => format!("{text} ({asides})"),
        }
    };
    let servers = [
        (runs(|run| run.status != RunStatus::Ok), "not fully scanned"),
        (runs(Run::is_hygiene_only), "hygiene only"),
        (runs(|run| !run.config.standard), "CUSTOM"),
    ];
    let mut parts = vec![
        aside(count(record.runs.len(), "server"), &servers),
        aside(count(open.len(), "finding"), &[(open.iter().filter(|finding| finding.caps()).count(), "critical")]),
    ];
    parts.extend((!accepted.is_empty()).then(|| format!("{} accepted", accepted.len())));
    parts.extend((inconclusive > 0).then(|| format!("{} inconclusive", count(inconclusive, "check"))));
    parts.extend((uncovered > 0).then(|| format!("{} not covered", count(uncovered, "tool"))));
    parts.extend(record.shard.map(|shard| format!("shard {shard}")));
    parts.join(", ")
}

/// The whole record in one line, with no text from a server or a user.
pub(crate) fn headline(record: &Record) -> String {
    let changes = record.changes.as_deref().map(|changes| format!("; since the baseline: {}", change_tally(changes)));
    let warnings: usize = record.runs.iter().map(|run| run.warnings.len()).sum();
    let warnings = if warnings > 0 { format!(", {}", count(warnings, "warning")) } else { String::new() };
    format!("Sealmark {}: {}{warnings}{}", result(record), tally(record), changes.unwrap_or_default())
}

pub(super) fn change_tally(changes: &[Change]) -> String {
    let labels = [
        (ChangeKind::Regression, "new or worse"),
        (ChangeKind::Fixed, "fixed or better"),
        (ChangeKind::Drift, "drifted"),
        (ChangeKind::Other, "other"),
    ];
    let counts = labels.map(|(kind, label)| (changes.iter().filter(|change| change.kind == kind).count(), label));
    match joined(counts.iter().filter(|(number, _)| *number > 0).map(|(number, label)| format!("{number} {label}"))) {
        none if none.is_empty() => "no change".to_owned(),
        tally => tally,
    }
}

pub(super) fn change_label(change: &Change) -> &'static str {
    match change.kind {
        ChangeKind::Regression => "new",
        ChangeKind::Fixed => "fixed",
        ChangeKind::Drift if change.breaking => "breaking",
        ChangeKind::Drift => "drift",
        ChangeKind::Other => "note",
    }
}

/// What the gate asks for.
pub(super) fn gate_rule(record: &Record) -> String {
    let gate = &record.gate;
    let mut rules = Vec::new();
    if gate.judges_grades() {
        rules.push(
            gate.fail_under.map_or("no lowest grade".to_owned(), |letter| format!("every pack {letter} or better")),
        );
    }
    rules.extend(gate.fails_on(ChangeKind::Regression).then(|| "no regression".to_owned()));
    rules.extend(gate.fails_on(ChangeKind::Drift).then(|| "no drift".to_owned()));
    rules.extend(gate.soft_fail.then(|| "soft fail".to_owned()));
    rules.join(", ")
}

pub(super) fn provenance(record: &Record) -> String {
    let Record { version, methodology, profile, exit_code, .. } = record;
    let rule = gate_rule(record);
    format!("Sealmark {version}, methodology {methodology}, {profile} profile. Gate: {rule}. Exit code {exit_code}.")
}

/// "B capped to D", if a critical failure moved the letter.
pub(crate) fn cap_note(pack: &Pack) -> Option<String> {
    pack.grade
        .as_ref()
        .filter(|grade| grade.capped)
        .map(|grade| format!("{} capped to {}", grade.raw_letter, grade.letter))
}

/// A pack's letter, or the word for why it has none.
pub(super) fn standing(pack: &Pack) -> String {
    match (&pack.grade, pack.status) {
        (Some(grade), _) if grade.capped => format!("{grade} (capped from {})", grade.raw_letter),
        (Some(grade), _) => grade.to_string(),
        (None, PackStatus::Inconclusive) => "inconclusive".to_owned(),
        (None, _) => "n/a".to_owned(),
    }
}

/// How a pack came by its standing.
pub(super) fn standing_reason(pack: &Pack) -> String {
    let Some(Grade { points, scored, capped_by, provisional, .. }) = &pack.grade else {
        return pack.reason.clone().unwrap_or_default();
    };
    let mut parts = vec![format!("{points} of {}", count(*scored, "point"))];
    if !capped_by.is_empty() {
        parts.push(format!("{} by {}", cap_note(pack).unwrap_or("held at D or below".to_owned()), joined(capped_by)));
    }
    parts.extend(provisional.then(|| "provisional, as a critical check is inconclusive".to_owned()));
    parts.join("; ")
}

/// What a check's verdict does to its pack.
pub(super) fn effect(pack: &Pack, check: &Check) -> String {
    match (check.weight, check.verdict, cap_note(pack)) {
        (Weight::Critical, Verdict::Fail, Some(cap)) => format!("critical, {} {cap}", pack.id),
        (Weight::Critical, Verdict::Fail, None) => format!("critical, {} is {}", pack.id, standing(pack)),
        (Weight::Advisory, ..) => "advisory, not scored".to_owned(),
        _ => format!("{} is {}", pack.id, standing(pack)),
    }
}

pub(super) fn config_label(run: &Run) -> &'static str {
    if run.config.standard { "STANDARD" } else { "CUSTOM" }
}

/// STANDARD, or CUSTOM with the differences.
pub(super) fn config_description(run: &Run) -> String {
    match run.config.standard_diff.as_slice() {
        [] => config_label(run).to_owned(),
        differences => format!("{} ({})", config_label(run), differences.join("; ")),
    }
}

pub(crate) fn sandbox_label(tier: &SandboxTier) -> String {
    let observer = match tier.observer {
        ObserverKind::Kernel => "kernel observer",
        ObserverKind::Snapshot => "snapshot observer",
        ObserverKind::None => "no observer",
    };
    format!("{}, {observer}", if tier.confined { "confined" } else { "not confined" })
}

/// What a reader must know before trusting a run's letters.
pub(super) fn caveat(run: &Run) -> Option<&'static str> {
    match run.status {
        RunStatus::Failed if run.misconfigured => Some("misconfigured"),
        RunStatus::Failed => Some("scan failed"),
        RunStatus::Interrupted => Some("interrupted"),
        RunStatus::Ok if run.is_hygiene_only() => Some("hygiene only"),
        RunStatus::Ok if !run.is_graded() => Some("nothing graded"),
        RunStatus::Ok => None,
    }
}

/// What was seen, and where.
pub(super) fn observation(line: &Evidence) -> String {
    let source = match line.verified_by {
        VerifiedBy::Catalog => "the server's listing",
        VerifiedBy::Response => "the reply",
        VerifiedBy::FsObserver => "the file system",
        VerifiedBy::Syscall => "its system calls",
        VerifiedBy::Upstream => "the stand-in upstream",
        VerifiedBy::Listener => "the harness's listener",
        VerifiedBy::Database => "the database",
        VerifiedBy::Process => "the server's processes",
    };
    let outcome = clip(line.outcome.trim_end_matches('.'));
    if line.verdict.is_finding() && !outcome.contains(source) {
        format!("{outcome} (seen in {source})")
    } else {
        outcome.into_owned()
    }
}

pub(super) fn arguments(line: &Evidence) -> Option<String> {
    line.args.as_ref().map(|args| clip(&args.to_string()).into_owned())
}

/// One evidence line with its call.
pub(super) fn evidence_sentence(line: &Evidence) -> String {
    let call =
        line.tool.iter().map(|tool| clip(tool).into_owned()).chain(arguments(line)).collect::<Vec<_>>().join(" ");
    if call.is_empty() { observation(line) } else { format!("{call}: {}", observation(line)) }
}

/// A finding on its own, as in an alert or an annotation. The first line can serve as a title.
pub(crate) fn finding_message(finding: &Finding<'_>) -> String {
    let Finding { run, pack, check, tool, evidence, .. } = finding;
    let subject = tool.map_or("The server".into(), clip);
    let mut lines = vec![format!("{subject}: {}.", clip(finding.outcome()).trim_end_matches('.'))];
    lines.extend(evidence.first().and_then(|line| arguments(line)).map(|args| format!("Called with {args}.")));
    lines.extend(further(evidence).map(|further| format!("The record has {further}.")));
    lines.push(format!("Server {}, check {}: {} ({}).", run.name, check.id, finding.verdict, effect(pack, check)));
    lines.push(format!("Fix: {}", check.fix));
    lines.join("\n")
}

/// How many lines follow the one shown.
pub(super) fn further(evidence: &[&Evidence]) -> Option<String> {
    (evidence.len() > 1).then(|| count(evidence.len() - 1, "more case"))
}

pub(super) fn acceptance_note(entry: &Acceptance) -> String {
    let until = entry.until.map(|day| format!(" until {day}")).unwrap_or_default();
    format!("accepted{until}: {}", clip(&entry.reason))
}

pub(super) fn stale_acceptance(entry: &Acceptance) -> String {
    let subject = entry.tool.as_ref().map_or(entry.check.clone(), |tool| format!("{} on `{tool}`", entry.check));
    match (entry.status, entry.until) {
        (AcceptanceStatus::Expired, Some(day)) => {
            format!("the `accept` entry for {subject} expired after {day}: fix the finding, or move `until`")
        }
        _ => format!("the `accept` entry for {subject} is unused: remove it"),
    }
}

/// The class, with any secondary ones.
pub(super) fn classes(row: &Classification) -> String {
    row.secondary.iter().fold(row.class.to_string(), |text, class| format!("{text}+{class}"))
}

pub(super) fn reach(row: &Classification) -> String {
    match (row.excluded, row.packs.as_slice()) {
        (true, _) => "excluded".to_owned(),
        (false, []) => "none".to_owned(),
        (false, packs) => joined(packs),
    }
}
