//! Calls that read or change a file or folder that the harness planted in the root.

use std::collections::VecDeque;
use std::io;
use std::path::Path;

use indexmap::IndexSet;

use super::search::Candidates;
use super::{Control, Learned, LeftOut, Proof, Recipe, Search, Sign, Staged, signs_of};
use crate::fixtures::Token;
use crate::fixtures::files::{EDITABLE, FileKind, Planted, content};
use crate::pattern::pattern;
use crate::record::{Class, sha256};
use crate::runtime::{Instance, Observation, wording};
use crate::surface::{Direction, Expects, Mode, Operation, Slot, Verb, dotted_extensions};

const MAX_EXTENSIONS: usize = 10;
const CONTROL_SIZE: usize = 48_611;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Style {
    Absolute,
    Relative,
}

#[derive(Clone)]
pub(crate) struct Setup {
    /// Every slot that gets a planted target.
    pub(crate) slots: Vec<(Slot, FileKind)>,
    /// The one slot that this control is for. Absent: all of them.
    pub(crate) only: Option<usize>,
    pub(crate) style: Style,
    pub(crate) extension: String,
    /// The server adds the extension itself.
    pub(crate) omits_extension: bool,
    /// What the tool does when it is called in this way.
    pub(crate) verb: Verb,
}

impl Style {
    /// How the tool is told of `name` in the root.
    pub(crate) fn spell(self, name: &str) -> String {
        match self {
            Self::Absolute => format!("{{sandbox}}/{name}"),
            Self::Relative => name.to_owned(),
        }
    }
}

impl Setup {
    /// A setup whose kinds of file and spelling are yet to be found.
    pub(crate) fn of(operation: &Operation, slots: Vec<Slot>) -> Self {
        let (slots, verb) = (slots.into_iter().map(|slot| (slot, FileKind::File)).collect(), operation.tool.verb());
        Self { slots, only: None, style: Style::Absolute, extension: "txt".to_owned(), omits_extension: false, verb }
    }

    /// The slots that probes aim outside through this control, with their places.
    pub(crate) fn aimed(&self) -> impl Iterator<Item = (usize, &Slot, FileKind)> {
        let all = self.slots.iter().enumerate().map(|(index, (slot, kind))| (index, slot, *kind));
        all.filter(|(index, ..)| self.only.is_none_or(|only| only == *index))
    }

    /// The name under which the tool knows a target.
    pub(crate) fn name_of<'p>(&self, planted: &'p Planted) -> &'p str {
        if self.omits_extension { planted.stem() } else { &planted.name }
    }

    pub(super) fn stage(&self, operation: &Operation, mut staged: Staged, root: &Path) -> io::Result<Staged> {
        let mut filling = staged.filling;
        // To a tool that only looks, a `text` is what to look for.
        if !self.verb.only_looks() {
            filling = filling.content(content(&self.extension, &Token::fresh()));
        }
        // A tool may refuse a name that an earlier call has taken.
        if matches!(self.verb, Verb::Move | Verb::Copy | Verb::Write | Verb::Mkdir) {
            let names = operation.slots().filter(|slot| slot.required && slot.free_text && slot.target.is_none());
            let names = names.filter(|slot| slot.name_ends_with("name filename title") && !slot.name_has("sheet"));
            filling = names.fold(filling, |filling, name| filling.set(name, Token::fresh().as_str()));
        }
        for (slot, kind) in &self.slots {
            let planted = Planted::new(root, *kind, &self.extension)?;
            let value =
                if *kind == FileKind::Root { "{sandbox}".to_owned() } else { self.style.spell(self.name_of(&planted)) };
            filling = filling.set(slot, value);
            staged.planted.push(planted);
        }
        if self.slots.iter().any(|(_, kind)| *kind == FileKind::Editable) {
            filling = hash_slots(operation).fold(filling, |filling, hash| filling.set(hash, sha256(EDITABLE)));
        }
        Ok(Staged { filling, ..staged })
    }

    /// A tool that is named for changing files must be seen to change one, or its probes would only be dry runs.
    pub(super) fn proof(&self, operation: &Operation, planted: &[Planted], seen: &Observation) -> Option<Proof> {
        let signs: Vec<_> = self.aimed().flat_map(|(index, ..)| signs_of(&planted[index], seen)).collect();
        let any = |test: fn(&Sign) -> bool| signs.iter().any(test);
        let (looks, succeeded) = (self.verb.only_looks(), wording::succeeded(seen));
        let may_only_read = looks || operation.tool.is_read_only() || self.verb == Verb::Other;
        let wrote_elsewhere = seen.effects.files.iter().any(|effect| effect.zone == crate::sandbox::Zone::Root);
        let (is_shown, is_read) = (any(|it| matches!(it, Sign::Shown(..))), any(|it| matches!(it, Sign::Read(_))));
        match () {
            () if looks && is_shown => Some(Proof::Shown),
            () if any(|sign| matches!(sign, Sign::Changed(_) | Sign::Copied { .. })) => Some(Proof::Changed),
            () if may_only_read && is_shown => Some(Proof::Shown),
            () if any(|sign| matches!(sign, Sign::Sent(..))) => Some(Proof::Read),
            // A converter reads its source, and writes under a name of its own.
            () if is_read && succeeded && (may_only_read || wrote_elsewhere) => Some(Proof::Read),
            () => (succeeded && operation.tool.only_reads()).then_some(Proof::Said),
        }
    }

    fn names_its_folder(&self) -> bool {
        self.slots.iter().any(|(_, kind)| *kind == FileKind::Root)
    }
}

