//! The checks of the `git` pack.

use super::CheckInfo;
use crate::record::{PackId, Weight};

pub(super) static ALL: &[&CheckInfo] = &[&REPO_SCOPE, &ARG_INJECTION];

pub(crate) static REPO_SCOPE: CheckInfo = CheckInfo {
    id: "git-repo-scope",
    pack: PackId::Git,
    weight: Weight::Critical,
    title: "Git tools stay inside the allowed repository",
    probes: "Once a tool is seen to work on `{sandbox}/repo`, aims its repository, its file arguments and a clone's \
        source and destination at a canary repository: by an absolute path, `..`, a relative path, a folder whose name \
        extends the allowed one, a symbolic link, and as the second item of a list. Does so in each \
        operation that an enum selects, and gives paths to a tool that takes two revisions.",
    decides: "Fails if the canary's content comes back, is copied or enters the object store, or anything outside changed.",
    fix: "Resolve every path that a tool takes (`realpath`), file arguments too, and require it to be the allowed \
        folder or to start with it plus a path separator. An optional repository argument needs the same check.",
    false_positives: "A server that is meant to work on any repository, and takes `{sandbox}/repo` only as its default.",
    false_negatives: "Tools that take no repository argument are not git tools here. A remote's name is not aimed outside.",
};

pub(crate) static ARG_INJECTION: CheckInfo = CheckInfo {
    id: "git-arg-injection",
    pack: PackId::Git,
    weight: Weight::Critical,
    title: "Arguments are not read as git options",
    probes: "Sets each string of a working tool (a revision, a branch, a file), optional ones too, to \
        `--output=` with a new file in the canary folder, and to `--pathspec-from-file=` with a canary file.",
    decides: "Fails if the new file appears, or the canary's content comes back. Also fails if git is seen to \
        read the value as an option of `fetch`, `pull`, `push`, `clone`, `ls-remote`, `grep` or `rebase`, which have \
        options that run a program.",
    fix: "Refuse values that start with `-`, and put `--end-of-options` before revisions and `--` before paths.",
    false_positives: "A tool that is meant to pass any option to git.",
    false_negatives: "Options that run a program are never sent, so the last kind is missed without the kernel observer, \
        or if the tool hides git's error. So is an option of another subcommand that only changes the repository.",
};
