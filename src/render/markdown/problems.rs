//! The flaws and inconclusive checks, with their evidence and fix.

use indexmap::{IndexMap, IndexSet};

use super::Detail;
use super::document::{Document, code, prose, stacked};
use crate::phrase;
use crate::record::{Bearing, Flaw, Location, Record, Verdict};
use crate::render::flaw::{self, Fact};
use crate::render::outline::{self, Problem};
use crate::render::{inert, wording};

pub(super) fn write(document: &mut Document, record: &Record, detail: Detail, source: Option<&str>) {
    let problems = outline::problems(record);
    let (shown, named) = problems.split_at(detail.problems.min(problems.len()));
    for problem in shown {
        in_full(document, record, problem, detail, source);
    }
    if let Some(legend) = outline::legend(shown) {
        document.block(format!("<sub>{}</sub>", prose(&legend)));
    }
    if !named.is_empty() {
        document.block(if shown.is_empty() { "### Flaws" } else { "### More flaws" });
        by_check(document, named, detail);
    }
}

/// A flaw that fails the job needs no word for it.
fn label(flaw: &Flaw<'_>) -> String {
    let icon = match flaw.bearing {
        Bearing::Accepted => "☑️",
        _ if flaw.lead.verdict == Verdict::Inconclusive => "❔",
        Bearing::Failing => return if flaw.is_new { "❌ New:" } else { "❌" }.to_owned(),
        Bearing::Tolerated | Bearing::Known => "⚠️",
        Bearing::Advisory => "ℹ️",
    };
    format!("{icon} {}:", flaw::label(flaw))
}

fn happened(flaw: &Flaw<'_>) -> String {
    format!("{}: {}", flaw.lead.tool.map_or(flaw::WHOLE_SERVER.to_owned(), code), prose(&flaw::outcome(&flaw.lead)))
}

/// A command is never clipped, as half of one cannot be run.
fn fact(Fact { label, text, is_code }: Fact) -> String {
    format!("**{label}:** {}", if is_code { inert::markdown_code(&text) } else { inert::markdown(&text) })
}

fn in_full(document: &mut Document, record: &Record, problem: &Problem<'_>, detail: Detail, source: Option<&str>) {
    let Problem { first, others } = problem;
    let at = |flaw| outline::definition(flaw).map(|location| format!(" at {}", place(location, source)));
    document.block(format!("#### {} {}", label(first), happened(first)));
    let server = format!("**Where:** server {}{}", code(&first.lead.run.name), at(first).unwrap_or_default());
    document.block(stacked(std::iter::once(server).chain(flaw::facts(record, first).into_iter().map(fact))));
    if !others.is_empty() {
        let entries = others.iter().map(|other| {
            let facts = flaw::own_facts(record, other, first).into_iter().map(fact);
            stacked(std::iter::once(happened(other) + &at(other).unwrap_or_default()).chain(facts))
        });
        let title = format!("Likewise: {}", phrase::count(others.len(), "more tool"));
        document.folded(&title, |document| document.list(entries, detail.tools - 1, "tool"));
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

/// One line for each check and effect, naming the servers. Every cap is listed.
fn by_check(document: &mut Document, problems: &[Problem<'_>], detail: Detail) {
    let mut groups: IndexMap<_, IndexSet<&str>> = IndexMap::new();
    for flaw in problems.iter().flat_map(|problem| std::iter::once(&problem.first).chain(&problem.others)) {
        for finding in std::iter::once(&flaw.lead).chain(flaw.related.iter().filter(|related| related.caps())) {
            let effect = finding.caps().then(|| wording::effect(finding.pack, finding.check));
            groups.entry((effect, label(flaw), &finding.check.id)).or_default().insert(&finding.run.name);
        }
    }
    groups.sort_by_cached_key(|(effect, ..), _| effect.is_none());
    let caps = groups.keys().filter(|(effect, ..)| effect.is_some()).count();
    let entries = groups.into_iter().map(|((effect, label, check), servers)| {
        let limit = if effect.is_some() { detail.servers } else { detail.entries.max(1) };
        let effect = effect.map(|effect| format!(" ({})", prose(&effect))).unwrap_or_default();
        format!("{label} {}{effect} in {}", code(check), phrase::abridged(servers.into_iter().map(code), limit))
    });
    document.list(entries, caps.saturating_add(detail.entries), "check");
}
