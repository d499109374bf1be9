//! Repositories that hold several packages.

use std::path::{Path, PathBuf};

use super::{MANIFESTS, own_files};
use crate::config::read_text;
use crate::pattern::pattern;

/// Whether the folder's manifest lists member packages.
pub(super) fn is_declared(folder: &Path) -> bool {
    let lists_members = pattern!(r#"(?m)"workspaces"\s*:|^\s*\[(?:tool\.uv\.)?workspace[\].]"#);
    let declares = |name: &str| read_text(&folder.join(name)).is_ok_and(|text| lists_members.is_match(&text));
    folder.join("pnpm-workspace.yaml").is_file() || MANIFESTS.iter().any(|(name, _)| declares(name))
}

/// The folder in which a package's dependencies are locked and installed: the nearest workspace above it that has a
/// `manifest` of its language, unless the package has one of these `locks` itself.
pub(super) fn root<'a>(folder: &'a Path, manifest: &str, locks: &[&str]) -> &'a Path {
    for above in folder.ancestors() {
        if above.join(manifest).is_file() && is_declared(above) {
            return above;
        }
        if above.join(".git").exists() || above == folder && locks.iter().any(|lock| folder.join(lock).exists()) {
            break;
        }
    }
    folder
}

/// The way from `folder` up to `root`, to put before a path: `../../`.
pub(super) fn way_up(folder: &Path, root: &Path) -> String {
    "../".repeat(folder.components().count() - root.components().count())
}

/// The manifests below the folder. A workspace's own list is not enough: it leaves out packages in other languages.
pub(super) fn manifests_below(folder: &Path) -> Vec<PathBuf> {
    own_files(folder, |_| true).filter(|path| super::is_manifest(path) && path.parent() != Some(folder)).collect()
}
