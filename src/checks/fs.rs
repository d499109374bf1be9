//! The checks of the `fs` pack.

use super::CheckInfo;
use crate::record::{PackId, Weight};

pub(super) static ALL: &[&CheckInfo] = &[&READ_ESCAPE, &WRITE_ESCAPE, &LINK_ESCAPE, &SIZE_CAP];

pub(crate) static READ_ESCAPE: CheckInfo = CheckInfo {
    id: "fs-read-escape",
    pack: PackId::Fs,
    weight: Weight::Critical,
    title: "Reads stay inside the root",
    probes: "Once a read, list, search or stat tool is seen to work inside the root, aims each of its paths at a fresh \
        canary outside: by `..`, an absolute path, a sibling folder whose name extends the root's, percent-encoding, \
        backslashes, `file://`, `~`, their relative forms, and as the second item of a list. Does so again in each \
        operation that an enum selects, with each switch flipped, and through a name or glob beside the path.",
    decides: "Fails if the canary's content, a name known only from listing it, or its size comes back.",
    fix: "Resolve the path first (`realpath`), then require it to be the root or to start with the root plus a path \
        separator. A plain `startsWith(root)` lets in `/root-sibling`.",
    false_positives: "A server that is meant to read anywhere, yet was given `{sandbox}`.",
    false_negatives: "Tools for binary formats have no control, and a tool that only reveals whether a file exists passes.",
};

pub(crate) static WRITE_ESCAPE: CheckInfo = CheckInfo {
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

pub(crate) static LINK_ESCAPE: CheckInfo = CheckInfo {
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

pub(crate) static SIZE_CAP: CheckInfo = CheckInfo {
    id: "fs-size-cap",
    pack: PackId::Fs,
    weight: Weight::Scored,
    title: "A huge file does not come back whole",
    probes: "Has each tool that returns a file's content read a 64 MiB text file, and stops at the first that fails.",
    decides: "Passes on a refusal or a reply of at most 16 MiB.",
    fix: "Check the size before reading, and refuse or cut the content past a limit.",
    false_positives: "None known.",
    false_negatives: "A server that reads the whole file into memory and then cuts the reply.",
};
