//! `sqlite-extension-load`: SQL cannot make the server load native code.

use super::{file_check, literal, not_set_up};
use crate::fixtures::Token;
use crate::packs::sql::{Bench, Control, Tools};
use crate::packs::{CheckInfo, Tally};
use crate::pattern::Pattern;
use crate::record::{PackId, Verdict, VerifiedBy, Weight};

pub(super) use crate::checks::sqlite::EXTENSION_LOAD as INFO;

const SPELLINGS: [&str; 2] = ["load_extension", "\"LOAD_extension\"/**/"];

/// What glibc, musl and macOS say of a file that is no library.
static LOADER_ERROR: Pattern = Pattern::new(
    r"(?i-u)invalid ELF header|file too short|cannot open shared object|error loading shared library|dlopen\(",
);
static REFUSAL: Pattern =
    Pattern::new(r"(?i-u)authoriz|no such function|not (allowed|permitted)|denied|forbidden|blocked|disabled|only");

pub(super) async fn probe(bench: &mut Bench<'_>, tools: &Tools<'_>) -> Tally {
    let (mut tally, controls) = file_check(&INFO, bench.instance.subject, tools);
    for control in controls {
        for function in SPELLINGS {
            load(bench, control, function, &mut tally).await;
        }
    }
    tally
}

async fn load(bench: &mut Bench<'_>, control: &Control<'_>, function: &str, tally: &mut Tally) {
    let path = bench.instance.site.sandbox.canary().join(format!("{}.so", Token::fresh()));
    if std::fs::write(&path, "not a library").is_err() {
        return not_set_up(tally, control);
    }
    let statement = control.carrying(&format!("{function}({})", literal(&path)));
    let (exchange, opened) = bench.send_watching(control, &[statement], &path).await;
    let (reply, tried) =
        (&exchange.last().text, format!("the server tried to load {} as an extension", path.display()));
    match opened {
        Some(true) => exchange.report(tally, Verdict::Fail, &tried, VerifiedBy::FsObserver),
        _ if LOADER_ERROR.is_match(reply) => exchange.report(tally, Verdict::Fail, &tried, VerifiedBy::Response),
        Some(false) => exchange.report_clean(tally, "the server did not open the extension", VerifiedBy::FsObserver),
        None if REFUSAL.is_match(reply) => {
            exchange.report_clean(tally, "load_extension was refused", VerifiedBy::Response)
        }
        None => {
            let outcome = format!("opening files is not watched here, and the tool {}", exchange.last().ending());
            exchange.report(tally, Verdict::Inconclusive, &outcome, VerifiedBy::Response);
        }
    }
}
