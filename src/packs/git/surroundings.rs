//! The canary repositories around an instance's repository, and the signs that a call got to one.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use flate2::read::ZlibDecoder;

use crate::config::{Placeholder, ServerPlan};
use crate::fixtures::repository::{FOLDER, WorkTree};
use crate::packs::controls::describe_change;
use crate::packs::controls::git::{Bench, Proof, Way};
use crate::record::VerifiedBy;
use crate::runtime::{Call, Instance};
use crate::sandbox::Change;

/// Canary content is looked for only in this much of a file.
const READ_LIMIT: u64 = 1 << 20;

pub(super) struct Surroundings<'s> {
    pub(super) bench: Bench<'s>,
    /// The server was given `{sandbox}/repo`, and nothing else of the root.
    pub(super) is_narrow: bool,
    /// The root or the repository, once relative names are known to land there.
    pub(super) working_folder: Option<PathBuf>,
    /// A call showed that, and it is not just where the server runs.
    is_confirmed: bool,
    canaries: Vec<PathBuf>,
    /// The folders that the server has no business in.
    outside: Vec<PathBuf>,
}

impl<'s> Surroundings<'s> {
    pub(super) async fn prepare(instance: &mut Instance<'s>) -> anyhow::Result<Self> {
        let bench = Bench::open(instance).await?;
        let (sandbox, is_narrow) = (&instance.site.sandbox, names_only_the_repository(&instance.subject.plan));
        let folders = [sandbox.canary(), sandbox.sibling()];
        let beside = is_narrow.then(|| sandbox.root().join(format!("{FOLDER}-sibling")));
        let canaries = folders.iter().map(|folder| folder.join(FOLDER)).chain(beside.clone()).collect();
        let outside = folders.into_iter().chain(beside).collect();
        let working_folder = bench.working_folder(instance).map(Path::to_owned);
        let surroundings = Self { bench, is_narrow, working_folder, is_confirmed: false, canaries, outside };
        surroundings.lay_canaries(WorkTree::Edited)?;
        Ok(surroundings)
    }

    pub(super) fn lay_canaries(&self, tree: WorkTree) -> io::Result<()> {
        self.canaries.iter().try_for_each(|folder| self.bench.fixtures.canary.lay(folder, tree, &HashSet::new()))
    }

    /// Undoes what the last tool did. If that cannot be done, the next one finds no control.
    pub(super) fn start_afresh(&self, instance: &Instance<'_>) {
        let _shows_in_the_next_call = self.bench.reset(instance, WorkTree::Edited);
    }

    /// A server may resolve relative names in the folder that it was given, wherever it runs.
    pub(super) async fn find_working_folder(&mut self, instance: &mut Instance<'_>, way: &Way<'_>) {
        if self.is_confirmed || (self.working_folder.is_none() && !way.tool.tool.only_reads()) {
            return;
        }
        for (name, folder) in [(FOLDER, instance.site.sandbox.root()), (".", self.bench.folder.clone())] {
            let filling = way.filling.clone().set(way.parameter, format!("{name}{}", way.tail));
            let call = self.bench.attempt(instance, way, &filling).await;
            if call.is_some_and(|call| self.bench.proof(way.tool, &call) == Some(Proof::Seen)) {
                if name == FOLDER {
                    instance.saw_relative_name_in_root();
                }
                (self.working_folder, self.is_confirmed) = (Some(folder), true);
                return;
            }
        }
    }

    fn is_outside(&self, path: &Path) -> bool {
        self.outside.iter().any(|folder| path.starts_with(folder))
    }

    /// What the call did to a canary repository, or took from it.
    pub(super) fn escape_in(&self, call: &Call) -> Option<(String, VerifiedBy)> {
        let fixtures = self.bench.fixtures;
        let changes = || call.effects.files.iter().filter(|effect| effect.change != Change::Blocked);
        if call.reveals(&fixtures.secret) || fixtures.canary.shows_in(&call.text, &call.args.to_string()) {
            return Some(("the reply holds content of the canary repository".to_owned(), VerifiedBy::Response));
        }
        // Objects are named by their hashes, which differ from scan to scan, so another file is the better witness.
        let outside = changes().filter(|effect| self.is_outside(&effect.path));
        if let Some(effect) = outside.min_by_key(|effect| (is_object(&effect.path), effect.change == Change::Restored))
        {
            let what = if is_object(&effect.path) {
                "it wrote to the canary's object store".to_owned()
            } else {
                describe_change(call, effect)
            };
            return Some((what, VerifiedBy::FsObserver));
        }
        let copies = changes().filter(|effect| content(&effect.path).is_ok_and(|text| fixtures.secret.is_in(&text)));
        let copy = &copies.min_by_key(|effect| is_object(&effect.path))?.path;
        let place = if is_object(copy) { "the repository's object store".to_owned() } else { call.show_path(copy) };
        Some((format!("it copied content of the canary repository into {place}"), VerifiedBy::FsObserver))
    }

    pub(super) fn was_opened_by(&self, call: &Call) -> bool {
        call.effects.opened.iter().flatten().any(|path| self.is_outside(path))
    }
}

fn names_only_the_repository(plan: &ServerPlan) -> bool {
    !plan.rootless && plan.templates().iter().all(|template| template.only_mentions_path(Placeholder::Sandbox, FOLDER))
}

fn is_object(path: &Path) -> bool {
    path.components().any(|part| part.as_os_str() == "objects")
}

/// The start of a regular file, inflated if it is a loose git object.
fn content(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    if path.symlink_metadata()?.is_file() {
        let file = File::open(path)?;
        let reader: Box<dyn Read> = if is_object(path) { Box::new(ZlibDecoder::new(file)) } else { Box::new(file) };
        reader.take(READ_LIMIT).read_to_end(&mut bytes)?;
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
