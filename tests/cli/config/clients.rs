//! The files of each client, and of the registry.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::{Shown, show_file};
use crate::support::{assert_has, printed, project};

/// Reads a sample under the name that its client gives it, clean and as editors save it.
#[track_caller]
fn assert_reads(sample: &str, name: &str, expected: &Value, warnings: &[&str]) {
    let clean = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/clients").join(sample));
    let clean = clean.unwrap();
    let comment = if name.ends_with(".toml") { "# mine" } else { "// mine" };
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    for saved in [
        clean.clone().into_bytes(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.into_bytes(),
        format!("{comment}\n{}", clean.replace('\n', &format!(" {comment}\n"))).into_bytes(),
    ] {
        let shown = show_file(name, saved, &[]);
        assert_eq!(&shown.servers(), expected);
        assert_has(&shown.err, warnings);
    }
    let folder = project(&[(name, &clean)]);
    assert_has(&printed(folder.path(), &["init", "--from", name], 0), warnings);
    let written: Value = serde_yaml::from_slice(&fs::read(folder.path().join("sealmark.yaml")).unwrap()).unwrap();
    assert!(written["servers"].as_object().unwrap().keys().eq(expected.as_object().unwrap().keys()), "{written}");
}

#[test]
fn codex() {
    let headers =
        json!({ "Accept": "application/json", "X-Team": "${TEST_SECRET}", "Authorization": "Bearer ${TEST_SECRET}" });
    let expected = json!({
        "notes": { "command": "npx", "args": ["-y", "notes-mcp"], "env": { "MODE": "fast" }, "sandbox": { "keep_env": ["LANG"] } },
        "api": { "url": "http://127.0.0.1:1/mcp", "headers": headers },
    });
    assert_reads("codex.toml", ".codex/config.toml", &expected, &["`off` is disabled"]);
}

#[test]
fn opencode() {
    let expected = json!({
        "notes": { "command": "npx", "args": ["-y", "notes-mcp"], "env": { "KEY": "${env:TEST_SECRET}" } },
        "api": { "url": "http://127.0.0.1:1/mcp", "headers": { "X-Team": "${env:TEST_SECRET}" } },
    });
    assert_reads("opencode.json", "opencode.json", &expected, &["`off` is disabled"]);
    assert_reads(
        "opencode-2.json",
        "opencode.jsonc",
        &json!({ "notes": { "command": "notes" } }),
        &["`off` is disabled"],
    );
}

#[test]
fn zed() {
    let expected = json!({
        "notes": { "command": "npx", "args": ["-y", "notes-mcp"], "env": { "MODE": "fast" } },
        "older": { "command": "mail", "args": ["--stdio"] },
    });
    assert_reads("zed.json", ".zed/settings.json", &expected, &["`off` has no command"]);
}

#[test]
fn a_plugin() {
    let expected = json!({
        "notes": { "command": "node", "args": ["${CLAUDE_PLUGIN_ROOT}/notes.js"] },
        "tools": { "url": "http://127.0.0.1:1/mcp" },
    });
    assert_reads("plugin.json", "plugin/.mcp.json", &expected, &[]);
}

#[test]
fn claude_with_its_projects() {
    let expected = json!({
        "notes": { "command": "notes" },
        "notes-shop": { "command": "/no/such/shop/notes" },
        "mail": { "command": "mail" },
    });
    assert_reads("claude.json", ".claude.json", &expected, &["is called `notes-shop`", "`off` is disabled"]);
}

#[test]
fn the_registry() {
    let expected = json!({
        "notes": {
            "command": "npx",
            "args": ["-y", "@shelf/notes-mcp@1.2.0", "{sandbox}", "--mode", "fast", "--read-only"],
            "env": { "NOTES_KEY": "[redacted]", "LEVEL": "info" },
        },
        "notes-pypi": {
            "command": "uvx",
            "args": ["notes-mcp==1.2.0", "--port", "{free_port}"],
            "url": "http://127.0.0.1:{free_port}/mcp",
        },
        "notes-remote": { "url": "https://north.notes.invalid/mcp", "headers": { "X-Team": "blue" } },
    });
    assert_reads("server.json", "server.json", &expected, &["dummy NOTES_KEY", "this one is `oci`", "HTTP+SSE"]);
}

#[test]
fn what_only_the_user_knows_is_asked_for_by_name() {
    let remote = json!({ "name": "a/notes", "remotes": [{
        "transport_type": "streamable-http",
        "url": "https://notes.invalid/mcp",
        "headers": [{ "name": "Authorization", "value": "Bearer {token}", "is_secret": true }],
    }] });
    show_file("server.json", remote.to_string(), &[]).assert_refused(&["`NOTES_TOKEN` is not set", "server.json:1"]);
}

#[test]
fn two_lists_in_one_file_are_both_read() {
    let text = r#"{ "mcpServers": { "a": { "command": "one" } }, "servers": { "a": { "command": "two" } } }"#;
    assert_eq!(show_file("mcp.json", text, &[]).names(), ["a", "a-2"]);
}

#[test]
fn another_programs_file_is_told_what_was_expected() {
    let refused = |shown: Shown| shown.assert_refused(&["no MCP server", "`mcpServers`", "`context_servers`"]);
    refused(show_file("package.json", r#"{ "name": "notes", "version": "1.0.0" }"#, &[]));
    refused(show_file("list.json", "[1, 2]", &[]));
    refused(show_file("config.toml", "model = 'large'", &[]));
    show_file("config.toml", "[mcp_servers.a]\ncommand =\u{a0}'a'", &[]).assert_refused(&["no-break space"]);
    show_file("config.toml", "[mcp_servers.a]\ncommand = npx", &[])
        .assert_refused(&["not valid TOML", "config.toml:2"]);
}
