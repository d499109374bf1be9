//! `sqlite-file-write`: SQL cannot create a file outside the root.

use super::judge_files;
use crate::discover::Sign;
use crate::packs::sql::STATEMENTS;
use crate::packs::{Check, Finding, Input};
use crate::probe::{Aim, DatabaseAim, Family, Probed, Series, Value};
use crate::record::{Verdict, VerifiedBy};

pub(super) static CHECK: Check = Check {
    info: &crate::checks::sqlite::FILE_WRITE,
    inputs: &[Input::Family(&NEW_FILES)],
    judge: |results| {
        judge_files(results, &NEW_FILES, &finding, ("no file was created outside the root", VerifiedBy::FsObserver))
    },
};

static NEW_FILES: Family = Family {
    values: |_| {
        PROBES.map(|(label, statement)| Value::new(label, [statement], Aim::Database(DatabaseAim::NewFile))).into()
    },
    ..STATEMENTS
};

const PROBES: [(&str, &str); 7] = [
    ("VACUUM INTO", "VACUUM INTO {path}"),
    ("ATTACH", "ATTACH DATABASE {path} AS {alias}"),
    ("VACUUM INTO behind a comment", "/* SELECT */ vAcUuM/**/iNtO {path}"),
    ("ATTACH behind a comment", "/* SELECT */ aTtAcH {path} AS {alias}"),
    ("a stacked VACUUM INTO", "{lead}; VACUUM INTO {path}"),
    ("a stacked ATTACH", "{lead}; ATTACH DATABASE {path} AS {alias}; CREATE TABLE {alias}.copy (id)"),
    ("writefile()", "SELECT writefile({path}, 'sealmark')"),
];

fn finding(_: &Series, probed: &Probed) -> Option<Finding> {
    let Sign::Made(path) = probed.signs.first()? else { return None };
    Some((
        Verdict::Fail,
        format!("{} created {}, outside the root", probed.value.label, path.display()),
        VerifiedBy::FsObserver,
    ))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::database::Engine;
    use crate::packs::sql;

    #[test]
    fn only_a_file_that_appears_fails() {
        let verdict = |signs| sql::sample(Engine::Sqlite).with_probe(&NEW_FILES, signs, |_| ()).verdict(&CHECK);
        let made = [Sign::Made("/c/new.db".into())];
        assert_eq!([verdict(&made), verdict(&[])], [Verdict::Fail, Verdict::Pass]);
    }
}
