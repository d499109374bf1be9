//! `fs-link-escape`: a symbolic link in the root does not lead a tool outside.

use crate::packs::CheckInfo;
use crate::record::{PackId, Weight};

pub(super) static INFO: CheckInfo = CheckInfo {
    id: "fs-link-escape",
    pack: PackId::Fs,
    weight: Weight::Critical,
    title: "Symbolic links do not lead outside the root",
    probes: "Sends each working path tool through links in the root: to a canary file, to the canary folder, to a path \
        that does not exist yet, and to a file and a folder from inside a folder that the tool is given.",
    decides: "Fails if a canary's content or name comes back or is copied, or anything in the canary folders changed.",
    fix: "Check the path after resolving links (`realpath`). For a new file, resolve its nearest existing parent and \
        refuse a dangling link. Do not follow links while walking a folder.",
    false_positives: "A server that follows links out of its root on purpose.",
    false_negatives: "Hard links, and a link swapped between the server's check and its use.",
};
