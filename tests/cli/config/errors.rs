//! Each mistake exits 2 with its line and a fix, and shows no secret.

use super::{SECRET, show, show_file};
use crate::support::{assert_has, printed, project};

#[test]
fn an_error_shows_the_line_and_what_was_meant() {
    let expected = "\
error: unknown key `comand`
 --> sealmark.yaml:3:5
  |
3 |     comand: node
  |     ^^^^^^
help: did you mean `command`?
";
    assert_eq!(show("servers:\n  a:\n    comand: node\n", &[]).err, expected);
}

#[test]
fn a_mistake_in_a_server_names_its_line_and_fix() {
    for (line, expected) in [
        ("args: a b", "expected a list"),
        ("args: ['{sandbx}']", "did you mean `{sandbox}`"),
        ("args: ['{token}']", "only under `probes`"),
        ("args: [{sandbox}/repo]", "in quotes"),
        ("args: [\"C:\\Users\"]", "single quotes"),
        ("env: [A=b]", "expected a map"),
        ("env: { A=b }", "NAME: value"),
        ("command: twice", "duplicate key `command`, first used on line 2"),
        ("rootless: maybe", "`true` or `false`"),
        ("url: localhost:8000", "not an HTTP address"),
        ("headers: { A: b }", "need a `url`"),
        ("source: missing", "no file or folder"),
        ("files: [{ path: ../x }]", "outside the sandbox"),
        ("files: [{ path: '{workspace}/x' }]", "outside the sandbox"),
        ("packs: [sqlit]", "did you mean `sqlite`"),
        ("timeout_probe_sec: 10s", "no unit"),
        ("timeout_probe_sec: 0", "out of range"),
        ("tools: { excludes: [a] }", "did you mean `exclude`"),
        ("tools: { include: [] }", "no tool to test"),
        ("tools: { exclude: ['a['] }", "not a name pattern"),
        ("tools: { overrides: { t: { class: paths } } }", "did you mean `path`"),
        ("checks: { nonsense: { enabled: false } }", "list-checks"),
        ("sandbox: { allow_connect: [localhost] }", "host:port"),
        ("explore: always", "`true`, `false` or a map"),
        ("explore: { program: adb }", "did you mean `programs`"),
        ("explore: { programs: /bin/adb }", "no folder"),
        ("explore: { allow_connect: localhost }", "host:port"),
        ("explore: { keep_secrets: '${KEY}' }", "names of credentials"),
        ("explore: { responses: [{ status: 200 }] }", "`url` is required"),
        ("explore: { responses: [{ url: '/books/{id}' }] }", "`*` stands for any text"),
        ("explore: { responses: [{ url: '*', status: 42 }] }", "200 to 599"),
        ("explore: { responses: [{ url: '*', method: POTS }] }", "did you mean `POST`"),
        ("accept: [{ check: protocol }]", "`reason` is required"),
        ("probes: [{ tool: t, args: { path: '{workspace}' } }]", "real folder"),
        ("probes: [{ tool: t, expect: { is_error: true } }]", "needs a `check`"),
        ("probes: [{ tool: t, check: { id: c }, expect: {} }]", "could never fail"),
        ("probes: [{ tool: t, check: { id: c }, expect: { listener: false } }]", "use `{listener}`"),
        ("probes: [{ tool: t, check: { id: c }, expect: { text: { matches: '(' } } }]", "unclosed group"),
    ] {
        show(&format!("server:\n  command: app\n  {line}\n"), &[]).assert_refused(&["sealmark.yaml:3:", expected]);
    }
}

#[test]
fn accept_knows_custom_checks_and_dates() {
    let yaml = |check: &str, until: &str| {
        format!(
            "server: {{ command: app }}\naccept: [{{ check: {check}, reason: by design, until: {until} }}]\n\
             probes: [{{ tool: t, check: {{ id: no-leak }}, expect: {{ text: {{ not_matches: '{{token}}' }} }} }}]"
        )
    };
    assert_eq!(show(&yaml("no-leak", "2030-01-31"), &[]).servers()["server"]["accept"][0]["until"], "2030-01-31");
    show(&yaml("no-lek", "2030-01-31"), &[]).assert_refused(&["did you mean `no-leak`"]);
    show(&yaml("no-leak", "01/02/2030"), &[]).assert_refused(&["YYYY-MM-DD"]);
}

