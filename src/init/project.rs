//! Works out how to start the server that a folder holds, from its manifest and what is built or installed.

mod node;
mod python;
mod rust;
mod workspace;

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{inputs, stand_ins};
use crate::config::{Draft, Drafts, REGISTRY_FILE, read_text};
use crate::exit::Failure;
use crate::pattern::pattern;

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
    /// Whether the manifest names a program, and not only a library.
    pub(super) is_program: bool,
    pub(super) draft: Draft,
    /// The shell command that makes a fresh checkout ready to start.
    pub(super) setup: String,
    /// Where to run it.
    pub(super) setup_folder: PathBuf,
    /// The file extensions of its language.
    pub(super) extensions: &'static [&'static str],
}

pub(super) fn is_manifest(path: &Path) -> bool {
    MANIFESTS.iter().any(|(name, _)| path.ends_with(name))
}

/// The servers of the projects, with paths that hold from `folder`.
pub(super) fn drafts(projects: &[Project], folder: &Path) -> Drafts {
    let mut drafts = Drafts { workspace: folder.to_owned(), ..Drafts::default() };
    for project in projects {
        let (mut draft, notes) = project.supplied(folder);
        stand_ins::relocate(&mut draft, &project.folder, folder);
        let mut name = project.name.clone();
        if drafts.servers.contains_key(&name) {
            name = project.origin_from(folder).replace(['/', '.'], "-");
        }
        let label = if projects.len() > 1 { format!("{name}: ") } else { String::new() };
        drafts.warnings.extend(notes.iter().map(|note| format!("{label}{note}")));
        drafts.servers.insert(name, draft);
    }
    drafts
}

impl Project {
    /// The folder's own project, or in a workspace every package that is a server.
    pub(super) fn find(folder: &Path) -> Result<Vec<Self>, Failure> {
        let own = MANIFESTS.iter().map(|(name, _)| Self::read(&folder.join(name)));
        let own = own.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().min_by_key(|project| !project.uses_sdk);
        if own.as_ref().is_some_and(|own| own.uses_sdk) && !workspace::is_declared(folder) {
            return Ok(own.into_iter().collect());
        }
        // A manifest that cannot be read is in the way only if it could be a server's.
        let members = workspace::manifests_below(folder).into_iter().map(|manifest| match Self::read(&manifest) {
            Err(_) if read_text(&manifest).is_ok_and(|text| !pattern!("mcp|modelcontext").is_match(&text)) => Ok(None),
            read => read,
        });
        let mut servers: Vec<_> = members.collect::<Result<Vec<_>, _>>()?.into_iter().flatten().collect();
        servers.retain(Self::is_server);
        let own = own.filter(|own| servers.is_empty() || own.is_server());
        servers.splice(..0, own);
        Ok(servers)
    }

    /// What the user pointed at: a manifest, or a folder.
    pub(super) fn named(path: &Path) -> Result<Vec<Self>, Failure> {
        let unusable = || {
            let help = "give the command instead: sealmark init --from \"CMD\"";
            Failure::Usage(format!("found no program to start in {}\nhelp: {help}", path.display()))
        };
        let path = path.canonicalize().map_err(|_| unusable())?;
        let found = match path.parent().filter(|_| path.is_file()) {
            None => Self::find(&path)?,
            Some(folder) if workspace::is_declared(folder) => Self::find(folder)?,
            Some(_) => Self::read(&path)?.into_iter().collect(),
        };
        if found.is_empty() { Err(unusable()) } else { Ok(found) }
    }

