//! A project with a `package.json`.

use std::path::Path;

use serde_json::Value;

use super::{Project, command, likeliest, texts, workspace};
use crate::config::{CommandLine, Draft, read_text};

const ENTRY_NAMES: [&str; 3] = ["index", "server", "main"];
/// In order of preference: the file that shows a package manager is in use, its name, and how it installs.
const MANAGERS: [(&str, &str, &str); 3] = [
    ("pnpm-lock.yaml", "pnpm", "corepack enable && pnpm install"),
    ("yarn.lock", "yarn", "corepack enable && yarn install"),
    ("package-lock.json", "npm", "npm ci"),
];

pub(super) fn read(folder: &Path, manifest: &Value) -> Option<Project> {
    manifest.as_object()?;
    let dependencies = || texts(&manifest["dependencies"]).chain(texts(&manifest["devDependencies"]));
    let runner = ["tsx", "ts-node"].into_iter().find(|runner| dependencies().any(|(name, _)| name == *runner));
    let root = workspace::root(folder, "package.json", &MANAGERS.map(|(lock, ..)| lock));
    let out_dir = out_dir(folder);
    let exists = |file: &String| folder.join(file).is_file();
    let start = |file: String| match runner.filter(|_| file.ends_with(".ts")) {
        Some(runner) => command(&installed(runner, folder, root), &[&file]),
        None => command("node", &[&file]),
    };
    let written = |file: &str| file.trim_start_matches("./").to_owned();
    let bin = manifest["bin"].as_str().or_else(|| Some(likeliest(texts(&manifest["bin"]))?.1)).map(written);
    let script = manifest["scripts"]["start"].as_str().and_then(|script| from_script(script, folder, root));
    let main = manifest["main"].as_str().map(written);
    let source = entries(&["src", ""], "ts").find(exists);
    let builds = manifest["scripts"]["build"].is_string();
    let compiled = source
        .as_ref()
        .zip(out_dir)
        .map(|(source, out_dir)| format!("{out_dir}/{}", source.trim_start_matches("src/").replace(".ts", ".js")));
    // `npm init` writes this `main` whether or not there is such a file.
    let main = main.filter(|main| main != "index.js" || exists(main));
    let found = entries(&["dist", "build", "", "src"], "js").chain(entries(&["", "src"], "mjs")).find(exists);
    let is_program = bin.is_some() || script.is_some();
    let draft = (bin.map(start).or(script).or(main.map(start)))
        .or(compiled.clone().filter(|file| exists(file) || builds || runner.is_none()).map(start))
        .or(found.or(source).map(start))?;

    let (manager, install) = MANAGERS
        .into_iter()
        .find(|(lock, ..)| root.join(lock).exists())
        .or(root.join("pnpm-workspace.yaml").exists().then_some(MANAGERS[0]))
        .map_or(("npm", "npm install"), |(_, manager, install)| (manager, install));
    let build = match (builds, compiled.is_some() && runner.is_none()) {
        _ if root != folder => member_build(manager, manifest, root),
        (true, _) => Some(format!("{manager} run build")),
        (false, compiles) => compiles.then(|| "npx tsc".to_owned()),
    };
    Some(Project {
        name: server_name(manifest["name"].as_str().unwrap_or_default()),
        uses_sdk: dependencies().any(|(name, _)| name.starts_with("@modelcontextprotocol/") || name.contains("mcp")),
        is_program,
        draft,
        setup: build.map_or_else(|| install.to_owned(), |build| format!("{install} && {build}")),
        setup_folder: root.to_owned(),
        extensions: &["ts", "mts", "js", "mjs", "cjs"],
        ..Project::default()
    })
}

/// Without its scope, unless the rest says nothing: `@shelf/mcp` is `shelf-mcp`.
fn server_name(package: &str) -> String {
    match package.trim_start_matches('@').split_once('/') {
        Some((scope, name @ ("mcp" | "server" | "mcp-server"))) => format!("{scope}-{name}"),
        Some((_, name)) => name.to_owned(),
        None => package.to_owned(),
    }
}

/// A workspace's own build script knows in which order its packages are built.
fn member_build(manager: &str, manifest: &Value, root: &Path) -> Option<String> {
    let builds = |manifest: &Value| manifest["scripts"]["build"].is_string();
    if json_file(&root.join("package.json")).is_some_and(|root| builds(&root)) {
        return Some(format!("{manager} run build"));
    }
    let name = shell_words::quote(manifest["name"].as_str().filter(|_| builds(manifest))?);
    Some(match manager {
        "pnpm" => "pnpm --recursive run build".to_owned(),
        "yarn" => format!("yarn workspace {name} run build"),
        _ => "npm run build --workspaces --if-present".to_owned(),
    })
}

/// npm and Yarn install a member's programs at the workspace's root, and pnpm beside the member.
fn installed(program: &str, folder: &Path, root: &Path) -> String {
    let path = format!("node_modules/.bin/{program}");
    let is_beside = folder.join(&path).exists() || root.join("pnpm-workspace.yaml").exists();
    if is_beside { path } else { workspace::way_up(folder, root) + &path }
}

fn json_file(path: &Path) -> Option<Value> {
    jsonc_parser::parse_to_serde_value(&read_text(path).ok()?, &Default::default()).ok()
}

fn entries<'a>(folders: &'a [&str], extension: &'a str) -> impl Iterator<Item = String> + 'a {
    let in_folder = move |folder: &&str| ENTRY_NAMES.map(|name| Path::new(folder).join(name).with_extension(extension));
    folders.iter().flat_map(in_folder).map(|path| path.display().to_string())
}

fn out_dir(folder: &Path) -> Option<String> {
    let config = json_file(&folder.join("tsconfig.json"))?;
    Some(config["compilerOptions"]["outDir"].as_str()?.trim_start_matches("./").trim_end_matches('/').to_owned())
}

/// The last command of a script, run directly: `npm start` would print its banner into the protocol.
fn from_script(script: &str, folder: &Path, root: &Path) -> Option<Draft> {
    let last = script.rsplit("&&").next()?.trim().trim_start_matches("cross-env ").trim_start_matches("npx ");
    let mut draft = Draft::from(CommandLine::parse(last).ok()?);
    match draft.command.as_deref()? {
        "node" | "bun" | "deno" => {}
        runner @ ("tsx" | "ts-node") => draft.command = Some(installed(runner, folder, root)),
        _ => return None,
    }
    draft.args.retain(|arg| !["watch", "--watch"].contains(&arg.as_str()) && !arg.starts_with("--env-file"));
    // A loader, or the project given as a folder, is found from the working directory.
    let is_relative =
        |arg: &String| ["--import", "--loader", "--require", "-r"].iter().any(|option| arg.starts_with(option));
    if draft.args.iter().any(is_relative) || draft.args.first().is_some_and(|arg| folder.join(arg).is_dir()) {
        draft.cwd = Some("{workspace}".to_owned());
    }
    Some(draft)
}
