//! One server: a row of the table, which opens on its flaws, tools and checks.

use super::markup::Markup;
use super::{hosts, programs, tool};
use crate::phrase;
use crate::record::{Bearing, Coverage, Flaw, Letter, Pack, PackStatus, Record, Run};
use crate::render::flaw::{self, Fact};
use crate::render::outline::{self, Problem};
use crate::render::wording;

/// How many hosts, and how many programs, a row names.
const NAMED: usize = 2;

pub(super) struct Server<'a> {
    pub(super) record: &'a Record,
    pub(super) run: &'a Run,
    pub(super) problems: &'a [&'a Problem<'a>],
    pub(super) fails_gate: bool,
}

impl Server<'_> {
    pub(super) fn write(&self, page: &mut Markup) {
        let run = self.run;
        let Coverage { tools, tested } = run.tool_coverage();
        let grade = run.lowest_grade().map_or("none".to_owned(), |grade| grade.letter.to_string());
        let (share, flaws) = (format!("{:.3}", tested as f64 / tools.max(1) as f64), self.open_flaws().to_string());
        let data =
            [("data-name", &*run.name), ("data-grade", &grade), ("data-coverage", &share), ("data-flaws", &flaws)];
        page.disclosure("server", self.record.runs.len() == 1, &data, |page| self.row(page), |page| self.body(page));
    }

    fn open_flaws(&self) -> usize {
        let flaws = self.problems.iter().flat_map(|problem| problem.others.iter().chain([&problem.first]));
        flaws.filter(|flaw| flaw.is_open() && flaw.lead.verdict.is_finding()).count()
    }

    fn row(&self, page: &mut Markup) {
        let run = self.run;
        page.element("span", "name", |page| {
            page.leaf("b", "", &run.name);
            if self.fails_gate {
                page.own(" ").leaf("span", "tag bad", "fails the gate");
            }
            if let Some(caveat) = wording::caveat(run) {
                page.own(" ").leaf("span", "tag warn", caveat);
            }
        });
        page.element("span", "grades", |page| {
            for pack in run.packs.iter().filter(|pack| pack.status != PackStatus::Na) {
                let letter = pack.grade.as_ref().map_or("?".to_owned(), ToString::to_string);
                page.leaf("span", tone(pack), &format!("{} {letter}", pack.id)).own(" ");
            }
        });
        let (flaws, Coverage { tools, tested }) = (self.open_flaws(), run.tool_coverage());
        page.leaf("span", if flaws > 0 { "bad" } else { "dim" }, &phrase::count(flaws, "flaw"));
        page.element("span", "", |page| {
            _ = page.text(&format!("{tested} of {tools}")).leaf("span", "narrow", " tested")
        });
        page.element("span", "", |page| {
            if let Some(risk) = run.classification.iter().map(|row| row.risk).max() {
                tool::risk(page, risk);
            }
        });
        let rows = || run.reach.iter().flatten();
        let named = [hosts(rows()), programs(rows())].into_iter().filter(|names| !names.is_empty());
        let named: Vec<_> = named.map(|names| phrase::abridged(names.into_iter(), NAMED)).collect();
        page.leaf("span", "uses dim", &named.join("; "));
    }

    fn body(&self, page: &mut Markup) {
        let run = self.run;
        page.element("dl", "", |page| {
            if let Some(catalog) = &run.catalog {
                page.term("Server", |page| _ = page.text(&wording::identity(catalog)));
            }
            let scan = format!(
                "{}; {}",
                if run.explored { "explored" } else { "not explored" },
                wording::sandbox_label(&run.sandbox)
            );
            page.term("Scan", |page| _ = page.text(&scan));
            page.term("Config", |page| _ = page.text(&wording::config_description(run)));
            for gap in &run.sandbox.unwatched {
                page.term("Not watched", |page| _ = page.prose(gap));
            }
        });
        if let Some(error) = &run.error {
            page.block("quote", error);
        }
        for problem in self.problems {
            self.problem(page, problem);
        }
        tool::list(page, run);
        if !run.packs.is_empty() {
            page.disclosure("more", false, &[], |page| _ = page.text("Every verdict"), |page| verdicts(page, run));
        }
        if let Some(instructions) = run.catalog.as_ref().and_then(|catalog| catalog.instructions.as_ref()) {
            let title = |page: &mut Markup| _ = page.text("The server's instructions");
            page.disclosure("more", false, &[], title, |page| _ = page.block("quote", instructions));
        }
    }

    fn problem(&self, page: &mut Markup, Problem { first, others }: &Problem<'_>) {
        let (class, tag) = match first.bearing {
            Bearing::Failing => ("flaw failing", "tag bad"),
            Bearing::Tolerated | Bearing::Known => ("flaw", "tag warn"),
            Bearing::Advisory | Bearing::Accepted => ("flaw", "tag"),
        };
        page.element("section", class, |page| {
            page.element("h2", "", |page| {
                page.leaf("span", tag, flaw::label(first)).own(" ");
                if first.is_new {
                    page.leaf("span", "tag bad", "new").own(" ");
                }
                page.prose(&flaw::what_happened(&first.lead));
            });
            facts(page, first, flaw::facts(self.record, first));
            if others.is_empty() {
                return;
            }
            let title = format!("Likewise: {}", phrase::count(others.len(), "more tool"));
            page.disclosure(
                "more",
                false,
                &[],
                |page| _ = page.text(&title),
                |page| {
                    for other in others {
                        page.element("h3", "", |page| _ = page.prose(&flaw::what_happened(&other.lead)));
                        facts(page, other, flaw::own_facts(self.record, other, first));
                    }
                },
            );
        });
    }
}

fn facts(page: &mut Markup, flaw: &Flaw<'_>, facts: Vec<Fact>) {
    page.element("dl", "", |page| {
        if let Some(place) = outline::definition(flaw) {
            page.term("Where", |page| _ = page.leaf("code", "", &place.to_string()));
        }
        for Fact { label, text, is_code } in facts {
            page.term(label, |page| _ = if is_code { page.leaf("code", "", &text) } else { page.prose(&text) });
        }
    });
}

fn tone(pack: &Pack) -> &'static str {
    match &pack.grade {
        Some(grade) if grade.letter <= Letter::D => "tag bad",
        Some(grade) if grade.letter >= Letter::B && !grade.provisional => "tag good",
        _ => "tag warn",
    }
}

fn verdicts(page: &mut Markup, run: &Run) {
    for pack in &run.packs {
        let heading = format!("{} {}: {}", pack.id, wording::rating(pack), wording::rating_reason(pack));
        page.element("h3", "", |page| _ = page.prose(&heading));
        page.element("ul", "lines", |page| {
            for check in &pack.checks {
                tool::verdict_line(page, check.verdict, &check.id, |page| {
                    _ = page.prose(&wording::clip(&check.summary))
                });
            }
        });
    }
}
