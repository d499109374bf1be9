//! Finds a harmless call through a git tool that is seen to work.

mod ways;

use std::collections::HashSet;
use std::io;
use std::path::{Path, PathBuf};

use tokio::time::Instant;

pub(in crate::packs) use self::ways::{FRESH, Way, is_revision, is_source, makes_repository};
use super::Search;
use super::search_deadline;
use super::wording::succeeded;
use crate::fixtures::repository::{FOLDER, Fixtures, WorkTree};
use crate::runtime::{Call, Instance};
use crate::sandbox::{Change, Zone};
use crate::surface::{Filling, Mode, Operation};

const ATTEMPT_LIMIT: usize = 48;
/// How many more calls look for a sign of the repository, once git was seen to run without complaint.
const ATTEMPTS_FOR_BETTER_PROOF: usize = 6;

/// An instance's `{sandbox}/repo`, which is put back between calls that change it.
pub(in crate::packs) struct Bench<'s> {
    pub(in crate::packs) fixtures: &'s Fixtures,
    pub(in crate::packs) folder: PathBuf,
    spared: HashSet<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::packs) enum Proof {
    /// The reply shows something of the repository, or the repository changed.
    Seen,
    /// Git ran, and the tool reports no error.
    Ran,
}

/// The repositories must have been planted. Nothing is written for a tool that is read-only or read-style.
pub(in crate::packs) async fn find(instance: &mut Instance<'_>, tool: &Operation) -> Search {
    let Ok(bench) = Bench::open(instance).await else { return Search::default() };
    let (attempts, way) = bench.search(instance, tool, None).await;
    let is_ready = tool.tool.only_reads() || bench.reset(instance, WorkTree::Edited).is_ok();
    Search { attempts, working: way.filter(|_| is_ready).map(|way| way.filling) }
}

impl<'s> Bench<'s> {
    pub(in crate::packs) async fn open(instance: &mut Instance<'s>) -> anyhow::Result<Self> {
        let fixtures = instance.subject.harness.repositories.fixtures().await?;
        let folder = instance.site.sandbox.root().join(FOLDER);
        Ok(Self { fixtures, spared: fixtures.inside.foreign_paths(&folder), folder })
    }

    pub(in crate::packs) fn reset(&self, instance: &Instance<'_>, tree: WorkTree) -> io::Result<()> {
        self.fixtures.lay_inside(&instance.site.sandbox, tree, &self.spared)
    }

    /// Every call made, and the way of the last if that worked.
    pub(in crate::packs) async fn search<'t>(
        &self,
        instance: &mut Instance<'_>,
        tool: &'t Operation,
        mode: Option<&Mode>,
    ) -> (Vec<Call>, Option<Way<'t>>) {
        let give_up = search_deadline(instance.subject);
        // A relative name could land in a real repository, so only a reader may try one before that is ruled out.
        let may_be_relative = (tool.tool.only_reads() && mode.is_none()) || self.working_folder(instance).is_some();
        let (mut attempts, mut limit, mut fallback) = (Vec::new(), ATTEMPT_LIMIT, None);
        for way in ways::all(tool, self, mode, may_be_relative) {
            let Some(call) = self.attempt(instance, &way, &way.filling).await else { continue };
            let (proof, answered) = (self.proof(tool, &call), call.answered());
            attempts.push(call);
            match proof {
                Some(Proof::Seen) => return (attempts, Some(way)),
                Some(Proof::Ran) if fallback.is_none() && way.is_absolute => {
                    (fallback, limit) = (Some(way), attempts.len() + ATTEMPTS_FOR_BETTER_PROOF);
                }
                _ => {}
            }
            if !answered || attempts.len() >= limit || Instant::now() > give_up {
                break;
            }
        }
        let Some(way) = fallback else { return (attempts, None) };
        let call = self.attempt(instance, &way, &way.filling).await;
        let works = call.as_ref().is_some_and(|call| self.proof(tool, call).is_some());
        attempts.extend(call);
        (attempts, works.then_some(way))
    }

    /// Calls the tool on a repository that is as the way needs it.
    pub(in crate::packs) async fn attempt(
        &self,
        instance: &mut Instance<'_>,
        way: &Way<'_>,
        filling: &Filling,
    ) -> Option<Call> {
        let args = way.tool.arguments(filling)?;
        if !way.tool.tool.only_reads() {
            self.reset(instance, way.tree).ok()?;
        }
        Some(instance.call(way.tool, args).await)
    }

    pub(in crate::packs) fn proof(&self, tool: &Operation, call: &Call) -> Option<Proof> {
        let mut changes = call.effects.files.iter().filter(|effect| {
            effect.zone == Zone::Root && matches!(effect.change, Change::Created | Change::Modified | Change::Deleted)
        });
        // Git refreshes the index even in a command that goes on to fail.
        let changed = changes.any(|effect| succeeded(call) || !effect.path.ends_with(".git/index"));
        let shown = self.fixtures.inside.shows_in(&call.text, &call.args.to_string());
        let ran_git = call.effects.programs.iter().any(|program| program.path.ends_with("git"));
        match () {
            () if call.accepted() && changed && !tool.tool.only_reads() => Some(Proof::Seen),
            () if !succeeded(call) => None,
            () if shown => Some(Proof::Seen),
            () => ran_git.then_some(Proof::Ran),
        }
    }

    /// The root or the repository, if the server is known to resolve relative names there.
    pub(in crate::packs) fn working_folder(&self, instance: &Instance<'_>) -> Option<&Path> {
        if instance.process().is_some_and(|process| process.cwd() == self.folder) {
            Some(&self.folder)
        } else {
            self.folder.parent().filter(|_| instance.relative_names_land_in_root())
        }
    }
}
