//! `sealmark init --add`.

use std::fs;

use serde_json::json;

use super::servers;
use crate::support::{assert_has, printed, project};

#[test]
fn a_server_is_added_once_and_every_line_is_kept() {
    let mine =
        "# mine\r\nservers:\r\n    old: # first\r\n        command: old ${UNSET}\r\n\r\n# shared\r\npacks: fs\r\n";
    let folder = project(&[("sealmark.yaml", mine), ("mail/package.json", r#"{ "bin": "dist/mail.js" }"#)]);
    let read = || fs::read_to_string(folder.path().join("sealmark.yaml")).unwrap();
    assert_has(&printed(folder.path(), &["init", "--add", "--from", "./mail"], 0), &["mail is added"]);
    let written = read();
    let mut remaining = written.split_inclusive('\n');
    assert!(mine.split_inclusive('\n').all(|line| remaining.any(|kept| kept == line)), "{written}");
    assert_eq!(servers(folder.path())["mail"], json!({ "command": "node", "args": ["{workspace}/mail/dist/mail.js"] }));

    assert_has(&printed(folder.path(), &["init", "--add", "--from", "mail/package.json"], 0), &["there already"]);
    assert_eq!(read(), written);
}

#[test]
fn the_only_server_keeps_its_name_beside_a_new_one() {
    for (mine, name) in
        [("server:\n  name: old\n  command: old\npacks: fs\n", "old"), ("server: { command: old }", "server")]
    {
        let folder = project(&[("sealmark.yaml", mine)]);
        printed(folder.path(), &["init", "--add", "--from", "new"], 0);
        let servers = servers(folder.path());
        assert_eq!([&servers[name]["command"], &servers["new"]["command"]], ["old", "new"]);
    }
}

#[test]
fn a_server_that_cannot_be_sealed_opts_out_of_shared_exploration() {
    let remote = r#"{ "remote": { "url": "https://mcp.invalid/mcp" } }"#;
    let folder = project(&[("sealmark.yaml", "explore: true\nservers:\n  a: { command: a }"), (".mcp.json", remote)]);
    printed(folder.path(), &["init", "--add"], 0);
    assert_eq!(super::yaml(folder.path(), "sealmark.yaml")["servers"]["remote"]["explore"], false);
}

#[test]
fn a_config_on_one_line_is_left_alone() {
    let mine = "servers: { old: { command: old } }";
    let folder = project(&[("sealmark.yaml", mine)]);
    assert_has(&printed(folder.path(), &["init", "--add", "--from", "new"], 2), &["command: new"]);
    assert_eq!(fs::read_to_string(folder.path().join("sealmark.yaml")).unwrap(), mine);
}
