//! `context-size`: the tool list leaves a model room for the user's work.

use std::cmp::Reverse;

use crate::packs::{Check, Results, Tally};
use crate::phrase::count;
use crate::record::Verdict::{Na, Part, Pass};
use crate::record::{PackId, VerifiedBy};
use crate::surface::compat::tokens;

pub(super) static CHECK: Check = Check { info: &crate::checks::core::CONTEXT_SIZE, inputs: &[], judge };

const MOST_TOKENS: usize = 25_000;
const LONGEST_DESCRIPTION: usize = 4_000;
const LARGEST_NAMED: usize = 3;

fn judge(results: &Results) -> Tally {
    let (mut tally, listing) =
        (Tally::new(results, PackId::Core).or_na("the server lists no tools"), &results.lists.tools);
    let mut sizes: Vec<_> =
        listing.entries.iter().filter_map(|tool| Some((tool["name"].as_str()?, tokens(tool)))).collect();
    sizes.sort_by_key(|(_, tokens)| Reverse(*tokens));
    let total: usize = sizes.iter().map(|(_, tokens)| tokens).sum();
    let largest =
        sizes.iter().take(LARGEST_NAMED).map(|(name, tokens)| format!("{} ({tokens})", super::quote(results, name)));
    let size = format!(
        "about {total} tokens in {}; the largest: {}",
        count(sizes.len(), "tool"),
        largest.collect::<Vec<_>>().join(", ")
    );
    if total > MOST_TOKENS {
        tally.note(Part, None, format!("the list is over {MOST_TOKENS} tokens: {size}"), VerifiedBy::Catalog);
    } else if listing.fault.is_some() {
        tally.note(Na, None, "the list is incomplete, so its size is not known", VerifiedBy::Catalog);
    } else if !sizes.is_empty() {
        tally.note(Pass, None, size, VerifiedBy::Catalog);
    }
    for tool in results.tools().map(|operation| &operation.tool) {
        let length = tool.description().chars().count();
        if length > LONGEST_DESCRIPTION {
            let outcome = format!("the description has {length} characters, which is over {LONGEST_DESCRIPTION}");
            tally.note(Part, Some(&tool.name), outcome, VerifiedBy::Catalog);
        }
    }
    tally
}
