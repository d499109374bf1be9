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

fn servers(yaml: &str, flags: &Flags) -> Vec<ServerPlan> {
    let variables = [("KEPT_URL", "redis://:kept@db.invalid"), ("MY_TOKEN", "from-env"), ("REGION", "north")];
    let variables = variables.map(|(name, value)| (name.to_owned(), value.to_owned())).into();
    plan(&Source::new(FILE_NAME, yaml), Place::Folder(Path::new("/project")), flags, &variables).unwrap().servers
}

#[test]
fn exploration_is_merged_and_the_flag_wins() {
    let yaml = "
explore: { programs: adb, responses: [{ url: /books/* }] }
servers:
  shared: { command: app }
  off: { command: app, explore: false }
  own:
    command: app
    explore: { programs: kubectl, responses: [{ method: post, url: 'api.test/*', status: 201, body: [] }] }";
    let explored = |explore| servers(yaml, &Flags { explore, ..Flags::default() }).into_iter().map(|it| it.explore);
    let programs = |explore| explored(explore).map(|it| it.map(|it| it.programs.join(" "))).collect::<Vec<_>>();
    let some = |names: &str| Some(names.to_owned());
    assert_eq!(programs(None), [some("adb"), None, some("adb kubectl")]);
    assert_eq!(programs(Some(true))[1], some("adb"));
    assert_eq!(programs(Some(false)), [None, None, None]);

    let responses = explored(None).next_back().flatten().unwrap().responses;
    let [own, shared] = responses.as_slice() else { panic!("{responses:?}") };
    assert_eq!((own.method.as_deref(), own.status, &own.body), (Some("POST"), 201, &json!([])));
    assert_eq!((shared.method.as_deref(), shared.status, &shared.body), (None, 200, &json!({})));
    assert!(own.url.is_match("https://api.test/a/b?c=d") && !own.url.is_match("https://other.test/a"));
    assert!(shared.url.is_match("http://any.test/books/1") && !shared.url.is_match("http://any.test/films/1"));
}

#[test]
fn every_credential_that_a_server_is_given_is_known() {
    let yaml = r#"
server:
  command: app
  args: [--api-key, a, --token=b, "${MY_TOKEN}", "${REGION}", --key, "{sandbox}/key", "postgres://me:c@db.invalid"]
  env: { SECRET: d, TOKEN_FILE: token, USE_TOKEN: true, PGPASSWORD: "{password}", DSN: "{dsn}" }
  files: [{ path: app.json, content: '{ "apiKey": "e" }' }]
  url: http://127.0.0.1:{free_port}/mcp?access_token=f
  headers: { Authorization: Bearer g, X-Team: blue }
  sandbox: { keep_env: [KEPT_*, REGION] }"#;
    let credentials = servers(yaml, &Flags::default()).remove(0).credentials;
    let found: Vec<_> = credentials.iter().map(|it| format!("{} {}", it.name, it.value)).collect();
    assert_eq!(
        found.join(", "),
        "SECRET d, --api-key a, --token b, MY_TOKEN from-env, password c, apiKey e, KEPT_URL kept, access_token f, \
         Authorization g"
    );
}

#[test]
fn a_variable_in_an_expectation_is_matched_as_text() {
    let yaml = r"
server: { command: app }
probes: [{ tool: t, check: { id: c }, expect: { text: { matches: '^${KEPT_URL} ${NO:-a+} $${REGION} \${2}$' } } }]";
    let check = servers(yaml, &Flags::default()).remove(0).probes.remove(0).check.unwrap();
    assert!(check.expect.text_matches[0].is_match("redis://:kept@db.invalid a+ ${REGION} $$"));
    assert!(!check.expect.text_matches[0].is_match("redis://:kept@dbxinvalid a+ ${REGION} $$"));
}

#[test]
fn a_saved_listing_takes_the_place_of_the_server() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, r#"{ "result": { "tools": [{ "name": "a" }] } }"#).unwrap();
    let flags = Flags { catalog: Some(file.path().to_owned()), ..Flags::default() };
    let server = servers("server: { command: '${UNSET}', explore: true, tools: { exclude: b } }", &flags).remove(0);
    assert_eq!(server.saved_listing.unwrap(), [json!({ "name": "a" })]);
    assert!(server.start.is_none() && server.explore.is_none() && server.tools.exclude.is_match("b"));
}

#[test]
fn a_rerun_names_the_server_and_no_credential() {
    let rerun = |yaml: &str, flags: Flags| servers(yaml, &flags).pop().unwrap().rerun;
    let flags = Flags { config: Some("ci.yaml".into()), explore: Some(false), ..Flags::default() };
    let two = "servers: { a: { command: app }, b: { command: app } }";
    assert_eq!(rerun(two, flags), ["--config", "ci.yaml", "--server", "b", "--explore=false"]);
    let flags = Flags { start: Some("KEY=abc app --token de ${MY_TOKEN}".to_owned()), ..Flags::default() };
    assert_eq!(rerun("", flags), ["--start", "KEY=[redacted] app --token [redacted] ${MY_TOKEN}"]);
}

#[test]
fn a_narrowed_run_is_custom() {
    let tools = vec!["b".to_owned(), "a".to_owned()];
    let flags = Flags { tools, checks: vec!["protocol".to_owned()], ..Flags::default() };
    let server = servers("server: { command: app }", &flags).remove(0);
    assert_eq!(server.only_tools, ["b", "a"]);
    assert_eq!(server.summary.standard_diff, ["--check: [protocol]", "--tool: [a, b]"]);
}