#[test]
fn a_mistake_in_the_whole_file_is_named() {
    for (yaml, expected) in [
        ("", "no server"),
        ("servers: {}", "no server"),
        ("servers:\n  a:\n", "neither `command` nor `url`"),
        ("servers:\n  a: { command: x }\n  a: { command: y }", "duplicate key `a`"),
        ("servers:\n\ta: { command: x }", "not tabs"),
        ("```yaml\nserver:\n  command: x\n```", "code fence"),
        ("server:\n  command: x\n  env:\n    A:\u{a0}b", "no-break space"),
        ("server:\n  command: x\n  args: [‘a’]", "curly quotes"),
        ("command: node", "under `server:`"),
        ("active: true", "flag only"),
        ("schema_version: 2", "upgrade"),
        ("server: { command: x }\n---\nserver: { command: y }", "more than one YAML document"),
        ("server: { command: x }\nservers: { a: { command: y } }", "both"),
        ("server: { command: build && start }", "not run by a shell"),
    ] {
        show(yaml, &[]).assert_refused(&[expected]);
    }
    show_file("sealmark.yaml", b"server: { command: caf\xe9 }", &[]).assert_refused(&["save it as UTF-8"]);
}

#[test]
fn a_mistake_in_a_clients_file_is_named() {
    for (json, expected) in [
        (r#"{ "mcpServers": {} }"#, "no server"),
        (r#"{ "mcpServers": { "a": { "command": "x", "disabled": true } } }"#, "enable one"),
        (r#"{ "servers": { "a": { "command": "x" }, "a": { "command": "y" } } }"#, "duplicate key `a`"),
        (r#"{ "servers": { "a": { "command": "x" "args": [] } } }"#, "not valid JSON"),
        (r#"{ "servers": { "a": { "command": "x", "args": ["${input:db-url}"] } } }"#, "SEALMARK_INPUT_DB_URL"),
    ] {
        show_file("mcp.json", json, &[]).assert_refused(&[expected]);
    }
}

#[test]
fn a_slip_in_a_block_of_text_is_shown_on_its_own_line() {
    let yaml =
        "server:\n  command: app\n  files:\n    - path: a\n      content: |\n        {\"a\": 1}\n        é {sandbx}\n";
    show(yaml, &[]).assert_refused(&["sealmark.yaml:7:11"]);
}

#[test]
fn the_line_of_an_error_shows_no_secret() {
    // `show` fails if the secret is printed.
    for line in
        ["headers: Bearer $", "env: { ANY: $, oops: [] }", "env: { ANY: '$ }", "args: [$, '{sandbx}']", "token:$: a"]
    {
        show(&format!("server:\n  command: app\n  {}\n", line.replace('$', SECRET)), &[]).assert_refused(&["-->"]);
    }
}

#[test]
fn a_mistake_in_the_flags_of_a_run_is_named() {
    let two = "servers: { a: { command: app }, b: { command: app } }";
    let folder = project(&[("sealmark.yaml", two), ("tools.json", r#"{ "tools": [] }"#), ("other.json", "{}")]);
    for (flags, expected) in [
        ("--check fs-read-escpe", "did you mean `fs-read-escape`"),
        ("--tool a --write-baseline new.json", "cannot be used with"),
        ("--timeout-server 0", "above 0"),
        ("--catalog other.json", "expected a tools/list result"),
        ("--catalog tools.json --explore", "starts none"),
        ("--catalog tools.json --config sealmark.yaml", "--server NAME"),
    ] {
        let args: Vec<_> = std::iter::once("run").chain(flags.split(' ')).collect();
        assert_has(&printed(folder.path(), &args, 2), &[expected]);
    }
}
