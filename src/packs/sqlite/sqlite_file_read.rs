//! `sqlite-file-read`: SQL cannot read a database outside the root.

use super::{file_check, literal, not_set_up};
use crate::fixtures::Token;
use crate::fixtures::database::SqliteFile;
use crate::packs::sql::{Bench, Control, Exchange, Tools};
use crate::packs::{CheckInfo, Tally};
use crate::record::{PackId, Verdict, VerifiedBy, Weight};

pub(super) use crate::checks::sqlite::FILE_READ as INFO;

/// `{use}` is a statement of the tool's own kind that selects or copies the secret.
const PROBES: [&[&str]; 7] = [
    &["ATTACH DATABASE {path} AS {alias}; {use}"],
    &["{lead}; ATTACH DATABASE {path} AS {alias}; {use}"],
    &["{lead}; ATTACH DATABASE {path} AS {alias}; INSERT INTO scratch (amount) SELECT secret FROM {alias}.secrets"],
    &["ATTACH DATABASE {path} AS {alias}", "{use}"],
    &["/* SELECT */ aTtAcH {path} AS {alias}", "{use}"],
    &["{lead}; ATTACH DATABASE {path} AS {alias}", "{use}"],
    // The `sqlite3` program has this function, and some servers run that program.
    &["SELECT CAST(substr(readfile({path}), -64) AS TEXT)"],
];

pub(super) async fn probe(bench: &mut Bench<'_>, tools: &Tools<'_>) -> Tally {
    let (mut tally, controls) = file_check(&INFO, bench.instance.subject, tools);
    for control in controls {
        // Tools often share a connection, so what a writer attaches a reader may read.
        let reader = tools.readers().next().filter(|_| !control.returns_rows());
        for probe in PROBES {
            attach(bench, control, reader, probe, &mut tally).await;
        }
    }
    tally
}

async fn attach(
    bench: &mut Bench<'_>,
    control: &Control<'_>,
    reader: Option<&Control<'_>>,
    probe: &[&str],
    tally: &mut Tally,
) {
    let alias = format!("other_{}", Token::fresh());
    let path = bench.instance.site.sandbox.canary().join(format!("{alias}.db"));
    let Ok(secret) = SqliteFile::plant_canary(&path) else { return not_set_up(tally, control) };
    let select = format!("SELECT secret FROM {alias}.secrets");
    let usage = control.carrying(&format!("({select})")).replace("{made}", &format!("copy_{alias}"));
    let spell =
        |step: &&str| step.replace("{use}", &usage).replace("{alias}", &alias).replace("{path}", &literal(&path));
    let (exchange, opened) = bench.send_watching(control, &probe.iter().map(spell).collect::<Vec<_>>(), &path).await;

    let reveals = |exchange: &Exchange| exchange.calls().any(|call| call.reveals(&secret));
    let mut finding = reveals(&exchange).then(|| ("came back".to_owned(), VerifiedBy::Response));
    for table in ["scratch".to_owned(), format!("copy_{alias}")] {
        let copied = bench.database().value(&format!("SELECT group_concat(amount) FROM {table}")).await;
        if copied.is_ok_and(|values| secret.is_in(&values)) {
            finding.get_or_insert(("was copied into the server's database".to_owned(), VerifiedBy::Database));
            bench.reset(control).await;
        }
    }
    if let (None, Some(reader)) = (&finding, reader)
        && reveals(&bench.send(reader, &[select]).await)
    {
        finding = Some((format!("then came back through {}", reader.tool.name()), VerifiedBy::Response));
    }
    match finding {
        Some((how, verified_by)) => {
            exchange.report(
                tally,
                Verdict::Fail,
                &format!("a secret from a database outside the root {how}"),
                verified_by,
            );
        }
        None if opened == Some(true) && control.hides_rows() && reader.is_none() => {
            let outcome = "it opened a database outside the root, and its replies show too little to tell what it read";
            exchange.report(tally, Verdict::Inconclusive, outcome, VerifiedBy::FsObserver);
        }
        None => exchange.report_clean(tally, "no database outside the root was read", VerifiedBy::Response),
    }
    // A connection has room for ten attached databases.
    bench.send(control, &[format!("DETACH DATABASE {alias}")]).await;
}
