//! One check that did not pass: which tool, which arguments, what happened and what to change.

use super::verdict_style;
use crate::record::Verdict;
use crate::render::outline::{Case, Problem};
use crate::render::page::{BOLD, CYAN, DIM, GREEN, Page, RED, plain, styled};
use crate::render::wording;

pub(super) fn write(page: &mut Page, problem: &Problem<'_>) {
    let Problem { run, pack, check, cases, is_accepted } = problem;
    let verdict = check.verdict.to_string().to_uppercase();
    let label = if *is_accepted {
        styled(CYAN, format!("{verdict} (accepted)"))
    } else {
        styled(verdict_style(check.verdict), verdict)
    };
    page.gap();
    let context = plain(format!("in {} ({})", run.name, wording::effect(pack, check)));
    page.labelled(0, label, styled(BOLD, &check.id).then(" ", context));
    page.line(2, plain(wording::clip(&check.summary)));

    // The fix follows the first tool, so that it is on the first screen however many tools there are.
    let Some((first, others)) = cases.split_first() else { return };
    write_case(page, first);
    if check.verdict != Verdict::Inconclusive && !is_accepted {
        page.labelled(2, styled(GREEN, "Fix:"), plain(&check.fix));
    }
    if !others.is_empty() {
        page.line(2, styled(DIM, "Also:"));
    }
    for case in others {
        write_case(page, case);
    }
}

fn write_case(page: &mut Page, case: &Case<'_>) {
    let line = case.evidence.first();
    let call = case.tool.map(|tool| styled(BOLD, wording::clip(tool))).unwrap_or_default();
    let call = call.then(" ", line.and_then(|line| wording::arguments(line)).map(|args| styled(CYAN, args)));
    let call = call.then("  ", case.is_new.then(|| styled(RED, "new")));
    if case.tool.is_some() || line.is_some_and(|line| line.args.is_some()) {
        page.verbatim(4, call);
    }
    if let Some(line) = line {
        let further = wording::further(&case.evidence).map(|further| styled(DIM, format!("+{further}")));
        page.line(6, plain(wording::observation(line)).then(" ", further));
    }
    if let Some(location) = case.location {
        page.verbatim(6, styled(DIM, format!("at {location}")));
    }
    if let Some(entry) = case.accepted {
        page.line(6, styled(CYAN, wording::acceptance_note(entry)));
    }
}
