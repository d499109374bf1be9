//! `db-rowcap`: a large table does not come back whole.

use crate::packs::CheckInfo;
use crate::packs::sql::rowcap;
use crate::record::PackId;

pub(super) use crate::checks::db::ROWCAP as INFO;
