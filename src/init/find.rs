//! Decides which servers a config is drafted for.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use indexmap::IndexMap;

use super::project::{self, Project};
use crate::config::{CLIENT_FILES, CommandLine, Draft, Drafts, EXPECTED_FILES, REGISTRY_FILE, read_text};
use crate::exit::Failure;
use crate::phrase;

const LIST_EXTENSIONS: [&str; 5] = [".json", ".jsonc", ".toml", ".yaml", ".yml"];

/// The servers, and what they were read from.
pub(super) fn servers(from: Option<&str>, folder: &Path) -> Result<(String, Drafts), Failure> {
    let Some(from) = from else { return in_folder(folder) };
    let path = folder.join(from);
    // A command may end in such a file too, but then it has several words.
    let is_one_path = !from.contains(' ') || path.exists();
    let drafts = if is_one_path && project::is_manifest(&path) || path.is_dir() && from.contains(['/', '.']) {
        project::drafts(&Project::named(&path)?, folder)
    } else if is_one_path && LIST_EXTENSIONS.iter().any(|extension| from.to_lowercase().ends_with(extension)) {
        Drafts::read(Path::new(from))?
    } else if path.metadata().is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 == 0) {
        return Err(Failure::Usage(format!(
            "{from} is neither a program nor a file that lists servers\nhelp: {EXPECTED_FILES}; or a package's \
             manifest; or the whole command, as in --from \"python3 server.py\""
        )));
    } else {
        let line = CommandLine::parse(from).map_err(|why| Failure::Usage(format!("--from: {why}")))?;
        let servers = [(line.server_name(), line.into())].into();
        return Ok(("the command".to_owned(), Drafts { servers, workspace: folder.to_owned(), warnings: Vec::new() }));
    };
    Ok((from.to_owned(), drafts))
}

/// In a server's own repository a client's file often lists only the tools that its developers use, or the hosted
/// release. So it wins over the manifest only with an entry that starts the project, or if the project is no server.
fn in_folder(folder: &Path) -> Result<(String, Drafts), Failure> {
    let projects = Project::find(folder);
    let (mut lists, mut unusable) = (IndexMap::new(), None);
    for file in CLIENT_FILES.into_iter().filter(|file| folder.join(file).is_file()) {
        // An editor's settings, or another program's `server.json`, need not list any server.
        let is_meant = || file.contains("mcp") || read_text(Path::new(file)).is_ok_and(|text| names_servers(&text));
        match Drafts::read(Path::new(file)) {
            Ok(drafts) => drop(lists.insert(file, drafts)),
            Err(failure) => unusable = unusable.or(is_meant().then_some((file, failure))),
        }
    }
    let unread = unusable.as_ref().map(|(file, _)| format!("{file} gave no server; `--from {file}` says why"));
    let servers = projects.iter().flatten().filter(|project| project.uses_sdk).count();
    let starts_project = |draft: &Draft| starts_project(draft, folder);
    let own = lists.values().position(|drafts| drafts.servers.values().any(starts_project)).filter(|_| servers <= 1);
    let chosen = own.or((servers == 0).then_some(0)).and_then(|index| lists.shift_remove_index(index));
    let (origin, mut drafts) = match (chosen, unusable) {
        (Some((file, mut drafts)), _) => {
            let is_other = |_: &String, draft: &mut Draft| servers == 1 && !starts_project(draft);
            let others: Vec<_> = drafts.servers.extract_if(.., is_other).map(|(name, _)| name).collect();
            drafts.warnings.extend((!others.is_empty()).then(|| left_out(file, others.iter())));
            (file.to_owned(), drafts)
        }
        (None, Some((_, failure))) if servers == 0 => return Err(failure),
        (None, _) => {
            let projects = Some(projects?).filter(|projects| !projects.is_empty()).ok_or_else(nothing_here)?;
            let origins = projects.iter().map(|project| project.origin_from(folder));
            (phrase::abridged(origins, 3), project::drafts(&projects, folder))
        }
    };
    // The registry's file describes the release of the very server that was found.
    let others = lists.iter().filter(|(file, _)| **file != REGISTRY_FILE || servers == 0);
    drafts.warnings.extend(others.map(|(file, others)| left_out(file, others.servers.keys())).chain(unread));
    Ok((origin, drafts))
}

fn names_servers(text: &str) -> bool {
    ["mcp", "context_servers", "registryType"].iter().any(|key| text.contains(key))
}

fn left_out<'a>(file: &str, names: impl ExactSizeIterator<Item = &'a String>) -> String {
    format!(
        "{file} lists other servers ({}); to add them: sealmark init --add --from {file}",
        phrase::abridged(names, 5)
    )
}

fn nothing_here() -> Failure {
    Failure::Usage(
        "found no server in this folder: no .mcp.json, package.json, pyproject.toml or Cargo.toml describes one\n\
         help: give its command: sealmark init --from \"node dist/index.js {sandbox}\""
            .to_owned(),
    )
}

fn starts_project(draft: &Draft, folder: &Path) -> bool {
    let is_own_file = |word: &String| {
        let path = folder.join(Drafts::expand(word, folder));
        let is_dependency = path.components().any(|part| part.as_os_str() == "node_modules");
        let is_code = path.extension().is_none_or(|extension| extension != "json");
        path.starts_with(folder) && path.is_file() && is_code && !is_dependency
    };
    draft.command.iter().chain(draft.args.iter().take(3)).any(is_own_file)
}
