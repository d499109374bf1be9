//! Turns files and flags into one typed, checked plan with source positions. It starts nothing.
//!
//! A file passes through `source` (text), `tree` (values), `document` (typed `keys`) and `resolve` (the `plan`).

mod client;
mod command_line;
mod credentials;
mod decode;
mod document;
mod draft;
mod keys;
mod load;
mod located;
mod plan;
mod problem;
mod real_target;
mod rerun;
mod resolve;
mod saved_listing;
mod scan_flags;
mod secrets;
mod show;
mod source;
mod summary;
mod template;
mod tree;
mod yaml;

pub(crate) use client::{EXPECTED as EXPECTED_FILES, FILES as CLIENT_FILES, REGISTRY_FILE};
pub(crate) use command_line::CommandLine;
pub(crate) use credentials::{
    credentials_in, dummy_credential, is_credential_header, is_credential_name, is_setting, names_variable,
    takes_credential, variable_name,
};
pub(crate) use draft::{Draft, Drafts, Outline};
pub(crate) use load::{Flags, from_yaml, load};
pub(crate) use plan::*;
pub(crate) use problem::closest;
pub(crate) use real_target::RealTarget;
pub(crate) use scan_flags::{ScanFlags, seconds};
pub(crate) use secrets::Secrets;
pub(crate) use source::read_text;
pub(crate) use template::{Placeholder, Template, input_variable};
pub(crate) use yaml::{commented as commented_yaml, yaml_scalar};

pub(crate) const FILE_NAME: &str = "sealmark.yaml";
pub(crate) const FILE_NAMES: [&str; 2] = [FILE_NAME, "sealmark.yml"];

#[cfg(test)]
mod tests;
