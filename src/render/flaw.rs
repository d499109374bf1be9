//! How every format tells one flaw: what happened, in plain words, and only then the call, the fix and the check.

use indexmap::IndexSet;

use super::wording::{self, clip};
use crate::record::{Bearing, Finding, Flaw, PackId, Record, Verdict, VerifiedBy, Weight};

/// How many further things that were seen without a call are told.
const ALSO_SEEN: usize = 4;

/// One labelled line. Its text is clipped, but not yet inert.
pub(super) struct Fact {
    pub(super) label: &'static str,
    pub(super) text: String,
    /// To be shown in a fixed font and never wrapped.
    pub(super) is_code: bool,
}

/// Why the flaw does not fail the job, or else how badly it does.
pub(crate) fn label(flaw: &Flaw<'_>) -> &'static str {
    match (flaw.bearing, flaw.lead.verdict) {
        (Bearing::Accepted, _) => "Accepted",
        (_, Verdict::Inconclusive) => "Inconclusive",
        (Bearing::Advisory, _) => "Advisory",
        (Bearing::Known, _) => "Known",
        (Bearing::Tolerated, _) => "Below the gate's threshold",
        (Bearing::Failing, Verdict::Part) => "Part",
        (Bearing::Failing, _) => "Fail",
    }
}

pub(super) fn outcome(finding: &Finding<'_>) -> String {
    clip(finding.outcome()).trim_end_matches('.').to_owned()
}

/// What stands for the tool in a finding about the whole server.
pub(super) const WHOLE_SERVER: &str = "The server";

/// The tool and what it did.
pub(crate) fn what_happened(finding: &Finding<'_>) -> String {
    format!("{}: {}", finding.tool.map_or(WHOLE_SERVER.into(), clip), outcome(finding))
}

/// All that follows [`what_happened`].
pub(super) fn facts(record: &Record, flaw: &Flaw<'_>) -> Vec<Fact> {
    let lead @ Finding { pack, check, evidence, .. } = &flaw.lead;
    let mut facts: Vec<_> = call(lead).into_iter().collect();
    let seen_in = evidence.first().filter(|line| line.verdict.is_finding()).map(|line| wording::source(line));
    facts.extend(seen_in.map(|source| Fact::prose("Seen in", source)));
    facts.extend(also_seen(lead));
    facts.push(Fact::prose("Expected", &clip(&check.title)));
    match lead.accepted {
        Some(entry) => facts.push(Fact::prose("Config", &wording::acceptance_note(entry))),
        None if lead.verdict.is_finding() => facts.push(Fact::prose("Fix", &clip(&check.fix))),
        None => {}
    }
    facts.push(Fact::prose("Check", &format!("{} ({})", clip(&check.id), wording::effect(pack, check))));
    facts.extend(related(flaw, true));
    facts.extend(rerun(record, lead, &flaw.related));
    facts
}

/// What differs from [`facts`] for another tool with the same leading check.
pub(super) fn own_facts(record: &Record, flaw: &Flaw<'_>, first: &Flaw<'_>) -> Vec<Fact> {
    let lead = &flaw.lead;
    let is_told = |finding: &Finding<'_>| first.related.iter().any(|told| told.check.id == finding.check.id);
    let accepted = lead.accepted.filter(|_| lead.accepted != first.lead.accepted);
    let facts = call(lead).into_iter().chain(also_seen(lead));
    facts
        .chain(accepted.map(|entry| Fact::prose("Config", &wording::acceptance_note(entry))))
        .chain(related(flaw, !flaw.related.iter().all(is_told)))
        .chain(rerun(record, lead, &flaw.related))
        .collect()
}

/// The flaw on its own, as in an alert or an annotation, a line each. The first can serve as a title.
pub(crate) fn message(record: &Record, flaw: &Flaw<'_>) -> Vec<String> {
    let server = Fact::prose("Server", &clip(&flaw.lead.run.name));
    let facts = facts(record, flaw).into_iter().chain([server]).map(|fact| format!("{}: {}", fact.label, fact.text));
    std::iter::once(what_happened(&flaw.lead) + ".").chain(facts).collect()
}

impl Fact {
    fn prose(label: &'static str, text: &str) -> Self {
        Self { label, text: text.to_owned(), is_code: false }
    }

    fn code(label: &'static str, text: String) -> Self {
        Self { label, text, is_code: true }
    }
}

fn call(finding: &Finding<'_>) -> Option<Fact> {
    Some(Fact::code("Call", wording::arguments(finding.evidence.first()?)?))
}

/// Lines with a call are variants of one probe; those without are separate faults.
fn also_seen(finding: &Finding<'_>) -> Vec<Fact> {
    let uncalled = finding.evidence.iter().skip(1).filter(|line| line.args.is_none());
    let outcomes: IndexSet<_> = uncalled.map(|line| &line.outcome).filter(|seen| *seen != finding.outcome()).collect();
    let hidden = outcomes.len().saturating_sub(ALSO_SEEN);
    let rest = (hidden > 0).then(|| format!("{hidden} more, which the JSON record has"));
    let lines = outcomes.into_iter().take(ALSO_SEEN).map(|seen| clip(seen).into_owned()).chain(rest);
    lines.map(|seen| Fact::prose("Also seen", &seen)).collect()
}

fn related(flaw: &Flaw<'_>, with_fixes: bool) -> Vec<Fact> {
    let mut fixes = IndexSet::from([&flaw.lead.check.fix]);
    let lines = flaw.related.iter().map(|finding @ Finding { check, .. }| {
        let fix =
            if with_fixes && fixes.insert(&check.fix) { format!(". {}", clip(&check.fix)) } else { String::new() };
        Fact::prose("Related", &format!("{} ({}){fix}", outcome(finding), clip(&check.id)))
    });
    lines.collect()
}

/// The command that repeats only these findings on one tool, if the record says how the server is started.
/// Advice does not widen the rerun of a real flaw.
pub(super) fn rerun(record: &Record, lead: &Finding<'_>, related: &[Finding<'_>]) -> Option<Fact> {
    let is_advisory = |finding: &Finding<'_>| finding.check.weight == Weight::Advisory;
    let related = related.iter().filter(|finding| is_advisory(lead) || !is_advisory(finding));
    let (run, findings) = (lead.run, || std::iter::once(lead).chain(related.clone()));
    let mut words = run.rerun.clone();
    if words.is_empty() {
        let config = record.config_file.as_ref()?;
        // A record with coverage would have named the config, had the scan not found it by itself.
        words.extend(option("config", config).into_iter().filter(|_| run.coverage.is_none()));
        if record.runs.len() + record.unselected.len() > 1 {
            words.extend(option("server", &run.name));
        }
        words.extend(run.explored.then(|| "--explore".to_owned()));
    }
    if findings().any(|finding| finding.pack.id == PackId::Exec) && !words.iter().any(|word| word == "--active") {
        words.push("--active".to_owned());
    }
    // Such a finding shows only beside the other servers.
    if findings().flat_map(|finding| &finding.evidence).any(|line| line.verified_by == VerifiedBy::Matrix)
        && let Some(flag) = words.iter().position(|word| word == "--server")
    {
        words.drain(flag..words.len().min(flag + 2));
    }
    words.extend(lead.tool.iter().flat_map(|tool| option("tool", tool)));
    words.extend(findings().flat_map(|finding| option("check", &finding.check.id)));
    Some(Fact::code("Rerun", format!("sealmark run {}", shell_words::join(words))))
}

fn option(name: &str, value: &str) -> Vec<String> {
    if value.starts_with('-') { vec![format!("--{name}={value}")] } else { vec![format!("--{name}"), value.to_owned()] }
}
