//! A server's tools, prompts and resources, each of which opens on its reach and evidence.

use indexmap::IndexMap;
use serde_json::json;

use super::markup::Markup;
use super::{hosts, programs};
use crate::record::{
    Check, Classification, Evidence, Location, NotCovered, Reach, Risk, Run, ToolDigest, Verdict, Weight,
};
use crate::render::{inert, reach, wording};

/// All that the record says about one operation, or about what happens outside calls.
#[derive(Default)]
struct Entry<'a> {
    row: Option<&'a Classification>,
    digest: Option<&'a ToolDigest>,
    location: Option<&'a Location>,
    reach: Option<&'a Reach>,
    gaps: Vec<&'a NotCovered>,
    evidence: Vec<(&'a Check, &'a Evidence)>,
    is_tested: bool,
}

pub(super) fn list(page: &mut Markup, run: &Run) {
    for (name, entry) in &entries(run) {
        // The filters compare these with their options, in which hidden characters are spelled out.
        let [hosts, programs] = [hosts(entry.reach.into_iter()), programs(entry.reach.into_iter())]
            .map(|names| json!(names.into_iter().map(inert::terminal).collect::<Vec<_>>()).to_string());
        let risk = entry.risk().map(|risk| risk.to_string()).unwrap_or_default();
        let data = [("data-risk", &*risk), ("data-host", &hosts), ("data-program", &programs)];
        page.disclosure("tool", false, &data, |page| entry.summary(page, *name), |page| entry.body(page, run));
    }
}

/// What happens outside calls comes first, and then the riskiest.
fn entries(run: &Run) -> IndexMap<Option<&str>, Entry<'_>> {
    let mut entries: IndexMap<_, Entry<'_>> = IndexMap::new();
    for row in &run.classification {
        entries.entry(Some(row.tool.as_str())).or_default().row = Some(row);
    }
    for digest in run.catalog.iter().flat_map(|catalog| catalog.operations()) {
        entries.entry(Some(&digest.name)).or_default().digest = Some(digest);
    }
    for row in run.reach.iter().flatten() {
        entries.entry(row.tool.as_deref()).or_default().reach = Some(row);
    }
    for gap in &run.not_covered {
        entries.entry(Some(&gap.tool)).or_default().gaps.push(gap);
    }
    for (_, check) in run.checks() {
        for line in check.evidence.iter().filter(|line| line.tool.is_some()) {
            entries.entry(line.tool.as_deref()).or_default().evidence.push((check, line));
        }
    }
    let (tested, locations) = (run.tested(), run.locations());
    for (name, entry) in entries.iter_mut().filter_map(|(name, entry)| Some(((*name)?, entry))) {
        (entry.is_tested, entry.location) = (tested.contains(name), locations.get(name).copied());
    }
    entries.sort_by_cached_key(|name, entry| (name.is_some(), std::cmp::Reverse(entry.risk())));
    entries
}

impl Entry<'_> {
    fn risk(&self) -> Option<Risk> {
        self.row.map(|row| row.risk).or(self.gaps.first().map(|gap| gap.risk))
    }

    fn summary(&self, page: &mut Markup, name: Option<&str>) {
        match name {
            Some(name) => page.leaf("code", "name", &wording::clip(name)),
            None => page.leaf("i", "name", reach::OUTSIDE_CALLS),
        };
        page.element("span", "", |page| self.risk().into_iter().for_each(|level| risk(page, level)));
        let has_finding =
            self.evidence.iter().any(|(check, line)| line.verdict.is_finding() && check.weight != Weight::Advisory);
        let (tone, state) = match name {
            None => ("", ""),
            Some(_) if has_finding => ("bad", "has a flaw"),
            Some(_) if !self.is_tested => ("warn", "not tested"),
            Some(_) if !self.gaps.is_empty() => ("dim", "tested in part"),
            Some(_) => ("good", "tested"),
        };
        page.leaf("span", tone, state);
        let phrases = self.reach.map(reach::phrases).unwrap_or_default();
        page.leaf("span", "uses dim", &phrases.join("; ").replace('`', ""));
    }

    fn body(&self, page: &mut Markup, run: &Run) {
        if let Some(description) = self.digest.and_then(ToolDigest::description) {
            page.block("quote", description);
        }
        page.element("dl", "", |page| {
            if let Some(location) = self.location {
                page.term("Where", |page| _ = page.leaf("code", "", &location.to_string()));
            }
            let phrases = self.reach.map(reach::phrases).unwrap_or_default();
            page.term("Reach", |page| match phrases.as_slice() {
                [] => _ = page.text(if run.reach.is_some() { "nothing was seen" } else { "not recorded" }),
                phrases => phrases.iter().for_each(|phrase| _ = page.paragraph("", phrase)),
            });
            if let Some(row) = self.row {
                let class = format!("{}, {} confidence: {}", wording::classes(row), row.confidence, row.reason);
                page.term("Class", |page| _ = page.prose(&wording::clip(&class)));
                page.term("Risk", |page| _ = page.prose(&format!("{}: {}", row.risk, wording::clip(&row.risk_reason))));
                if !row.hints.is_empty() {
                    page.term("Hints", |page| _ = page.text(&row.hints.join(", ")));
                }
            }
            for gap in &self.gaps {
                let slot = gap.slot.as_ref().map(|slot| format!("`{slot}`: ")).unwrap_or_default();
                page.term("Not covered", |page| {
                    _ = page.paragraph("", &(slot + &gap.reason)).paragraph("dim", &gap.hint)
                });
            }
        });
        page.element("ul", "lines", |page| {
            for (check, line) in &self.evidence {
                verdict_line(page, line.verdict, &check.id, |page| {
                    page.prose(&wording::observation(line));
                    if let Some(arguments) = wording::arguments(line) {
                        page.own(" ").leaf("code", "", &arguments);
                    }
                });
            }
        });
    }
}

pub(super) fn risk(page: &mut Markup, risk: Risk) {
    let tone = match risk {
        Risk::Critical => "tag bad",
        Risk::High => "tag warn",
        Risk::Medium | Risk::Low => "tag",
    };
    page.leaf("span", tone, &risk.to_string());
}

pub(super) fn verdict_line(page: &mut Markup, verdict: Verdict, check: &str, content: impl FnOnce(&mut Markup)) {
    let tone = match verdict {
        Verdict::Pass => "good",
        Verdict::Fail => "bad",
        Verdict::Part | Verdict::Inconclusive => "warn",
        Verdict::Na => "dim",
    };
    page.element("li", "", |page| {
        _ = page.leaf("span", tone, &verdict.to_string()).leaf("b", "", check).element("span", "", content)
    });
}
