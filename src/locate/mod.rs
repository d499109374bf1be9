//! Finds the file and line where a tool is defined.

use crate::config::Plan;
use crate::record::Record;

/// Fills in the record's config file, each run's location and each classified tool's location.
pub(crate) fn add_locations(record: &mut Record, plan: &Plan) {
    todo!()
}
