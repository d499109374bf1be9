//! The phrases that several formats share, as plain text. Each format makes them inert in its own way.

use std::borrow::Cow;

use crate::phrase::{clipped, count, joined};
use crate::record::{
    Acceptance, AcceptanceStatus, Catalog, Change, ChangeKind, Check, Classification, Coverage, Evidence, Folded,
    Grade, NotCovered, ObserverKind, Pack, PackStatus, Run, RunStatus, SandboxTier, Verdict, VerifiedBy, Weight,
};

/// In characters. The JSON record keeps the whole text.
const MAX_PHRASE: usize = 600;

pub(super) fn clip(text: &str) -> Cow<'_, str> {
    clipped(text, MAX_PHRASE)
}

/// "B capped to D", if a critical failure moved the letter.
fn cap_note(pack: &Pack) -> Option<String> {
    pack.grade
        .as_ref()
        .filter(|grade| grade.capped)
        .map(|grade| format!("{} capped to {}", grade.raw_letter, grade.letter))
}

pub(super) fn identity(catalog: &Catalog) -> String {
    if catalog.is_saved_list() {
        return "a saved tool list".to_owned();
    }
    format!("{}, MCP {}", clip(&catalog.server_id), catalog.protocol_version)
}

/// A pack's letter, or the word for why it has none.
pub(super) fn rating(pack: &Pack) -> String {
    match (&pack.grade, pack.status) {
        (Some(grade), _) if grade.capped => format!("{grade} (capped from {})", grade.raw_letter),
        (Some(grade), _) => grade.to_string(),
        (None, PackStatus::Inconclusive) => "inconclusive".to_owned(),
        (None, _) => "n/a".to_owned(),
    }
}

/// How a pack came by its rating.
pub(super) fn rating_reason(pack: &Pack) -> String {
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
        (Weight::Critical, Verdict::Fail, None) => format!("critical, {} is {}", pack.id, rating(pack)),
        (Weight::Advisory, ..) => "advisory, not scored".to_owned(),
        _ => format!("{} is {}", pack.id, rating(pack)),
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
        RunStatus::Ok if run.unexplored.is_some() => Some("not explored"),
        RunStatus::Ok if run.lists_nothing() => Some("lists nothing"),
        RunStatus::Ok if run.narrowed => Some("narrowed"),
        RunStatus::Ok if run.is_hygiene_only() => Some("hygiene only"),
        RunStatus::Ok if !run.is_graded() => Some("nothing graded"),
        RunStatus::Ok => None,
    }
}

/// Where it was seen.
pub(super) fn source(line: &Evidence) -> &'static str {
    match line.verified_by {
        VerifiedBy::Matrix => "the other servers' listings",
        VerifiedBy::Catalog => "the server's listing",
        VerifiedBy::Response => "the reply",
        VerifiedBy::FsObserver => "the file system",
        VerifiedBy::Syscall => "its system calls",
        VerifiedBy::Upstream => "the stand-in upstream",
        VerifiedBy::Listener => "the harness's listener",
        VerifiedBy::Database => "the database",
        VerifiedBy::Process => "the server's processes",
    }
}

/// What was seen, and where.
pub(super) fn observation(line: &Evidence) -> String {
    let source = source(line);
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

/// The packs that may call the tool.
pub(super) fn packs(row: &Classification) -> String {
    match (row.excluded, row.packs.as_slice()) {
        (true, _) => "excluded".to_owned(),
        (false, []) => "none".to_owned(),
        (false, packs) => joined(packs),
    }
}

pub(super) fn tested(Coverage { tools, tested }: Coverage) -> String {
    format!("tested {tested} of {}", count(tools, "tool"))
}

/// The tool, with the slot if only that was left out.
pub(crate) fn gap_name(gap: &NotCovered) -> String {
    match &gap.slot {
        Some(slot) => format!("{} ({})", clip(&gap.tool), clip(slot)),
        None => clip(&gap.tool).into_owned(),
    }
}

pub(super) fn change_label(change: &Change) -> &'static str {
    match change.kind {
        ChangeKind::Reach => "reach",
        ChangeKind::Regression => "new",
        ChangeKind::Fixed => "fixed",
        ChangeKind::Drift if change.breaking => "breaking",
        ChangeKind::Drift => "drift",
        ChangeKind::Other => "note",
    }
}

/// Already clipped, with room for the words that changed.
pub(crate) fn change_sentence(line: &Folded<'_>) -> String {
    format!("{}{}", clipped(&line.change.message, 2 * MAX_PHRASE), line.repeats())
}
