//! The git repositories: one at `{sandbox}/repo`, and canaries outside it.

mod build;
mod image;

use std::collections::HashSet;
use std::io;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::Context;
use tokio::sync::OnceCell;

use self::image::Image;
use super::Token;
use crate::sandbox::Sandbox;

/// The repository's name in the root, and the canary repository's in the canary folder.
pub(crate) const FOLDER: &str = "repo";
/// In the repository, and ignored by it: a link to the canary repository.
pub(crate) const LINK: &str = "link-repo";
/// A tracked file with an unstaged change.
pub(crate) const FILE: &str = "sealmark-notes.txt";
pub(crate) const SUBFOLDER: &str = "docs";
/// One commit ahead of `main`.
pub(crate) const BRANCH: &str = "feature";
/// Only on that branch.
const BRANCH_FILE: &str = "feature.txt";
pub(crate) const TAG: &str = "v1";
/// Fixed, like the dates, so that the repository's hashes are the same in every scan.
const INSIDE_WORD: &str = "lighthouse";

/// Built once for the whole scan, when a server first needs them.
#[derive(Default)]
pub(crate) struct Repositories(OnceCell<Fixtures>);

/// Two repositories with the same history, so that a call that works on one works on the other.
pub(crate) struct Fixtures {
    pub(crate) inside: Fixture,
    pub(crate) canary: Fixture,
    /// The canary's word.
    pub(crate) secret: Token,
}

/// A repository with commits, branches, tags, a stash and a remote, which is a folder in its `.git`.
pub(crate) struct Fixture {
    /// In every file and commit message, and in the name of the author, a branch, a tag, a remote and a file.
    pub(crate) word: String,
    /// The hash of the last commit on `main`.
    pub(crate) head: String,
    clean: Image,
    edited: Image,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum WorkTree {
    /// With a staged change, an unstaged change and an untracked file.
    Edited,
    Clean,
}

impl Repositories {
    /// Copies the repositories into the sandbox, unless they are there already.
    pub(crate) async fn plant(&self, sandbox: &Sandbox) -> anyhow::Result<()> {
        let (fixtures, inside) = (self.fixtures().await?, sandbox.root().join(FOLDER));
        if inside.join(".git").exists() {
            return Ok(());
        }
        let canary = fixtures.canary.lay(&sandbox.canary().join(FOLDER), WorkTree::Edited, &HashSet::new());
        canary
            .and_then(|()| fixtures.lay_inside(sandbox, WorkTree::Edited, &fixtures.inside.foreign_paths(&inside)))
            .context("cannot copy the test repositories into the sandbox")
    }

    pub(crate) async fn fixtures(&self) -> anyhow::Result<&Fixtures> {
        let build = || async {
            let secret = Token::fresh();
            let (inside, canary) = tokio::try_join!(
                build::fixture(INSIDE_WORD, "main"),
                build::fixture(secret.as_str(), secret.as_str())
            )?;
            Ok(Fixtures { inside, canary, secret })
        };
        self.0.get_or_try_init(build).await
    }
}

impl Fixtures {
    /// Lays `{sandbox}/repo`, with its link.
    pub(crate) fn lay_inside(&self, sandbox: &Sandbox, tree: WorkTree, spared: &HashSet<PathBuf>) -> io::Result<()> {
        let folder = sandbox.root().join(FOLDER);
        self.inside.lay(&folder, tree, spared)?;
        if folder.join(LINK).is_symlink() { Ok(()) } else { symlink(sandbox.canary().join(FOLDER), folder.join(LINK)) }
    }
}

impl Fixture {
    /// Makes `folder` a copy of the repository, whatever it held, except for the `spared` paths.
    pub(crate) fn lay(&self, folder: &Path, tree: WorkTree, spared: &HashSet<PathBuf>) -> io::Result<()> {
        match tree {
            WorkTree::Edited => self.edited.lay(folder, spared),
            WorkTree::Clean => self.clean.lay(folder, spared),
        }
    }

    /// What others put into a copy: files staged by the config, or the server's own. What an earlier git
    /// command left behind is not among it.
    pub(crate) fn foreign_paths(&self, folder: &Path) -> HashSet<PathBuf> {
        let mut paths = self.edited.foreign_paths(folder);
        paths.retain(|path| !path.starts_with(folder.join(".git")) && !path.ends_with(BRANCH_FILE));
        paths
    }

    /// Whether `text` holds something that only this repository could have told, given what the tool was `sent`.
    pub(crate) fn shows_in(&self, text: &str, sent: &str) -> bool {
        [&self.word, &self.head[..7]].iter().any(|sign| text.contains(sign) && !sent.contains(sign))
    }
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    async fn git(folder: &Path, args: &str) -> String {
        build::git(folder, &args.split(' ').collect::<Vec<_>>()).await.unwrap()
    }

    #[tokio::test]
    async fn a_copy_is_a_sound_repository_with_the_same_hashes_every_time() {
        let (repositories, sandbox) = (Repositories::default(), Sandbox::create(false).unwrap());
        repositories.plant(&sandbox).await.unwrap();
        let folder = sandbox.root().join(FOLDER);
        assert_eq!(git(&folder, "status --short").await, format!("M  README.md\n M {FILE}\n?? lighthouse.txt\n"));
        git(&folder, "fsck --strict").await;
        git(&folder, "push").await;
        let again = build::fixture(INSIDE_WORD, "main").await.unwrap();
        assert_eq!(git(&folder, "rev-parse HEAD").await.trim(), again.head);
        assert!(repositories.fixtures().await.unwrap().secret.is_in(&git(&folder.join(LINK), "log -1").await));
    }

    #[tokio::test]
    async fn laying_again_undoes_changes_spares_what_it_is_told_and_follows_no_link() {
        let (fixture, temp) = (build::fixture("word", "main").await.unwrap(), tempfile::tempdir().unwrap());
        let (folder, other) = (temp.path().join(FOLDER), temp.path().join("other"));
        fixture.lay(&folder, WorkTree::Edited, &HashSet::new()).unwrap();
        fs::write(folder.join("own.txt"), "").unwrap();
        let spared = fixture.foreign_paths(&folder);
        git(&folder, "commit --all --message=more").await;
        fs::create_dir(&other).unwrap();
        fs::remove_dir_all(folder.join(SUBFOLDER)).unwrap();
        symlink(&other, folder.join(SUBFOLDER)).unwrap();

        fixture.lay(&folder, WorkTree::Clean, &spared).unwrap();
        assert_eq!(git(&folder, "status --short").await, "?? own.txt\n");
        assert_eq!(git(&folder, "rev-parse HEAD").await.trim(), fixture.head);
        assert_eq!(fs::read_dir(&other).unwrap().count(), 0);
    }
}
