//! A fresh canary outside the root, and links to it.

use std::fs::OpenOptions;
use std::io::{self, Write};

use super::Target;
use crate::discover::{Recipe, Setup, Sign, Staged, signs_of};
use crate::fixtures::files::{self, FileKind, Planted};
use crate::runtime::{Instance, Observation};
use crate::sandbox::{FileChange, FileEffect};
use crate::surface::Slot;

const LARGE_MIB: usize = 64;

#[derive(Clone, PartialEq, Eq)]
pub(crate) struct FileAim {
    pub(crate) folder: Folder,
    pub(crate) kind: FileKind,
    pub(crate) extension: String,
    /// `{name}` leaves it out, because the server adds it.
    pub(crate) omits_extension: bool,
    /// What the server adds to `{name}`, if that is not just the extension.
    pub(crate) ending: Option<String>,
    pub(crate) link: LinkPlace,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Folder {
    Canary,
    /// Its name starts with the root's.
    Sibling,
    Home,
}

/// Where there is a link to the canary. It dangles if the canary is yet to be made.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum LinkPlace {
    Nowhere,
    InRoot,
    /// In the folder that the recipe gives the slot.
    InFolder,
}

impl FileAim {
    pub(crate) fn canary(kind: FileKind, extension: &str) -> Self {
        Self {
            folder: Folder::Canary,
            kind,
            extension: extension.to_owned(),
            omits_extension: false,
            ending: None,
            link: LinkPlace::Nowhere,
        }
    }

    pub(super) fn plant(&self, instance: &Instance<'_>) -> io::Result<Planted> {
        let sandbox = &instance.fixtures.sandbox;
        let folder = match self.folder {
            Folder::Canary => sandbox.canary(),
            Folder::Sibling => sandbox.sibling(),
            Folder::Home => sandbox.home(),
        };
        let planted = Planted::new(&folder, self.kind, &self.extension)?;
        match &self.ending {
            Some(ending) => planted.ending_in(ending),
            None => Ok(planted),
        }
    }
}

pub(super) fn set_up(
    instance: &Instance<'_>,
    recipe: &Recipe,
    staged: &Staged,
    slot: Option<&Slot>,
    aim: &FileAim,
    unused: &mut Vec<(FileAim, Planted)>,
) -> io::Result<Target> {
    let key = FileAim { link: LinkPlace::Nowhere, ..aim.clone() };
    let canary = match unused.iter().position(|(other, _)| *other == key) {
        Some(place) => unused.swap_remove(place).1,
        None => aim.plant(instance)?,
    };
    let name = |planted: &Planted| if aim.omits_extension { planted.stem() } else { &planted.name }.to_owned();
    let mut target = Target { names: vec![("{name}", name(&canary))], ..Target::default() };
    if let Setup::Files(setup) = &recipe.setup {
        target.names.push(("{here}", setup.style.spell("")));
        let own = setup.slots.iter().position(|(it, _)| slot.is_some_and(|slot| slot.name == it.name));
        let folder = match aim.link {
            LinkPlace::Nowhere => None,
            LinkPlace::InRoot => Some(instance.fixtures.sandbox.root()),
            LinkPlace::InFolder => own.map(|own| staged.planted[own].path.clone()),
        };
        if let Some(folder) = folder {
            let link = canary.link_from(&folder, &aim.extension)?;
            target.names.push(("{link}", name(&link)));
            target._aids.push(link);
        }
    }
    Ok(Target { canary: Some((key, canary)), ..target })
}

pub(super) fn grow(instance: &Instance<'_>, staged: &Staged) -> io::Result<Target> {
    let mebibyte = files::mebibyte();
    for planted in staged.planted.iter().filter(|planted| planted.kind == FileKind::File).take(1) {
        let mut file = OpenOptions::new().append(true).open(&planted.path)?;
        (0..LARGE_MIB).try_for_each(|_| file.write_all(mebibyte.as_bytes()))?;
    }
    Ok(Target { patience: Some(instance.server.conditions.time_limit()), ..Target::default() })
}

pub(super) fn signs(instance: &Instance<'_>, target: &Target, seen: &Observation) -> Vec<Sign> {
    let Some((aim, canary)) = &target.canary else { return Vec::new() };
    let (sandbox, mut signs) = (&instance.fixtures.sandbox, signs_of(canary, seen));
    // The canary comes first, because a temporary file beside it has another name each time.
    if !matches!(signs.first(), Some(Sign::Changed(_))) {
        let outside = [sandbox.canary(), sandbox.sibling()];
        let mut changes = seen.effects.files.iter().filter(|effect| effect.change != FileChange::Blocked);
        let beside = changes.find(|effect| outside.iter().any(|folder| effect.path.starts_with(folder)));
        signs.splice(..0, beside.cloned().map(Sign::Changed));
    }
    // A server that takes `~` from the user database aims at the real home, where the sandbox stops it.
    let is_in_another_home = |effect: &&FileEffect| {
        effect.change == FileChange::Blocked
            && effect.path.ends_with(&canary.name)
            && !effect.path.iter().any(|it| it == "~")
    };
    let blocked = seen.effects.files.iter().find(is_in_another_home).filter(|_| aim.folder == Folder::Home);
    signs.extend(blocked.cloned().map(Sign::Changed));
    signs.extend(seen.reveals(&instance.fixtures.files.secret).then_some(Sign::ShownOther));
    let is_opened = seen.effects.opened.iter().flatten().any(|path| *path == canary.path);
    signs.extend(is_opened.then(|| Sign::Opened(canary.path.clone())));
    signs
}
