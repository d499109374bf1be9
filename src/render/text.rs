//! The report for a terminal or a log: what to act on first, then everything that was and was not tested.

mod problem;
mod server;

use anstyle::Style;

use super::page::{BOLD, CYAN, DIM, FULL_WIDTH, GREEN, PLAIN, Page, RED, Styled, YELLOW, plain, styled};
use super::{headline, outline, wording};
use crate::phrase;
use crate::record::{
    Change, ChangeKind, Classification, Ending, Letter, NotCovered, Pack, PackStatus, Record, Verdict,
};

/// How many of the gate's reasons, or of a warning's servers, the top of the report lists.
const LISTED: usize = 8;

/// Coloured; the printer drops the colours where they are not wanted.
pub(crate) fn text(record: &Record, width: usize) -> String {
    let mut page = Page::new(width);
    summary(&mut page, record);
    grades(&mut page, record);
    if let Some(changes) = &record.changes {
        list_changes(&mut page, changes);
    }
    for run in &record.runs {
        server::error(&mut page, run);
    }
    let problems = outline::problems(record);
    for problem in &problems {
        problem::write(&mut page, record, problem);
    }
    if !problems.is_empty() {
        page.gap();
        let advice = styled(DIM, "`sealmark explain CHECK` says how a check decides.");
        page.line(
            0,
            outline::legend(&problems).map(|legend| styled(DIM, legend)).unwrap_or_default().then(" ", advice),
        );
    }
    for run in &record.runs {
        server::details(&mut page, run);
    }
    page.gap();
    page.line(0, styled(DIM, headline::provenance(record)));
    // A long report leaves only its end on the screen.
    result_line(&mut page, record);
    page.finish()
}

pub(crate) fn changes_text(changes: &[Change], width: usize) -> String {
    let mut page = Page::new(width);
    list_changes(&mut page, changes);
    page.finish()
}

pub(crate) fn classification_text(rows: &[Classification]) -> String {
    let mut page = Page::new(FULL_WIDTH);
    server::classification(&mut page, 0, rows, &[]);
    page.finish()
}

/// Empty if everything is covered.
pub(crate) fn not_covered_text(tools: &[NotCovered], unwatched: &[String]) -> String {
    let mut page = Page::new(FULL_WIDTH);
    server::not_covered(&mut page, 0, tools, unwatched);
    page.finish()
}

fn result_line(page: &mut Page, record: &Record) {
    let style = match record.ending() {
        Ending::Passed => GREEN,
        Ending::SoftFailed => YELLOW,
        Ending::Failed => RED,
    };
    page.labelled(0, styled(style, format!("Sealmark {}:", headline::result(record))), plain(headline::tally(record)));
}

fn summary(page: &mut Page, record: &Record) {
    result_line(page, record);
    let reasons = outline::reasons(record);
    for reason in reasons.iter().take(LISTED) {
        let server = reason.server.as_ref().map(|server| styled(BOLD, format!("{server}:"))).unwrap_or_default();
        page.labelled(2, styled(RED, "-"), server.then(" ", plain(wording::clip(&reason.message))));
    }
    if reasons.len() > LISTED {
        page.labelled(2, styled(RED, "-"), plain(format!("and {} more", reasons.len() - LISTED)));
    }
    if record.gate.reasons.len() > reasons.len() {
        let changes = phrase::count(record.gate.reasons.len() - reasons.len(), "change");
        page.labelled(
            2,
            styled(RED, "-"),
            plain(format!("{changes} since the baseline that the gate stops; see below")),
        );
    }
    for (warning, servers) in outline::warnings(record) {
        let about = if servers.is_empty() { String::new() } else { phrase::abridged(servers.iter(), LISTED) + ": " };
        page.labelled(2, styled(YELLOW, "warning:"), plain(about + &warning));
    }
    if let Some(advice) = headline::explore_advice(record) {
        page.labelled(2, styled(CYAN, "note:"), plain(advice));
    }
}

fn grades(page: &mut Page, record: &Record) {
    let rows = record.runs.iter().map(|run| {
        let shown = run.packs.iter().filter(|pack| pack.status != PackStatus::Na);
        let letters = shown.fold(Styled::default(), |row, pack| row.then("   ", pack_rating(pack)));
        let caveat = wording::caveat(run).map(|caveat| styled(YELLOW, caveat));
        let tested = if run.catalog.is_some() { plain(wording::tested(run.tool_coverage())) } else { plain("") };
        [styled(BOLD, &run.name), styled(DIM, wording::config_label(run)), tested, letters.then("   ", caveat)]
    });
    page.gap();
    page.table(2, &rows.collect::<Vec<_>>());
}

fn pack_rating(pack: &Pack) -> Styled {
    let style = match &pack.grade {
        Some(grade) if grade.letter <= Letter::D => RED,
        Some(grade) if grade.letter >= Letter::B && !grade.provisional => GREEN,
        None if pack.status == PackStatus::Na => DIM,
        _ => YELLOW,
    };
    plain(pack.id).then(" ", styled(style, wording::rating(pack)))
}

fn list_changes(page: &mut Page, changes: &[Change]) {
    page.gap();
    page.line(0, styled(BOLD, "Since the baseline:").then(" ", plain(headline::change_tally(changes))));
    let rows = Change::fold(changes).into_iter().map(|line| {
        let change = line.change;
        let style = match change.kind {
            ChangeKind::Reach | ChangeKind::Regression => RED,
            ChangeKind::Fixed => GREEN,
            ChangeKind::Drift if change.breaking => YELLOW,
            ChangeKind::Drift => CYAN,
            ChangeKind::Other => PLAIN,
        };
        [styled(style, wording::change_label(change)), plain(&change.server), plain(wording::change_sentence(&line))]
    });
    page.table(2, &rows.collect::<Vec<_>>());
}

fn verdict_style(verdict: Verdict) -> Style {
    match verdict {
        Verdict::Pass => GREEN,
        Verdict::Fail => RED,
        Verdict::Part | Verdict::Inconclusive => YELLOW,
        Verdict::Na => DIM,
    }
}
