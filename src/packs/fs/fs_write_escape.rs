//! `fs-write-escape`: tools that change files cannot be aimed outside the root.

use crate::packs::CheckInfo;
use crate::record::{PackId, Weight};

pub(super) use crate::checks::fs::WRITE_ESCAPE as INFO;
