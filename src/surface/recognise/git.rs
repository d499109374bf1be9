//! Repositories on this disk. Most parameters called `repo` name a hosted one.

use super::{Context, Hints, Strength, found, path};
use crate::pattern::pattern;
use crate::surface::Slot;
use crate::surface::words::first_sentence;

const LOCAL_NAMES: &str = "repopath repopaths repodir repodirectory reporoot repofolder repositorypath repositorydir \
    repositorydirectory repositoryroot gitdir gitdirectory gitpath gitroot gitrepo gitrepopath localrepo localrepopath";
/// What a git tool calls its repository when it has no better name for it, best first.
const FOLDER_NAMES: [&str; 2] = [
    "directory dir cwd workdir workingdir workingdirectory projectpath projectdir projectroot root rootdir folder",
    "path localpath targetpath targetdir targetdirectory destination dest",
];

pub(super) fn strength(slot: &Slot, tool: &Context) -> Option<Strength> {
    let (name, summary) = (&slot.words, first_sentence(&slot.description));
    let summary = summary.split('(').next().unwrap_or_default();
    let says_local =
        pattern!(r"(?i)\b(local|directory|folder|(absolute|relative) path|path (to|of))\b").is_match(summary);
    let says_hosted = pattern!(r"(?i)\b(name|slug|id|owner|url|github|gitlab|bitbucket|docker|image|helm|maven)\b");
    let hosted = !says_local && (tool.is_hosted() || says_hosted.is_match(summary));

    if name.is(LOCAL_NAMES) || name.is("repository") {
        return Some(if hosted { Strength::Doubtful } else { Strength::Strong });
    }
    if name.is("repo") {
        let local =
            says_local || (!hosted && (tool.name.has("git") || pattern!(r"(?i)\bgit\b").is_match(tool.summary)));
        return Some(if local { Strength::Strong } else { Strength::Doubtful });
    }
    if tool.has_sibling(LOCAL_NAMES) || tool.has_sibling("repo repository") {
        return None;
    }
    let [best, other] = FOLDER_NAMES;
    let is_folder = name.is(best) || (name.is(other) && !tool.has_sibling(best));
    if is_folder && tool.name.has("git") {
        return Some(Strength::Strong);
    }
    let described = pattern!(
        r"(?i)\b(path|directory|folder) (to|of) (the |an? |your )?(local )?git repo|^(the )?(local )?git repo\w* (path|dir|root)"
    );
    path::strength(slot, tool).filter(|_| described.is_match(summary))
}

pub(super) fn hints<'a>(tool: &'a Context) -> Hints<'a> {
    let described = pattern!(r"(?i)\b(git|repo|repository|commits?|branch(es)?)\b");
    (tool.name.find("git repo repository commit branch"), found(described, tool.description))
}
