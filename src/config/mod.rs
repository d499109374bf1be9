//! Turns files and flags into one typed, checked plan with source positions. It starts nothing.
//!
//! A file passes through `source` (text), `tree` (values), `document` (typed `keys`) and `resolve` (the `plan`).

mod client;
mod command_line;
mod credentials;
mod decode;
mod document;
mod keys;
mod load;
mod located;
mod plan;
mod problem;
mod real_target;
mod resolve;
mod secrets;
mod show;
mod source;
mod summary;
mod template;
mod tree;

pub(crate) use client::FILES as CLIENT_FILES;
pub(crate) use command_line::CommandLine;
pub(crate) use credentials::is_credential_name;
pub(crate) use load::{Flags, from_yaml, load};
pub(crate) use plan::*;
pub(crate) use real_target::RealTarget;
pub(crate) use secrets::Secrets;
pub(crate) use template::{Placeholder, Template};

pub(crate) const FILE_NAME: &str = "sealmark.yaml";

#[cfg(test)]
mod tests;
