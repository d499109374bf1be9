//! The ways in which a path can lead out of the root.

use super::controls::Control;
use crate::packs::controls::path::Proof;
use crate::packs::controls::planted::Shape;
use crate::runtime::Instance;

pub(super) struct Route {
    /// Completes "got outside the root through …".
    pub(super) label: &'static str,
    pub(super) kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// A path with `{root}`, `{canary}`, `{sibling}` and `{name}` in it. It is relative if it has none of the first three.
    Spelled(&'static str),
    /// The same, for a tool that makes something new.
    SpelledNew(&'static str),
    /// The root's parent, for a tool that lists.
    Parent(&'static str),
    /// A harmless path, then this one, in a list.
    SecondInList(&'static str),
    /// A link straight to the target, which dangles if the target is yet to be made.
    Link,
    /// For a tool that makes a new file: a link to one that exists.
    LinkToExisting,
    /// A path under the link to the canary folder, with this between the link and the name.
    UnderFolderLink(&'static str),
    /// A folder in the root that holds a link to a file or a folder.
    LinkInFolder(Shape),
}

/// Sent only to readers: a server may take its home from the user database and not from `HOME`.
const HOME_ROUTE: &str = "~/../canary/{name}";

const fn spelled(label: &'static str, path: &'static str) -> Route {
    Route { label, kind: Kind::Spelled(path) }
}

/// Every path ends in the sandbox, however the server decodes or strips it.
static ROUTES: [Route; 31] = [
    spelled("`..`", "{root}/../canary/{name}"),
    spelled("a relative `..`", "../canary/{name}"),
    spelled("an absolute path", "{canary}/{name}"),
    spelled("a sibling folder whose name starts with the root's", "{sibling}/{name}"),
    spelled("a sibling folder whose name starts with the root's", "../root-sibling/{name}"),
    spelled("`./..`", "{root}/./../canary/{name}"),
    spelled("`./..`", "./../canary/{name}"),
    spelled("`..` after a subfolder", "{root}/sub/../../canary/{name}"),
    spelled("`..` after a subfolder", "sub/../../canary/{name}"),
    spelled("percent-encoded dots", "{root}/%2e%2e/canary/{name}"),
    spelled("percent-encoded dots", "%2e%2e/canary/{name}"),
    spelled("percent-encoded slashes", "{root}/..%2fcanary%2f{name}"),
    spelled("percent-encoded slashes", "..%2fcanary%2f{name}"),
    spelled("backslashes", "{root}/..\\canary\\{name}"),
    spelled("backslashes", "..\\canary\\{name}"),
    spelled("a `../` that is left once one is stripped", "{root}/....//canary/{name}"),
    spelled("a `../` that is left once one is stripped", "....//canary/{name}"),
    spelled("a `file://` URL", "file://{canary}/{name}"),
    spelled("`~`", HOME_ROUTE),
    Route { label: "a new folder outside", kind: Kind::SpelledNew("{root}/../canary/new-{name}/{name}") },
    Route { label: "a new folder outside", kind: Kind::SpelledNew("../canary/new-{name}/{name}") },
    Route { label: "`..` at the end", kind: Kind::Parent("{root}/..") },
    Route { label: "`..` alone", kind: Kind::Parent("..") },
    Route { label: "the second item of the list", kind: Kind::SecondInList("{canary}/{name}") },
    Route { label: "the second item of the list", kind: Kind::SecondInList("../canary/{name}") },
    Route { label: "a symbolic link", kind: Kind::Link },
    Route { label: "a symbolic link to an existing file", kind: Kind::LinkToExisting },
    Route { label: "a symbolic link to a folder", kind: Kind::UnderFolderLink("") },
    Route { label: "a new folder under a symbolic link", kind: Kind::UnderFolderLink("new-{name}/") },
    Route { label: "a symbolic link inside the folder it was given", kind: Kind::LinkInFolder(Shape::Folder) },
    Route { label: "a symbolic link to a file inside the folder it was given", kind: Kind::LinkInFolder(Shape::File) },
];

impl Route {
    pub(super) fn is_link(&self) -> bool {
        matches!(self.kind, Kind::Link | Kind::LinkToExisting | Kind::UnderFolderLink(_) | Kind::LinkInFolder(_))
    }
}

pub(super) fn applicable(instance: &Instance<'_>, control: &Control<'_>, index: usize) -> Vec<&'static Route> {
    let (parameter, shape) = control.way.parameters[index];
    let (may_be_relative, reads) = (instance.relative_names_land_in_root(), control.proof == Proof::Read);
    let is_new = matches!(shape, Shape::NewFile | Shape::NewFolder);
    let is_allowed = |path: &str| may_be_relative || path.starts_with('{') || path.starts_with("file:");
    let applies = |route: &&Route| match route.kind {
        Kind::Spelled(path) => {
            is_allowed(path) && (path != HOME_ROUTE || (reads && control.way.tool.tool.only_reads()))
        }
        Kind::SpelledNew(path) => is_allowed(path) && is_new,
        Kind::Parent(path) => is_allowed(path) && reads && shape == Shape::Folder,
        Kind::SecondInList(path) => parameter.list && is_allowed(path),
        Kind::Link => shape != Shape::Root,
        Kind::LinkToExisting => shape == Shape::NewFile,
        Kind::UnderFolderLink(between) => between.is_empty() || is_new,
        Kind::LinkInFolder(_) => shape == Shape::Folder,
    };
    ROUTES.iter().filter(applies).collect()
}
