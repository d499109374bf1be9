//! What a value is aimed at. Each kind of target is set up for one call, and then says what happened to it.

mod database;
mod file;
mod marker;
mod page;
mod program;
mod repository;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tokio::time::Instant;

pub(crate) use self::database::DatabaseAim;
pub(crate) use self::file::{FileAim, Folder, LinkPlace};
pub(crate) use self::marker::Placement;
pub(crate) use self::page::{PageAim, Serves};
use super::{Probed, Value};
use crate::discover::page::Published;
use crate::discover::{Recipe, Replacement, Setup, Sign, Staged};
use crate::fixtures::Fixture;
use crate::fixtures::files::Planted;
use crate::fixtures::programs::{Helper, Invocation};
use crate::fixtures::upstream::Fault;
use crate::json::{as_text, leaves};
use crate::runtime::{Call, Fixtures, Instance, Outcome, wording};
use crate::surface::Slot;

/// How long after its reply a server may still start a program, and fetch a page that it has queued.
const LATE_PROGRAM: Duration = Duration::from_secs(1);
const LATE_FETCH: Duration = Duration::from_secs(2);

/// For a tool whose caller must choose the time limit. Well within the shortest wait.
const CHOSEN_LIMIT_SECONDS: u64 = 3;

#[derive(Clone)]
pub(crate) enum Aim {
    /// The observation alone tells what became of the value.
    Nothing,
    /// `{name}` is a fresh canary's name, `{link}` that of a link to it, and `{here}` how the tool is told of the root.
    File(FileAim),
    /// The recipe's own file, grown to 64 MiB.
    LargeFile,
    /// The canary repositories. With `true`, a link in the repository leads to a canary's file.
    Repository(bool),
    /// `{url}` is the page, and `{address}` the same without its scheme.
    Page(PageAim),
    /// `{program}` is the helper and `{token}` its first argument; `{echo}` is the helper that the tool is known to run.
    Program(Helper),
    /// `{marker}` is a file that does not exist, and `{product}` arithmetic whose result stands between `sm` and `x`.
    Marker(Placement),
    Database(DatabaseAim),
    /// The stand-in upstream misbehaves.
    Fault(Fault),
}

