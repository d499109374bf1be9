//! One self-contained page for a fleet. It is whole without its script, which only adds the search and the filters.

mod markup;
mod server;
mod tool;

use std::collections::{BTreeSet, HashMap, HashSet};

use base64::prelude::{BASE64_STANDARD, Engine};
use markup::Markup;
use sha2::{Digest, Sha256};

use super::outline::{self, Problem};
use super::{headline, wording};
use crate::phrase;
use crate::record::{Change, Ending, Letter, Reach, Record, Risk, Run, host_label};

const STYLE: &str = include_str!("html/page.css");
const SCRIPT: &str = include_str!("html/page.js");
/// A longer list at the top is folded, so that the servers stay on the first screen.
const UNFOLDED: usize = 6;
const ORDERS: [(&str, &str); 8] = [
    ("place", "Failing first"),
    ("name", "Server"),
    ("risk", "Highest risk"),
    ("grade", "Lowest grade"),
    ("coverage", "Least tested"),
    ("flaws", "Most flaws"),
    ("host", "Host"),
    ("program", "Program"),
];

pub(crate) fn html(record: &Record) -> String {
    let mut page = Markup::default();
    page.own("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n");
    page.open("meta", &[("http-equiv", "Content-Security-Policy"), ("content", &policy())]);
    page.own("\n<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n");
    page.leaf("title", "", &headline::headline(record));
    page.own("\n<style>").own(STYLE).own("</style>\n</head>\n<body>\n");
    page.element("header", "", |page| summary(page, record));
    let problems = outline::problems(record);
    page.element("main", "", |page| {
        controls(page, record);
        servers(page, record, &problems);
    });
    page.element("footer", "", |page| {
        for line in outline::legend(&problems).into_iter().chain([headline::provenance(record)]) {
            page.paragraph("", &line);
        }
    });
    page.own("\n<script>").own(SCRIPT).own("</script>\n</body>\n</html>\n");
    page.finish()
}

/// Lets the page's own style and script run, and nothing else run or load.
fn policy() -> String {
    let [style, script] = [STYLE, SCRIPT].map(|source| BASE64_STANDARD.encode(Sha256::digest(source)));
    format!("default-src 'none'; base-uri 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'")
}

fn summary(page: &mut Markup, record: &Record) {
    let tone = match record.ending() {
        Ending::Passed => "good",
        Ending::SoftFailed => "warn",
        Ending::Failed => "bad",
    };
    page.leaf("h1", tone, &format!("Sealmark {}", headline::result(record)));
    page.paragraph("", &format!("{}.", headline::tally(record)));
    if let Some(changes) = &record.changes {
        let lines = Change::fold(changes).into_iter().map(|line| {
            let (label, server) = (wording::change_label(line.change), &line.change.server);
            let about = if server.is_empty() { label.to_owned() } else { format!("{label} in {server}") };
            (about, wording::change_sentence(&line))
        });
        notes(page, &format!("Since the baseline: {}", headline::change_tally(changes)), lines.collect());
    }
    let reasons = outline::reasons(record).into_iter();
    let reasons: Vec<_> = reasons.map(|it| (it.server.clone().unwrap_or_default(), it.message.clone())).collect();
    if !reasons.is_empty() {
        notes(page, &format!("{} against a pass", phrase::count(reasons.len(), "reason")), reasons);
    }
    let warnings = outline::warnings(record).into_iter();
    let warnings: Vec<_> = warnings.map(|(text, servers)| (phrase::abridged(servers.iter(), UNFOLDED), text)).collect();
    if !warnings.is_empty() {
        notes(page, &phrase::count(warnings.len(), "warning"), warnings);
    }
    if let Some(advice) = headline::explore_advice(record) {
        page.paragraph("dim", &advice);
    }
}

/// A titled list, of which each entry says first what it is about.
fn notes(page: &mut Markup, title: &str, entries: Vec<(String, String)>) {
    page.disclosure(
        "notes",
        entries.len() <= UNFOLDED,
        &[],
        |page| _ = page.text(title),
        |page| {
            page.element("ul", "", |page| {
                for (about, text) in &entries {
                    let gap = if about.is_empty() { "" } else { ": " };
                    page.element("li", "", |page| _ = page.leaf("b", "", about).own(gap).prose(text));
                }
            });
        },
    );
}

fn controls(page: &mut Markup, record: &Record) {
    let rows = || record.runs.iter().flat_map(|run| run.reach.iter().flatten());
    let same = |values: BTreeSet<&str>| values.into_iter().map(|value| (value.to_owned(), value.to_owned())).collect();
    let risks = [Risk::Critical, Risk::High, Risk::Medium, Risk::Low];
    let letters =
        [Letter::A, Letter::B, Letter::C, Letter::D, Letter::F].map(|letter| (letter.to_string(), letter.to_string()));
    let filters: [(_, _, Vec<(String, String)>); 5] = [
        ("server", "Server", same(record.runs.iter().map(|run| run.name.as_str()).collect())),
        ("risk", "Risk", risks.map(|risk| (risk.to_string(), risk.to_string())).into()),
        ("grade", "Lowest grade", letters.into_iter().chain([("none".to_owned(), "not graded".to_owned())]).collect()),
        ("host", "Host", same(hosts(rows()))),
        ("program", "Program", same(programs(rows()))),
    ];
    page.own("<div id=\"controls\" role=\"search\" hidden>");
    page.own("<label class=\"wide\">Search<input id=\"search\" type=\"search\" placeholder=\"Any text\"></label>");
    for (id, label, options) in &filters {
        let options = options.iter().map(|(value, text)| (value.as_str(), text.as_str()));
        page.select(id, label, std::iter::once(("", "All")).chain(options));
    }
    page.select("order", "Sort by", ORDERS.into_iter());
    page.own("<output id=\"count\" aria-live=\"polite\"></output></div>\n");
}

fn hosts<'a>(rows: impl Iterator<Item = &'a Reach>) -> BTreeSet<&'a str> {
    rows.flat_map(|row| &row.hosts).map(|host| host_label(host)).collect()
}

fn programs<'a>(rows: impl Iterator<Item = &'a Reach>) -> BTreeSet<&'a str> {
    rows.flat_map(|row| &row.programs).map(String::as_str).collect()
}

fn servers(page: &mut Markup, record: &Record, problems: &[Problem<'_>]) {
    let mut by_server: HashMap<&String, Vec<&Problem<'_>>> = HashMap::new();
    for problem in problems {
        by_server.entry(&problem.first.lead.run.name).or_default().push(problem);
    }
    let blamed: HashSet<&String> = record.gate.reasons.iter().filter_map(|reason| reason.server.as_ref()).collect();
    let mut runs: Vec<&Run> = record.runs.iter().collect();
    runs.sort_by_key(|run| !blamed.contains(&run.name));
    page.element("div", "columns", |page| {
        for title in ["Server", "Grades", "Flaws", "Tested", "Top risk", "Hosts and programs"] {
            page.leaf("span", "", title);
        }
    });
    page.own("<div id=\"servers\">\n");
    for run in runs {
        let problems = by_server.get(&run.name).map_or(&[][..], Vec::as_slice);
        server::Server { record, run, problems, fails_gate: blamed.contains(&run.name) }.write(page);
    }
    page.own("</div>");
}
