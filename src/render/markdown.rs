//! The report for a pull request or a job summary. It has no times, so equal scans give equal bytes.

mod document;
mod matrix;
mod problems;
mod server;

use document::{Document, code, prose};

use super::{headline, inert, outline, wording};
use crate::phrase;
use crate::record::{Change, Ending, Record};

const ALL: usize = usize::MAX;

/// How much of each list a report shows.
#[derive(Clone, Copy)]
struct Detail {
    /// Rows of the matrix, and the servers named beside a cap.
    servers: usize,
    /// Entries of the other lists.
    entries: usize,
    /// Checks shown with their evidence and fix; the rest are only named.
    problems: usize,
    /// Tools shown for one check, or as not covered for one server.
    tools: usize,
    /// The reach, and what is not covered.
    not_covered: bool,
    /// Every verdict, and the classification.
    inventory: bool,
}

const FULL: Detail =
    Detail { servers: ALL, entries: ALL, problems: ALL, tools: ALL, not_covered: true, inventory: true };
const BRIEF: Detail =
    Detail { servers: ALL, entries: 50, problems: ALL, tools: 3, not_covered: false, inventory: false };

/// Each step gives up more, ending with the counts alone.
const CUTS: [Detail; 9] = [
    Detail { entries: 200, tools: 25, inventory: false, ..FULL },
    Detail { not_covered: true, ..BRIEF },
    BRIEF,
    Detail { problems: 20, ..BRIEF },
    Detail { entries: 10, problems: 5, tools: 1, ..BRIEF },
    Detail { entries: 3, problems: 0, ..BRIEF },
    Detail { servers: 200, entries: 10, problems: 3, tools: 1, ..BRIEF },
    Detail { servers: 20, entries: 3, problems: 0, ..BRIEF },
    Detail { servers: 1, entries: 0, problems: 0, ..BRIEF },
];

pub(crate) fn markdown(record: &Record) -> String {
    render(record, FULL, None)
}

/// The Markdown report, cut to at most `limit` bytes. Caps and counts survive the cut, and
/// `rest` (Markdown) says where the detail is. `source` is the URL under which the repository's files are linked.
pub(crate) fn markdown_within(record: &Record, limit: usize, rest: &str, source: Option<&str>) -> String {
    let notice = format!("\nThis report was shortened to fit. {rest}\n");
    let shortened = CUTS.iter().map(|detail| render(record, *detail, source) + &notice);
    std::iter::once(render(record, FULL, source)).chain(shortened).find(|report| report.len() <= limit).unwrap_or_else(
        || {
            let mut counts = format!("{}\n{notice}", headline::headline(record));
            counts.truncate(counts.floor_char_boundary(limit));
            counts
        },
    )
}

pub(crate) fn changes_markdown(changes: &[Change]) -> String {
    let mut document = Document::default();
    list_changes(&mut document, changes, ALL);
    document.finish()
}

fn render(record: &Record, detail: Detail, source: Option<&str>) -> String {
    let mut document = Document::default();
    summary(&mut document, record, detail);
    if let Some(changes) = &record.changes {
        list_changes(&mut document, changes, detail.entries);
    }
    warnings(&mut document, record, detail);
    matrix::write(&mut document, record, detail);
    server::errors(&mut document, record, detail);
    problems::write(&mut document, record, detail, source);
    if detail.not_covered {
        server::list_reach(&mut document, record, detail);
        server::not_covered(&mut document, record, detail);
    }
    if detail.inventory {
        server::inventory(&mut document, record);
    }
    document.block(format!("<sub>{}</sub>", prose(&headline::provenance(record))));
    document.finish()
}

fn summary(document: &mut Document, record: &Record, detail: Detail) {
    let icon = match record.ending() {
        Ending::Passed => "✅",
        Ending::SoftFailed => "⚠️",
        Ending::Failed => "❌",
    };
    document.block(format!("## {icon} Sealmark {}", headline::result(record)));
    document.block(format!("{}.", headline::tally(record)));
    let reasons = outline::reasons(record).into_iter().map(|reason| match &reason.server {
        Some(server) => format!("{}: {}", code(server), prose(&reason.message)),
        None => prose(&reason.message),
    });
    document.list(reasons, detail.entries.min(10), "reason");
}

fn warnings(document: &mut Document, record: &Record, detail: Detail) {
    let warnings = outline::warnings(record).into_iter().map(|(warning, servers)| {
        let servers = phrase::abridged(servers.into_iter().map(code), detail.entries.max(1));
        let about = if servers.is_empty() { servers } else { format!(" for {servers}") };
        format!("⚠️ **Warning**{about}: {}", prose(&warning))
    });
    document.quotes(warnings, detail.entries, "warning");
    if let Some(advice) = headline::explore_advice(record) {
        document.block(format!("> {}", prose(&advice)));
    }
}

fn list_changes(document: &mut Document, changes: &[Change], limit: usize) {
    document.block(format!("### Since the baseline: {}", headline::change_tally(changes)));
    let entries = Change::fold(changes).into_iter().map(|line| {
        let server =
            if line.change.server.is_empty() { String::new() } else { format!(" in {}", code(&line.change.server)) };
        let sentence = inert::markdown(&wording::change_sentence(&line));
        format!("**{}**{server}: {sentence}", wording::change_label(line.change))
    });
    document.list(entries, limit, "change");
}
