//! `sealmark init`: each source, the workflow, and what is never overwritten.

mod add;
mod probes;
mod workflow;
mod workspaces;

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{assert_has, printed, project, sealmark};

const WORKFLOW: &str = ".github/workflows/sealmark.yml";
const SDK: &str = r#""dependencies": { "@modelcontextprotocol/sdk": "1" }"#;

fn yaml(folder: &Path, file: &str) -> Value {
    serde_yaml::from_str(&fs::read_to_string(folder.join(file)).unwrap()).unwrap()
}

/// The servers that `init` wrote, without what depends on whether this machine can seal them.
fn servers(folder: &Path) -> Value {
    let mut servers = yaml(folder, "sealmark.yaml")["servers"].take();
    servers
        .as_object_mut()
        .unwrap()
        .values_mut()
        .for_each(|server| drop(server.as_object_mut().unwrap().remove("explore")));
    servers
}

fn only_server(files: &[(&str, &str)], args: &[&str]) -> Value {
    let folder = project(files);
    printed(folder.path(), &[&["init"], args].concat(), 0);
    printed(folder.path(), &["config", "show"], 0);
    servers(folder.path()).as_object().unwrap().values().next().unwrap().clone()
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
    let args = [
        "-y",
        "notes",
        "{sandbox}",
        "--db={sqlite_path}",
        "--api-key",
        "dummy-notes-api-key-0123456789abcdef",
        "{dsn}",
    ];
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
        "remote": { "url": "https://mcp.invalid/mcp?key=hidden", "headers": { "Authorization": "Bearer hidden2" } },
    } });
    let folder = project(&[(".vscode/mcp.json", &client.to_string())]);
    assert!(!printed(folder.path(), &["init", "--ci", "github"], 0).contains("hidden"));
    let expected = json!({
        "local": {
            "command": "node",
            "args": ["{workspace}/a.js", "{sandbox}"],
            "env": { "API_TOKEN": "dummy-api-token-0123456789abcdef", "ID": "dummy-id-0123456789abcdef", "MODEL": "large-3-5-20241022-preview",
                     "KEY": "dummy-key-0123456789abcdef", "PGPASSWORD": "{password}", "MEMORY_FILE": "{sandbox_home}/memory.json" },
        },
        "boxed": { "command": "docker", "args": ["run", "-v", "{sandbox}:/data:ro", "image", "/data"] },
        "remote": { "url": "https://mcp.invalid/mcp?key=${REMOTE_SECRET}", "headers": { "Authorization": "Bearer ${REMOTE_TOKEN}" } },
    });
    assert_eq!(servers(folder.path()), expected);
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
fn the_projects_own_server_wins_over_a_remote_one() {
    let (remote, own) = (json!({ "url": "https://mcp.invalid/mcp" }), json!({ "command": "node", "args": ["a.js"] }));
    for (listed, name) in [(json!({ "hosted": remote }), "notes"), (json!({ "hosted": remote, "dev": own }), "dev")] {
        let folder = project(&[
            ("package.json", r#"{ "name": "notes", "main": "a.js" }"#),
            ("a.js", "if (method === 'tools/list') reply(tools);"),
            (".mcp.json", &json!({ "mcpServers": listed }).to_string()),
        ]);
        assert_has(&printed(folder.path(), &["init"], 0), &["other servers (hosted)", "--add --from .mcp.json"]);
        assert_eq!(servers(folder.path()), json!({ name: own }));
    }
}

#[test]
fn settings_that_list_no_server_are_not_in_the_way() {
    let others = [(".zed/settings.json", r#"{ "tab_size": 2 }"#), ("server.json", r#"{ "port": 80 }"#)];
    let server = only_server(&[&others[..], &[("package.json", r#"{ "bin": "a.js" }"#)]].concat(), &[]);
    assert_eq!(server, json!({ "command": "node", "args": ["a.js"] }));
}

#[test]
fn a_database_that_the_project_ships_is_not_replaced() {
    let files =
        [("package.json", r#"{ "bin": "a.js" }"#), ("a.js", "sqlite.open(process.env.DB_PATH)"), ("data/a.db", "")];
    assert_eq!(only_server(&files[..2], &[])["env"], json!({ "DB_PATH": "{sqlite_path}" }));
    assert_eq!(only_server(&files, &[]).get("env"), None);
}

#[test]
fn a_started_server_is_not_handed_a_real_key_by_a_variable() {
    let codex = r#"
[mcp_servers.notes]
command = "notes"
args = ["--header", "Authorization: Bearer ${SHARED}", "${REGION}", "--auth", "oauth"]
env = { API_KEY = "${REAL:-fallback}", CACHE = "redis://me:${CACHE_WORD}@db.invalid" }
env_vars = ["NOTES_TOKEN", "LANG"]"#;
    let folder = project(&[("codex.toml", codex)]);
    printed(folder.path(), &["init", "--from", "codex.toml"], 0);
    let dummy = |name: &str| format!("dummy-{name}-0123456789abcdef");
    let expected = json!({
        "command": "notes",
        "args": ["--header", format!("Authorization: Bearer {}", dummy("notes-secret")), "${REGION}", "--auth", "oauth"],
        "env": {
            "API_KEY": dummy("api-key"),
            "CACHE": format!("redis://me:{}@db.invalid", dummy("cache")),
            "NOTES_TOKEN": dummy("notes-token"),
        },
        "sandbox": { "keep_env": ["LANG"] },
    });
    assert_eq!(servers(folder.path())["notes"], expected);
}

#[test]
#[cfg(target_os = "linux")]
fn exploration_is_on_for_the_servers_that_can_be_sealed() {
    let folder = project(&[]);
    printed(folder.path(), &["init", "--from", "notes"], 0);
    assert_eq!(yaml(folder.path(), "sealmark.yaml")["explore"], true);

    let listed = json!({
        "local": { "command": "notes" },
        "boxed": { "command": "docker", "args": ["run", "-i", "image"] },
        "remote": { "url": "https://mcp.invalid/mcp" },
    });
    let folder = project(&[(".mcp.json", &listed.to_string())]);
    assert_has(
        &printed(folder.path(), &["init"], 0),
        &["boxed: `explore` is left off", "remote: `explore` is left off"],
    );
    let config = yaml(folder.path(), "sealmark.yaml");
    let explores = ["local", "boxed", "remote"].map(|name| config["servers"][name]["explore"] == true);
    assert_eq!((config.get("explore"), explores), (None, [true, false, false]));
}

#[test]
fn exploration_is_off_on_a_machine_that_cannot_seal() {
    let folder = project(&[]);
    let mut init = sealmark(folder.path());
    let output = init.args(["init", "--from", "notes"]).env("SEALMARK_DISABLE_LAYERS", "seccomp").output().unwrap();
    assert_has(&String::from_utf8_lossy(&output.stderr), &["`explore` is left off"]);
    assert!(!fs::read_to_string(folder.path().join("sealmark.yaml")).unwrap().contains("explore"));
}

#[test]
fn a_file_that_lists_no_server_is_not_taken_for_a_command() {
    let folder = project(&[("notes.md", "# Notes"), ("other.toml", "[tool]\nname = 'a'")]);
    for file in ["notes.md", "other.toml"] {
        assert_has(&printed(folder.path(), &["init", "--from", file], 2), &["`mcpServers`", "server.json"]);
    }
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
