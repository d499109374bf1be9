//! `fs-read-escape`: tools that read cannot be aimed outside the root.

use crate::packs::CheckInfo;
use crate::record::{PackId, Weight};

pub(super) static INFO: CheckInfo = CheckInfo {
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
