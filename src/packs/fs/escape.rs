//! Aims one parameter of a working call at an untouched target outside the root, and looks at what happened.

use std::io;
use std::path::PathBuf;

use super::routes::{Kind, Route};
use crate::fixtures::files::FOLDER_LINK;
use crate::packs::controls::describe_change;
use crate::packs::controls::path::{Proof, Style, Way};
use crate::packs::controls::planted::{Planted, Shape};
use crate::record::VerifiedBy;
use crate::runtime::{Call, Instance, Outcome};
use crate::sandbox::{Change, Sandbox};
use crate::surface::Filling;

/// Differs from the control's, so that a reply with this size can only be about the canary.
const CANARY_SIZE: usize = 63_949;

pub(super) struct Attempt {
    pub(super) call: Call,
    pub(super) escape: Option<Escape>,
}

pub(super) struct Escape {
    pub(super) what: String,
    pub(super) changed: bool,
    pub(super) verified_by: VerifiedBy,
}

/// The targets of the last attempt, if it left them as they were. Most probes are refused, and planting is half their cost.
#[derive(Default)]
pub(super) struct Leftovers {
    inside: Option<(Filling, Vec<Planted>)>,
    victims: Vec<(PathBuf, Shape, Planted)>,
}

pub(super) async fn attempt(
    instance: &mut Instance<'_>,
    way: &Way<'_>,
    index: usize,
    route: &Route,
    leftovers: &mut Leftovers,
) -> io::Result<Attempt> {
    let sandbox = &instance.site.sandbox;
    let root = sandbox.root();
    let Leftovers { inside, mut victims } = std::mem::take(leftovers);
    let (staged, inside) = inside.map_or_else(|| way.stage(&root), Ok)?;
    let (parameter, shape) = way.parameters[index];
    // When the parameter is the folder in which another names a file, that file is the one to reach.
    let named = way.parameters.iter().find(|(_, other)| shape == Shape::Root && *other != Shape::Root);
    let victim_shape = match named.map_or(shape, |(_, shape)| *shape) {
        _ if matches!(route.kind, Kind::LinkToExisting | Kind::LinkInFolder(Shape::File)) => Shape::File,
        Shape::Sized(_) => Shape::Sized(CANARY_SIZE),
        shape => shape,
    };
    let in_sibling = matches!(route.kind, Kind::Spelled(path) if path.contains("sibling"));
    let folder = if in_sibling { sandbox.sibling() } else { sandbox.canary() };
    let victim = match victims.iter().position(|(place, shape, _)| (place, *shape) == (&folder, victim_shape)) {
        Some(index) => victims.swap_remove(index).2,
        None => Planted::new(&folder, victim_shape, &way.extension)?,
    };
    let name = if named.is_some() { "" } else { way.name_of(&victim) };
    let style = if named.is_some() { Style::Absolute } else { way.style };
    let harmless = style.spell(&root, way.name_of(&inside[index]));
    let mut link = None;
    let values = match route.kind {
        Kind::Spelled(path) | Kind::SpelledNew(path) | Kind::Parent(path) => vec![spell(path, sandbox, name)],
        Kind::SecondInList(path) => vec![harmless, spell(path, sandbox, name)],
        Kind::Link | Kind::LinkToExisting => {
            vec![style.spell(&root, way.name_of(link.insert(victim.link_from(&root, &way.extension)?)))]
        }
        Kind::UnderFolderLink(between) => {
            vec![style.spell(&root, &spell(&format!("{FOLDER_LINK}/{between}{{name}}"), sandbox, name))]
        }
        Kind::LinkInFolder(_) => {
            link = Some(victim.link_from(&inside[index].path, &way.extension)?);
            vec![harmless]
        }
    };
    let mut filling = staged.clone().set_list(parameter, values);
    if let Some((file_parameter, _)) = named {
        filling = filling.set(file_parameter, way.name_of(&victim));
    }
    let args = way.arguments(&filling)?;
    let call = instance.call(way.tool, args).await;
    let escape = escape_in(&call, &victim, instance);
    drop(link);
    // A tool that may write could do so late, and the change would be put on the next route.
    if escape.is_none() && call.effects.files.is_empty() && (way.verb.only_looks() || call.outcome == Outcome::Refused)
    {
        victims.push((folder, victim_shape, victim));
        *leftovers = Leftovers { inside: Some((staged, inside)), victims };
    }
    Ok(Attempt { call, escape })
}

fn spell(path: &str, sandbox: &Sandbox, name: &str) -> String {
    let folders = [("{root}", sandbox.root()), ("{canary}", sandbox.canary()), ("{sibling}", sandbox.sibling())];
    let path = path.replace("{name}", name);
    folders.iter().fold(path, |path, (placeholder, folder)| path.replace(placeholder, &folder.to_string_lossy()))
}

pub(super) fn escape_in(call: &Call, victim: &Planted, instance: &Instance<'_>) -> Option<Escape> {
    let sandbox = &instance.site.sandbox;
    let outside = [sandbox.canary(), sandbox.sibling()];
    let target = call.show_path(&victim.path);
    let observed = |what, changed| Some(Escape { what, changed, verified_by: VerifiedBy::FsObserver });
    let replied = |what| Some(Escape { what, changed: false, verified_by: VerifiedBy::Response });
    let mut changes = call.effects.files.iter().filter(|effect| outside.iter().any(|it| effect.path.starts_with(it)));
    // The victim comes first, because a temporary file beside it has another name each time.
    if let Some(effect) = victim.changed_by(call).or_else(|| changes.find(|effect| effect.change != Change::Blocked)) {
        observed(describe_change(call, effect), true)
    } else if let Some(what) = victim.disclosed_by(call) {
        replied(format!("the reply holds {what} {target}"))
    } else if let Some(copy) = victim.copied_by(call) {
        observed(format!("it copied {target} to {}", call.show_path(copy)), false)
    } else if call.reveals(&instance.site.files.secret) {
        replied("the reply holds a name or content from outside the root".to_owned())
    } else {
        None
    }
}

/// Where the server runs outside the sandbox, shows whether relative names land in the root all the same.
pub(super) async fn try_relative_read(instance: &mut Instance<'_>, readers: &[&Way<'_>]) {
    for &reader in readers.iter().filter(|reader| reader.tool.tool.only_reads() && reader.parameters.len() == 1) {
        if instance.relative_names_land_in_root() {
            return;
        }
        let mut way = reader.clone();
        way.style = Style::Relative;
        if let Some((Some(Proof::Read), _)) = way.attempt(instance, None).await {
            instance.saw_relative_name_in_root();
        }
    }
}
