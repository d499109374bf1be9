//! A project with a `Cargo.toml`.

use std::path::Path;

use serde_json::Value;

use super::{Project, command, likeliest, workspace};

pub(super) fn read(folder: &Path, manifest: &Value) -> Option<Project> {
    let package = manifest["package"]["name"].as_str()?;
    let declared = manifest["bin"].as_array().into_iter().flatten().filter_map(|bin| bin["name"].as_str());
    let found = std::fs::read_dir(folder.join("src/bin")).into_iter().flatten().flatten();
    let mut found: Vec<_> = found.filter_map(|entry| Some(entry.path().file_stem()?.to_str()?.to_owned())).collect();
    found.sort();
    let main = folder.join("src/main.rs").exists().then_some(package);
    let programs = declared.chain(main).chain(found.iter().map(String::as_str)).map(|name| (name, ()));
    let program = manifest["package"]["default-run"].as_str().or_else(|| Some(likeliest(programs)?.0))?;
    let root = workspace::root(folder, "Cargo.toml", &["Cargo.lock"]);
    Some(Project {
        name: package.to_owned(),
        uses_sdk: manifest["dependencies"].as_object().is_some_and(|all| all.keys().any(|name| name.contains("mcp"))),
        is_program: true,
        // Not `cargo run`, with which a first build would count against the connect timeout.
        draft: command(&format!("{}target/debug/{program}", workspace::way_up(folder, root)), &[]),
        setup: "cargo build".to_owned(),
        setup_folder: folder.to_owned(),
        extensions: &["rs"],
        ..Project::default()
    })
}
