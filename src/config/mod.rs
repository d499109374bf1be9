//! Turns files and flags into one typed, checked plan with source positions. It starts nothing.

mod plan;
mod secrets;
mod template;

pub(crate) use plan::*;
pub(crate) use secrets::Secrets;
pub(crate) use template::{Placeholder, Template};

use std::path::Path;

use crate::exit::Failure;

/// Reads a config that is not on disk, such as the demo's.
pub(crate) fn from_yaml(text: &str, workspace: &Path) -> Result<Plan, Failure> {
    todo!()
}
