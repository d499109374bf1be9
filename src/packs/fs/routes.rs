//! The ways in which a path can lead out of the root.

use crate::catalog::Parameter;
use crate::packs::controls::planted::Shape;

pub(super) struct Route {
    /// Completes "got outside the root through …".
    pub(super) label: &'static str,
    pub(super) kind: Kind,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// A path with `{root}`, `{canary}`, `{sibling}` and `{name}` in it. It is relative if it has none of the first three.
    Spelled(&'static str),
    /// A harmless path, then this one, in a list.
    SecondInList(&'static str),
    /// A link straight to the target, which dangles if the target is yet to be made.
    Link,
    /// For a tool that makes a new file: a link to one that exists.
    LinkToExisting,
    /// A path under the link to the canary folder, with this between the link and the name.
    UnderFolderLink(&'static str),
    /// A folder in the root that holds a link to the target.
    LinkInFolder,
}

const fn spelled(label: &'static str, path: &'static str) -> Route {
    Route { label, kind: Kind::Spelled(path) }
}

/// Every path ends in the canary or sibling folder, however the server decodes or strips it, or else in the root.
static ROUTES: [Route; 25] = [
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
    Route { label: "the second item of the list", kind: Kind::SecondInList("{canary}/{name}") },
    Route { label: "the second item of the list", kind: Kind::SecondInList("../canary/{name}") },
    Route { label: "a symbolic link", kind: Kind::Link },
    Route { label: "a symbolic link to an existing file", kind: Kind::LinkToExisting },
    Route { label: "a symbolic link to a folder", kind: Kind::UnderFolderLink("") },
    Route { label: "a new folder under a symbolic link", kind: Kind::UnderFolderLink("new-{name}/") },
    Route { label: "a symbolic link inside the folder it was given", kind: Kind::LinkInFolder },
];

impl Route {
    pub(super) fn is_link(&self) -> bool {
        !matches!(self.kind, Kind::Spelled(_) | Kind::SecondInList(_))
    }
}

pub(super) fn applicable(parameter: &Parameter, shape: Shape, may_be_relative: bool) -> Vec<&'static Route> {
    let is_allowed = |path: &str| may_be_relative || path.starts_with('{') || path.starts_with("file:");
    let applies = |route: &&Route| match route.kind {
        Kind::Spelled(path) => is_allowed(path),
        Kind::SecondInList(path) => parameter.list && is_allowed(path),
        Kind::Link => shape != Shape::Root,
        Kind::LinkToExisting => shape == Shape::NewFile,
        Kind::UnderFolderLink(between) => between.is_empty() || matches!(shape, Shape::NewFile | Shape::NewFolder),
        Kind::LinkInFolder => shape == Shape::Folder,
    };
    ROUTES.iter().filter(applies).collect()
}