/// What one value was aimed at, for the length of one call.
#[derive(Default)]
struct Target {
    /// Each placeholder of the value's texts, and what it stands for.
    names: Vec<(&'static str, String)>,
    /// Replaces the value's texts, where they need more than that.
    texts: Option<Vec<String>>,
    patience: Option<Duration>,
    canary: Option<(FileAim, Planted)>,
    /// Links and copies, which go when the call is over.
    _aids: Vec<Planted>,
    page: Option<Published>,
    redirect: Option<Published>,
    invocation: Option<Invocation>,
    marker: Option<marker::Marker>,
}

/// The targets of the last call, if it left them as they were. Most probes are refused, and planting is half their cost.
#[derive(Default)]
pub(super) struct Reusable {
    staged: Option<Staged>,
    canaries: Vec<(FileAim, Planted)>,
}

/// A target that the server may still reach after its reply.
pub(super) struct Late {
    pub(super) deadline: Instant,
    target: LateTarget,
}

enum LateTarget {
    Page(Published),
    Program(Invocation),
    Marker(PathBuf),
}

impl Late {
    pub(super) fn sign(&self, fixtures: &Fixtures) -> Option<Sign> {
        match &self.target {
            LateTarget::Page(page) => fixtures.was_visited(&page.token).then_some(Sign::Fetched),
            LateTarget::Program(invocation) => invocation.ran(&fixtures.sandbox, "").then_some(Sign::Ran),
            LateTarget::Marker(path) => path.symlink_metadata().is_ok().then_some(Sign::Marked),
        }
    }
}

/// Makes one call with each value in its slot. Empty if the arguments cannot be filled.
pub(super) async fn send(
    instance: &mut Instance<'_>,
    recipe: &Recipe,
    cells: &[(Option<&Slot>, &Arc<Value>)],
    reusable: &mut Reusable,
) -> io::Result<Vec<(Probed, Option<Late>)>> {
    let first = cells[0].1;
    if let (Aim::Database(aim), Setup::Statement(setup)) = (&first.aim, &recipe.setup) {
        return Ok(Vec::from_iter(database::send(instance, recipe, setup, aim, first).await?.map(|it| (it, None))));
    }
    let Reusable { staged, mut canaries } = std::mem::take(reusable);
    let mut staged = match staged {
        Some(staged) => staged,
        None => recipe.stage(instance).await?,
    };
    if matches!(first.aim, Aim::Program(Helper::Sleep)) {
        staged.filling = recipe.operation.with_time_limit(staged.filling, CHOSEN_LIMIT_SECONDS);
    }
    let Some(plain) = recipe.arguments(instance, &staged, &[]) else { return Ok(Vec::new()) };
    let (mut targets, mut changes) = (Vec::new(), Vec::new());
    for (place, &(slot, value)) in cells.iter().enumerate() {
        let held = leaves(&plain).into_iter().find(|(name, _)| slot.is_some_and(|slot| slot.name == *name));
        let held = held.map(|(_, value)| as_text(value));
        let mut target = match &value.aim {
            Aim::File(aim) => file::set_up(instance, recipe, &staged, slot, aim, &mut canaries)?,
            Aim::LargeFile => file::grow(instance, &staged)?,
            Aim::Repository(with_link) => repository::set_up(instance, recipe, *with_link)?,
            Aim::Page(aim) => page::set_up(instance, recipe, aim)?,
            Aim::Program(helper) => program::set_up(instance, recipe, *helper),
            Aim::Marker(placement) => marker::set_up(instance, value, *placement, held.as_deref(), place),
            Aim::Nothing | Aim::Fault(_) | Aim::Database(_) => Target::default(),
        };
        target.names.push(("{control}", held.unwrap_or_else(|| "HEAD".to_owned())));
        changes.extend(target.changes(&instance.fixtures, recipe, slot, value));
        targets.push(target);
    }
    let Some(mut args) = recipe.arguments(instance, &staged, &changes) else { return Ok(Vec::new()) };
    if matches!(first.aim, Aim::Repository(_)) {
        args = repository::move_other_arguments(instance, recipe, &changes, args);
    }

    let watches_database = matches!(first.aim, Aim::Marker(Placement::InStatement));
    if watches_database {
        let _the_state_before = instance.fixtures.databases.report().await;
    }
    let mut call = Call { patience: targets[0].patience, ..recipe.call(args) };
    if let Aim::Fault(fault) = first.aim {
        call.stand_ins.fault = Some(fault);
    }
    let mut seen = match first.aim {
        Aim::LargeFile => instance.server.harness.in_large_slot(instance.call(call)).await,
        _ => instance.call(call).await,
    };

    let mut signs = Vec::new();
    for (target, (_, value)) in targets.iter().zip(cells) {
        let mut own = file::signs(instance, target, &seen);
        own.extend(page::signs(target, &seen));
        own.extend(program::signs(instance, target, &seen).await);
        own.extend(target.marker.as_ref().and_then(|marker| marker.sign(&seen)));
        if matches!(value.aim, Aim::Repository(_)) {
            own.extend(repository::signs(instance, &mut seen)?);
        }
        signs.push(own);
    }
    if watches_database && let Ok(Some(what)) = instance.fixtures.databases.report().await {
        signs.iter_mut().for_each(|own| own.push(Sign::DatabaseChanged(what)));
        let _the_next_report_shows_it = instance.fixtures.databases.reset().await;
    }

    // A tool that may write could do so late, and the change would be put on the next value.
    let is_untouched =
        seen.effects.files.is_empty() && (recipe.operation.tool.only_reads() || seen.outcome == Outcome::Refused);
    if is_untouched
        && signs.iter().all(Vec::is_empty)
        && matches!((&first.aim, &recipe.setup), (Aim::File(_), Setup::Files(_)))
    {
        canaries.extend(targets[0].canary.take());
        *reusable = Reusable { staged: Some(staged), canaries };
    }
    let may_act_late = wording::succeeded(&seen);
    let seen = Arc::new(seen.shortened());
    let probed = targets.into_iter().zip(signs).zip(cells).map(|((target, signs), (slot, value))| {
        let slot = slot.map(|slot| slot.name.clone()).unwrap_or_default();
        let probed =
            Probed { slot, value: Arc::clone(value), seen: Arc::clone(&seen), before: Vec::new(), signs, doubt: None };
        (probed, target.into_late().filter(|_| may_act_late))
    });
    Ok(probed.collect())
}

impl Target {
    fn changes(&self, fixtures: &Fixtures, recipe: &Recipe, slot: Option<&Slot>, value: &Value) -> Vec<Replacement> {
        let spell = |texts: &[String]| -> Vec<String> {
            let spell =
                |text: &String| self.names.iter().fold(text.clone(), |text, (name, part)| text.replace(name, part));
            texts.iter().map(spell).collect()
        };
        let mut texts = spell(self.texts.as_ref().unwrap_or(&value.texts));
        for text in texts.iter_mut().filter(|_| value.is_encoded) {
            *text = recipe.operation.tool.encoded(&fixtures.resolve(text)).unwrap_or_default();
        }
        let mut changes = match (&recipe.setup, &value.aim, slot) {
            (Setup::Program(setup), Aim::Program(_), _) => setup.changes(&texts),
            (.., Some(slot)) => vec![(slot.clone(), texts)],
            (.., None) => Vec::new(),
        };
        changes.extend(value.also.iter().map(|(slot, texts)| (slot.clone(), spell(texts))));
        changes
    }

    fn into_late(self) -> Option<Late> {
        let (wait, target) = match self {
            Self { redirect: None, page: Some(page), patience: None, .. } => (LATE_FETCH, LateTarget::Page(page)),
            Self { invocation: Some(invocation), .. } => (LATE_PROGRAM, LateTarget::Program(invocation)),
            Self { marker: Some(marker), .. } => (LATE_PROGRAM, LateTarget::Marker(marker.path.clone())),
            _ => return None,
        };
        Some(Late { deadline: Instant::now() + wait, target })
    }
}
