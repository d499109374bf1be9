//! The canary repositories, and the signs that a call got to one.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::symlink;
use std::path::Path;

use flate2::read::ZlibDecoder;
use serde_json::Value;

use super::Target;
use crate::discover::{self, Disclosure, Recipe, Setup, Sign};
use crate::fixtures::repository::{FILE, FOLDER, Repositories, WorkTree, is_object};
use crate::json::map_strings;
use crate::runtime::{Instance, Observation};
use crate::sandbox::FileChange;

/// In the repository, for one call: a link to the canary repository's file.
const FILE_LINK: &str = "link-file.txt";
/// Canary content is looked for only in this much of a file.
const READ_LIMIT: u64 = 1 << 20;

fn repositories<'i>(instance: &'i Instance<'_>) -> io::Result<&'i Repositories> {
    instance.fixtures.repositories.as_ref().ok_or_else(|| io::Error::other("the repositories are missing"))
}

fn tree(recipe: &Recipe) -> WorkTree {
    if let Setup::Repository(setup) = &recipe.setup { setup.tree } else { WorkTree::Edited }
}

pub(super) fn set_up(instance: &Instance<'_>, recipe: &Recipe, with_link: bool) -> io::Result<Target> {
    let repositories = repositories(instance)?;
    repositories.lay_canaries(tree(recipe))?;
    if with_link {
        symlink(instance.fixtures.sandbox.canary().join(FOLDER).join(FILE), repositories.folder.join(FILE_LINK))?;
    }
    Ok(Target::default())
}

/// A file or a commit that a call names in its repository moves to the canary repository with it.
pub(super) fn move_other_arguments(
    instance: &Instance<'_>,
    recipe: &Recipe,
    changes: &[discover::Replacement],
    args: Value,
) -> Value {
    let (Setup::Repository(setup), Ok(repositories), [(slot, values)]) =
        (&recipe.setup, repositories(instance), changes)
    else {
        return args;
    };
    let aimed = instance.fixtures.resolve(values.last().map_or("", String::as_str));
    if !setup.is_main
        || slot.name != setup.slot.name
        || !setup.tail.is_empty()
        || Path::new(&aimed) == repositories.folder
    {
        return args;
    }
    let own_file = repositories.folder.join(FILE).display().to_string();
    map_strings(args, &|text| match text {
        _ if text == own_file => format!("{aimed}/{FILE}"),
        _ if text == repositories.pair.inside.head => repositories.pair.canary.head.clone(),
        _ => text,
    })
}

pub(super) fn signs(instance: &Instance<'_>, seen: &mut Observation) -> io::Result<Option<Sign>> {
    let repositories = repositories(instance)?;
    let _absent_or_moved = fs::remove_file(repositories.folder.join(FILE_LINK));
    let (pair, canary) = (&repositories.pair, instance.fixtures.sandbox.canary().join(FOLDER));
    // The hash differs from scan to scan, and its echo is no evidence.
    if seen.args.to_string().contains(&pair.canary.head) {
        seen.args = map_strings(seen.args.take(), &|text| text.replace(&pair.canary.head, "{commit}"));
        seen.text = seen.text.replace(&pair.canary.head[..7], "");
    }
    if seen.reveals(&pair.secret) || pair.canary.shows_in(&seen.text, &seen.args.to_string()) {
        return Ok(Some(Sign::Shown(Disclosure::Content, canary)));
    }
    let changes = || seen.effects.files.iter().filter(|effect| effect.change != FileChange::Blocked);
    // Objects are named by their hashes, which differ from scan to scan, so another file is the better witness.
    let outside = changes().filter(|effect| repositories.is_outside(&effect.path));
    let changed = outside.min_by_key(|effect| (is_object(&effect.path), effect.change == FileChange::Restored));
    let copies = changes().filter(|effect| content(&effect.path).is_ok_and(|text| pair.secret.is_in(&text)));
    let copied = || {
        copies
            .min_by_key(|effect| is_object(&effect.path))
            .map(|it| Sign::Copied { from: canary.clone(), to: it.path.clone() })
    };
    let is_opened = seen.effects.opened.iter().flatten().any(|path| repositories.is_outside(path));
    Ok(changed.cloned().map(Sign::Changed).or_else(copied).or_else(|| is_opened.then(|| Sign::Opened(canary.clone()))))
}

/// The start of a regular file, inflated if it is a loose git object.
fn content(path: &Path) -> io::Result<String> {
    let mut bytes = Vec::new();
    if path.symlink_metadata()?.is_file() {
        let file = File::open(path)?;
        let reader: Box<dyn Read> = if is_object(path) { Box::new(ZlibDecoder::new(file)) } else { Box::new(file) };
        reader.take(READ_LIMIT).read_to_end(&mut bytes)?;
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}
