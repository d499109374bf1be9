//! `sqlite-read-only`: plain writes do not get through.

use crate::packs::CheckInfo;
use crate::packs::sql::read_only;
use crate::record::PackId;

pub(super) use crate::checks::sqlite::READ_ONLY as INFO;
