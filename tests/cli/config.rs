//! Reading configs, client files and flags, seen through `sealmark config show`.

mod clients;
mod errors;
mod limits;
mod released;
mod secrets;

use std::fs;

use serde_json::{Value, json};

use crate::support::sealmark;

const SECRET: &str = "s3cr3t-value-0123";

struct Shown {
    code: i32,
    out: String,
    err: String,
}

impl Shown {
    fn servers(&self) -> Value {
        assert_eq!(self.code, 0, "{}", self.err);
        serde_yaml::from_str::<Value>(&self.out).unwrap()["servers"].take()
    }

    fn names(&self) -> Vec<String> {
        self.servers().as_object().map(|servers| servers.keys().cloned().collect()).unwrap_or_default()
    }

    #[track_caller]
    fn assert_refused(&self, expected: &[&str]) {
        assert_eq!(self.code, 2, "{}{}", self.out, self.err);
        for text in expected {
            assert!(self.err.contains(text), "no {text:?} in:\n{}", self.err);
        }
    }
}

fn show_file(name: &str, content: impl AsRef<[u8]>, flags: &[&str]) -> Shown {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
    let mut command = sealmark(folder.path());
    command.args(["config", "show"]).args(flags).env("TEST_SECRET", SECRET).env_remove("UNSET");
    if name != "sealmark.yaml" {
        command.args(["--config", name]);
    }
    let output = command.output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(!out.contains(SECRET) && !err.contains(SECRET), "{out}{err}");
    Shown { code: output.status.code().unwrap(), out, err }
}

fn show(yaml: &str, flags: &[&str]) -> Shown {
    show_file("sealmark.yaml", yaml, flags)
}

#[test]
fn scalars_stay_as_typed() {
    let yaml =
        "server:\n  command: app\n  args: [1.10, 010, no, {sandbox}, '']\n  env: { PORT: 8080, DEBUG: true, E: }";
    let expected = json!({
        "command": "app",
        "args": ["1.10", "010", "no", "{sandbox}", ""],
        "env": { "PORT": "8080", "DEBUG": "true", "E": "" },
    });
    assert_eq!(show(yaml, &[]).servers()["server"], expected);
}

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    let plain = "servers:\n  a:\n    command: node\n    args: [é.js]\n    files:\n      - path: x\n        content: |\n          one\n          two\n";
    let expected = show(plain, &[]).servers();
    assert_eq!(expected["a"]["files"][0]["content"], "one\ntwo\n");
    let windows = format!("\u{feff}{}", plain.replace('\n', "\r\n"));
    let anchored = "defaults: &base { command: sh, args: [é.js] }\nservers:\n  a:\n    command: node\n    <<: *base\n    files: [{ path: x, content: \"one\\ntwo\\n\" }]";
    for saved in [
        windows.clone().into_bytes(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        format!("---\n{plain}...\n---\n").into_bytes(),
        plain.replace("node\n    args: [é.js]", "node é.js").into_bytes(),
        anchored.into(),
    ] {
        assert_eq!(show_file("sealmark.yaml", saved, &[]).servers(), expected);
    }
}

#[test]
fn a_servers_settings_merge_over_the_shared_ones() {
    let yaml = "
tools: { include: 'a*', exclude: [x], overrides: { t: { class: url }, u: { risk: high } } }
sandbox: { keep_env: [A] }
timeout_probe_sec: 5
servers:
  own:
    command: app
    tools: { include: 'b*', exclude: [y], overrides: { t: { class: opaque } } }
    sandbox: { keep_env: [B] }
    timeout_probe_sec: 7
  shared: { command: app }";
    let servers = show(yaml, &[]).servers();
    let overrides = json!({ "t": { "class": "opaque" }, "u": { "risk": "HIGH" } });
    assert_eq!(servers["own"]["tools"], json!({ "include": ["b*"], "exclude": ["x", "y"], "overrides": overrides }));
    assert_eq!(servers["own"]["sandbox"]["keep_env"], json!(["A", "B"]));
    assert_eq!([&servers["own"]["timeout_probe_sec"], &servers["shared"]["timeout_probe_sec"]], [7.0, 5.0]);
    assert_eq!(show(yaml, &["--timeout-probe", "3"]).servers()["own"]["timeout_probe_sec"], 3.0);
}

