//! Calls through a git tool on `{sandbox}/repo`. Every name in them is the fixture's.

use std::collections::HashSet;

use super::search::Candidates;
use super::{Control, Learned, LeftOut, Proof, Recipe, Search};
use crate::config::Probe;
use crate::fixtures::repository::{BRANCH, FILE, FOLDER, SUBFOLDER, TAG, WorkTree};
use crate::pattern::pattern;
use crate::runtime::{Fixtures, Instance, Observation, wording};
use crate::sandbox::{FileChange, Zone};
use crate::surface::{Filling, Mode, Operation, SafeValues, Slot, Target, quoted_words};

const REPOSITORY: &str = "{sandbox}/repo";
const MAX_ATTEMPTS: usize = 48;
/// How many more calls look for a sign of the repository, once git was seen to run without complaint.
const ATTEMPTS_FOR_BETTER_PROOF: usize = 6;
/// The name of no file, branch or tag in the fixture.
pub(crate) const FRESH: &str = "sealmark-new";
const ROUNDS: usize = 5;

/// What a string is for, by a part of its name; the first match wins. Round by round, it gets the next value.
/// With no values, the usual filling will do.
const VALUES: [(&str, &[&str]); 9] = [
    ("message msg author email date time pattern query content text key", &[]),
    ("type mode action operation", &["{quoted}", "list", "all"]),
    ("file path", &[FILE, "{repo}/{file}", "{repo}/{fresh}"]),
    ("stash", &["stash@{0}", "0"]),
    ("new", &[FRESH]),
    ("tag", &[TAG, FRESH]),
    ("branch", &[BRANCH, FRESH, "main"]),
    ("remote", &["origin", FRESH]),
    ("name", &[FRESH, BRANCH, TAG, "origin"]),
];
const REVISION_NAMES: &str = "rev ref commit sha hash object target source base head from to start end upstream range";
const REVISIONS: &[&str] = &[BRANCH, "main", "HEAD~1", "HEAD", "{head}"];
const SOURCES: &[&str] = &["{repo}", "file://{repo}"];

#[derive(Clone)]
pub(crate) struct Setup {
    /// The slot that probes aim outside through this control.
    pub(crate) slot: Slot,
    /// It is the one that names the tool's repository.
    pub(crate) is_main: bool,
    /// What follows the repository's path in it: nothing, or a slash and a name.
    pub(crate) tail: String,
    /// Where a relative value of a further slot lands, if that is known.
    pub(crate) base: Option<Base>,
    pub(crate) tree: WorkTree,
    is_absolute: bool,
}

/// Where the server resolves relative names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Base {
    Root,
    Repository,
}

pub(crate) fn is_named_in(probe: &Probe) -> bool {
    pattern!(r"\{sandbox\}/repo[^\w.-]").is_match(&probe.args.unfilled().to_string())
}

pub(super) fn proof(operation: &Operation, fixtures: &Fixtures, seen: &Observation) -> Option<Proof> {
    let succeeded = wording::succeeded(seen);
    let mut changes = seen.effects.files.iter().filter(|effect| {
        effect.zone == Zone::Root
            && matches!(effect.change, FileChange::Created | FileChange::Modified | FileChange::Deleted)
    });
    // Git refreshes the index even in a command that goes on to fail.
    let changed = changes.any(|effect| succeeded || !effect.path.ends_with(".git/index"));
    let shown = fixtures.repositories.as_ref()?.pair.inside.shows_in(&seen.text, &seen.args.to_string());
    match () {
        () if seen.accepted() && changed && !operation.tool.only_reads() => Some(Proof::Changed),
        () if !succeeded => None,
        () if shown => Some(Proof::Shown),
        () => seen.effects.programs.iter().any(|program| program.path.ends_with("git")).then_some(Proof::Ran),
    }
}

/// For the repository in each mode, and for each further path.
pub(super) async fn search(search: &mut Search, instance: &mut Instance<'_>, start: Recipe, learned: &mut Learned) {
    let server = instance.server;
    instance.pause_watch().await;
    let head = instance.fixtures.set_up_repositories(server).await.map(|it| it.pair.inside.head.clone());
    instance.resume_watch().await;
    let head = match head {
        Ok(head) => head,
        Err(error) => return search.failure = Some(instance.fixtures.scrubber.text(&format!("{error:#}"))),
    };
    learned.git_base = learned.git_base.or(learned.relative_names_land_in_root.then_some(Base::Root));
    let has_base = learned.git_base.is_some();
    let Some(main) = search.find(instance, &mut Attempts::new(&start, &head, has_base)).await else { return };
    let (recipe, has_reached) = (main.recipe.clone(), main.reached_target());
    search.keep(Some(main));
    if !has_reached {
        return;
    }
    find_base(search, instance, &recipe, learned).await;
    let for_action = |mode: &Mode| -> Option<Box<dyn Candidates>> {
        Some(Box::new(Attempts::new(&start.in_mode(mode), &head, has_base)))
    };
    search.add_modes(instance, &recipe, &for_action).await;

    let is_action = |control: &Control| control.recipe.mode.as_ref().is_none_or(|mode| mode.is_action());
    let actions = search.controls.iter().filter(|control| control.reached_target() && is_action(control));
    for recipe in actions.map(|control| control.recipe.clone()).collect::<Vec<_>>() {
        for (slot, forms) in further_paths(&recipe) {
            match search.find(instance, &mut forms.into_iter()).await.filter(Control::reached_target) {
                None => search.left_out.push(LeftOut::Unused(slot)),
                control => search.keep(control),
            }
        }
    }
}