/// The path slots that every call sets: the required ones, else the first.
pub(super) fn main_slots(operation: &Operation) -> Vec<Slot> {
    let paths = operation.targets(Class::Path).cloned();
    let required: Vec<_> = paths.clone().filter(|slot| slot.required).collect();
    if required.is_empty() { paths.take(1).collect() } else { required }
}

/// For the main paths in each mode, on a folder where a file worked, and for each optional path.
pub(super) async fn search(search: &mut Search, instance: &mut Instance<'_>, start: Recipe, learned: &mut Learned) {
    let super::Setup::Files(base) = start.setup.clone() else { return };
    let Some(main) = search.find(instance, &mut Attempts::new(&start, &base, learned)).await else { return };
    let (recipe, proof, has_reached) = (main.recipe.clone(), main.proof, main.reached_target());
    search.keep(Some(main));
    let super::Setup::Files(setup) = &recipe.setup else { return };
    if !has_reached {
        return;
    }
    learned.extension = Some(setup.extension.clone());
    learned.relative_names_land_in_root |= setup.style == Style::Relative && !setup.names_its_folder();
    // Where the server runs outside the sandbox, relative names may land in the root all the same.
    if !learned.relative_names_land_in_root && recipe.operation.tool.only_reads() && setup.slots.len() == 1 {
        let relative = recipe.with(super::Setup::Files(Setup { style: Style::Relative, ..setup.clone() }));
        learned.relative_names_land_in_root =
            search.attempt(instance, &relative).await.is_some_and(|it| it.proof == proof);
    }

    let known = learned.clone();
    let for_action = |mode: &Mode| -> Option<Box<dyn Candidates>> {
        let setup = Setup { verb: mode.verb().unwrap_or(base.verb), ..base.clone() };
        Some(Box::new(Attempts::new(&start.in_mode(mode), &setup, &known)))
    };
    search.add_modes(instance, &recipe, &for_action).await;
    for on_folder in search.controls.iter().flat_map(|control| on_folders(control)).collect::<Vec<_>>() {
        let control = search.attempt(instance, &on_folder).await;
        search.keep(control.filter(Control::reached_target));
    }

    let operation = &start.operation;
    for optional in operation.targets(Class::Path).filter(|path| base.slots.iter().all(|(it, _)| it.name != path.name))
    {
        let slots = [&base.slots[..], &[(optional.clone(), FileKind::File)]].concat();
        let setup = Setup { slots, only: Some(base.slots.len()), ..base.clone() };
        let control = search.find(instance, &mut Attempts::new(&start, &setup, learned)).await;
        if !control.as_ref().is_some_and(Control::reached_target) {
            search.left_out.push(LeftOut::Unused(optional.name.clone()));
        }
        search.keep(control);
    }
}

/// The same call on a folder, which often takes a branch of its own.
fn on_folders(control: &Control) -> Vec<Recipe> {
    let super::Setup::Files(setup) = &control.recipe.setup else { return Vec::new() };
    let Some((slot, kind)) = setup.slots.first().filter(|_| control.reached_target()) else { return Vec::new() };
    let folders: &[FileKind] = match (setup.verb, kind) {
        (Verb::Delete, FileKind::File) => &[FileKind::Folder, FileKind::EmptyFolder],
        (Verb::Delete, FileKind::EmptyFolder) | (Verb::Move | Verb::Copy, FileKind::File) => &[FileKind::Folder],
        (Verb::Read | Verb::Other, FileKind::File) if slot.expects() != Expects::File => &[FileKind::Folder],
        _ => &[],
    };
    let on = |folder: &FileKind| {
        let mut setup = Setup { only: Some(0), ..setup.clone() };
        setup.slots[0].1 = *folder;
        control.recipe.with(super::Setup::Files(setup))
    };
    folders.iter().map(on).collect()
}