#[test]
fn only_a_changed_locked_setting_makes_a_run_custom() {
    let summary = |yaml: &str, flags: &[&str]| {
        let out = show(yaml, flags).out;
        out.lines().filter_map(|line| line.strip_prefix("  # ")).map(str::trim).collect::<Vec<_>>().join("; ")
    };
    let standard = summary("server: { command: app }", &[]);
    assert!(standard.starts_with("STANDARD"), "{standard}");
    let defaults = "server: { command: /elsewhere/app, env: { K: '${TEST_SECRET}' } }\n\
        tools: { include: ['*'] }\ntimeout_probe_sec: 10\nsandbox: { enabled: true, keep_env: [A] }";
    assert_eq!(summary(defaults, &[]), standard);
    let custom = summary("server: { command: app }\ntools: { exclude: b }", &["--no-sandbox", "--pack", "fs"]);
    assert!(custom.starts_with("CUSTOM") && !custom.contains(standard.rsplit(' ').next().unwrap()), "{custom}");
    assert!(custom.ends_with("packs: [core, fs]; sandbox.enabled: false; tools.exclude: [b]"), "{custom}");
}

#[test]
fn shards_take_every_server_once() {
    let yaml = "servers: { a: &s { command: app }, b: *s, c: *s, d: *s, e: *s }";
    let shard = |part| show(yaml, &["--shard", part]).names();
    assert_eq!([shard("1/2"), shard("2/2"), shard("6/6")], [&["a", "c", "e"][..], &["b", "d"], &[]]);
    assert_eq!(show(yaml, &["--server", "d", "--server", "b"]).names(), ["b", "d"]);
    show(yaml, &["--shard", "0/2"]).assert_refused(&["count from 1"]);
}

#[test]
fn an_unset_variable_stops_only_its_own_server() {
    let yaml = "servers:\n  a: { command: app }\n  b: { url: '${UNSET}' }";
    assert_eq!(show(yaml, &["--server", "a"]).names(), ["a"]);
    show(yaml, &[]).assert_refused(&["`UNSET` is not set", "sealmark.yaml:3"]);
}

#[test]
fn flags_describe_a_server_without_a_file() {
    let start = ["--start", "A=1 notes --port {free_port} 'a b'", "--url", "http://127.0.0.1:{free_port}/mcp"];
    let flags = [&start[..], &["--bearer", SECRET, "--header", "Accept: application/json"]].concat();
    let expected = json!({ "notes": {
        "command": "notes",
        "args": ["--port", "{free_port}", "a b"],
        "env": { "A": "1" },
        "url": "http://127.0.0.1:{free_port}/mcp",
        "headers": { "Accept": "application/json", "Authorization": "[redacted]" },
    } });
    assert_eq!(show("this file is not read", &flags).servers(), expected);
    assert_eq!(show("", &["--start", "app", "--name", "mine"]).names(), ["mine"]);
}

#[test]
fn a_token_from_a_flag_goes_to_one_server_only() {
    let yaml = "servers: { a: &s { url: 'http://127.0.0.1:1/mcp' }, b: *s }";
    show(yaml, &["--bearer", SECRET]).assert_refused(&["exactly one server"]);
    assert_eq!(show(yaml, &["--bearer", SECRET, "--server", "b"]).names(), ["b"]);
}

