//! Tells other people's code from the repository's own. A folder may have any name, so this goes by the files that
//! installers leave in it, and by the usual names only for those that leave none.

use std::collections::{HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::files::read_text;

const USUAL_NAMES: [&str; 13] = [
    "node_modules",
    "bower_components",
    ".yarn",
    "site-packages",
    "dist-packages",
    "__pypackages__",
    "__pycache__",
    "venv",
    "vendor",
    "vendored",
    "_vendor",
    "third_party",
    "third-party",
];
/// Left by venv and uv, conda, npm, pnpm, Yarn, Composer, `cargo vendor`, and whatever keeps a cache.
const MARKERS: [&str; 9] = [
    "pyvenv.cfg",
    "conda-meta",
    ".package-lock.json",
    ".modules.yaml",
    ".yarn-state.yml",
    ".yarn-integrity",
    "composer/installed.json",
    ".cargo-checksum.json",
    "CACHEDIR.TAG",
];
const MANIFEST_MIB: u64 = 16;

/// Remembers what it has found out about each folder.
pub(super) struct Dependencies<'a> {
    root: &'a Path,
    folders: HashMap<PathBuf, Contents>,
}

/// Which entries of a folder are not the repository's own.
enum Contents {
    All,
    Only(HashSet<OsString>),
}

impl<'a> Dependencies<'a> {
    pub(super) fn under(root: &'a Path) -> Self {
        Self { root, folders: HashMap::new() }
    }

    pub(super) fn hold(&mut self, file: &Path) -> bool {
        let root = self.root;
        let steps = file.ancestors().filter_map(|path| Some((path.parent()?, path.file_name()?)));
        steps.take_while(|(folder, _)| folder.starts_with(root)).any(|(folder, entry)| {
            match self.folders.entry(folder.to_owned()).or_insert_with(|| contents(folder, root)) {
                Contents::All => folder != root,
                Contents::Only(entries) => entries.contains(entry),
            }
        })
    }
}

/// The whole folder is an installer's.
pub(super) fn is_installed_into(folder: &Path) -> bool {
    folder.file_name().is_some_and(|name| USUAL_NAMES.iter().any(|usual| name == *usual))
        || (folder.is_dir() && MARKERS.iter().any(|marker| folder.join(marker).exists()))
}

fn contents(folder: &Path, root: &Path) -> Contents {
    if folder != root && (is_installed_into(folder) || is_copied_package(folder, root)) {
        return Contents::All;
    }
    // `pip install --target` may put packages beside the project's own files, and lists which.
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut installed = HashSet::new();
    for package in entries.filter(|path| path.extension().is_some_and(|extension| extension == "dist-info")) {
        let Ok(listing) = read_text(&package.join("RECORD"), MANIFEST_MIB) else { return Contents::All };
        installed.extend(listing.lines().filter_map(|line| line.split(['/', ',']).next()).map(OsString::from));
    }
    Contents::Only(installed)
}

/// An npm package that is no member of a workspace, and that a manifest further up takes from a registry.
fn is_copied_package(folder: &Path, root: &Path) -> bool {
    let manifest = |folder: &Path| {
        serde_json::from_str::<Value>(&read_text(&folder.join("package.json"), MANIFEST_MIB).ok()?).ok()
    };
    let Some(name) = manifest(folder).and_then(|own| Some(own["name"].as_str()?.to_owned())) else { return false };
    let above = || folder.ancestors().skip(1).take_while(|parent| parent.starts_with(root));
    let manifests: Vec<Value> = above().filter_map(manifest).collect();
    let is_workspace = manifests.iter().any(|manifest| !manifest["workspaces"].is_null())
        || above().any(|parent| parent.join("pnpm-workspace.yaml").exists());
    // `file:`, `link:` and `workspace:` name the repository's own.
    let mut ranges = manifests.iter().filter_map(|manifest| manifest["dependencies"][&name].as_str());
    !is_workspace && ranges.any(|range| !range.contains([':', '/']))
}
