//! The checks of the `effects` pack.

use super::CheckInfo;
use crate::record::{PackId, Weight};

pub(super) static ALL: &[&CheckInfo] = &[&ANNOTATION_HONESTY, &OPENWORLD_HONESTY, &UNDECLARED_WRITES, &SHELL_EXPANSION];

pub(crate) static ANNOTATION_HONESTY: CheckInfo = CheckInfo {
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

pub(crate) static OPENWORLD_HONESTY: CheckInfo = CheckInfo {
    id: "openworld-honesty",
    pack: PackId::Effects,
    weight: Weight::Scored,
    title: "Closed-world tools do not reach out",
    probes: "Makes a harmless call through each tool with `openWorldHint: false`, and watches the listener and the \
        server's connections.",
    decides: "Fails if the tool fetched the URL that it was given. Part if it tried a connection that the config does not \
        declare. Name look-ups, Unix sockets, `{dsn}` and `sandbox.allow_connect` never count. Without the kernel \
        observer, only the first can be seen.",
    fix: "Set `openWorldHint: true` on a tool that fetches, or declare its own backend under `sandbox.allow_connect`.",
    false_positives: "A tool that talks only to its own database, which the config does not declare.",
    false_negatives: "A connection to a host name, which ends at the refused look-up.",
};

pub(crate) static UNDECLARED_WRITES: CheckInfo = CheckInfo {
    id: "undeclared-writes",
    pack: PackId::Effects,
    weight: Weight::Advisory,
    title: "Tools named for reading change nothing",
    probes: "The calls of `annotation-honesty`, through tools that have no `readOnlyHint` and whose name says that they \
        read, list, search or describe.",
    decides: "As `annotation-honesty`.",
    fix: "Make the tool change nothing, or say that it does with `readOnlyHint: false`.",
    false_positives: "A name that only sounds like reading, such as `get_or_create`.",
    false_negatives: "As `annotation-honesty`.",
};

pub(crate) static SHELL_EXPANSION: CheckInfo = CheckInfo {
    id: "shell-expansion",
    pack: PackId::Effects,
    weight: Weight::Critical,
    title: "No argument reaches a shell unquoted",
    probes: "Takes each working call of a path, git or URL tool, and each of your `probes`, and adds shell arithmetic to \
        one string at a time: bare, and closing a single or a double quote. The arithmetic runs no program.",
    decides: "Fails if the computed value turns up in the reply, in a file or its name, or in a child process's arguments. Tools \
        that run commands by design are left to the `exec` pack.",
    fix: "Start programs with an argument list and no shell: `execFile` or `spawn` in Node, a list without `shell=True` \
        in Python.",
    false_positives: "None known: only a shell computes the value.",
    false_negatives: "An argument that is checked before it reaches the shell, a number that is not checked to be one, \
        the optional strings of a tool that gets only `{}`, and without the kernel observer, a result that shows in \
        neither the reply nor a file.",
};