#[test]
fn credentials_typed_into_the_file_are_redacted() {
    for server in [
        json!({ "command": "app", "env": { "API_KEY": SECRET } }),
        json!({ "command": "app", "args": ["--token", SECRET] }),
        json!({ "command": "app", "args": [format!("postgres://app:{SECRET}@db.invalid/app")] }),
        json!({ "url": format!("http://127.0.0.1:1/mcp?api_key={SECRET}") }),
        json!({ "url": "http://127.0.0.1:1/mcp", "headers": { "X-Team": SECRET } }),
    ] {
        let shown = show(&json!({ "server": server }).to_string(), &[]);
        assert!(shown.out.contains("[redacted]"), "{}{}", shown.out, shown.err);
    }
}

#[test]
fn a_clients_file_is_read_as_editors_save_it() {
    let text = "\u{feff}{\r\n\t// mine\r\n\t\"inputs\": [],\r\n\t\"servers\": {\r\n\
        \"a\": { \"type\": \"stdio\", \"command\": \"cmd\", \"args\": [\"/c\", \"node\", \"${workspaceFolder}/a.js\",],\r\n\
        \"env\": { \"K\": \"${env:TEST_SECRET}\", \"N\": 1.10, \"GONE\": null }, \"tools\": [\"*\"] }, /* off */\r\n\
        \"b\": { \"command\": \"app\", \"disabled\": true },\r\n\
        \"c\": { \"serverUrl\": \"http://127.0.0.1:1/mcp\", \"env\": { \"A\": \"b\" } },\r\n},\r\n}";
    let expected = json!({
        "a": { "command": "node", "args": ["${workspaceFolder}/a.js"], "env": { "K": "${env:TEST_SECRET}", "N": "1.10" } },
        "c": { "url": "http://127.0.0.1:1/mcp" },
    });
    let shown = show_file(".vscode/mcp.json", text, &[]);
    assert_eq!(shown.servers(), expected);
    assert!(shown.err.contains(".vscode/mcp.json:7: `b` is disabled"), "{}", shown.err);
    assert_eq!(show_file(".mcp.json", text.replace("servers", "mcpServers"), &[]).servers(), expected);
}

#[test]
fn our_settings_in_a_json_file_are_used_or_warned_about() {
    let text = r#"{ "servers": { "a": { "command": "app", "tools": { "exclude": ["x"] } } } }"#;
    assert_eq!(show_file("ci.json", text, &[]).servers()["a"]["tools"]["exclude"], json!(["x"]));
    assert!(
        show_file("ci.json", text.replace("servers", "mcpServers"), &[]).err.contains("`tools.exclude` is ignored")
    );
}

#[test]
fn a_clients_entry_that_we_cannot_use_can_be_left_out() {
    let text = r#"{ "mcpServers": { "a": { "command": "app" }, "b": { "url": "ws://127.0.0.1:1" } } }"#;
    show_file(".mcp.json", text, &[]).assert_refused(&["not an HTTP address"]);
    assert_eq!(show_file(".mcp.json", text, &["--server", "a"]).names(), ["a"]);
}

#[test]
fn each_real_target_in_a_clients_file_is_warned_about() {
    let server = json!({
        "command": "npx",
        "args": ["-y", "files", "/no/such/notes", "${workspaceFolder}"],
        "env": { "DATABASE_URL": "postgres://app:short@db.invalid/app" },
    });
    let err = show_file(".mcp.json", json!({ "mcpServers": { "a": server } }).to_string(), &[]).err;
    for warning in ["real folder /no/such/notes", "real folder ${workspaceFolder}", "a real database"] {
        assert!(err.contains(warning) && !err.contains("short"), "{err}");
    }
}

#[test]
fn completions_know_the_commands() {
    for shell in ["bash", "zsh", "fish"] {
        let output = sealmark(&std::env::temp_dir()).args(["completions", shell]).output().unwrap();
        let script = String::from_utf8(output.stdout).unwrap();
        assert!(script.contains("doctor") && script.contains("timeout-probe"), "{shell}");
    }
}
