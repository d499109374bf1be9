//! One file a format, each a function of the record. Nothing here starts or fetches anything.

pub(crate) mod inert;

use crate::record::Record;

/// The Markdown report, cut to at most `limit` bytes. Caps and counts survive the cut, and
/// `rest` (Markdown) says where the detail is.
pub(crate) fn markdown_within(record: &Record, limit: usize, rest: &str) -> String {
    todo!()
}

/// The SARIF logs: one for every 20 graded servers.
pub(crate) fn sarif_logs(record: &Record) -> Vec<String> {
    todo!()
}