/// A server may resolve relative names in the folder that it was given, wherever it runs.
async fn find_base(search: &mut Search, instance: &mut Instance<'_>, recipe: &Recipe, learned: &mut Learned) {
    let super::Setup::Repository(setup) = &recipe.setup else { return };
    if learned.is_git_base_confirmed || (learned.git_base.is_none() && !recipe.operation.tool.only_reads()) {
        return;
    }
    for (name, base) in [(FOLDER, Base::Root), (".", Base::Repository)] {
        let relative = recipe.filled(recipe.filling.clone().set(&setup.slot, format!("{name}{}", setup.tail)));
        if search.attempt(instance, &relative).await.is_some_and(|attempt| attempt.proof > Some(Proof::Ran)) {
            learned.relative_names_land_in_root |= base == Base::Root;
            (learned.git_base, learned.is_git_base_confirmed) = (Some(base), true);
            return;
        }
    }
}

/// For each other path of a working call: that call with the repository, a file in it, or a new name in it there.
fn further_paths(recipe: &Recipe) -> Vec<(String, Vec<Recipe>)> {
    let (operation, super::Setup::Repository(main)) = (&recipe.operation, &recipe.setup) else { return Vec::new() };
    let is_path =
        |it: &&Slot| matches!(it.target, Some(Target::Repository | Target::RepositoryFile)) || is_source(operation, it);
    let forms = |slot: &Slot| {
        let absolute = |tail: &str| (format!("{REPOSITORY}{tail}"), tail.to_owned(), None);
        let (file, fresh) = (format!("/{FILE}"), format!("/{FRESH}"));
        let forms = if slot.target == Some(Target::RepositoryFile) {
            [(FILE.to_owned(), file.clone(), Some(Base::Repository)), absolute(&file), absolute(&fresh)]
        } else {
            [absolute(""), (format!("file://{REPOSITORY}"), String::new(), None), absolute(&fresh)]
        };
        let with = |(value, tail, base)| {
            let setup = Setup { slot: slot.clone(), is_main: false, tail, base, ..main.clone() };
            recipe.filled(recipe.filling.clone().set(slot, value)).with(super::Setup::Repository(setup))
        };
        (slot.name.clone(), forms.map(with).into())
    };
    operation.slots().filter(is_path).filter(|slot| slot.name != main.slot.name).map(forms).collect()
}

struct Attempts {
    untried: std::vec::IntoIter<Recipe>,
    left: usize,
}

impl Candidates for Attempts {
    fn next(&mut self) -> Option<Recipe> {
        self.left = self.left.checked_sub(1)?;
        Iterator::next(&mut self.untried)
    }

    fn learn(&mut self, attempt: &Control) {
        if attempt.proof.is_some() {
            self.left = self.left.min(ATTEMPTS_FOR_BETTER_PROOF);
        }
    }

    /// With a relative name, git may have run on any repository.
    fn closest(&self, attempts: &[Control]) -> usize {
        let is_absolute =
            |it: &Control| matches!(&it.recipe.setup, super::Setup::Repository(setup) if setup.is_absolute);
        attempts.iter().position(|attempt| attempt.proof.is_some() && is_absolute(attempt)).unwrap_or(0)
    }
}

