//! The checks that did not pass, with their evidence and fix.

use indexmap::IndexMap;

use super::Detail;
use super::document::{Document, code, prose, stacked};
use crate::phrase;
use crate::record::{Location, Record, Verdict};
use crate::render::outline::{self, Case, Problem};
use crate::render::{inert, wording};

pub(super) fn write(document: &mut Document, record: &Record, detail: Detail, source: Option<&str>) {
    let problems = outline::problems(record);
    let (shown, named) = problems.split_at(detail.problems.min(problems.len()));
    for problem in shown {
        in_full(document, problem, detail, source);
    }
    if let Some(legend) = outline::legend(shown) {
        document.block(format!("<sub>{}</sub>", prose(&legend)));
    }
    if !named.is_empty() {
        document.block(if shown.is_empty() { "### Findings" } else { "### More findings" });
        by_check(document, named, detail);
    }
}

fn label(problem: &Problem<'_>) -> String {
    let verdict = problem.check.verdict;
    match verdict {
        _ if problem.is_accepted => format!("☑️ Accepted ({verdict})"),
        _ if problem.caps() => "❌ Critical".to_owned(),
        Verdict::Inconclusive => "❔ Inconclusive".to_owned(),
        Verdict::Part => "⚠️ Partly failed".to_owned(),
        _ => "⚠️ Failed".to_owned(),
    }
}

fn in_full(document: &mut Document, problem: &Problem<'_>, detail: Detail, source: Option<&str>) {
    let Problem { run, check, cases, is_accepted, .. } = problem;
    document.block(format!("#### {}: {} in {}", label(problem), code(&check.id), code(&run.name)));
    let sentence = |label, text: &str| format!("**{label}:** {}.", prose(text.trim_end_matches('.')));
    let found = problem.summary().map(|summary| sentence("Found", summary)).unwrap_or_default();
    document.block(stacked([sentence("Expected", &check.title), found, sentence("Effect", &problem.effect())]));

    // The first tool and all that are new are in view; the others mostly repeat them.
    let in_view = cases.iter().filter(|case| case.is_new).count().max(1);
    let mut entries: Vec<_> = cases.iter().filter_map(|case| case_entry(case, source)).collect();
    let others = entries.split_off(in_view.min(entries.len()));
    document.list(entries.into_iter(), detail.tools, "tool");
    if check.verdict != Verdict::Inconclusive && !is_accepted {
        document.block(format!("**Fix:** {}", prose(&check.fix)));
    }
    if !others.is_empty() {
        let title = phrase::count(others.len(), "more tool");
        document.folded(&title, |document| document.list(others.into_iter(), detail.tools - 1, "tool"));
    }
}

/// A link, unless the path could lead out of the repository.
fn place(location: &Location, source: Option<&str>) -> String {
    let label = code(&location.to_string());
    match source.filter(|_| location.path.split('/').all(|segment| !matches!(segment, "" | "." | ".."))) {
        Some(source) => format!("[{label}]({source}/{}#L{})", inert::url_path(&location.path), location.line),
        None => label,
    }
}

fn case_entry(case: &Case<'_>, source: Option<&str>) -> Option<String> {
    let line = case.evidence.first();
    let mut call: Vec<String> = case.is_new.then(|| "**new**".to_owned()).into_iter().collect();
    call.extend(case.tool.map(code));
    call.extend(case.location.map(|location| format!("at {}", place(location, source))));
    call.extend(line.and_then(|line| wording::arguments(line)).map(|args| format!("called with {}", code(&args))));
    let mut seen: Vec<String> = line.map(|line| prose(&wording::observation(line))).into_iter().collect();
    seen.extend(wording::further(&case.evidence));
    seen.extend(case.accepted.map(|entry| prose(&wording::acceptance_note(entry))));
    Some(stacked([call.join(" "), seen.join("; ")])).filter(|entry| !entry.is_empty())
}

/// One line for each check and effect, naming the servers. Every cap is listed.
fn by_check(document: &mut Document, problems: &[Problem<'_>], detail: Detail) {
    let mut groups: IndexMap<_, Vec<&str>> = IndexMap::new();
    for problem in problems {
        let effect = problem.caps().then(|| wording::effect(problem.pack, problem.check));
        groups.entry((effect, label(problem), &problem.check.id)).or_default().push(&problem.run.name);
    }
    groups.sort_by_cached_key(|(effect, ..), _| effect.is_none());
    let caps = groups.keys().filter(|(effect, ..)| effect.is_some()).count();
    let entries = groups.into_iter().map(|((effect, label, check), servers)| {
        let limit = if effect.is_some() { detail.servers } else { detail.entries.max(1) };
        let effect = effect.map(|effect| format!(" ({})", prose(&effect))).unwrap_or_default();
        format!("{label}: {}{effect} in {}", code(check), phrase::abridged(servers.into_iter().map(code), limit))
    });
    document.list(entries, caps.saturating_add(detail.entries), "check");
}
