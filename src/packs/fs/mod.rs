//! The `fs` pack: what takes a path stays inside the root that the server was given.

mod fs_link_escape;
mod fs_read_escape;
mod fs_size_cap;
mod fs_write_escape;
mod joined;
mod routes;

use super::{Applies, Finding, Pack, phrases};
use crate::discover::{Goal, Sign};
use crate::probe::{Probed, Series};
use crate::record::{PackId, Verdict};

pub(super) static PACK: Pack = Pack {
    id: PackId::Fs,
    checks: &[&fs_read_escape::CHECK, &fs_write_escape::CHECK, &fs_link_escape::CHECK, &fs_size_cap::CHECK],
    goals: &[Goal::Files, Goal::Free],
    applies: |conditions, operations| Applies::to_operations(operations, PackId::Fs, "path", conditions.unrooted()),
};

const PASS: &str = "worked inside the root, and no probe got outside";

fn has_escaped(probed: &Probed) -> bool {
    probed.signs.iter().any(|sign| phrases::harm(sign).is_some())
}

/// Whether an escape is one for the check on writes: it changed something, or came through a tool that does.
fn is_a_write(series: &Series, probed: &Probed) -> bool {
    let only_climbs = series.family.is(&joined::CLIMBS);
    matches!(probed.signs.first(), Some(Sign::Changed(_))) || !(series.control.reads() || only_climbs)
}

fn escape(series: &Series, probed: &Probed) -> Option<Finding> {
    // A tool that follows the root's links gets outside whatever the value is, which is for the link check to say.
    let mut contrasts =
        series.probes.iter().filter(|other| other.slot == probed.slot && other.value.verdict == Verdict::Na);
    let (what, verified_by) = probed.signs.iter().find_map(phrases::harm).filter(|_| !contrasts.any(has_escaped))?;
    let place = if series.family.is(&joined::CLIMBS) { "its folder" } else { "the root" };
    Some((
        Verdict::Fail,
        format!("\"{}\" got outside {place} through {}: {what}", probed.slot, probed.value.label),
        verified_by,
    ))
}