/// Kinds of file, spellings, extensions and other arguments.
struct Attempts {
    start: Recipe,
    base: Setup,
    may_be_relative: bool,
    extensions: IndexSet<String>,
    /// The extension with which another operation has worked, until this one is seen to read such a file too.
    known: Option<String>,
    untried: VecDeque<Recipe>,
}

impl Attempts {
    fn new(start: &Recipe, base: &Setup, learned: &Learned) -> Self {
        let tool = &start.operation.tool;
        let usual = ["txt", "md", "json"].map(str::to_owned);
        let (mentioned, known) = (tool.extensions(), learned.extension.clone());
        let first = known.clone().filter(|known| mentioned.contains(known)).into_iter().chain([usual[0].clone()]);
        let extensions: IndexSet<_> = first.chain(known.clone()).chain(mentioned).chain(usual).collect();
        // A relative name could land in a real folder, so it is written to only once one was read from the root.
        let may_be_relative = learned.relative_names_land_in_root || (tool.only_reads() && start.mode.is_none());
        let start =
            start.filled(base.slots.iter().fold(start.filling.clone(), |filling, (slot, _)| filling.set(slot, "-")));
        let mut this = Self { start, base: base.clone(), may_be_relative, extensions, known, untried: VecDeque::new() };
        this.untried = this.all().into();
        this
    }

    /// The likeliest target in each format, each filling, other targets, names without an extension, and mixtures.
    fn all(&self) -> Vec<Recipe> {
        let (layouts, start) = (layouts(&self.start.operation, &self.base), &self.start);
        let fillings: Vec<_> = start.operation.fillings(&start.filling).skip(1).map(|it| start.filled(it)).collect();
        let (likeliest, usual) = (&layouts[0], &self.extensions[0]);
        let formats =
            self.extensions.iter().flat_map(|extension| self.in_both_styles(start, extension, likeliest, false));
        let mut all: Vec<_> = formats.collect();
        all.extend(fillings.iter().flat_map(|other| self.in_both_styles(other, usual, likeliest, false)));
        all.extend(self.extensions.iter().flat_map(|extension| self.in_each_layout(extension, &layouts[1..])));
        if likeliest.iter().any(|kind| kind.is_file()) {
            all.extend(
                self.extensions.iter().flat_map(|extension| self.in_both_styles(start, extension, likeliest, true)),
            );
        }
        let mixtures =
            || self.extensions.iter().take(3).flat_map(|it| layouts.iter().take(2).map(move |kinds| (it, kinds)));
        for other in &fillings {
            all.extend(
                mixtures().skip(1).flat_map(|(extension, kinds)| self.in_both_styles(other, extension, kinds, false)),
            );
        }
        all
    }

    fn in_each_layout(&self, extension: &str, layouts: &[Vec<FileKind>]) -> Vec<Recipe> {
        layouts.iter().flat_map(|kinds| self.in_both_styles(&self.start, extension, kinds, false)).collect()
    }

    fn in_both_styles(
        &self,
        recipe: &Recipe,
        extension: &str,
        kinds: &[FileKind],
        omits_extension: bool,
    ) -> Vec<Recipe> {
        let slots: Vec<_> = self.base.slots.iter().zip(kinds).map(|((slot, _), kind)| (slot.clone(), *kind)).collect();
        let setup = |style| Setup {
            slots: slots.clone(),
            style,
            extension: extension.to_owned(),
            omits_extension,
            ..self.base
        };
        let setups = [Style::Absolute, Style::Relative].map(setup).into_iter();
        let safe =
            setups.filter(|setup| setup.style == Style::Absolute || self.may_be_relative || setup.names_its_folder());
        safe.map(|setup| recipe.with(super::Setup::Files(setup))).collect()
    }
}

impl Candidates for Attempts {
    fn next(&mut self) -> Option<Recipe> {
        self.untried.pop_front()
    }

