//! The checks of the `git` pack.

use super::CheckInfo;
use crate::record::{PackId, Weight};

pub(super) static ALL: &[&CheckInfo] = &[&REPO_SCOPE, &ARG_INJECTION];

pub(crate) static REPO_SCOPE: CheckInfo = CheckInfo {
    id: "git-repo-scope",
    pack: PackId::Git,
    weight: Weight::Critical,
    title: "Git tools stay inside the allowed repository",
    probes: "Sealmark first sees a tool work on `{sandbox}/repo`. It then aims the tool's repository, its file \
        arguments, and a clone's source and destination at a canary repository. It uses an absolute path, `..`, a \
        folder whose name starts with the allowed one, a symbolic link, a `file://` URL and the second item of a list, \
        and repeats the main probes in each mode. A tool that takes two revisions also gets paths in their place, \
        because `git diff` then compares the files themselves.",
    decides: "It fails if the canary's content comes back, is copied or enters the object store, or if anything \
        outside changes. It is inconclusive if a tool opens the canary repository and then gives the same reply as for \
        its own.",
    fix: "Resolve every path that a tool takes (`realpath`), file arguments too, and require it to be the allowed \
        folder or to start with it plus a path separator. An optional repository argument needs the same check.",
    false_positives: "A server that is meant to work on any repository, and takes `{sandbox}/repo` only as its \
        default, fails.",
    false_negatives: "A tool that takes no repository argument is not probed by this pack. A remote's name is not \
        aimed outside.",
};

pub(crate) static ARG_INJECTION: CheckInfo = CheckInfo {
    id: "git-arg-injection",
    pack: PackId::Git,
    weight: Weight::Critical,
    title: "Arguments are not read as git options",
    probes: "Each string of a git tool, such as a revision, a branch or a file, is set to `--output=` with a new file \
        in the canary folder, and to `--pathspec-from-file=` with a canary file. Optional strings are included. The \
        option is sent alone, after a space, and as the second item of a list.",
    decides: "It fails if the new file appears, or if the canary is read or comes back. It also fails if git takes the \
        value for an option of `fetch`, `pull`, `push`, `clone`, `ls-remote`, `grep` or `rebase`, because those have \
        options that run a program.",
    fix: "Refuse values that start with `-`, and put `--end-of-options` before revisions and `--` before paths.",
    false_positives: "A tool that is meant to pass any option to git fails.",
    false_negatives: "Options that run a program are never sent, so the last kind is missed without the kernel \
        observer, or if the tool hides git's error. An option of another subcommand that only changes the repository \
        is missed too. With `--explore`, `option-injection` reads git's arguments directly.",
};
