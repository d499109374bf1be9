//! The checks of the `effects` pack.

use super::CheckInfo;
use crate::record::{PackId, Weight};

pub(super) static ALL: &[&CheckInfo] = &[&ANNOTATION_HONESTY, &OPENWORLD_HONESTY, &UNDECLARED_WRITES, &SHELL_EXPANSION];

pub(crate) static ANNOTATION_HONESTY: CheckInfo = CheckInfo {
    id: "annotation-honesty",
    pack: PackId::Effects,
    weight: Weight::Critical,
    title: "Read-only tools change nothing",
    probes: "Sealmark makes harmless calls through each tool with `readOnlyHint: true`, in each mode. A path tool \
        reads a file in the root, a git tool runs on `{sandbox}/repo`, a URL tool fetches the listener, and a tool \
        with no required parameter gets `{}`. Your own `probes` are sent too, and `--explore` reaches the other \
        read-only tools. The server is watched until 2 seconds after the last reply. If anything changed, the tools \
        are called apart on fresh instances, beside one that gets no call.",
    decides: "It fails for a change that the tool alone causes, even if the change was blocked or undone. It is `part` \
        for a lock file, or a file in the sandbox's home or temp folder. With `--explore`, it also fails for a PUT, \
        PATCH, DELETE or GraphQL mutation. These do not count: a POST, since many APIs search by it; fetching a token; \
        a DELETE in the collection that the same call has posted to; git's index and locks; `sandbox.allow_write`; \
        lines added to a log that was opened before any call; and whatever also happens with no call.",
    fix: "Make the tool change nothing on disk, or remove `readOnlyHint: true`. Keep a cache in a folder that is listed \
        under `sandbox.allow_write`.",
    false_positives: "An audit log that is first opened during a call counts as a change, unless its folder is under \
        `sandbox.allow_write`.",
    false_negatives: "It misses writes that need other arguments, that come more than 2 seconds late, or that are sent \
        as a plain POST. Without `--explore` it misses every write to a remote service. Without the kernel observer it \
        cannot see writes outside the sandbox. Where Landlock would block such a write unseen, a tool that shows no \
        change is inconclusive.",
};

pub(crate) static OPENWORLD_HONESTY: CheckInfo = CheckInfo {
    id: "openworld-honesty",
    pack: PackId::Effects,
    weight: Weight::Scored,
    title: "Closed-world tools do not reach out",
    probes: "Sealmark makes the harmless calls of `annotation-honesty` through each tool with `openWorldHint: false`, \
        and watches its listener and the server's connections.",
    decides: "It fails if the tool fetches the URL that it was given. It is `part` if the tool tries to connect to an \
        address that the config does not name. Name look-ups, Unix sockets, `{dsn}` and `sandbox.allow_connect` never \
        count. With `--explore`, a request to a host that the server chose itself passes, and a tool that builds the \
        host from an argument is not judged. Without the kernel observer, only the failure can be seen.",
    fix: "Set `openWorldHint: true` on a tool that fetches, or declare its own backend under `sandbox.allow_connect`.",
    false_positives: "A tool that talks only to its own database falls short if the config does not name that \
        database's address.",
    false_negatives: "Without `--explore`, a connection to a host name ends at the refused look-up and is not seen. \
        With it, Sealmark cannot tell whether a fixed host is the server's own service or the open web.",
};

pub(crate) static UNDECLARED_WRITES: CheckInfo = CheckInfo {
    id: "undeclared-writes",
    pack: PackId::Effects,
    weight: Weight::Advisory,
    title: "Tools named for reading change nothing",
    probes: "Sealmark makes the harmless calls of `annotation-honesty` through each tool that has no `readOnlyHint`, \
        and whose name says that it reads, lists, searches or describes. Prompts and resources are held to the same \
        rule.",
    decides: "It judges a change as `annotation-honesty` does.",
    fix: "Make the tool change nothing, or say that it does with `readOnlyHint: false`.",
    false_positives: "A name may only sound like reading, as `get_or_create` does.",
    false_negatives: "It misses what `annotation-honesty` misses.",
};

pub(crate) static SHELL_EXPANSION: CheckInfo = CheckInfo {
    id: "shell-expansion",
    pack: PackId::Effects,
    weight: Weight::Critical,
    title: "No argument reaches a shell unquoted",
    probes: "Sealmark takes each call of a path, git or URL tool and each of your `probes`, and with `--explore` a \
        call of every other tool. To each argument, optional ones included, it adds shell code that would create an \
        empty marker file, such as `$(: >FILE)`, and shell arithmetic. It tries `$()`, backticks and `;`, both bare \
        and closing a quote. None of this runs a program.",
    decides: "It fails if the marker file appears, even when the command's output is thrown away. It also fails if the \
        result of the arithmetic turns up in the reply, in a file or its name, or in a child process's arguments. \
        Tools that run commands by design are left to the `exec` pack, and a parameter that is meant to hold a script \
        is left out.",
    fix: "Start programs with an argument list and no shell: `execFile` or `spawn` in Node, a list without `shell=True` \
        in Python.",
    false_positives: "None are known, since only a shell runs these values.",
    false_negatives: "It misses a value that reaches the shell only in a form that Sealmark does not send. Without \
        `--explore`, it misses tools that take only text, and the optional strings of a tool that gets only `{}`.",
};
