use std::path::Path;

use serde_json::{Value, json};

use super::load::{Place, plan};
use super::source::Source;
use super::*;
use crate::record::{Class, PackId};

const EVERY_KEY: &str = include_str!("../../tests/data/config-0.1.0.yaml");

fn read(name: &str, text: &str, place: Place) -> Plan {
    let source = Source::new(name, text);
    plan(&source, place, &Flags::default(), &[("FROM_ENV".to_owned(), "value-from-env".to_owned())].into()).unwrap()
}

fn every_key() -> Plan {
    read(FILE_NAME, &EVERY_KEY.replace("source: .", "source: /"), Place::Folder(Path::new("/project")))
}

#[test]
fn every_key_reaches_the_plan() {
    let server = every_key().servers.remove(0);
    let start = server.start.as_ref().unwrap();
    assert_eq!((server.line, server.rootless, server.timeout_probe.as_millis()), (Some(4), true, 2500));
    assert_eq!(start.env["KEY"].unfilled(), "value-from-env");
    assert_eq!(start.cwd.as_ref().unwrap().unfilled(), "{workspace}/src");
    assert_eq!(start.files[0].path.unfilled(), "{sandbox}/notes/a.txt");
    assert!(server.mentions(Placeholder::Dsn) && !server.mentions(Placeholder::SqlitePath));
    assert_eq!(server.packs.unwrap(), [PackId::Fs, PackId::Core]);
    assert!(server.tools.exclude.is_match("admin_x") && !server.tools.exclude.is_match("admin_xy"));
    assert_eq!(server.tools.overrides["fetch"].params[&Class::Url], ["target"]);
    assert_eq!(server.tools.overrides["fetch"].origin.0, "sealmark.yaml:18");
    assert_eq!(server.sql_tools[0].args["limit"], 5);
    assert_eq!(server.accept[0].until.unwrap().to_string(), "2030-01-31");
}

#[test]
fn a_probe_keeps_its_json_types_and_matches_placeholders_as_text() {
    let probe = every_key().servers.remove(0).probes.remove(0);
    let expected = json!({ "path": "x", "size": 1.5, "zip": "010", "quoted": "7", "list": [true, null, "x"] });
    assert_eq!(probe.args.fill(&|_| Some("x".to_owned())), expected);
    let expect = probe.check.unwrap().expect;
    assert!(expect.text_matches[0].is_match("{sandbox}/aa π {token} {canary_content}"));
    assert_eq!(
        [&expect.files_unchanged[0], &expect.files_created[0]].map(Template::unfilled),
        ["{sandbox}", "{sandbox}/a"]
    );
}

#[test]
fn a_bearer_token_is_a_secret_without_its_scheme_too() {
    assert_eq!(every_key().secrets.redact("typed-token value-from-env python"), "[redacted] [redacted] python");
}

#[test]
fn a_tilde_finds_a_script_but_never_a_real_folder() {
    let home = tempfile::tempdir().unwrap();
    std::fs::write(home.path().join("a.js"), "").unwrap();
    std::fs::create_dir(home.path().join("notes")).unwrap();
    let source = Source::new(FILE_NAME, "server: { command: node ~/a.js ~/notes }");
    let variables = [("HOME".to_owned(), home.path().display().to_string())].into();
    let mut plan = plan(&source, Place::Folder(home.path()), &Flags::default(), &variables).unwrap();
    let args: Vec<_> = plan.servers.remove(0).start.unwrap().args.iter().map(Template::unfilled).collect();
    assert_eq!(args, [home.path().join("a.js").to_str().unwrap(), "~/notes"]);
}

#[test]
fn an_editors_file_belongs_to_the_folder_above() {
    let text = r#"{ "servers": { "a": { "command": "app" } } }"#;
    let workspace = |file: &str| read(file, text, Place::File(Path::new(file))).workspace;
    assert_eq!(workspace("/project/.vscode/mcp.json"), Path::new("/project"));
    assert_eq!(workspace("/project/ci/mcp.json"), Path::new("/project/ci"));
}

#[test]
fn the_generated_schema_is_current_and_fits_the_keys() {
    let schema = schemars::schema_for!(keys::Root).to_value();
    crate::generated::assert_current("schemas/config.schema.json", &format!("{schema:#}\n"));
    let validator = jsonschema::validator_for(&schema).unwrap();
    let yaml = |text: &str| serde_yaml::from_str::<Value>(text).unwrap();
    validator.validate(&yaml(EVERY_KEY)).unwrap();
    for wrong in ["server: { comand: a }", "tool: {}", "servers: { a: { args: a } }"] {
        assert!(!validator.is_valid(&yaml(wrong)), "{wrong}");
    }
}
