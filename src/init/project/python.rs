//! A Python project: a `pyproject.toml` with scripts, a package, or a single module.

use std::path::Path;

use serde_json::Value;

use super::{Project, command, likeliest, sources, texts, workspace};
use crate::config::Draft;
use crate::pattern::Pattern;

const UV_SYNC: &str = "pipx install uv && uv sync --locked";

static SDK_IMPORT: Pattern = Pattern::new(r"(?m)^\s*(?:from|import) (?:fast)?mcp\b");
static SERVER_OBJECT: Pattern = Pattern::new(r"(?m)^(\w+)(?:: *\w+)? *= *(?:\w+\.)*(?:FastMCP|MCPServer)\(");

pub(super) fn read(folder: &Path, manifest: &Value) -> Option<Project> {
    let has = |file: &str| folder.join(file).exists();
    let root = workspace::root(folder, "pyproject.toml", &["uv.lock"]);
    let up = workspace::way_up(folder, root);
    let places = [".venv".to_owned(), "venv".to_owned(), format!("{up}.venv")];
    let venv = places.iter().map(String::as_str).find(|venv| has(&format!("{venv}/bin/python")));
    let is_locked = root.join("uv.lock").exists();
    let python = |args: &[&str]| match venv {
        Some(venv) => command(&format!("{venv}/bin/python"), args),
        None if is_locked => uv_run(&[&["python"], args].concat()),
        None => command("python3", args),
    };
    let importing = |args: &[&str]| {
        let path = if has("src") { "{workspace}/src:{workspace}" } else { "{workspace}" };
        Draft { env: [("PYTHONPATH".to_owned(), path.to_owned())].into(), ..python(args) }
    };
    let code = sources(folder, &["py"]);
    let uses_sdk = code.iter().any(|(_, text)| SDK_IMPORT.is_match(text));
    let scripts = texts(&manifest["project"]["scripts"]).chain(texts(&manifest["tool"]["poetry"]["scripts"]));
    let name = manifest["project"]["name"].as_str().or(manifest["tool"]["poetry"]["name"].as_str());
    let (mut name, mut origin) = (name.map(str::to_owned), String::new());
    let program = likeliest(scripts);
    let draft = if let Some((script, entry)) = program {
        match venv.map(|venv| format!("{venv}/bin/{script}")).filter(|program| has(program)) {
            Some(program) => command(&program, &[]),
            // uv installs a project's scripts only if it can be built.
            None if venv.is_none() && is_locked && manifest["build-system"].is_object() => uv_run(&[script]),
            None => {
                let (module, function) = entry.split_once(':')?;
                importing(&["-c", &format!("import {0}; {0}.{1}()", module.trim(), function.trim())])
            }
        }
    } else {
        let is_main = |path: &Path, text: &str| path.ends_with("__main__.py") || text.contains("__main__");
        let candidates = code.iter().filter(|(path, text)| SDK_IMPORT.is_match(text) || path.ends_with("__main__.py"));
        let candidates = candidates.filter(|(_, text)| uses_sdk && !text.contains("ClientSession"));
        let (path, text) =
            candidates.min_by_key(|(path, text)| (!is_main(path, text), !SERVER_OBJECT.is_match(text)))?;
        origin = path.display().to_string();
        let module = origin.trim_start_matches("src/").trim_end_matches(".py").replace('/', ".");
        let module = module.trim_end_matches(".__main__").trim_end_matches(".__init__");
        name = name.or(module.split('.').next().map(str::to_owned));
        let has_main = |text: &str| text.lines().any(|line| line.starts_with("def main("));
        let package = code.iter().find(|(other, _)| *other == path.with_file_name("__init__.py"));
        match SERVER_OBJECT.captures(text).filter(|_| !is_main(path, text) && !text.contains(".run(")) {
            // The SDK's own launcher starts such a module by calling `run` on its server.
            Some(found) => importing(&["-c", &format!("from {module} import {0}; {0}.run()", &found[1])]),
            None if !is_main(path, text) && package.is_some_and(|(_, text)| has_main(text)) => {
                let package = module.strip_suffix(&format!(".{}", path.file_stem()?.display())).unwrap_or(module);
                importing(&["-c", &format!("from {package} import main; main()")])
            }
            None if package.is_some() => importing(&["-m", module]),
            None => python(&[&origin]),
        }
    };
    let name = name.unwrap_or_default();
    let (setup, setup_folder) = match (is_locked, workspace::is_declared(root)) {
        (true, true) => (format!("{UV_SYNC} --all-packages"), root.to_owned()),
        (true, false) => (UV_SYNC.to_owned(), root.to_owned()),
        (false, _) => (pip_install(folder, venv, manifest), folder.to_owned()),
    };
    Some(Project {
        name,
        origin,
        uses_sdk,
        is_program: program.is_some(),
        draft,
        setup,
        setup_folder,
        extensions: &["py"],
        ..Project::default()
    })
}

fn uv_run(words: &[&str]) -> Draft {
    command("uv", &[&["run", "--project", "{workspace}"], words].concat())
}

fn pip_install(folder: &Path, venv: Option<&str>, manifest: &Value) -> String {
    let wanted = match (manifest.is_null(), folder.join("requirements.txt").exists()) {
        (false, true) => "-r requirements.txt -e .",
        (false, false) => "-e .",
        (true, true) => "-r requirements.txt",
        (true, false) => "mcp",
    };
    match venv {
        Some(venv) => format!("python3 -m venv {venv} && {venv}/bin/pip install {wanted}"),
        None => format!(
            "python3 -m venv .venv && .venv/bin/pip install {wanted} && echo \"$PWD/.venv/bin\" >> \"$GITHUB_PATH\""
        ),
    }
}
