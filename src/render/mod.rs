//! One file a format, each a function of the record. Nothing here starts or fetches anything.

mod checks;
mod diagnosis;
pub(crate) mod inert;
mod junit;
mod markdown;
mod outline;
mod page;
mod sarif;
#[cfg(test)]
mod tests;
mod text;
mod wording;

pub(crate) use checks::{check_list_text, check_text};
pub(crate) use diagnosis::diagnosis;
pub(crate) use junit::junit;
pub(crate) use markdown::{changes_markdown, markdown, markdown_within};
pub(crate) use page::FULL_WIDTH;
pub(crate) use sarif::{sarif_files, sarif_logs};
pub(crate) use text::{changes_text, classification_text, not_covered_text, text};
pub(crate) use wording::{cap_note, finding_message, headline, sandbox_label};

/// Indented JSON that ends in a line break and is safe to print in a CI log.
pub(crate) fn json(value: &impl serde::Serialize) -> String {
    let serialized = serde_json::to_string_pretty(value).expect("reports have only strings as keys");
    inert::json(&serialized) + "\n"
}