    /// A workspace also holds clients and libraries that use an SDK. A server's code starts serving, or
    /// at least it is a program and connects to nothing.
    fn is_server(&self) -> bool {
        let serves = pattern!(
            r#"(?x) ServerTransport\( | \bserve_?[sS]tdio\( | createMcpHandler\( | \bstdio_server\( | ["']tools/list["']\s*(?::|=>|\))
              | \b(?:FastMCP|MCPServer)(?:<[^>]*>)?\( | StreamableHTTPSessionManager\( | \bServerHandler\b"#
        );
        let connects = pattern!(r"ClientTransport\(|ClientSession|\bClient\(|\bClientHandler\b|TokioChildProcess");
        let is_server = |code: String| serves.is_match(&code) || self.is_program && !connects.is_match(&code);
        self.uses_sdk && is_server(self.code())
    }

    fn code(&self) -> String {
        let mut code: Vec<_> = sources(&self.folder, self.extensions).into_iter().map(|(_, text)| text).collect();
        if code.is_empty() {
            // A published package may hold nothing but its build.
            let entries = self.draft.args.iter().map(|arg| self.folder.join(arg)).filter(|entry| entry.is_file());
            let builds = entries.filter_map(|entry| Some(sources(entry.parent()?, self.extensions)));
            code.extend(builds.flatten().map(|(_, text)| text));
        }
        code.join("\n")
    }

    /// The file that it was read from, as seen from `folder`.
    pub(super) fn origin_from(&self, folder: &Path) -> String {
        self.folder.strip_prefix(folder).unwrap_or(&self.folder).join(&self.origin).display().to_string()
    }

    fn read(path: &Path) -> Result<Option<Self>, Failure> {
        let Some((name, reader)) = MANIFESTS.iter().find(|(name, _)| path.ends_with(name)) else { return Ok(None) };
        let invalid = |why: String| Failure::Usage(format!("cannot read {}: {why}", path.display()));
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
            project.folder = folder.to_owned();
            // A server may speak the protocol with no SDK.
            let is_named_so = project.is_program && project.name.contains("mcp");
            project.uses_sdk = project.uses_sdk || is_named_so || project.code().contains("tools/list");
            project
        }))
    }

    /// Its draft with what the code asks for, and notes for the user, who is in `folder`.
    fn supplied(&self, folder: &Path) -> (Draft, Vec<String>) {
        let mut draft = self.draft.clone();
        let mut warnings = inputs::supply(&mut draft, &self.code());
        // A project that ships a database needs its own tables, and its variable only moves that file.
        let is_database = |path: PathBuf| pattern!(r"\.(?:db|sqlite3?)$").is_match(&path.to_string_lossy());
        if draft.env.values().any(|value| value == "{sqlite_path}")
            && own_files(&self.folder, |_| true).any(is_database)
        {
            draft.env.retain(|_, value| value != "{sqlite_path}");
            warnings.retain(|note| !note.ends_with("set to {sqlite_path}"));
        }
        // The registry's file says which variables the release needs.
        let released =
            Drafts::read(&self.folder.join(REGISTRY_FILE)).ok().and_then(|it| it.servers.into_values().next());
        for (name, value) in released.filter(|released| released.url.is_none()).into_iter().flat_map(|it| it.env) {
            if !draft.env.contains_key(&name) && !value.contains("${") {
                warnings.push(format!("{REGISTRY_FILE} asks for {name}, so it is set to {value}"));
                draft.env.insert(name, value);
            }
        }
        let words = || draft.command.iter().chain(&draft.args);
        let is_unbuilt = |word: &&String| {
            let is_file = word.contains('/') || word.ends_with("js");
            is_file && !word.contains(['{', ' ']) && !word.starts_with('-') && !self.folder.join(word).exists()
        };
        if let Some(file) = words().find(is_unbuilt) {
            let place = self.setup_folder.strip_prefix(folder).unwrap_or(&self.setup_folder).display().to_string();
            let place = if place.is_empty() { place } else { format!(" in {place}") };
            warnings.push(format!("{file} does not exist yet; before a scan, run{place}: {}", self.setup));
        }
        if draft.command.as_deref() == Some("python3") {
            warnings
                .push("there is no .venv or uv.lock, so the python3 on your PATH needs the dependencies".to_owned());
        }
        (draft, warnings)
    }
}

/// The project's own code, shallowest first, each with its path relative to `folder`.
fn sources(folder: &Path, extensions: &[&str]) -> Vec<(PathBuf, String)> {
    let is_no_package = |path: &Path| MANIFESTS.iter().all(|(name, _)| !path.join(name).is_file());
    let has_extension = |path: &PathBuf| path.extension().is_some_and(|found| extensions.iter().any(|it| found == *it));
    let mut paths: Vec<_> = own_files(folder, is_no_package).filter(has_extension).collect();
    paths.sort_by_key(|path| path.components().count());
    let read = |path: PathBuf| Some((path.strip_prefix(folder).ok()?.to_owned(), read_text(&path).ok()?));
    paths.into_iter().take(MAX_SOURCE_FILES).filter_map(read).collect()
}

/// What is below the folder and `wanted`, without dependencies, builds, tests and examples.
fn own_files(folder: &Path, wanted: fn(&Path) -> bool) -> impl Iterator<Item = PathBuf> {
    const NOT_OWN: [&str; 17] = [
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
        "fixtures",
        "templates",
        "vendor",
    ];
    let is_own = move |entry: &ignore::DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_test = name.starts_with("test_") || [".test.", ".spec.", ".config."].iter().any(|it| name.contains(it));
        !NOT_OWN.contains(&&*name) && !is_test && wanted(entry.path())
    };
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.max_depth(Some(4)).require_git(false).sort_by_file_name(Ord::cmp).filter_entry(is_own);
    walk.build().flatten().map(ignore::DirEntry::into_path)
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
