//! `sealmark doctor` and `sealmark init --probes`, which both start a server only to list its tools.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{printed, project, sealmark};

/// Lists the tools in the file that it is given.
const SERVER: &str = r#"
while read -r line; do
  id=$(printf '%s\n' "$line" | sed -n 's/.*"id":\([^,}]*\).*/\1/p')
  case $line in
    *'"initialize"'*) reply='"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"a","version":"1"}}' ;;
    *'"tools/list"'*) reply="\"result\":{\"tools\":$(cat "$1")}" ;;
    *) reply='"error":{"code":-32601,"message":"no such method"}' ;;
  esac
  [ -z "$id" ] || printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$reply"
done
"#;

fn listing(config: &str) -> TempDir {
    let tool = |name: &str, parameter: &str, schema: Value| {
        let input = json!({ "type": "object", "properties": { parameter: schema }, "required": [parameter] });
        json!({ "name": name, "description": "A tool for the tests.", "inputSchema": input })
    };
    let text = || json!({ "type": "string" });
    let tools = json!([
        tool("read_file", "path", text()),
        tool("greet", "style", json!({ "type": "string", "enum": ["${HOME} {dsn}\n# x"] })),
        tool("double", "count", json!({ "type": "integer", "minimum": 3, "maximum": 3 })),
        tool("send_mail", "body", text()),
    ]);
    project(&[("server.sh", SERVER), ("tools.json", &tools.to_string()), ("sealmark.yaml", config)])
}

#[test]
fn a_text_tool_is_left_to_core_only_without_exploration() {
    let folder = listing("servers: { bare: { command: 'sh {workspace}/server.sh {workspace}/tools.json' } }");
    assert!(printed(folder.path(), &["classify"], 0).contains("core only"));
    let explored = printed(folder.path(), &["classify", "--explore"], 0);
    assert!(explored.contains("send_mail") && !explored.contains("core only"), "{explored}");
}

#[test]
fn doctor_says_what_would_run_and_what_is_missing() {
    let folder = listing(
        "servers: { given: { command: 'sh server.sh tools.json {sandbox}' }, bare: { command: sh server.sh tools.json } }",
    );
    let given = printed(folder.path(), &["doctor", "--server", "given"], 0);
    for expected in
        ["This machine's sandbox", "lists 4 tools", "fs (1 tool)", "Would not run", "send_mail", "probes: ["]
    {
        assert!(given.contains(expected), "no {expected:?} in:\n{given}");
    }
    let bare = printed(folder.path(), &["doctor", "--server", "bare"], 0);
    assert!(!bare.contains("fs (1 tool)") && bare.contains("{sandbox}"), "{bare}");
}

#[test]
fn doctor_shows_why_a_server_cannot_be_scanned_and_goes_on() {
    let folder = listing(
        "servers: { a: { command: sh, args: [-c, 'echo no key >&2'] }, b: { command: sh server.sh tools.json } }",
    );
    let said = printed(folder.path(), &["doctor"], 4);
    assert!(said.contains("a: cannot be scanned") && said.contains("no key") && said.contains("b: starts"), "{said}");

    let misfit = "tools: { overrides: { send_mail: { class: url, params: { url: target } } } }";
    let folder = listing(&format!("server: {{ command: sh server.sh tools.json }}\n{misfit}"));
    assert!(printed(folder.path(), &["doctor"], 2).contains("body"));
}

#[test]
fn doctor_describes_the_machine_without_a_config_and_refuses_an_unknown_layer() {
    let folder = project(&[]);
    assert!(printed(folder.path(), &["doctor"], 2).contains("seal a server"));
    let mistyped = sealmark(folder.path()).arg("doctor").env("SEALMARK_DISABLE_LAYERS", "secomp").assert().code(2);
    assert!(String::from_utf8_lossy(&mistyped.get_output().stderr).contains("`secomp`"));
}

#[test]
fn probes_are_added_once_and_every_line_is_kept() {
    let start = "    command: sh server.sh tools.json {sandbox}\r\n";
    let config = format!(
        "# mine\r\nservers:\r\n  a:\r\n{start}\r\n  b: # second\r\n    probes:\r\n    - {{ tool: double, args: {{ count: 3 }} }}\r\n{start}timeout_probe_sec: 20\r\n"
    );
    let folder = listing(&config);
    let read = || fs::read_to_string(folder.path().join("sealmark.yaml")).unwrap();
    assert!(printed(folder.path(), &["init", "--probes"], 0).contains("3 ready, and 2 commented out"));
    let written = read();
    let mut remaining = written.split_inclusive('\n');
    assert!(config.split_inclusive('\n').all(|line| remaining.any(|kept| kept == line)), "{written}");
    assert_eq!(written.matches(r##"# - { "tool": "send_mail","##).count(), 2, "{written}");

    let servers = &serde_yaml::from_str::<Value>(&written).unwrap()["servers"];
    for server in ["a", "b"] {
        let args = |tool: &str| {
            &servers[server]["probes"].as_array().unwrap().iter().find(|it| it["tool"] == tool).unwrap()["args"]
        };
        assert_eq!(args("double"), &json!({ "count": 3 }));
        // What a server offers as a value must stay text.
        assert_eq!(args("greet"), &json!({ "style": "$${HOME} {{dsn}}\n# x" }));
    }
    printed(folder.path(), &["init", "--probes"], 0);
    assert_eq!(read(), written);
}

#[test]
fn probes_for_a_server_written_on_one_line_are_printed() {
    let config = "server: { command: sh server.sh tools.json }";
    let folder = listing(config);
    assert!(
        printed(folder.path(), &["init", "--probes"], 0).contains(r#"- { "tool": "double", "args": { "count": 3 } }"#)
    );
    assert_eq!(fs::read_to_string(folder.path().join("sealmark.yaml")).unwrap(), config);
}
