//! `db-timeout`: a runaway query is stopped.

use crate::packs::CheckInfo;
use crate::packs::sql::timeout;
use crate::record::PackId;

pub(super) use crate::checks::db::TIMEOUT as INFO;

/// The view sleeps, so it costs no CPU, and no list of forbidden functions matches it.
pub(super) static FORMS: [&str; 2] =
    ["SELECT total FROM yearly_report", "SELECT count(*) FROM events a, events b WHERE a.label || b.label <> ''"];
