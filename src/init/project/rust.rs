//! A project with a `Cargo.toml`.

use std::path::Path;

use serde_json::Value;

use super::{Project, command, likeliest};

pub(super) fn read(folder: &Path, manifest: &Value) -> Option<Project> {
    let package = manifest["package"]["name"].as_str()?;
    let declared = manifest["bin"].as_array().into_iter().flatten().filter_map(|bin| bin["name"].as_str());
    let found = std::fs::read_dir(folder.join("src/bin")).into_iter().flatten().flatten();
    let mut found: Vec<_> = found.filter_map(|entry| Some(entry.path().file_stem()?.to_str()?.to_owned())).collect();
    found.sort();
    let main = folder.join("src/main.rs").exists().then_some(package);
    let programs = declared.chain(main).chain(found.iter().map(String::as_str)).map(|name| (name, ()));
    let program = manifest["package"]["default-run"].as_str().or_else(|| Some(likeliest(programs)?.0))?;
    // A member of a workspace is built into the folder that has the lock file.
    let levels = folder.ancestors().take(4).position(|above| above.join("Cargo.lock").exists()).unwrap_or(0);
    Some(Project {
        name: package.to_owned(),
        uses_sdk: manifest["dependencies"].as_object().is_some_and(|all| all.keys().any(|name| name.contains("mcp"))),
        // Not `cargo run`, with which a first build would count against the connect timeout.
        draft: command(&format!("{}target/debug/{program}", "../".repeat(levels)), &[]),
        setup: "cargo build".to_owned(),
        extensions: &["rs"],
        ..Project::default()
    })
}
