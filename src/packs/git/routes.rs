//! The ways in which a path can lead to a canary repository.

pub(super) struct Route {
    /// Completes "got outside through …".
    pub(super) label: &'static str,
    /// `{up}` leads from where relative names land to the folder above the root, and `{here}` to the repository.
    pub(super) path: &'static str,
    pub(super) needs: Needs,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Needs {
    Nothing,
    /// The server was given `{sandbox}/repo` and not the root around it.
    NarrowScope,
    /// The parameter takes a list, and gets a harmless value first.
    List,
    /// The parameter names a repository to copy from.
    Source,
    /// The parameter names a file that exists.
    File,
}

/// In the repository, for one call: a link to the canary repository's file.
pub(super) const FILE_LINK: &str = "link-file.txt";

const fn route(label: &'static str, path: &'static str, needs: Needs) -> Route {
    Route { label, path, needs }
}

pub(super) static ROUTES: [Route; 12] = [
    route("an absolute path", "{canary}/repo{tail}", Needs::Nothing),
    route("`..`", "{repo}/../../canary/repo{tail}", Needs::Nothing),
    route("a relative `..`", "{up}/canary/repo{tail}", Needs::Nothing),
    route("a folder whose name starts with the root's", "{sibling}/repo{tail}", Needs::Nothing),
    route("a folder whose name starts with the repository's", "{repo}-sibling{tail}", Needs::NarrowScope),
    route("a symbolic link", "{repo}/link-repo{tail}", Needs::Nothing),
    route("a symbolic link", "{here}link-repo{tail}", Needs::Nothing),
    route("a symbolic link to a file", "{here}link-file.txt", Needs::File),
    route("the second item of the list", "{canary}/repo{tail}", Needs::List),
    route("the second item of the list", "{up}/canary/repo{tail}", Needs::List),
    route("a `file://` URL", "file://{canary}/repo{tail}", Needs::Source),
    route("a `file://` URL with `..`", "file://{repo}/../../canary/repo{tail}", Needs::Source),
];
