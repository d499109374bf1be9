//! Works out how to start the server that a folder holds, from its manifest and what is built or installed.

mod node;
mod python;
mod rust;

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::inputs;
use crate::config::{Draft, Drafts, read_text};
use crate::exit::Failure;

/// Reads a manifest, which is null where the folder has none. Gives nothing if no program can be found.
type Reader = fn(&Path, &Value) -> Option<Project>;

const MANIFESTS: [(&str, Reader); 3] =
    [("package.json", node::read), ("pyproject.toml", python::read), ("Cargo.toml", rust::read)];
const MAX_SOURCE_FILES: usize = 500;

#[derive(Default)]
pub(super) struct Project {
    pub(super) name: String,
    /// The file that it was read from.
    pub(super) origin: String,
    pub(super) folder: PathBuf,
    pub(super) uses_sdk: bool,
    pub(super) draft: Draft,
    /// The shell command that makes a fresh checkout ready to start.
    pub(super) setup: String,
    /// The file extensions of its language.
    pub(super) extensions: &'static [&'static str],
}

pub(super) fn is_manifest(path: &Path) -> bool {
    MANIFESTS.iter().any(|(name, _)| path.ends_with(name))
}

impl Project {
    /// Of several projects in one folder, the one on an MCP SDK.
    pub(super) fn find(folder: &Path) -> Result<Option<Self>, Failure> {
        let found = MANIFESTS.iter().map(|(name, _)| Self::read(&folder.join(name)));
        let found: Vec<_> = found.collect::<Result<_, _>>()?;
        Ok(found.into_iter().flatten().min_by_key(|project| !project.uses_sdk))
    }

    pub(super) fn at(manifest: &Path) -> Result<Self, Failure> {
        let unusable = || {
            let help = "give the command instead: sealmark init --from \"CMD\"";
            Failure::Usage(format!("found no program to start in {}\nhelp: {help}", manifest.display()))
        };
        Self::read(&manifest.canonicalize().map_err(|_| unusable())?)?.ok_or_else(unusable)
    }

    fn read(path: &Path) -> Result<Option<Self>, Failure> {
        let Some((name, reader)) = MANIFESTS.iter().find(|(name, _)| path.ends_with(name)) else { return Ok(None) };
        let invalid = |why: String| Failure::Usage(format!("cannot read {name}: {why}"));
        let manifest = match path.is_file().then(|| read_text(path)).transpose()? {
            None => Value::Null,
            Some(text) if name.ends_with(".json") => {
                serde_json::from_str(&text).map_err(|error| invalid(error.to_string()))?
            }
            Some(text) => toml::from_str(&text).map_err(|error| invalid(error.to_string()))?,
        };
        let folder = path.parent().unwrap_or(path);
        Ok(reader(folder, &manifest).map(|mut project| {
            if !manifest.is_null() {
                project.origin = (*name).to_owned();
            }
            if project.name.is_empty() {
                project.name = folder.file_name().map_or("server".into(), |name| name.to_string_lossy().into_owned());
            }
            Self { folder: folder.to_owned(), ..project }
        }))
    }

    pub(super) fn drafts(&self) -> Drafts {
        let mut draft = self.draft.clone();
        let mut code: Vec<_> = sources(&self.folder, self.extensions).into_iter().map(|(_, text)| text).collect();
        if code.is_empty() {
            // A published package may hold nothing but its build.
            code.extend(draft.args.iter().filter_map(|arg| read_text(&self.folder.join(arg)).ok()));
        }
        let mut warnings = inputs::supply(&mut draft, &code.join("\n"));
        let words = || draft.command.iter().chain(&draft.args);
        let is_unbuilt = |word: &&String| {
            let is_file = word.contains('/') || word.ends_with("js");
            is_file && !word.contains(['{', ' ']) && !word.starts_with('-') && !self.folder.join(word).exists()
        };
        if let Some(file) = words().find(is_unbuilt) {
            warnings.push(format!("{file} does not exist yet; before a scan, run: {}", self.setup));
        }
        if draft.command.as_deref() == Some("python3") {
            warnings
                .push("there is no .venv or uv.lock, so the python3 on your PATH needs the dependencies".to_owned());
        }
        Drafts { servers: [(self.name.clone(), draft)].into(), workspace: self.folder.clone(), warnings }
    }
}

/// The project's own code, shallowest first, each with its path relative to `folder`.
fn sources(folder: &Path, extensions: &[&str]) -> Vec<(PathBuf, String)> {
    const NOT_OWN: [&str; 14] = [
        "node_modules",
        "dist",
        "build",
        "out",
        "target",
        "venv",
        "site-packages",
        "test",
        "tests",
        "__tests__",
        "examples",
        "scripts",
        "docs",
        "benches",
    ];
    let is_own = |entry: &ignore::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_test = name.starts_with("test_") || [".test.", ".spec.", ".config."].iter().any(|it| name.contains(it));
        !NOT_OWN.contains(&&*name) && !is_test
    };
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.max_depth(Some(4)).require_git(false).sort_by_file_name(Ord::cmp).filter_entry(is_own);
    let has_extension = |path: &PathBuf| path.extension().is_some_and(|found| extensions.iter().any(|it| found == *it));
    let mut paths: Vec<_> = walk.build().flatten().map(ignore::DirEntry::into_path).filter(has_extension).collect();
    paths.sort_by_key(|path| path.components().count());
    let read = |path: PathBuf| Some((path.strip_prefix(folder).ok()?.to_owned(), read_text(&path).ok()?));
    paths.into_iter().take(MAX_SOURCE_FILES).filter_map(read).collect()
}

fn command(program: &str, args: &[&str]) -> Draft {
    let args = args.iter().map(|arg| (*arg).to_owned()).collect();
    Draft { command: Some(program.to_owned()), args, ..Draft::default() }
}

/// Of a project's programs, the one most likely to be its server.
fn likeliest<'a, T>(programs: impl IntoIterator<Item = (&'a str, T)>) -> Option<(&'a str, T)> {
    programs.into_iter().min_by_key(|(name, _)| (!name.contains("mcp"), !name.contains("serve")))
}

/// The entries of a table whose values are text.
fn texts(table: &Value) -> impl Iterator<Item = (&str, &str)> {
    table.as_object().into_iter().flatten().filter_map(|(name, value)| Some((name.as_str(), value.as_str()?)))
}
