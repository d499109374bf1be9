//! What the checks say about themselves: `explain`, `list-checks`, SARIF help and `docs/checks.md`.

use super::inert;
use super::page::{BOLD, DIM, PLAIN, Page, RED, plain, styled};
use crate::checks::CheckInfo;
use crate::record::Weight;

fn sections(info: &CheckInfo) -> impl Iterator<Item = (&'static str, &'static str)> {
    let sections = [
        ("What it probes", info.probes),
        ("How it decides", info.decides),
        ("The fix", info.fix),
        ("False positives", info.false_positives),
        ("False negatives", info.false_negatives),
    ];
    sections.into_iter().filter(|(_, text)| !text.is_empty())
}

fn weight_meaning(weight: Weight) -> &'static str {
    match weight {
        Weight::Critical => "critical: a failure caps the pack at D",
        Weight::Scored => "scored: it counts toward the pack's letter",
        Weight::Advisory => "advisory: it is reported and not scored",
    }
}

pub(crate) fn check_text(info: &CheckInfo, width: usize) -> String {
    let mut page = Page::new(width);
    page.labelled(0, styled(BOLD, format!("{}:", info.id)), plain(info.title));
    page.line(0, styled(DIM, format!("Pack {}, {}.", info.pack, weight_meaning(info.weight))));
    for (heading, text) in sections(info) {
        page.gap();
        page.line(0, styled(BOLD, heading));
        page.line(2, plain(text));
    }
    page.finish()
}

pub(crate) fn check_list_text(checks: &[&CheckInfo], width: usize) -> String {
    let header = ["Pack", "Check", "Weight", "Passes when"].map(|title| styled(BOLD, title));
    let rows = checks.iter().map(|info| {
        let style = if info.weight == Weight::Critical { RED } else { PLAIN };
        [plain(info.pack), plain(info.id), styled(style, info.weight), plain(info.title)]
    });
    let mut page = Page::new(width);
    page.table(0, &std::iter::once(header).chain(rows).collect::<Vec<_>>());
    page.finish()
}

pub(super) fn sections_markdown(info: &CheckInfo) -> String {
    let sections = sections(info).map(|(heading, text)| format!("**{heading}.** {}\n", inert::markdown(text)));
    sections.collect::<Vec<_>>().join("\n")
}

/// The whole of `docs/checks.md`.
#[cfg(test)]
pub(super) fn manual() -> String {
    let checks: Vec<_> = crate::checks::all().collect();
    let mut page = "# Checks\n\n\
        <!-- Generated from the checks' own metadata. To rewrite it: UPDATE_GENERATED=1 cargo test generated -->\n\n\
        `sealmark list-checks` prints this table and `sealmark explain CHECK` one entry. \
        [Grades and the gate](gate.md) says how verdicts become letters.\n\n\
        | Pack | Check | Weight | Passes when |\n|---|---|---|---|\n"
        .to_owned();
    for CheckInfo { id, pack, weight, title, .. } in &checks {
        page +=
            &format!("| {pack} | [`{id}`](#{id}) | {weight} | {} |\n", inert::markdown_cell(&inert::markdown(title)));
    }
    for pack in checks.chunk_by(|one, next| one.pack == next.pack) {
        page += &format!("\n## The {} pack\n", pack[0].pack);
        for info in pack {
            let (title, weight) = (inert::markdown(info.title.trim_end_matches('.')), weight_meaning(info.weight));
            page += &format!("\n### {}\n\n{title}. This check is {weight}.\n\n{}", info.id, sections_markdown(info));
        }
    }
    page
}
