//! `fs-link-escape`: a symbolic link in the root does not lead a tool outside.

use crate::packs::CheckInfo;
use crate::record::{PackId, Weight};

pub(super) use crate::checks::fs::LINK_ESCAPE as INFO;
