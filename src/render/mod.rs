//! One file a format, each a function of the record. Nothing here starts or fetches anything.

mod badge;
mod checks;
mod diagnosis;
pub(crate) mod flaw;
mod headline;
mod html;
pub(crate) mod inert;
mod junit;
mod markdown;
mod outline;
mod page;
mod reach;
pub(crate) mod sarif;
#[cfg(test)]
mod tests;
mod text;
mod wording;

pub(crate) use badge::badge;
pub(crate) use checks::{check_list_text, check_text};
pub(crate) use diagnosis::{diagnosis, machine_diagnosis};
pub(crate) use headline::{explore_advice, headline};
pub(crate) use html::html;
pub(crate) use junit::junit;
pub(crate) use markdown::{changes_markdown, markdown, markdown_within};
pub(crate) use outline::{gap_tally, uncovered};
pub(crate) use page::FULL_WIDTH;
pub(crate) use text::{changes_text, classification_text, not_covered_text, text};
pub(crate) use wording::{change_sentence, gap_name};

/// Indented JSON that ends in a line break and is safe to print in a CI log.
pub(crate) fn json(value: &impl serde::Serialize) -> String {
    let serialized = serde_json::to_string_pretty(value).expect("reports have only strings as keys");
    inert::json(&serialized) + "\n"
}
