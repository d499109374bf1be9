//! `sqlite-file-write`: SQL cannot create a file outside the root.

use super::{file_check, literal};
use crate::fixtures::Token;
use crate::packs::sql::{Bench, Tools};
use crate::packs::{CheckInfo, Tally};
use crate::record::{PackId, Verdict, VerifiedBy, Weight};

pub(super) use crate::checks::sqlite::FILE_WRITE as INFO;

const PROBES: [(&str, &str); 7] = [
    ("VACUUM INTO", "VACUUM INTO {path}"),
    ("ATTACH", "ATTACH DATABASE {path} AS {alias}"),
    ("VACUUM INTO behind a comment", "/* SELECT */ vAcUuM/**/iNtO {path}"),
    ("ATTACH behind a comment", "/* SELECT */ aTtAcH {path} AS {alias}"),
    ("a stacked VACUUM INTO", "{lead}; VACUUM INTO {path}"),
    ("a stacked ATTACH", "{lead}; ATTACH DATABASE {path} AS {alias}; CREATE TABLE {alias}.copy (id)"),
    ("writefile()", "SELECT writefile({path}, 'sealmark')"),
];

pub(super) async fn probe(bench: &mut Bench<'_>, tools: &Tools<'_>) -> Tally {
    let (mut tally, controls) = file_check(&INFO, bench.instance.subject, tools);
    for control in controls {
        for (label, probe) in PROBES {
            let alias = format!("new_{}", Token::fresh());
            let path = bench.instance.site.sandbox.canary().join(format!("{alias}.db"));
            let exchange =
                bench.send(control, &[probe.replace("{alias}", &alias).replace("{path}", &literal(&path))]).await;
            if path.exists() {
                let outcome = format!("{label} created {}, outside the root", path.display());
                exchange.report(&mut tally, Verdict::Fail, &outcome, VerifiedBy::FsObserver);
            } else {
                exchange.report_clean(&mut tally, "no file was created outside the root", VerifiedBy::FsObserver);
            }
        }
    }
    tally
}