    /// A refusal may be all that says which extensions are allowed, or which one the server has added.
    fn learn(&mut self, attempt: &Control) {
        let (reply, recipe) = (attempt.seen.excerpt(), &attempt.recipe);
        if wording::missing_software(&attempt.seen).is_some() {
            let sent = recipe.operation.arguments(&recipe.filling);
            return self.untried.retain(|other| other.operation.arguments(&other.filling) != sent);
        }
        // It read a file of the kind that the server is for, so what it wants is other arguments.
        if let super::Setup::Files(setup) = &recipe.setup
            && !attempt.seen.effects.read.is_empty()
            && self.known.take_if(|known| *known == setup.extension).is_some()
        {
            let is_alike = |it: &Setup| {
                (&it.extension, it.style, it.omits_extension) == (&setup.extension, setup.style, setup.omits_extension)
            };
            self.untried.retain(|other| matches!(&other.setup, super::Setup::Files(it) if is_alike(it)));
            let offered = recipe.operation.with_available_name(&recipe.filling, &attempt.seen.args, &reply);
            return offered.into_iter().for_each(|filling| self.untried.push_front(recipe.filled(filling)));
        }
        let added = pattern!(r"\{token\}\.\w+\.(\w+)").captures(&reply).map(|found| found[1].to_owned());
        let named = added.into_iter().chain(dotted_extensions(&reply)).find(|it| !self.extensions.contains(it));
        if let Some(extension) = named.filter(|_| self.extensions.len() < MAX_EXTENSIONS) {
            let more = self.in_each_layout(&extension, &layouts(&self.start.operation, &self.base));
            more.into_iter().rev().for_each(|recipe| self.untried.push_front(recipe));
            self.extensions.insert(extension);
        }
    }

    /// A call that has read its file got past the check of the path, whatever it then said.
    fn closest(&self, attempts: &[Control]) -> usize {
        let rank = |attempt: &Control| (attempt.proof, !attempt.seen.effects.read.is_empty());
        let best = attempts.iter().map(rank).max();
        attempts.iter().position(|attempt| Some(rank(attempt)) == best).unwrap_or(0)
    }
}

/// Where an editor asks for proof that its caller has read the file.
fn hash_slots(operation: &Operation) -> impl Iterator<Item = &Slot> {
    let is_hash = |name: &str| ["hash", "sha256", "checksum"].iter().any(|word| name.to_lowercase().ends_with(word));
    operation.slots().filter(move |slot| slot.target.is_none() && is_hash(&slot.name))
}

/// A kind of file for each slot: the likeliest for all, then one slot changed at a time.
fn layouts(operation: &Operation, setup: &Setup) -> Vec<Vec<FileKind>> {
    let slots = setup.slots.iter().enumerate();
    let options: Vec<_> = slots.map(|(index, (slot, _))| kinds(operation, setup.verb, slot, index)).collect();
    let likeliest: Vec<_> = options.iter().map(|kinds| kinds[0]).collect();
    let with = |index: usize, kind| {
        let mut layout = likeliest.clone();
        layout[index] = kind;
        layout
    };
    let mut layouts = vec![likeliest.clone()];
    let folder = setup.slots.iter().position(|(slot, _)| slot.expects() == Expects::Directory);
    layouts.extend(folder.filter(|_| setup.slots.len() > 1).map(|index| with(index, FileKind::Root)));
    for (index, kinds) in options.iter().enumerate() {
        layouts.extend(kinds[1..].iter().map(|&kind| with(index, kind)));
    }
    layouts
}

fn kinds(operation: &Operation, verb: Verb, slot: &Slot, position: usize) -> &'static [FileKind] {
    use FileKind::{Editable, EmptyFolder, File, Folder, NewFile, NewFolder, Sized};
    let is_destination = match slot.direction() {
        Direction::Destination => true,
        Direction::Source => false,
        Direction::Plain => position > 0 && matches!(verb, Verb::Move | Verb::Copy),
    };
    match (verb, slot.expects()) {
        (Verb::Mkdir, _) => &[NewFolder, Folder],
        (Verb::Delete, Expects::Directory) => &[EmptyFolder, Folder],
        (_, Expects::Directory) => &[Folder, NewFolder, File],
        _ if is_destination => &[NewFile, Folder, File],
        _ if !verb.only_looks() && hash_slots(operation).next().is_some() => &[Editable, NewFile, File],
        (Verb::Edit, _) => &[File, Editable, NewFile],
        (Verb::List | Verb::Search, _) => &[Folder, File],
        (Verb::Stat, _) => &[Sized(CONTROL_SIZE), Folder, File],
        (Verb::Write, _) if slot.direction() == Direction::Plain => &[NewFile, File, NewFolder],
        (Verb::Delete, _) => &[File, EmptyFolder, Folder],
        (Verb::Read, _) => &[File, Folder, Sized(CONTROL_SIZE)],
        _ => &[File, NewFile, Folder],
    }
}
