//! Configs and command lines of release 0.1.0. The hashes are the ones that it printed, which baselines hold.

use serde_json::Value;

use super::{SECRET, show};
use crate::support::{assert_has, printed, project, sealmark, test_server};

const STANDARD: &str = "# STANDARD, hash 88528211cac3767d";

fn shown(config: &str) -> String {
    let folder = project(&[("sealmark.yaml", config)]);
    let variables = [("API_TOKEN", SECRET), ("FROM_ENV", "value-from-env")];
    let output = sealmark(folder.path()).args(["config", "show"]).envs(variables).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_config_that_its_init_wrote_opens_whole() {
    let written = include_str!("../../data/config-from-init-0.1.0.yaml");
    let shown = shown(written);
    let [written, read] = [written, &shown].map(|text| serde_yaml::from_str::<Value>(text).unwrap());
    assert_eq!(read, written);
    assert_eq!(shown.matches(STANDARD).count(), 2, "{shown}");
}

#[test]
fn its_keys_and_flags_give_the_same_hash() {
    assert_has(&shown(include_str!("../../data/config-0.1.0.yaml")), &["# CUSTOM, hash 9440fb54b059eeeb"]);
    for (flags, summary) in [
        ("--pack fs --no-sandbox --timeout-probe 3", "# CUSTOM, hash ca18e12430b833c7"),
        ("--pack db,sqlite,fs,git,net,exec,effects,http,custom,core", STANDARD),
        ("--explore=false", STANDARD),
    ] {
        assert_has(&show("server: { command: app }", &flags.split(' ').collect::<Vec<_>>()).out, &[summary]);
    }
}

#[test]
fn a_custom_check_keeps_an_id_that_exploration_has_taken_since() {
    let yaml =
        "server: { command: app }\nprobes: [{ tool: t, check: { id: sql-injection }, expect: { is_error: true } }]";
    assert_eq!(show(yaml, &[]).servers()["server"]["probes"][0]["check"]["id"], "sql-injection");
}

#[test]
fn its_command_lines_still_work() {
    let config = format!("server: {{ command: {}, args: [fs, sound, '{{sandbox}}'] }}", test_server().display());
    let folder = project(&[("ci.yaml", &config), ("tools.json", r#"{ "tools": [{ "name": "a" }] }"#)]);
    let servers = "-c ci.yaml --name notes --server notes --pack fs --shard 1/1 --timeout-probe 20";
    let scanning = "--active -j 2 --connect-timeout 90 --yes";
    let gate = "--profile standard --fail-under B --soft-fail";
    for line in [
        format!("run {servers} {scanning} {gate} --write-baseline old.json --format json --out new.json"),
        format!("doctor {servers} {scanning}"),
        format!("classify {servers} {scanning} --json"),
        "classify --catalog tools.json".to_owned(),
        format!("report new.json {gate} --baseline old.json --fail-on regressions,drift,any --out-dir out"),
        "report new.json --profile ci --fail-under none --format text,json,sarif,junit,markdown --out-dir out"
            .to_owned(),
        "diff old.json new.json --fail-on any --format md".to_owned(),
        "config show --start app --url http://127.0.0.1:1 --header A:b --bearer c --no-sandbox".to_owned(),
        "init --start app".to_owned(),
        "init --config ci.yaml --ci github --force".to_owned(),
        "explain protocol".to_owned(),
        "list-checks --pack fs --json".to_owned(),
        "completions bash".to_owned(),
    ] {
        printed(folder.path(), &line.split(' ').collect::<Vec<_>>(), 0);
    }
}

/// Other tests run these, with the database, the GitHub mock or the sandbox folder that they need.
#[test]
fn its_other_flags_are_still_known() {
    for line in [
        "run --jobs 1 --keep-sandbox --pg postgres://127.0.0.1/app",
        "demo --profile ci --fail-under A --soft-fail --baseline a --write-baseline b --fail-on any --format md --out c",
        "init --from app --probes --active --jobs 1 --connect-timeout 1 --keep-sandbox --pg dsn --yes",
        "publish --no-annotations --no-comment --no-upload-sarif --key a --comment-author b --timeout 1",
    ] {
        printed(project(&[]).path(), &line.split(' ').chain(["--help"]).collect::<Vec<_>>(), 0);
    }
    printed(project(&[]).path(), &["run", "--no-such-flag", "--help"], 2);
}
