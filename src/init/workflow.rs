//! The GitHub workflow for a project: the published example, with the project's own build steps and secrets.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;

use indexmap::IndexSet;
use serde_json::{Value, json};

use super::project::Project;
use crate::config::commented_yaml;
use crate::exit::Failure;
use crate::files;
use crate::pattern::pattern;

const EXAMPLE: &str = include_str!("../../examples/one-server.yml");
const USUAL_BASELINE: &str = "sealmark-baseline.json";
const USUAL_BRANCHES: [&str; 4] = ["main", "master", "trunk", "develop"];

pub(crate) struct Workflow {
    /// Relative to the config's folder.
    pub(crate) path: PathBuf,
    pub(crate) text: String,
}

impl Workflow {
    /// `config` is the text of the config in `folder`, which may lie below the repository's root.
    pub(crate) fn github(folder: &Path, config: &str) -> Result<Self, Failure> {
        let root = folder.ancestors().find(|above| above.join(".git").exists()).unwrap_or(folder);
        let config: String =
            config.lines().filter(|line| !line.trim_start().starts_with('#')).collect::<Vec<_>>().join("\n");
        let mut workflow: Value = serde_yaml::from_str(EXAMPLE).map_err(anyhow::Error::from)?;
        workflow["on"]["push"]["branches"] = json!([default_branch(root)]);
        let steps = &mut workflow["jobs"]["scan"]["steps"];
        let own = build_steps(folder, root, &config).into_iter().chain([scan_step(folder, root, &config)]);
        *steps = std::iter::once(steps[0].take()).chain(own).collect();

        let up: PathBuf = below(root, folder).iter().flat_map(|below| below.components()).map(|_| "..").collect();
        let text = commented_yaml(&workflow, example_comments).map_err(anyhow::Error::from)?;
        Ok(Self { path: up.join(".github/workflows/sealmark.yml"), text })
    }
}

/// Nothing for the root itself.
fn below<'a>(root: &Path, folder: &'a Path) -> Option<&'a Path> {
    folder.strip_prefix(root).ok().filter(|below| !below.as_os_str().is_empty())
}

fn build_steps(folder: &Path, root: &Path, config: &str) -> Vec<Value> {
    let projects = Project::find(folder).unwrap_or_default().into_iter().filter(|project| project.uses_sdk);
    let mut setups: IndexSet<_> = projects.map(|project| (project.setup, project.setup_folder)).collect();
    if config.contains("command: uv") && !setups.iter().any(|(setup, _)| setup.contains("install uv")) {
        setups.insert(("pipx install uv".to_owned(), root.to_owned()));
    }
    let step = |(command, place): (String, PathBuf)| match below(root, &place) {
        Some(below) => json!({ "run": command, "working-directory": below }),
        None => json!({ "run": command }),
    };
    setups.into_iter().map(step).collect()
}

fn scan_step(folder: &Path, root: &Path, config: &str) -> Value {
    let mut step = json!({ "uses": "sealmark/action@v0" });
    if let Some(below) = below(root, folder) {
        step["with"]["working-directory"] = json!(below);
    }
    if let Some(baseline) = baseline(folder) {
        step["with"]["baseline"] = json!(baseline);
    }
    for name in required_variables(config) {
        // GitHub keeps this prefix for itself in the names of secrets.
        let secret = if name.starts_with("GITHUB_") { format!("MCP_{name}") } else { name.to_owned() };
        step["env"][name] = json!(format!("${{{{ secrets.{secret} }}}}"));
    }
    step
}

/// The example's comment on the key that starts this line. Its steps after the checkout are not ours.
fn example_comments(line: &str) -> Vec<String> {
    let key = |line: &str| line.split_once(':').map(|(key, _)| key.trim().to_owned());
    let kept = EXAMPLE.lines().take_while(|example| !example.contains("- run:"));
    let commented = kept.filter_map(|example| example.split_once(" # ")).filter(|(code, _)| key(code).is_some());
    commented.filter(|(code, _)| key(code) == key(line)).map(|(_, comment)| comment.to_owned()).collect()
}

/// A saved record that is named as a baseline, relative to the config's folder.
fn baseline(folder: &Path) -> Option<PathBuf> {
    let entries = ["", ".github", ".sealmark"].into_iter().flat_map(|place| std::fs::read_dir(folder.join(place)));
    let paths = entries.flatten().flatten().filter_map(|entry| Some(below(folder, &entry.path())?.to_owned()));
    let named = paths.filter(|path| pattern!(r"(?i)baseline[^/]*\.json$").is_match(&path.to_string_lossy()));
    let records = named.filter(|path| path.ends_with(USUAL_BASELINE) || files::read_record(&folder.join(path)).is_ok());
    records.min_by_key(|path| (!path.ends_with(USUAL_BASELINE), path.clone()))
}

/// Those with no default, but for the ones that every runner sets.
fn required_variables(config: &str) -> BTreeSet<&str> {
    let variable = pattern!(r"\$+\{(?:env:)?([A-Z][A-Z0-9_]*)\}");
    let found = variable.captures_iter(config).map(|found| found.extract());
    let names = found.filter(|(whole, _)| !whole.starts_with("$$")).map(|(_, [name])| name);
    names.filter(|name| !["HOME", "PATH", "USER", "PWD", "GITHUB_WORKSPACE"].contains(name)).collect()
}

/// What the remote says. Without one, a usual name wins over the branch that happens to be checked out.
fn default_branch(root: &Path) -> String {
    let git = |args: &[&str]| {
        let output = Command::new("git").arg("-C").arg(root).args(args).output().ok()?;
        output.status.success().then(|| String::from_utf8_lossy(&output.stdout).trim().to_owned())
    };
    let target = |name: &str, prefix: &str| Some(git(&["symbolic-ref", name])?.strip_prefix(prefix)?.to_owned());
    let exists = |branch: &&str| {
        let places = ["refs/remotes/origin", "refs/heads"];
        places.iter().any(|place| git(&["show-ref", "--verify", &format!("{place}/{branch}")]).is_some())
    };
    target("refs/remotes/origin/HEAD", "refs/remotes/origin/")
        .or_else(|| USUAL_BRANCHES.into_iter().find(exists).map(str::to_owned))
        .or_else(|| target("HEAD", "refs/heads/"))
        .unwrap_or_else(|| USUAL_BRANCHES[0].to_owned())
}
