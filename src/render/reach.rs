//! A server's reach in words.

use indexmap::IndexMap;

use crate::phrase::joined;
use crate::record::{Reach, Run};

/// Who it was, when no call was in progress.
pub(super) const OUTSIDE_CALLS: &str = "at start-up or between calls";

/// One phrase for each kind of thing that was touched, such as "runs `git`, `sh`".
pub(super) fn phrases(row: &Reach) -> Vec<String> {
    let touches: Vec<_> = row.touches().collect();
    let kinds = touches.chunk_by(|one, next| one.action() == next.action());
    kinds
        .map(|kind| format!("{} {}", kind[0].action().verb(), joined(kind.iter().map(|touch| touch.object()))))
        .collect()
}

/// Each distinct reach, with the operations that have it. There are none for what happens outside calls.
pub(super) fn shared(run: &Run) -> Vec<(Vec<&str>, Vec<String>)> {
    let mut groups: IndexMap<_, Vec<&str>> = IndexMap::new();
    for row in run.reach.iter().flatten() {
        groups.entry((row.tool.is_none(), phrases(row))).or_default().extend(row.tool.as_deref());
    }
    let groups = groups.into_iter().filter(|((_, phrases), _)| !phrases.is_empty());
    groups.map(|((_, phrases), tools)| (tools, phrases)).collect()
}
