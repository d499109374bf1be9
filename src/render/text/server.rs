//! Everything about one server: every verdict, what was not covered, and the classification.

use super::{pack_standing, verdict_style};
use crate::phrase;
use crate::record::{Classification, NotCovered, Risk, Run, Verdict};
use crate::render::page::{BOLD, CYAN, DIM, PLAIN, Page, RED, Styled, YELLOW, plain, styled};
use crate::render::{outline, wording};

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
        let tools = phrase::count(run.classification.len(), "tool");
        styled(DIM, format!("{}, MCP {}, {tools}", wording::clip(&catalog.server_id), catalog.protocol_version))
    });
    page.gap();
    page.line(0, styled(BOLD, format!("Server {}", run.name)).then("  ", identity));
    page.labelled(2, styled(DIM, "Config: "), plain(wording::config_description(run)));
    page.labelled(2, styled(DIM, "Sandbox:"), plain(wording::sandbox_label(&run.sandbox)));
    if run.is_hygiene_only() {
        let meaning = "hygiene only: no pack but core was graded, so this says nothing of what the tools do";
        page.labelled(2, styled(DIM, "Scope:  "), styled(YELLOW, meaning));
    }
    page.gap();
    for pack in &run.packs {
        page.line(2, pack_standing(pack).then("  ", styled(DIM, wording::standing_reason(pack))));
        let rows = pack.checks.iter().map(|check| {
            // The summaries of the other verdicts are further up.
            let is_told = matches!(check.verdict, Verdict::Pass | Verdict::Na);
            let summary = if is_told { plain(wording::clip(&check.summary)) } else { styled(DIM, "see above") };
            [
                styled(verdict_style(check.verdict), format!("{:4}", check.verdict.to_string())),
                plain(&check.id),
                summary,
            ]
        });
        page.table(4, &rows.collect::<Vec<_>>());
    }
    not_covered(page, 2, &run.not_covered, &run.sandbox.unwatched);
    classification(page, 2, &run.classification);
}

pub(super) fn not_covered(page: &mut Page, indent: usize, tools: &[NotCovered], unwatched: &[String]) {
    if tools.is_empty() && unwatched.is_empty() {
        return;
    }
    page.gap();
    page.line(indent, styled(YELLOW, "Not covered"));
    for outline::Uncovered { tools, reason, advice, snippets } in outline::uncovered(tools) {
        let names = tools.iter().fold(Styled::default(), |names, tool| {
            names.then(", ", styled(BOLD, wording::clip(&tool.tool)).then(" ", risk(tool.risk)))
        });
        page.line(indent + 2, names);
        page.line(indent + 4, plain(wording::clip(reason)));
        if !advice.is_empty() {
            page.line(indent + 4, plain(advice));
        }
        for snippet in snippets {
            page.verbatim(indent + 6, styled(CYAN, snippet));
        }
    }
    for gap in unwatched {
        page.labelled(indent + 2, styled(BOLD, "Not watched:"), plain(gap));
    }
}

pub(super) fn classification(page: &mut Page, indent: usize, rows: &[Classification]) {
    if rows.is_empty() {
        return;
    }
    let header = ["Tool", "Class", "Confidence", "Risk", "Packs", "Why"].map(|title| styled(BOLD, title));
    let rows = rows.iter().map(|row| {
        [
            plain(wording::clip(&row.tool)),
            plain(wording::classes(row)),
            plain(row.confidence),
            risk(row.risk),
            plain(wording::reach(row)),
            plain(wording::clip(&row.reason)),
        ]
    });
    page.gap();
    page.table(indent, &std::iter::once(header).chain(rows).collect::<Vec<_>>());
}

fn risk(risk: Risk) -> Styled {
    let style = match risk {
        Risk::Critical => RED,
        Risk::High => YELLOW,
        Risk::Medium | Risk::Low => PLAIN,
    };
    styled(style, risk)
}