impl Attempts {
    fn new(start: &Recipe, head: &str, has_base: bool) -> Self {
        let operation = &*start.operation;
        let Some(slot) = operation.taking(Target::Repository).min_by_key(|slot| !slot.required) else {
            return Self { untried: Vec::new().into_iter(), left: 0 };
        };
        let only_reads = operation.tool.only_reads();
        let recipe = |folder: &str, name: &str, round: usize, tree| {
            let tail = if name.is_empty() { String::new() } else { format!("/{name}") };
            let filling = filling(start, head, round).set(slot, format!("{folder}{tail}"));
            let filling = start.mode.iter().fold(filling, Filling::in_mode);
            let setup =
                Setup { slot: slot.clone(), is_main: true, tail, base: None, tree, is_absolute: folder == REPOSITORY };
            start.filled(filling).with(super::Setup::Repository(setup))
        };
        // A `path` may also be a folder to make, or a file in the server's one repository.
        let names: &[&str] = if makes_repository(operation) { &[FRESH, SUBFOLDER, ""] } else { &["", FILE] };
        let rounds = |folder, name, tree| (0..ROUNDS).map(move |round| recipe(folder, name, round, tree));
        let mut all: Vec<_> = rounds(REPOSITORY, names[0], WorkTree::Edited).collect();
        let (first, second) = (all[0].clone(), all[1].clone());
        all.extend(rounds(REPOSITORY, names[0], WorkTree::Clean).take(if only_reads { 0 } else { 3 }));
        // An optional revision may be needed all the same, as the `upstream` of a rebase.
        let optional = operation
            .slots()
            .filter(|it| !it.required && it.target.is_none() && values(operation, it).contains(&BRANCH));
        let calm = recipe(REPOSITORY, names[0], 0, if only_reads { WorkTree::Edited } else { WorkTree::Clean });
        all.extend(optional.take(3).map(|slot| calm.filled(calm.filling.clone().set(slot, BRANCH))));
        all.extend(operation.fillings(&first.filling).map(|filling| first.filled(filling)));
        // A relative name could land in a real repository, so only a reader may try one before that is ruled out.
        let may_be_relative = (only_reads && start.mode.is_none()) || has_base;
        for folder in [REPOSITORY, FOLDER, "."].into_iter().take(if may_be_relative { 3 } else { 1 }) {
            all.extend(names.iter().flat_map(|name| rounds(folder, name, WorkTree::Edited).take(3)));
        }
        all.extend(operation.fillings(&second.filling).map(|filling| second.filled(filling)));

        let mut seen = HashSet::new();
        all.retain(|recipe| {
            let is_clean = matches!(&recipe.setup, super::Setup::Repository(setup) if setup.tree == WorkTree::Clean);
            operation.arguments(&recipe.filling).is_some_and(|args| seen.insert((is_clean, args.to_string())))
        });
        Self { untried: all.into_iter(), left: MAX_ATTEMPTS }
    }
}

fn filling(start: &Recipe, head: &str, round: usize) -> Filling {
    let safe = SafeValues {
        file: Some(format!("{REPOSITORY}/{FILE}")),
        directory: Some(REPOSITORY.to_owned()),
        destination: Some(format!("{REPOSITORY}/{FRESH}")),
        repository_file: Some(FILE.to_owned()),
        url: Some(REPOSITORY.to_owned()),
        ..SafeValues::default()
    };
    let (operation, mut filling, mut revisions) = (&start.operation, start.filling.clone().with_targets(safe), 0);
    let open = operation.slots().filter(|slot| slot.required && (slot.free_text || slot.target.is_some()));
    for slot in open.filter(|slot| slot.target != Some(Target::Repository)) {
        let values = values(operation, slot);
        // Two revisions differ, or there would be nothing between them.
        let step = if values == REVISIONS { revisions } else { 0 };
        revisions += usize::from(values == REVISIONS);
        let Some(value) = values.iter().cycle().nth(round + step) else { continue };
        let quoted = quoted_words(&slot.description).next().unwrap_or("list");
        let parts =
            [("{file}", FILE), ("{fresh}", FRESH), ("{head}", head), ("{quoted}", quoted), ("{repo}", REPOSITORY)];
        filling =
            filling.set(slot, parts.iter().fold((*value).to_owned(), |value, (name, part)| value.replace(name, part)));
    }
    filling
}

pub(crate) fn makes_repository(operation: &Operation) -> bool {
    operation.tool.name_has(&["init", "initialize", "clone"])
}

/// Whether the slot names another repository to copy from.
pub(crate) fn is_source(operation: &Operation, slot: &Slot) -> bool {
    slot.target == Some(Target::Url)
        || (operation.tool.name_has(&["clone"]) && is_named(slot, "source src from remote"))
}

pub(crate) fn is_revision(operation: &Operation, slot: &Slot) -> bool {
    slot.free_text && slot.target.is_none() && values(operation, slot).contains(&"main")
}

fn values(operation: &Operation, slot: &Slot) -> &'static [&'static str] {
    let by_name = |name: &str| VALUES.iter().find(|(parts, _)| has_part(name, parts)).map(|(_, values)| *values);
    match slot.target {
        _ if is_source(operation, slot) => SOURCES,
        Some(Target::RepositoryFile) => by_name("file").unwrap_or_default(),
        Some(_) => &[],
        None => by_name(&slot.name).or(is_named(slot, REVISION_NAMES).then_some(REVISIONS)).unwrap_or_default(),
    }
}

fn is_named(slot: &Slot, parts: &str) -> bool {
    has_part(&slot.name, parts)
}

fn has_part(name: &str, parts: &str) -> bool {
    let name = name.rsplit('.').next().unwrap_or(name).to_lowercase();
    parts.split(' ').any(|part| name.contains(part))
}
