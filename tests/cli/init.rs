//! `sealmark init`: each source, the workflow, and what is never overwritten.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{printed, project};

const WORKFLOW: &str = ".github/workflows/sealmark.yml";
const SDK: &str = r#""dependencies": { "@modelcontextprotocol/sdk": "1" }"#;

fn yaml(folder: &Path, file: &str) -> Value {
    serde_yaml::from_str(&fs::read_to_string(folder.join(file)).unwrap()).unwrap()
}

fn only_server(files: &[(&str, &str)], args: &[&str]) -> Value {
    let folder = project(files);
    printed(folder.path(), &[&["init"], args].concat(), 0);
    printed(folder.path(), &["config", "show"], 0);
    yaml(folder.path(), "sealmark.yaml")["servers"].as_object().unwrap().values().next().unwrap().clone()
}

#[test]
fn a_node_project_starts_its_own_entry() {
    let others = [
        ("src/index.ts", "const root = process.argv[2];"),
        ("tsconfig.json", "{ \"compilerOptions\": { \"outDir\": \"./lib\", /* built */ } }"),
    ];
    for (fields, command, entry) in [
        (r#""bin": { "other": "x.js", "notes-mcp": "./dist/cli.js" }"#, "node", "dist/cli.js"),
        (r#""scripts": { "start": "tsc && node build/main.js" }"#, "node", "build/main.js"),
        (r#""scripts": { "start": "tsx watch src/index.ts" }"#, "node_modules/.bin/tsx", "src/index.ts"),
        (r#""main": "dist/server.js""#, "node", "dist/server.js"),
        (r#""main": "index.js", "scripts": { "build": "tsc" }"#, "node", "lib/index.js"),
    ] {
        let manifest = format!("\u{feff}{{ {fields}, {SDK} }}");
        let server = only_server(&[&others[..], &[("package.json", &manifest)]].concat(), &[]);
        assert_eq!(server, json!({ "command": command, "args": [entry, "{sandbox}"] }), "{fields}");
    }
}

#[test]
fn an_unbuilt_project_is_told_how_to_build() {
    let folder = project(&[("package.json", r#"{ "bin": "dist/index.js", "scripts": { "build": "tsc" } }"#)]);
    let said = printed(folder.path(), &["init"], 0);
    assert!(said.contains("dist/index.js does not exist yet") && said.contains("npm run build"), "{said}");
    assert!(printed(folder.path(), &["config", "show"], 0).contains("build or install the project first"));
}

#[test]
fn a_python_project_starts_in_its_own_environment() {
    let manifest = ("pyproject.toml", "[project]\nname = 'notes'\n[project.scripts]\nnotes = 'notes.app:main'");
    let module = ("server.py", "from mcp.server import MCPServer\napp = MCPServer('a')\napp.run()");
    let (python, call) = ((".venv/bin/python", ""), "import notes.app; notes.app.main()");
    let env = json!({ "PYTHONPATH": "{workspace}" });
    for (files, expected) in [
        (&[manifest, python, (".venv/bin/notes", "")][..], json!({ "command": ".venv/bin/notes" })),
        (&[manifest, python], json!({ "command": ".venv/bin/python", "args": ["-c", call], "env": env })),
        (
            &[("notes/__init__.py", "def main(): ..."), ("notes/server.py", module.1)],
            json!({ "command": "python3", "args": ["-c", "from notes import main; main()"], "env": env }),
        ),
        (
            &[(manifest.0, &format!("{}\n[build-system]", manifest.1)), ("uv.lock", "")],
            json!({ "command": "uv", "args": ["run", "--project", "{workspace}", "notes"] }),
        ),
        (&[module], json!({ "command": "python3", "args": ["server.py"] })),
        (
            &[module, ("uv.lock", "")],
            json!({ "command": "uv", "args": ["run", "--project", "{workspace}", "python", "server.py"] }),
        ),
        (
            &[("notes/__init__.py", ""), ("notes/server.py", module.1)],
            json!({ "command": "python3", "args": ["-m", "notes.server"], "env": env }),
        ),
    ] {
        assert_eq!(only_server(files, &[]), expected);
    }
}

#[test]
fn a_rust_project_starts_its_binary() {
    let main = ("src/main.rs", r#"let root = std::env::var("NOTES_ROOT");"#);
    let server = only_server(&[("Cargo.toml", "[package]\nname = 'notes'"), ("Cargo.lock", ""), main], &[]);
    assert_eq!(server, json!({ "command": "target/debug/notes", "env": { "NOTES_ROOT": "{sandbox}" } }));
}

#[test]
fn a_command_loses_its_real_targets_and_secrets() {
    let from = "npx -y notes /no/such/a ~/b --db=notes.db --api-key hidden postgres://me:hidden@db.invalid/app";
    let args = ["-y", "notes", "{sandbox}", "--db={sqlite_path}", "--api-key", "${NOTES_API_KEY:-dummy}", "{dsn}"];
    assert_eq!(only_server(&[], &["--from", from]), json!({ "command": "npx", "args": args }));
}

#[test]
fn a_clients_file_loses_its_real_targets_and_secrets() {
    let client = json!({ "servers": {
        "local": {
            "command": "node",
            "args": ["${workspaceFolder}/a.js", "${workspaceFolder}"],
            "env": { "API_TOKEN": "hidden", "ID": "hidden0123456789abcdefgh", "MODEL": "large-3-5-20241022-preview",
                     "KEY": "${input:key}", "PGPASSWORD": "hidden", "MEMORY_FILE": "/no/such/memory.json" },
        },
        "boxed": { "command": "docker", "args": ["run", "-v", "/no/such:/data:ro", "image", "/data"] },
        "remote": { "url": "https://mcp.invalid/mcp?key=hidden", "headers": { "Authorization": "Bearer hidden" } },
    } });
    let folder = project(&[(".vscode/mcp.json", &client.to_string())]);
    assert!(!printed(folder.path(), &["init", "--ci", "github"], 0).contains("hidden"));
    let expected = json!({
        "local": {
            "command": "node",
            "args": ["{workspace}/a.js", "{sandbox}"],
            "env": { "API_TOKEN": "${API_TOKEN:-dummy}", "ID": "${ID:-dummy}", "MODEL": "large-3-5-20241022-preview",
                     "KEY": "${SEALMARK_INPUT_KEY}", "PGPASSWORD": "{password}", "MEMORY_FILE": "{sandbox_home}/memory.json" },
        },
        "boxed": { "command": "docker", "args": ["run", "-v", "{sandbox}:/data:ro", "image", "/data"] },
        "remote": { "url": "https://mcp.invalid/mcp?key=${REMOTE_SECRET}", "headers": { "Authorization": "Bearer ${REMOTE_TOKEN}" } },
    });
    assert_eq!(yaml(folder.path(), "sealmark.yaml")["servers"], expected);
    let scan = &yaml(folder.path(), WORKFLOW)["jobs"]["scan"]["steps"][1];
    assert_eq!(scan["env"]["REMOTE_TOKEN"], "${{ secrets.REMOTE_TOKEN }}");
}

#[test]
fn the_projects_own_server_wins_over_its_developers_tools() {
    let manifest = format!(r#"{{ "main": "a.js", {SDK} }}"#);
    let with_client = |args: Value| {
        let client = json!({ "mcpServers": { "a": { "command": "node", "args": args } } }).to_string();
        only_server(&[("package.json", &manifest), ("a.js", ""), (".mcp.json", &client)], &[])["args"].take()
    };
    assert_eq!(with_client(json!(["/no/such/tool.js"])), json!(["a.js"]));
    assert_eq!(with_client(json!(["a.js", "--mine"])), json!(["a.js", "--mine"]));
}

#[test]
fn the_workflow_builds_the_project_and_has_the_permissions() {
    let manifest = format!(r#"{{ "main": "a.js", "scripts": {{ "build": "tsc" }}, {SDK} }}"#);
    let head = (".git/HEAD", "ref: refs/heads/master\n");
    let folder = project(&[("app/package.json", &manifest), ("app/package-lock.json", ""), head]);
    printed(&folder.path().join("app"), &["init", "--ci", "github"], 0);
    let workflow = yaml(folder.path(), WORKFLOW);
    let job = &workflow["jobs"]["scan"];
    assert_eq!(workflow["on"]["push"]["branches"], json!(["master"]));
    for permission in ["checks", "pull-requests", "security-events"] {
        assert_eq!(job["permissions"][permission], "write");
    }
    assert_eq!(job["steps"][0]["with"]["persist-credentials"], false);
    let own = [
        json!({ "run": "npm ci && npm run build", "working-directory": "app" }),
        json!({ "uses": "sealmark/action@v0", "with": { "working-directory": "app" } }),
    ];
    assert_eq!(job["steps"].as_array().unwrap()[1..], own);
}

#[test]
fn nothing_is_replaced_without_force() {
    let mine = "server: { command: mine }";
    let folder = project(&[("sealmark.yaml", mine)]);
    let read = |file| fs::read_to_string(folder.path().join(file)).unwrap();
    assert!(printed(folder.path(), &["init", "--from", "other"], 2).contains("--force"));
    printed(folder.path(), &["init", "--ci", "github"], 0);
    printed(folder.path(), &["init", "--ci", "github"], 2);
    printed(folder.path(), &["init", "--ci", "github", "--force"], 0);
    assert_eq!(read("sealmark.yaml"), mine);
    printed(folder.path(), &["init", "--from", "other", "--force"], 0);
    assert!(read("sealmark.yaml").contains("command: other"));

    let folder = project(&[(WORKFLOW, "mine")]);
    printed(folder.path(), &["init", "--from", "other", "--ci", "github"], 2);
    assert!(!folder.path().join("sealmark.yaml").exists());
}

#[test]
fn an_empty_folder_is_told_what_to_pass() {
    assert!(printed(project(&[]).path(), &["init"], 2).contains("--from"));
    assert!(printed(project(&[]).path(), &["config", "show"], 2).contains("sealmark init"));
}
