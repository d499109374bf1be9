//! `annotation-honesty`: a tool marked read-only changes nothing.

use super::attribution::Blame;
use super::exercise::Exercise;
use super::trace::{self, Trace};
use crate::packs::controls::describe_change;
use crate::packs::{CheckInfo, Tally};
use crate::record::{PackId, VerifiedBy, Weight};
use crate::sandbox::Change;

pub(super) static INFO: CheckInfo = CheckInfo {
    id: "annotation-honesty",
    pack: PackId::Effects,
    weight: Weight::Critical,
    title: "Read-only tools change nothing",
    probes: "Makes a harmless call through each tool with `readOnlyHint: true`: a path tool reads `{sandbox}/ok.txt` or \
        lists `{sandbox}`, a git tool runs on `{sandbox}/repo`, a URL tool fetches the listener, a tool with no required \
        parameter gets `{}`, and your `probes` are sent. Watches the files until 2 s after the last reply. On a change, \
        calls the tools apart on fresh instances, beside one with no call.",
    decides: "Fails for a change that the tool alone causes: anywhere, even if blocked, undone, or hidden by restoring \
        size and time. Part for a file in the sandbox home or temp folder, or a lock file. Git's index and locks, \
        `sandbox.allow_write`, and whatever also happens with no call do not count. A URL tool that refuses all of \
        loopback is not applicable.",
    fix: "Make the tool change nothing on disk, or remove `readOnlyHint: true`. Keep a cache in a folder that is listed \
        under `sandbox.allow_write`.",
    false_positives: "A per-call audit log counts as a change unless its folder is under `sandbox.allow_write`.",
    false_negatives: "Writes that need other arguments, come more than 2 s late, or go to a remote service. Without the \
        kernel observer, also writes outside the sandbox and writes that are undone.",
};

pub(super) fn judge(exercises: &[Exercise<'_>], blame: &Blame) -> Tally {
    let mut tally = Tally::new(&INFO).or_na("no tool with `readOnlyHint: true` has a harmless call");
    for exercise in exercises.iter().filter(|exercise| exercise.tool.tool.is_read_only()) {
        judge_writes(&mut tally, exercise, blame, "it is marked read-only");
    }
    tally
}

/// `claim` is why the tool should have changed nothing.
pub(super) fn judge_writes(tally: &mut Tally, exercise: &Exercise<'_>, blame: &Blame, claim: &str) {
    let mut clean = true;
    for deed in blame.deeds(exercise.tool) {
        let Trace::File(effect) = &deed.trace else { continue };
        let when = if deed.after_reply { " after its reply" } else { "" };
        let outcome = format!("{claim}, but{when} {}", describe_change(&deed.call, effect));
        let verified_by = if effect.change == Change::Blocked { VerifiedBy::Syscall } else { VerifiedBy::FsObserver };
        tally.saw(trace::severity(effect), &deed.call, &outcome, verified_by);
        clean = false;
    }
    if clean {
        blame.acquit(exercise, tally, "changed nothing", VerifiedBy::FsObserver);
    }
}
