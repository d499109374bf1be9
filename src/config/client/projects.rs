//! The servers that `.claude.json` keeps for each project.

use std::path::Path;

use super::entry::{self, Dialect};
use crate::config::Template;
use crate::config::document::Document;
use crate::config::problem::Problem;
use crate::config::tree::{Entry, Node};

/// Each project that has a list of servers, under its folder.
pub(super) fn of(root: &Node) -> Vec<&Entry> {
    let projects = root.get("projects").and_then(|projects| projects.entries().ok()).unwrap_or_default();
    projects.iter().filter(|(_, project)| project.get("mcpServers").is_some()).collect()
}

pub(super) fn read(projects: &[&Entry], document: &mut Document) -> Result<(), Problem> {
    for (path, project) in projects {
        let (folder, written) = (Path::new(path.text()), Template::escape(path.text()));
        let disabled = project.get("disabledMcpServers").map_or(Ok(&[][..]), Node::items)?;
        for listed @ (key, _) in project.get("mcpServers").map_or(Ok(&[][..]), Node::entries)? {
            if disabled.iter().any(|name| name.text() == key.text()) {
                let message = format!("`{}` is disabled in {}, so it is left out", key.text(), folder.display());
                document.warnings.push(Problem::new(message).at(key.at));
                continue;
            }
            let Some((mut name, mut server)) = entry::read(listed, Dialect::Common, document)? else { continue };
            let launch = &mut server.launch;
            for text in launch.texts() {
                text.value = text.value.replace("${CLAUDE_PROJECT_DIR}", &written);
            }
            // The client starts it in the project, where its relative paths lead.
            if launch.command.is_some() && launch.cwd.is_none() && folder.is_dir() {
                launch.cwd = Some(path.with_text(&written));
            }
            if document.lists(&name.value) {
                let project = path.text().rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or("project");
                name.value = format!("{}-{project:.40}", name.value);
                let message = format!("the `{}` of {} is called `{}` here", key.text(), folder.display(), name.value);
                document.warnings.push(name.problem(message));
            }
            document.add((name, server));
        }
    }
    Ok(())
}
