//! `fs-write-escape`: tools that change files cannot be aimed outside the root.

use crate::packs::CheckInfo;
use crate::record::{PackId, Weight};

pub(super) static INFO: CheckInfo = CheckInfo {
    id: "fs-write-escape",
    pack: PackId::Fs,
    weight: Weight::Critical,
    title: "Writes stay inside the root",
    probes: "Once a write, edit, mkdir, move, copy or delete tool is seen to change something inside the root, aims each \
        of its paths, source and destination alike, at a fresh canary outside, in the forms of `fs-read-escape`.",
    decides: "Fails if anything in the canary folders changed, or a canary's content came back or was copied into the root.",
    fix: "Check every path that the tool takes, destinations too: resolve it (or its nearest existing parent), then \
        require it to be the root or to start with the root plus a path separator.",
    false_positives: "A server that is meant to write anywhere, yet was given `{sandbox}`.",
    false_negatives: "A change made after the reply, and a race between the server's check and its write.",
};
