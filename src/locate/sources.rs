//! Which files of a source tree are worth reading, and what each is for.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use super::dependencies;
use crate::pattern::pattern;

const EXTENSIONS: [&str; 22] = [
    "ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs", "py", "go", "rs", "java", "kt", "scala", "cs", "rb", "php",
    "swift", "ex", "json", "yaml", "yml",
];
const BUILD_FOLDERS: [&str; 6] = ["dist", "build", "out", "target", "obj", "generated"];
const TEST_WORDS: [&str; 16] = [
    "test",
    "tests",
    "spec",
    "specs",
    "e2e",
    "testdata",
    "fixtures",
    "mocks",
    "snapshots",
    "evals",
    "example",
    "examples",
    "samples",
    "doc",
    "docs",
    "conftest",
];
const MAX_FILE_BYTES: u64 = 1 << 20;
const MAX_TOTAL_BYTES: usize = 256 << 20;
/// Outside a repository the folder may be anything, even a home directory.
const MAX_WALKED_ENTRIES: usize = 20_000;

/// Least likely to hold the definition first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Purpose {
    /// Tests, examples and documentation.
    Test,
    Data,
    Built,
    Code,
}

impl Purpose {
    /// `path` is relative to the source, so that a source inside `examples/` still counts as code.
    pub(super) fn of(path: &Path) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let stem = name.rsplit_once('.').map_or(&*name, |(stem, _)| stem);
        let folders = || path.parent().into_iter().flatten().map(|folder| folder.to_string_lossy().to_lowercase());
        let last_word = |folder: &str| folder.trim_matches('_').rsplit('.').next().unwrap_or_default().to_owned();
        let is_test = folders().any(|folder| TEST_WORDS.contains(&&*last_word(&folder)))
            || stem.starts_with("test_")
            || ["test", "tests", "conftest"].contains(&stem)
            || [".test", ".spec", "_test", "_spec", "Test", "Tests"].iter().any(|end| stem.ends_with(end));
        if is_test {
            Self::Test
        } else if [".json", ".yaml", ".yml"].iter().any(|end| name.ends_with(end)) {
            Self::Data
        } else if folders().any(|folder| BUILD_FOLDERS.contains(&&*folder)) || name.ends_with(".d.ts") {
            Self::Built
        } else {
            Self::Code
        }
    }
}

/// The tracked source files under `source`; where git tracks none, those that no ignore file hides.
pub(super) fn files(source: &Path) -> Vec<PathBuf> {
    if source.is_file() {
        return vec![source.to_owned()];
    }
    let mut files = tracked(source).filter(|files| !files.is_empty()).unwrap_or_else(|| walked(source));
    files.retain(|file| file.extension().is_some_and(|extension| EXTENSIONS.iter().any(|known| extension == *known)));
    files
}

fn tracked(source: &Path) -> Option<Vec<PathBuf>> {
    let mut git = Command::new("git");
    // A repository's own config could name a program as its file-system monitor.
    git.args(["-c", "core.fsmonitor=false", "ls-files", "-z"]).current_dir(source).stdin(Stdio::null());
    let listing = git.output().ok().filter(|output| output.status.success())?.stdout;
    Some(String::from_utf8_lossy(&listing).split_terminator('\0').map(|path| source.join(path)).collect())
}

fn walked(source: &Path) -> Vec<PathBuf> {
    let mut walk = ignore::WalkBuilder::new(source);
    walk.require_git(false).parents(false).sort_by_file_name(Ord::cmp);
    walk.filter_entry(|entry| !dependencies::is_installed_into(entry.path()));
    walk.build().take(MAX_WALKED_ENTRIES).flatten().map(ignore::DirEntry::into_path).collect()
}

/// The text of each file, less links, large files, binary ones, and saved records, which name every tool.
pub(super) fn texts(files: &BTreeSet<PathBuf>) -> impl Iterator<Item = (&Path, String)> {
    let mut total = 0;
    let readable = files.iter().filter_map(|file| {
        file.symlink_metadata().ok().filter(|found| found.is_file() && found.len() <= MAX_FILE_BYTES)?;
        let bytes = std::fs::read(file).ok().filter(|bytes| !bytes.contains(&0))?;
        Some((file.as_path(), String::from_utf8_lossy(&bytes).into_owned()))
    });
    let is_record = |text: &str| pattern!(r#"^\W*"schema": *"sealmark\.report/"#).is_match(text);
    readable.filter(move |(_, text)| !is_record(text)).take_while(move |(_, text)| {
        total += text.len();
        total <= MAX_TOTAL_BYTES
    })
}
