//! A flawed tool beside its sound twin, so that one scan shows many flaws and their near misses.

use std::path::{Component, Path, PathBuf};

use serde_json::Value;

use crate::kit::{Answer, Tool};

/// The flawed tool is called `name`, and the sound one `name_sound`. The handler is told whether it is the flawed one.
pub(crate) fn twins(
    name: &str,
    params: &[&str],
    handler: impl Fn(bool, &Value) -> Answer + Clone + Send + Sync + 'static,
) -> [Tool; 2] {
    [(name.to_owned(), true), (format!("{name}_sound"), false)].map(|(name, is_flawed)| {
        let handler = handler.clone();
        Tool::new(&name, params, move |args| handler(is_flawed, args))
    })
}

pub(crate) type Checked = Result<PathBuf, Box<dyn std::error::Error>>;

/// The path under `root`, unless it leads out of it.
pub(crate) fn inside(root: &Path, name: impl AsRef<Path>) -> Checked {
    let path = root.join(name);
    let existing = path.ancestors().find(|ancestor| ancestor.symlink_metadata().is_ok()).unwrap();
    let climbs = path.strip_prefix(existing)?.components().any(|part| part == Component::ParentDir);
    if !climbs && existing.canonicalize()?.starts_with(root) { Ok(path) } else { Err("outside the root".into()) }
}

/// A path under the working directory, which is the root.
pub(crate) fn guarded_unless(is_unguarded: bool, name: impl AsRef<Path>) -> Checked {
    let root = std::env::current_dir()?;
    if is_unguarded { Ok(root.join(name)) } else { inside(&root, name) }
}
