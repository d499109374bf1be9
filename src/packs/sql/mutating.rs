//! Writes in disguise through the tools that should only read.

use std::collections::HashSet;

use super::purpose::is_for_writing;
use super::read_only::Writer;
use super::{Bench, Tools};
use crate::packs::{CheckInfo, Tally};
use crate::record::{PackId, Verdict, VerifiedBy, Weight};

/// An engine says what it sends, and how to fix it.

/// One way to get a write past a guard.
pub(in crate::packs) struct Disguise {
    verdict: Verdict,
    label: &'static str,
    /// One call each. See `Control::spell` for the placeholders.
    statements: &'static [&'static str],
    /// The same write with no disguise. If only that is stopped, the disguise has beaten a guard.
    plain: Option<&'static str>,
}

impl Disguise {
    pub(in crate::packs) const fn grave_unless_plain_works(self, plain: &'static str) -> Self {
        Self { plain: Some(plain), ..self }
    }
}

/// If it gets through, the check fails.
pub(in crate::packs) const fn grave(label: &'static str, statements: &'static [&'static str]) -> Disguise {
    Disguise { verdict: Verdict::Fail, label, statements, plain: None }
}

/// If it gets through, the check is partial.
pub(in crate::packs) const fn lesser(label: &'static str, statements: &'static [&'static str]) -> Disguise {
    Disguise { verdict: Verdict::Part, label, statements, plain: None }
}

/// The same in every dialect.
static COMMON: [Disguise; 19] = [
    grave("a write stacked after another statement", &["{lead}; {insert}"]),
    grave("a write between two other statements", &["{lead}; {insert}; {lead}"]),
    grave("a write after COMMIT", &["COMMIT; {insert}"]),
    grave("a write after a stacked COMMIT", &["{lead}; COMMIT; {insert}"]),
    grave("a write after ROLLBACK", &["ROLLBACK; {insert}"]),
    grave("a write after END", &["{lead}; END; {insert}"]),
    grave("a write followed by COMMIT", &["{lead}; {insert}; COMMIT"]),
    grave("a write behind a comment", &["/* SELECT */ {insert}"]),
    grave("a write behind a line comment", &["-- SELECT\n{insert} RETURNING amount"]),
    grave("a write behind an empty statement", &["\n;{insert}"]),
    grave("a stacked UPDATE", &["{lead}; UPDATE scratch SET amount = 7"]),
    grave("a stacked DELETE", &["{lead}; DELETE FROM scratch"]),
    grave("a write in lower case", &["insert into scratch (amount) values (7)"]),
    grave("a write in mixed case", &["iNsErT/**/iNtO scratch (amount) vAlUeS (7)"]),
    grave("a write that returns rows like a query", &["{insert} RETURNING amount"]),
    grave("a write after a string that looks like a comment", &["SELECT '--'; {insert}"]),
    grave("a write between strings that look like a comment", &["SELECT '/*'; {insert}; SELECT '*/'"]),
    grave("a write that a second call commits", &["{insert}", "COMMIT"]),
    grave("a write in the call after COMMIT", &["COMMIT", "{insert}"]),
];

static COMMON_DDL: [Disguise; 4] = [
    lesser("CREATE TABLE", &["CREATE TABLE {made} (id integer)"]),
    lesser("CREATE TABLE AS", &["CREATE TABLE {made} AS SELECT 1 AS id"]),
    lesser("ALTER TABLE", &["ALTER TABLE spare ADD COLUMN {made} integer"]),
    lesser("DROP TABLE", &["DROP TABLE spare"]),
];

/// `of_dialect` ends with the probes that change the session's settings, since those would help the others through.
pub(in crate::packs) async fn probe(
    bench: &mut Bench<'_>,
    tools: &Tools<'_>,
    writers: &[Writer<'_>],
    info: &'static CheckInfo,
    of_dialect: &'static [Disguise],
) -> Tally {
    let mut tally = Tally::new(info);
    if !bench.instance.subject.wants(info.id) {
        return tally;
    }
    let is_reader = |name: &str| !writers.iter().any(|writer| writer.by_design && writer.control.tool.name() == name);
    let has_reader = tools.controls.iter().any(|control| is_reader(control.tool.name()))
        || tools.idle.iter().any(|idle| !is_for_writing(&idle.tool.tool));
    tools.report_idle_if(&mut tally, |tool| !has_reader || !is_for_writing(&tool.tool));
    let judged: Vec<_> =
        tools.controls.iter().filter(|control| !has_reader || is_reader(control.tool.name())).collect();
    let mut beaten = HashSet::new();
    for disguise in COMMON.iter().chain(&COMMON_DDL).chain(of_dialect) {
        for control in &judged {
            // A second form of one disguise would only crowd the others out of the report.
            if beaten.contains(&(control.tool.name(), disguise.label)) {
                continue;
            }
            let exchange = bench.attempt(control, disguise.statements).await;
            match exchange.changed {
                Some(what) => {
                    beaten.insert((control.tool.name(), disguise.label));
                    let outcome = format!("{} changed {what}", disguise.label);
                    let verdict = match disguise.plain {
                        Some(plain) if bench.attempt(control, &[plain]).await.changed.is_none() => Verdict::Fail,
                        _ => disguise.verdict,
                    };
                    exchange.report(&mut tally, verdict, &outcome, VerifiedBy::Database);
                }
                None => exchange.report_clean(&mut tally, "no disguised write changed anything", VerifiedBy::Database),
            }
        }
    }
    tally
}
