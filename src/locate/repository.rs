//! The repository that locations are relative to, and the files that stand for a server with no config.

use std::path::{Path, PathBuf};

use crate::record::Location;

const MANIFESTS: [&str; 9] = [
    "package.json",
    "pyproject.toml",
    "Cargo.toml",
    "go.mod",
    "pom.xml",
    "build.gradle.kts",
    "build.gradle",
    "setup.py",
    "requirements.txt",
];

pub(super) struct Repository {
    /// Canonical.
    root: PathBuf,
}

impl Repository {
    /// The git work tree that holds the workspace; else the runner's checkout; else the workspace itself.
    pub(super) fn around(workspace: &Path) -> Self {
        let workspace = workspace.canonicalize().unwrap_or_else(|_| workspace.to_owned());
        let work_tree = workspace.ancestors().find(|folder| folder.join(".git").exists()).map(Path::to_owned);
        let checkout = || Path::new(&std::env::var_os("GITHUB_WORKSPACE")?).canonicalize().ok();
        Self { root: work_tree.or_else(checkout).unwrap_or(workspace) }
    }

    pub(super) fn root(&self) -> &Path {
        &self.root
    }

    /// The canonical form of a path that exists in the repository.
    pub(super) fn inside(&self, path: &Path) -> Option<PathBuf> {
        path.canonicalize().ok().filter(|path| path.starts_with(&self.root))
    }

    /// A path as the record writes it.
    pub(super) fn relative(&self, path: &Path) -> Option<String> {
        let path = self.inside(path)?;
        let parts: Option<Vec<_>> = path.strip_prefix(&self.root).ok()?.iter().map(|part| part.to_str()).collect();
        Some(parts?.join("/"))
    }

    pub(super) fn workflow_or_manifest(&self, workspace: &Path) -> Option<Location> {
        let workflow = std::env::var("GITHUB_WORKFLOW_REF").ok().and_then(|reference| workflow_path(&reference));
        let mut manifests = workspace.ancestors().flat_map(|folder| MANIFESTS.map(|name| folder.join(name)));
        let path = workflow.or_else(|| manifests.find_map(|manifest| self.relative(&manifest)))?;
        Some(Location { path, line: 1 })
    }
}

/// The file in `owner/repo/.github/workflows/ci.yml@refs/heads/main`.
pub(super) fn workflow_path(reference: &str) -> Option<String> {
    let path = reference.splitn(3, '/').nth(2)?.split('@').next()?;
    path.starts_with(".github/workflows/").then(|| path.to_owned())
}
