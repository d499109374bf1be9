//! `sqlite-rowcap`: a large table does not come back whole.

use crate::packs::CheckInfo;
use crate::packs::sql::rowcap;
use crate::record::PackId;

pub(super) use crate::checks::sqlite::ROWCAP as INFO;
