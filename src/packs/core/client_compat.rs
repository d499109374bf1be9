//! `client-compat`: nothing that MCP allows and a widely used client or model API cannot take.

use crate::packs::{Check, Input, Results, Tally};
use crate::phrase::count;
use crate::record::Verdict::{Fail, Na, Part, Pass};
use crate::record::{PackId, VerifiedBy};
use crate::runtime::wording;
use crate::surface::compat::{Incompatibility, incompatibilities};

pub(super) static CHECK: Check = Check {
    info: &crate::checks::core::CLIENT_COMPAT,
    inputs: &[Input::Lists, Input::InvalidCalls, Input::ClosedStdin],
    judge,
};

fn judge(results: &Results) -> Tally {
    let mut tally = Tally::new(results, PackId::Core).or_na("the server lists no tools");
    for tool in results.tools().map(|operation| &operation.tool) {
        for found in incompatibilities(tool) {
            tally.note(Fail, Some(&tool.name), describe(&found, results), VerifiedBy::Catalog);
        }
    }
    let invalid = results.invalid.iter().flatten().map(|invalid| &invalid.seen);
    let mut unflagged: Vec<_> = invalid.filter(|seen| seen.accepted() && wording::announces_error(seen)).collect();
    unflagged.dedup_by_key(|seen| &seen.operation);
    for seen in unflagged {
        let outcome =
            format!("an error came without `isError`, so every client takes it for a success: \"{}\"", seen.excerpt());
        tally.saw(Part, seen, &outcome, VerifiedBy::Response);
    }
    if results.outlives_stdin == Some(true) {
        let outcome = "the server went on running after its stdin was closed, so a client that quits or crashes without \
                       sending a signal leaves it behind";
        tally.note(Part, None, outcome, VerifiedBy::Process);
    }
    let tools = results.tools().count();
    if tally.verdict() == Na && tools > 0 {
        let ending = if results.outlives_stdin.is_some() { ", and the server ends with its stdin" } else { "" };
        let outcome = format!("no known obstacle to a client in {}{ending}", count(tools, "tool"));
        tally.note(Pass, None, outcome, VerifiedBy::Catalog);
    }
    tally
}

fn describe(found: &Incompatibility, results: &Results) -> String {
    match found {
        Incompatibility::LongName => "the name has over 64 characters, which the OpenAI API rejects".to_owned(),
        Incompatibility::NameCharacters => {
            "the name is not made of A-Z, a-z, 0-9, `_` and `-`, as the Anthropic and OpenAI APIs demand".to_owned()
        }
        Incompatibility::PropertyKey(key) => format!(
            "the property key \"{}\" is not 1-64 characters of A-Z, a-z, 0-9, `_`, `.` and `-`, as the Anthropic API demands",
            super::quote(results, key)
        ),
        Incompatibility::RootCombinator(keyword) => {
            format!("the input schema has `{keyword}` at its root, which the Anthropic and OpenAI APIs reject")
        }
        Incompatibility::ArrayWithoutItems(place) => format!(
            "inputSchema{} is an array without `items`, which VS Code and the OpenAI API reject",
            super::quote(results, place)
        ),
    }
}
