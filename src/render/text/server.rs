//! Everything about one server: every verdict, its reach, what was not covered, and the classification.

use std::collections::BTreeSet;

use super::{pack_rating, verdict_style};
use crate::phrase;
use crate::record::{Classification, Confidence, NotCovered, Pack, PackId, PackStatus, Risk, Run};
use crate::render::page::{BOLD, CYAN, DIM, PLAIN, Page, RED, Styled, YELLOW, plain, styled};
use crate::render::{outline, reach, wording};

pub(super) fn error(page: &mut Page, run: &Run) {
    let mut lines = run.error.iter().flat_map(|error| error.lines());
    let Some(cause) = lines.next() else { return };
    page.gap();
    page.labelled(0, styled(RED, "ERROR"), styled(BOLD, format!("{}:", run.name)).then(" ", plain(cause)));
    for line in lines {
        page.verbatim(2, plain(line));
    }
}

pub(super) fn details(page: &mut Page, run: &Run) {
    if run.packs.is_empty() && run.classification.is_empty() && run.not_covered.is_empty() {
        return;
    }
    let identity = run.catalog.as_ref().map(|catalog| {
        let tools = wording::tested(run.tool_coverage());
        styled(DIM, format!("{}, {tools}", wording::identity(catalog)))
    });
    page.gap();
    page.line(0, styled(BOLD, format!("Server {}", run.name)).then("  ", identity));
    page.labelled(2, styled(DIM, "Config: "), plain(wording::config_description(run)));
    page.labelled(2, styled(DIM, "Sandbox:"), plain(wording::sandbox_label(&run.sandbox)));
    if run.narrowed {
        page.labelled(
            2,
            styled(DIM, "Scope:  "),
            styled(YELLOW, "narrowed: the letters are for the checks shown only"),
        );
    } else if run.is_hygiene_only() {
        let meaning = "hygiene only: no pack but core was graded, so this says nothing of what the tools do";
        page.labelled(2, styled(DIM, "Scope:  "), styled(YELLOW, meaning));
    }
    page.gap();
    for pack in &run.packs {
        page.line(2, pack_rating(pack).then("  ", styled(DIM, wording::rating_reason(pack))));
        let rows = pack.checks.iter().map(|check| {
            [
                styled(verdict_style(check.verdict), format!("{:4}", check.verdict.to_string())),
                plain(&check.id),
                plain(wording::clip(&check.summary)),
            ]
        });
        page.table(4, &rows.collect::<Vec<_>>());
    }
    list_reach(page, run);
    not_covered(page, 2, &run.not_covered, &run.sandbox.unwatched);
    classification(page, 2, &run.classification, &run.packs);
}

fn list_reach(page: &mut Page, run: &Run) {
    if run.reach.is_none() {
        return;
    }
    let groups = reach::shared(run);
    page.gap();
    page.line(2, styled(BOLD, "Reach:").then(" ", groups.is_empty().then(|| plain("nothing was seen"))));
    for (tools, phrases) in groups {
        let names = phrase::joined(tools.iter().map(|tool| wording::clip(tool)));
        page.line(4, if tools.is_empty() { styled(DIM, reach::OUTSIDE_CALLS) } else { styled(BOLD, names) });
        phrases.iter().for_each(|phrase| page.line(6, plain(phrase)));
    }
}

pub(super) fn not_covered(page: &mut Page, indent: usize, tools: &[NotCovered], unwatched: &[String]) {
    if tools.is_empty() && unwatched.is_empty() {
        return;
    }
    page.gap();
    page.line(indent, styled(YELLOW, "Not covered"));
    for outline::Uncovered { gaps, reason, remedies } in outline::uncovered(tools) {
        let names = gaps.iter().fold(Styled::default(), |names, gap| {
            names.then(", ", styled(BOLD, wording::gap_name(gap)).then(" ", risk(gap.risk)))
        });
        page.line(indent + 2, names);
        page.line(indent + 4, plain(wording::clip(reason)));
        for (advice, snippets) in remedies {
            if !advice.is_empty() {
                page.line(indent + 4, plain(advice));
            }
            snippets.into_iter().for_each(|snippet| page.verbatim(indent + 6, styled(CYAN, snippet)));
        }
    }
    for gap in unwatched {
        page.labelled(indent + 2, styled(BOLD, "Not watched:"), plain(gap));
    }
}

/// One line a tool, never wrapped. `packs` are those of the run, of which some call no tool.
pub(super) fn classification(page: &mut Page, indent: usize, rows: &[Classification], packs: &[Pack]) {
    if rows.is_empty() {
        return;
    }
    let lines = rows.iter().map(|row| {
        let hints = (!row.hints.is_empty()).then(|| styled(CYAN, format!("[{}]", row.hints.join(", "))));
        let facts = hints.unwrap_or_default().then("  ", plain(why(row))).then("  ", plain("risk"));
        [plain(wording::clip(&row.tool)), plain(row.class), plain(row.confidence), facts.then(" ", risk(row.risk))]
    });
    page.gap();
    page.line(indent, styled(BOLD, "Classification:"));
    page.unwrapped_table(indent + 2, &lines.collect::<Vec<_>>());
    let ran = packs.iter().filter(|pack| pack.status != PackStatus::Na).map(|pack| pack.id);
    let applied: BTreeSet<PackId> = rows.iter().flat_map(|row| &row.packs).copied().chain(ran).collect();
    let applied = if applied.is_empty() { "none".to_owned() } else { phrase::joined(applied) };
    page.line(indent + 2, plain(format!("packs applied: {applied}")));
}

fn why(row: &Classification) -> String {
    let reason = wording::clip(&row.reason);
    match row.packs.as_slice() {
        _ if row.excluded => reason.into_owned(),
        [PackId::Core] if row.confidence == Confidence::Low => {
            format!("core only: {reason}; add it under tools: to include it")
        }
        [PackId::Core] => format!("core only: {reason}"),
        _ => format!("← {reason}"),
    }
}

fn risk(risk: Risk) -> Styled {
    let style = match risk {
        Risk::Critical => RED,
        Risk::High => YELLOW,
        Risk::Medium | Risk::Low => PLAIN,
    };
    styled(style, risk)
}
