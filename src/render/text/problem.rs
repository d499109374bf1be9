//! One check that did not pass: which tool, which arguments, what happened and what to change.

use super::verdict_style;
use crate::record::Verdict;
use crate::render::outline::{Case, Problem};
use crate::render::page::{BOLD, CYAN, DIM, GREEN, Page, RED, plain, styled};
use crate::render::wording;

pub(super) fn write(page: &mut Page, problem: &Problem<'_>) {
    let Problem { run, check, cases, is_accepted, .. } = problem;
    let verdict = check.verdict.to_string().to_uppercase();
    let label = if *is_accepted {
        styled(CYAN, format!("{verdict} (accepted)"))
    } else {
        styled(verdict_style(check.verdict), verdict)
    };
    page.gap();
    let context = plain(format!("in {} ({})", run.name, problem.effect()));
    page.labelled(0, label, styled(BOLD, &check.id).then(" ", context));
    page.labelled(2, styled(DIM, "Expected:"), plain(wording::clip(&check.title)));
    if let Some(summary) = problem.summary() {
        page.labelled(2, styled(DIM, "Found:   "), plain(wording::clip(summary)));
    }

    // The fix follows the first tool, so that it is on the first screen however many tools there are.
    let (first, others) = cases.split_at(cases.len().min(1));
    write_alike(page, first);
    if check.verdict != Verdict::Inconclusive && !is_accepted {
        page.labelled(2, styled(GREEN, "Fix:"), plain(&check.fix));
    }
    if !others.is_empty() {
        page.line(2, styled(DIM, "Also:"));
    }
    for alike in others.chunk_by(|one, next| (observation(one), one.accepted) == (observation(next), next.accepted)) {
        write_alike(page, alike);
    }
}

fn observation(case: &Case<'_>) -> Option<String> {
    case.evidence.first().map(|line| wording::observation(line))
}

/// The calls, then the one thing that happened in them all.
fn write_alike(page: &mut Page, cases: &[Case<'_>]) {
    for case in cases {
        let arguments = case.evidence.first().and_then(|line| wording::arguments(line));
        if case.tool.is_none() && arguments.is_none() {
            continue;
        }
        let call = case.tool.map(|tool| styled(BOLD, wording::clip(tool))).unwrap_or_default();
        let call = call
            .then(" ", arguments.map(|arguments| styled(CYAN, arguments)))
            .then("  ", case.location.map(|location| plain(format!("at {location}"))))
            .then("  ", case.is_new.then(|| styled(RED, "new")))
            .then("  ", wording::further(&case.evidence).map(|further| styled(DIM, format!("+{further}"))));
        page.verbatim(4, call);
    }
    if let Some(observation) = cases.first().and_then(observation) {
        page.line(6, plain(observation));
    }
    if let Some(entry) = cases.first().and_then(|case| case.accepted) {
        page.line(6, styled(CYAN, wording::acceptance_note(entry)));
    }
}
