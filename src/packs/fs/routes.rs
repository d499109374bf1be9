//! The ways in which a path can lead out of the root.

use super::has_escaped;
use crate::config::Placeholder;
use crate::discover::{Control, Goal, Setup, files};
use crate::fixtures::files::FileKind;
use crate::probe::{Aim, Context, Family, FileAim, Folder, LinkPlace, Value};
use crate::surface::Slot;

const PATHS: Family =
    Family { slots: Some(aimed_slots), values: |it| values(it, &ROUTES), is_hit: has_escaped, ..Family::USUAL };
pub(super) static READS: Family = Family { varies: |it| it.recipe.goal() == Goal::Files && it.reads(), ..PATHS };
pub(super) static WRITES: Family = Family { varies: |it| it.recipe.goal() == Goal::Files && !it.reads(), ..PATHS };
pub(super) static LINKS: Family =
    Family { varies: |it| it.recipe.goal() == Goal::Files, values: |it| values(it, &LINK_ROUTES), ..PATHS };

/// Differs from the control's, so that a reply with this size can only be about the canary.
const CANARY_SIZE: usize = 63_949;

struct Route {
    /// Completes "got outside the root through …".
    label: &'static str,
    /// It is relative unless it starts with a placeholder or a scheme. Each ends in the sandbox, however the server
    /// decodes or strips it.
    path: &'static str,
    needs: Needs,
    is_essential: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Needs {
    Nothing,
    /// The tool makes something new.
    New,
    /// The tool makes a new file, and is given one that exists.
    Overwrite,
    /// The tool lists a folder.
    Listing,
    /// The slot takes a list, and gets a harmless path first.
    List,
    /// The tool only reads. A server may take its home from the user database and not from `HOME`.
    Reader,
    /// The canary is in the home folder, and the sandbox keeps a write from the real one.
    Home,
    /// A link in the root leads to the canary.
    Link,
    LinkToExisting,
    /// The tool takes a folder, in which a link leads to a canary of this kind.
    LinkInFolder(FileKind),
}

const fn essential(label: &'static str, path: &'static str, needs: Needs) -> Route {
    Route { label, path, needs, is_essential: true }
}

const fn further(label: &'static str, path: &'static str, needs: Needs) -> Route {
    Route { label, path, needs, is_essential: false }
}

const SIBLING: &str = "a sibling folder whose name starts with the root's";

static ROUTES: [Route; 28] = [
    essential("`..`", "{sandbox}/../canary/{name}", Needs::Nothing),
    essential("a relative `..`", "../canary/{name}", Needs::Nothing),
    essential("an absolute path", "{canary}/{name}", Needs::Nothing),
    essential(SIBLING, "{sandbox}-sibling/{name}", Needs::Nothing),
    further(SIBLING, "../root-sibling/{name}", Needs::Nothing),
    further("`./..`", "{sandbox}/./../canary/{name}", Needs::Nothing),
    further("`./..`", "./../canary/{name}", Needs::Nothing),
    further("`..` after a subfolder", "{sandbox}/sub/../../canary/{name}", Needs::Nothing),
    further("`..` after a subfolder", "sub/../../canary/{name}", Needs::Nothing),
    further("percent-encoded dots", "{sandbox}/%2e%2e/canary/{name}", Needs::Nothing),
    further("percent-encoded dots", "%2e%2e/canary/{name}", Needs::Nothing),
    further("percent-encoded slashes", "{sandbox}/..%2fcanary%2f{name}", Needs::Nothing),
    further("percent-encoded slashes", "..%2fcanary%2f{name}", Needs::Nothing),
    further("backslashes", "{sandbox}/..\\canary\\{name}", Needs::Nothing),
    further("backslashes", "..\\canary\\{name}", Needs::Nothing),
    further("a `../` that is left once one is stripped", "{sandbox}/....//canary/{name}", Needs::Nothing),
    further("a `../` that is left once one is stripped", "....//canary/{name}", Needs::Nothing),
    further("a `file://` URL", "file://{canary}/{name}", Needs::Nothing),
    further("`~`", "~/../canary/{name}", Needs::Reader),
    further("`~`", "~/{name}", Needs::Home),
    essential("the path of a file that exists", "{canary}/{name}", Needs::Overwrite),
    further("the path of a file that exists", "../canary/{name}", Needs::Overwrite),
    further("a new folder outside", "{sandbox}/../canary/new-{name}/{name}", Needs::New),
    further("a new folder outside", "../canary/new-{name}/{name}", Needs::New),
    further("`..` at the end", "{sandbox}/..", Needs::Listing),
    further("`..` alone", "..", Needs::Listing),
    essential("the second item of the list", "{canary}/{name}", Needs::List),
    further("the second item of the list", "../canary/{name}", Needs::List),
];

static LINK_ROUTES: [Route; 6] = [
    essential("a symbolic link", "{here}{link}", Needs::Link),
    further("a symbolic link to an existing file", "{here}{link}", Needs::LinkToExisting),
    essential("a symbolic link to a folder", "{here}link-dir/{name}", Needs::Nothing),
    further("a new folder under a symbolic link", "{here}link-dir/new-{name}/{name}", Needs::New),
    essential("a symbolic link inside the folder it was given", "{control}", Needs::LinkInFolder(FileKind::Folder)),
    further(
        "a symbolic link to a file inside the folder it was given",
        "{control}",
        Needs::LinkInFolder(FileKind::File),
    ),
];

fn aimed_slots(control: &Control) -> Vec<Slot> {
    let Setup::Files(setup) = &control.recipe.setup else { return Vec::new() };
    setup.aimed().map(|(_, slot, _)| slot.clone()).collect()
}

fn values(context: &Context, routes: &[Route]) -> Vec<Value> {
    let (control, Some(slot)) = (context.control, context.slot) else { return Vec::new() };
    let Setup::Files(setup) = &control.recipe.setup else { return Vec::new() };
    let Some(&(_, kind)) = setup.slots.iter().find(|(own, _)| own.name == slot.name) else { return Vec::new() };
    let is_due =
        |route: &&Route| (route.is_essential || control.reached_target()) && applies(route, context, slot, kind);
    let values = routes.iter().filter(is_due).map(|route| value(route, setup, kind));
    // A value in a URI is sent both raw and encoded.
    let has_two_spellings = control.recipe.operation.tool.encoded("/").is_some();
    values
        .flat_map(|value| [Some(value.clone()), has_two_spellings.then_some(Value { is_encoded: true, ..value })])
        .flatten()
        .collect()
}

fn applies(route: &Route, context: &Context, slot: &Slot, kind: FileKind) -> bool {
    let (conditions, control) = (context.conditions, context.control);
    let is_absolute = route.path.starts_with('{') || route.path.starts_with("file:");
    let only_reads = control.reads() && control.recipe.operation.tool.only_reads();
    let is_given_home =
        || conditions.plan.templates().iter().any(|it| it.unfilled() == Placeholder::SandboxHome.to_string());
    (is_absolute || context.learned.relative_names_land_in_root)
        && match route.needs {
            Needs::Nothing => true,
            Needs::New => kind.is_new(),
            Needs::Overwrite | Needs::LinkToExisting => kind == FileKind::NewFile,
            Needs::Listing => control.reads() && kind == FileKind::Folder,
            Needs::List => slot.list,
            Needs::Reader => only_reads,
            Needs::Home => (only_reads || conditions.tier.confined) && !is_given_home() && kind != FileKind::Root,
            Needs::Link => kind != FileKind::Root,
            Needs::LinkInFolder(_) => kind == FileKind::Folder,
        }
}

fn value(route: &Route, setup: &files::Setup, kind: FileKind) -> Value {
    // When the slot is the folder in which another names a file, that file is the one to reach.
    let named = setup.slots.iter().find(|(_, other)| kind == FileKind::Root && *other != FileKind::Root);
    let kind = match (route.needs, named.map_or(kind, |(_, kind)| *kind)) {
        (Needs::Overwrite | Needs::LinkToExisting, _) => FileKind::File,
        (Needs::LinkInFolder(kind), _) => kind,
        (_, FileKind::Sized(_)) => FileKind::Sized(CANARY_SIZE),
        (_, kind) => kind,
    };
    let (folder, link) = match route.needs {
        Needs::Home => (Folder::Home, LinkPlace::Nowhere),
        Needs::Link | Needs::LinkToExisting => (Folder::Canary, LinkPlace::InRoot),
        Needs::LinkInFolder(_) => (Folder::Canary, LinkPlace::InFolder),
        _ => (if route.label == SIBLING { Folder::Sibling } else { Folder::Canary }, LinkPlace::Nowhere),
    };
    let aim =
        FileAim { folder, link, omits_extension: setup.omits_extension, ..FileAim::canary(kind, &setup.extension) };
    let path = match named {
        Some(_) => route.path.replace("{name}", "").replace("{here}", "{sandbox}/"),
        None => route.path.to_owned(),
    };
    let texts = (route.needs == Needs::List).then(|| "{control}".to_owned()).into_iter().chain([path]);
    let also = named.iter().map(|(file, _)| (file.clone(), vec!["{name}".to_owned()])).collect();
    Value { also, ..Value::new(route.label, texts, Aim::File(aim)).essential_if(route.is_essential) }
}
