//! The GitHub workflow for a project: the published example, with the project's own build step and secrets.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::project::Project;
use crate::exit::Failure;
use crate::pattern::pattern;

const EXAMPLE: &str = include_str!("../../examples/one-server.yml");
const STEP_INDENT: &str = "      ";

pub(crate) struct Workflow {
    /// Relative to the config's folder.
    pub(crate) path: PathBuf,
    pub(crate) text: String,
}

impl Workflow {
    /// `config` is the text of the config in `folder`, which may lie below the repository's root.
    pub(crate) fn github(folder: &Path, config: &str) -> Result<Self, Failure> {
        let root = folder.ancestors().find(|above| above.join(".git").exists()).unwrap_or(folder);
        let below = folder.strip_prefix(root).unwrap_or(Path::new(""));
        let config: String =
            config.lines().filter(|line| !line.trim_start().starts_with('#')).collect::<Vec<_>>().join("\n");
        let project = Project::find(folder).ok().flatten().filter(|project| project.uses_sdk);
        let mut commands: Vec<_> = project.map(|project| project.setup).into_iter().collect();
        if config.contains("command: uv") && !commands.iter().any(|setup| setup.contains("install uv")) {
            commands.push("pipx install uv".to_owned());
        }
        let mut steps: Vec<_> = commands.iter().map(|command| json!({ "run": command })).collect();
        let mut scan = json!({ "uses": "sealmark/action@v0" });
        if folder != root {
            steps.iter_mut().for_each(|step| step["working-directory"] = json!(below));
            scan["with"] = json!({ "working-directory": below });
        }
        for name in required_variables(&config) {
            // GitHub keeps this prefix for itself in the names of secrets.
            let secret = if name.starts_with("GITHUB_") { format!("MCP_{name}") } else { name.to_owned() };
            scan["env"][name] = json!(format!("${{{{ secrets.{secret} }}}}"));
        }
        steps.push(scan);

        let is_own_step = |line: &&str| line.starts_with(&format!("{STEP_INDENT}- ")) && !line.contains("checkout@");
        let head = EXAMPLE.lines().skip_while(|line| line.starts_with('#')).take_while(|line| !is_own_step(line));
        let head = head.collect::<Vec<_>>().join("\n").replace("[main]", &format!("[{}]", default_branch(root)));
        let steps = serde_yaml::to_string(&steps).map_err(anyhow::Error::from)?;
        let up: PathBuf = below.components().map(|_| "..").collect();
        let text = format!("{head}\n{}", textwrap::indent(&steps, STEP_INDENT));
        Ok(Self { path: up.join(".github/workflows/sealmark.yml"), text })
    }
}

/// Those with no default, but for the ones that every runner sets.
fn required_variables(config: &str) -> BTreeSet<&str> {
    let variable = pattern!(r"\$+\{(?:env:)?([A-Z][A-Z0-9_]*)\}");
    let found = variable.captures_iter(config).map(|found| found.extract());
    let names = found.filter(|(whole, _)| !whole.starts_with("$$")).map(|(_, [name])| name);
    names.filter(|name| !["HOME", "PATH", "USER", "PWD", "GITHUB_WORKSPACE"].contains(name)).collect()
}

fn default_branch(root: &Path) -> &'static str {
    let heads = [".git/refs/remotes/origin/HEAD", ".git/HEAD"];
    let head = heads.iter().find_map(|file| std::fs::read_to_string(root.join(file)).ok()).unwrap_or_default();
    if head.trim_end().ends_with("/master") { "master" } else { "main" }
}
