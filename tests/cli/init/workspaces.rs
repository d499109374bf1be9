//! `sealmark init` in a repository of several packages.

use serde_json::json;

use super::{SDK, WORKFLOW, servers, yaml};
use crate::support::{printed, project};

#[test]
fn every_package_that_is_a_server_is_found() {
    let package = |name: &str, fields: &str| format!(r#"{{ "name": "@shelf/{name}", {fields}, {SDK} }}"#);
    let serves = "await server.connect(new StdioServerTransport());";
    let folder = project(&[
        ("package.json", r#"{ "workspaces": ["packages/*"], "scripts": { "build": "tsc -b" } }"#),
        ("package-lock.json", ""),
        ("packages/notes/package.json", &package("notes", r#""bin": "dist/index.js""#)),
        ("packages/notes/src/index.ts", &format!("const root = process.argv[2];\n{serves}")),
        ("packages/mail/package.json", &package("mail", r#""scripts": { "start": "tsx main.ts" }"#)),
        ("packages/mail/main.ts", serves),
        ("packages/shared/package.json", &package("shared", r#""main": "index.js""#)),
        ("packages/shared/index.js", "export const version = 1;"),
        ("packages/chat/package.json", &package("chat", r#""bin": "chat.js""#)),
        ("packages/chat/chat.js", "await client.connect(new StdioClientTransport(options));"),
        ("examples/demo/package.json", &package("demo", r#""bin": "demo.js""#)),
        (
            "python/time/pyproject.toml",
            "[project]\nname = 'time'\n[project.scripts]\ntime = 'time:main'\n[build-system]",
        ),
        ("python/time/uv.lock", ""),
        ("python/time/time.py", "from mcp.server.fastmcp import FastMCP\napp = FastMCP('time')"),
    ]);
    printed(folder.path(), &["init", "--ci", "github"], 0);
    let expected = json!({
        "mail": { "command": "{workspace}/node_modules/.bin/tsx", "args": ["{workspace}/packages/mail/main.ts"] },
        "notes": { "command": "node", "args": ["{workspace}/packages/notes/dist/index.js", "{sandbox}"] },
        "time": { "command": "uv", "args": ["run", "--project", "{workspace}/python/time", "time"] },
    });
    assert_eq!(servers(folder.path()), expected);
    let builds = [
        json!({ "run": "npm ci && npm run build" }),
        json!({ "run": "pipx install uv && uv sync --locked", "working-directory": "python/time" }),
    ];
    assert_eq!(yaml(folder.path(), WORKFLOW)["jobs"]["scan"]["steps"].as_array().unwrap()[1..3], builds);
}

#[test]
fn a_member_starts_from_what_its_workspace_installs_and_builds() {
    let folder = project(&[
        ("Cargo.toml", "[workspace]\nmembers = ['crates/*']"),
        ("crates/notes/Cargo.toml", "[package]\nname = 'notes'\n[dependencies]\nrmcp.workspace = true"),
        ("crates/notes/src/main.rs", "impl ServerHandler for Notes {}"),
        ("pyproject.toml", "[tool.uv.workspace]\nmembers = ['mail']"),
        ("mail/pyproject.toml", "[project]\nname = 'mail'\n[project.scripts]\nmail = 'mail:main'"),
        ("mail/mail.py", "import mcp"),
        (".venv/bin/python", ""),
        (".venv/bin/mail", ""),
    ]);
    printed(folder.path(), &["init"], 0);
    let expected = json!({
        "notes": { "command": "{workspace}/target/debug/notes" },
        "mail": { "command": "{workspace}/.venv/bin/mail" },
    });
    assert_eq!(servers(folder.path()), expected);
}
