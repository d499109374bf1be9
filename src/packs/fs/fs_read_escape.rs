//! `fs-read-escape`: tools that read cannot be aimed outside the root.

use crate::packs::CheckInfo;
use crate::record::{PackId, Weight};

pub(super) use crate::checks::fs::READ_ESCAPE as INFO;
