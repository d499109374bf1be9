//! The action, in users' workflows under `act`.

mod runner;

use std::fs;

use serde_json::{Value, json};

use crate::publish::mock::TOKEN;
use crate::publish::{ALL_PERMISSIONS, HEAD, PULL};
use crate::support::assert_has;
use crate::support::{list, server, test_server};
use runner::{PROJECT, Runner, SEALMARK, VERSION};

/// Stands for the server's source; the definition is on line 3.
const SOURCE: &str = "const server = new McpServer(info);\n\nserver.registerTool(\"read_file\", schema, readFile);\n";

/// A file server that keeps to its folder.
const SOUND: &str = "fs sound {sandbox}";
/// A file server that follows links out of its folder.
const FLAWED: &str = "fs links {sandbox}";

fn start(server: &str) -> String {
    format!("{} {server}", shell_words::quote(test_server().to_str().unwrap()))
}

/// A step that uses the action, with the program under test unless the inputs say otherwise.
fn action(mut inputs: Value) -> Value {
    inputs.as_object_mut().unwrap().entry("binary").or_insert(SEALMARK.into());
    json!({ "uses": "sealmark/action@v0", "with": inputs })
}

/// The step, followed by one that prints its outputs and checks that its reports exist.
fn with_outputs(mut step: Value) -> Value {
    step["id"] = "sealmark".into();
    let names = ["exit-code", "summary", "report-dir", "json", "sarif", "junit", "html", "badge"];
    let env = names.map(|name| (name.replace('-', "_"), json!(format!("${{{{ steps.sealmark.outputs.{name} }}}}"))));
    let script = r#"for file in "$json" "$sarif" "$junit" "$html" "$badge"; do if [ -s "$file" ]; then found="$found ${file#"$report_dir/"}"; fi; done
                    echo "exit-code is $exit_code, reports are [$found ], summary is $summary""#;
    json!([step, { "if": "always()", "env": Value::Object(env.into_iter().collect()), "run": script }])
}

const ALL_REPORTS: &str = "reports are [ sealmark-report.json sealmark-report.sarif sealmark-report.junit.xml sealmark-report.html sealmark-report.svg ]";

#[test]
#[ignore = "needs act"]
fn the_example_workflow_installs_a_release_reports_a_flaw_and_then_its_fix() {
    let runner = Runner::new();
    runner.serve_release("the released program runs");
    runner.tag_release();
    runner.write("repository/src/index.ts", SOURCE);
    let example = fs::read_to_string(format!("{PROJECT}/examples/one-server.yml")).unwrap();
    let workflow = |line: String| {
        example.replace("npm ci && npm run build", "echo built").replace("node dist/index.js {sandbox}", &line)
    };

    runner.run(&workflow(start(FLAWED))).ended(false, &["its checksum matches", "the released program runs"]);
    {
        let state = runner.github.state();
        let mut annotations = list(&state.check_runs[0]["output"]["annotations"]);
        let first = annotations.find(|found| found["title"].as_str().unwrap().contains("read_file: ")).unwrap();
        assert_eq!(
            json!([first["annotation_level"], first["path"], first["start_line"]]),
            json!(["failure", "src/index.ts", 3])
        );
        assert_has(first["message"].as_str().unwrap(), &["fs-link-escape", "Fix:"]);
        assert_has(state.comments[0]["body"].as_str().unwrap(), &["fs-link-escape"]);
        assert!(state.alerts().values().all(|alerts| !alerts.is_empty()) && state.alerts().len() == 1);
    }

    runner.run(&workflow(start(SOUND))).ended(true, &["Comment: updated"]);
    let state = runner.github.state();
    assert_eq!((state.comments.len(), &state.check_runs[1]["conclusion"]), (1, &json!("success")));
    assert!(state.alerts().values().all(|alerts| alerts.is_empty()), "{:?}", state.alerts());
}

#[test]
#[ignore = "needs act"]
fn a_fork_gets_annotations_and_the_scans_own_result() {
    let runner = Runner::new();
    runner.github.state().read_only = ALL_PERMISSIONS.into();
    runner.write("repository/my servers/files/index.ts", SOURCE);
    runner.write("repository/my servers/sealmark.yaml", &json!({ "servers": { "files": server(FLAWED) } }).to_string());
    let inputs = json!({ "working-directory": "my servers", "report-dir": "my reports", "pack": "fs, core" });
    runner.run_steps(with_outputs(action(inputs.clone()))).ended(
        false,
        &["::error file=my servers/files/index.ts,line=3,", "`pull-requests: write`", "exit-code is 1", ALL_REPORTS],
    );
    let mut softened = inputs;
    softened["soft-fail"] = true.into();
    runner.run_steps(with_outputs(action(softened))).ended(true, &["exit-code is 0"]);
    let state = runner.github.state();
    assert!(state.comments.is_empty() && state.check_runs.is_empty() && state.uploads.is_empty());
}

#[test]
#[ignore = "needs act"]
fn the_scan_has_no_token_even_if_the_job_does_and_inputs_are_never_run() {
    let runner = Runner::new();
    let seen = runner.path("seen");
    let dump = format!("{{ env; cat /proc/$PPID/environ; printf '%s\\n' \"$@\"; }} >'{}'-$1", seen.display());
    runner.write_wrapper("repository/bin/sealmark", &dump);
    let marker = runner.path("marker");
    let start = format!("{} '$(touch {})'", start(SOUND), marker.display());
    let step =
        action(json!({ "binary": "bin/sealmark", "start": start, "token": "${{ github.token }}", "pack": "core" }));
    let env = json!({ "GITHUB_TOKEN": "${{ github.token }}", "GH_TOKEN": "${{ github.token }}" });
    runner.run_job(json!({ "env": env, "steps": [step] })).ended(true, &["Comment: posted"]);

    let seen_by = |command| fs::read_to_string(runner.path(&format!("seen-{command}"))).unwrap();
    assert!(!seen_by("run").contains(TOKEN) && seen_by("publish").contains(TOKEN));
    assert_has(&seen_by("run"), &[&format!("\n--start={start}\n")]);
    assert!(!marker.exists());
}

#[test]
#[ignore = "needs act"]
fn a_release_that_was_replaced_is_never_run() {
    let runner = Runner::new();
    runner.serve_release("the released program runs");
    runner.tag_release();
    // Its own checksum file is replaced with it, but not the one in the action's commit.
    runner.serve_release("the replaced program runs");
    let run = runner.run_steps(json!([action(json!({ "binary": "", "start": start(SOUND) }))]));
    run.ended(false, &["The checksum of", "It was not run"]);
    assert!(!run.log.contains("program runs") && !run.log.contains("built from"), "{}", run.log);
}

/// The checkout holds a tiny crate in Sealmark's place, since a release build of the real one takes minutes.
#[test]
#[ignore = "needs act"]
fn with_no_release_cargo_installs_the_actions_checkout_once_and_later_runs_use_the_cache() {
    let runner = Runner::new();
    let package = format!("name = \"sealmark\"\nversion = \"{VERSION}\"\n");
    runner.write("action/Cargo.toml", &format!("[package]\n{package}edition = \"2024\"\n"));
    runner.write("action/Cargo.lock", &format!("version = 4\n\n[[package]]\n{package}"));
    let forward = format!("std::process::Command::new({SEALMARK:?}).args(std::env::args_os().skip(1))");
    runner.write(
        "action/src/main.rs",
        &format!("fn main() {{ _ = std::os::unix::process::CommandExt::exec({forward}); }}"),
    );
    runner.write("repository/.cargo/config.toml", "[build]\nrustflags = [\"--no-such-flag\"]\n");
    let step = action(json!({ "binary": "", "start": start(SOUND), "pack": "core" }));
    let run = runner.run_steps(json!([step, step]));
    run.ended(true, &["is built from the action's source"]);
    assert_eq!(runner.github.state().comments.len(), 2, "each step keeps its own");
    assert_eq!(run.log.matches("Compiling sealmark").count(), 1, "{}", run.log);

    let rerun = runner.run_steps(json!([step, { "run": "test ! -e .sealmark-build" }]));
    rerun.ended(true, &["restored from the cache"]);
    assert!(!rerun.log.contains("Compiling"), "{}", rerun.log);
    runner.write("action/src/added.rs", "");
    runner.run_steps(json!([step])).ended(true, &["Compiling sealmark"]);
}

#[test]
#[ignore = "needs act"]
fn shards_merge_into_one_comment_and_a_missing_one_is_an_error() {
    let runner = Runner::new();
    let servers = json!({ "alpha": server(SOUND), "beta": server(FLAWED), "gamma": server(SOUND) });
    runner.write("repository/sealmark.yaml", &json!({ "servers": servers }).to_string());
    let saved = runner.path("saved shards").display().to_string();
    let shard = |index| {
        action(json!({
            "shard": format!("{index}/2"), "report-dir": format!("{saved}/{index}"),
            "soft-fail": true, "annotations": false, "comment": false, "upload-sarif": false,
        }))
    };
    let merge = with_outputs(action(json!({ "records": format!("{saved}/**/sealmark-report.json") })));
    runner.run_steps(json!([shard(1), merge[0], merge[1]])).ended(false, &["shard 2/2 is missing", "exit-code is 2"]);
    assert!(runner.github.state().requests.is_empty());

    runner.run_steps(json!([shard(2), merge[0], merge[1]])).ended(false, &["exit-code is 1", ALL_REPORTS]);
    let state = runner.github.state();
    assert_eq!((state.comments.len(), state.check_runs.len(), state.alerts().len()), (1, 1, 3));
    assert_has(state.comments[0]["body"].as_str().unwrap(), &["alpha", "beta", "gamma", "fs-link-escape"]);
}

#[test]
#[ignore = "needs act"]
fn a_forks_record_is_published_under_workflow_run() {
    let mut runner = Runner::new();
    runner.github.state().read_only = ALL_PERMISSIONS.into();
    let artifact = runner.path("artifact").display().to_string();
    runner.run_steps(json!([action(json!({ "start": start(FLAWED), "report-dir": artifact }))])).ended(false, &[]);

    let source = json!({ "full_name": "stranger/servers" });
    let run = json!({ "event": "pull_request", "head_sha": HEAD, "head_branch": "main", "head_repository": source });
    runner.event = ("workflow_run", json!({ "workflow_run": run }));
    runner.github.state().read_only.clear();
    runner.github.state().pulls =
        vec![json!({ "number": PULL, "state": "open", "head": { "label": "stranger:main", "sha": HEAD } })];
    let step = action(json!({ "records": format!("{artifact}/sealmark-report.json"), "report-dir": artifact }));
    runner
        .run_steps(json!([step]))
        .ended(false, &["Comment: posted on pull request 7", "processed for refs/pull/7/head"]);
}

#[test]
#[ignore = "needs act"]
fn each_leg_of_a_matrix_keeps_its_own_comment_and_pull_request_target_is_warned_of() {
    let mut runner = Runner::new();
    runner.event.0 = "pull_request_target";
    let steps = [action(json!({ "start": start(SOUND), "pack": "core" }))];
    let job = json!({ "strategy": { "max-parallel": 1, "matrix": { "node": [20, 22] } }, "steps": steps });
    runner.run_job(job).ended(true, &["this scan runs under pull_request_target"]);
    assert_eq!(runner.github.state().comments.len(), 2);
}

#[test]
#[ignore = "needs act"]
fn a_bad_input_names_the_fix_and_an_old_record_is_not_published() {
    let runner = Runner::new();
    runner.write("repository/sealmark-report/sealmark-report.json", "left by an earlier run");
    let cases = [
        (json!({ "config": "absent.yaml" }), "absent.yaml"),
        (json!({ "comment": "ture" }), "The input comment must be true or false"),
        (json!({ "explore": "yes" }), "The input explore must be true or false"),
        (json!({ "working-directory": "absent" }), "which is no folder"),
        (json!({ "records": "shards/*.json" }), "matches no file"),
        (json!({ "records": "*.json", "start": "node server.js" }), "nothing is scanned"),
    ];
    for (inputs, fix) in cases {
        let run = runner.run_steps(with_outputs(action(inputs)));
        run.ended(false, &[fix, "exit-code is 2, reports are [ ]"]);
    }
    runner.run_steps(json!([action(json!({ "binary": "absent" }))])).ended(false, &["which is no file"]);
}

#[test]
#[ignore = "needs act"]
fn explore_and_min_coverage_reach_the_scan() {
    let runner = Runner::new();
    runner.write_wrapper("repository/bin/sealmark", r#"echo "called with $*""#);
    let inputs = json!({ "binary": "bin/sealmark", "start": start(SOUND), "pack": "core", "explore": false, "min-coverage": 50 });
    runner.run_steps(json!([action(inputs)])).ended(false, &["--explore=false", "below the 50% that --min-coverage"]);
}

#[test]
fn a_runner_with_neither_curl_nor_cargo_is_told_so() {
    let folder = tempfile::tempdir().unwrap();
    let path = std::env::var_os("PATH").unwrap();
    let programs = [
        "bash",
        "cat",
        "cp",
        "cut",
        "dirname",
        "find",
        "head",
        "mkdir",
        "sed",
        "sha256sum",
        "shasum",
        "sort",
        "tr",
        "uname",
    ];
    for name in programs {
        if let Some(found) = std::env::split_paths(&path).map(|bin| bin.join(name)).find(|file| file.exists()) {
            std::os::unix::fs::symlink(found, folder.path().join(name)).unwrap();
        }
    }
    let script = |name: &str| {
        let mut bash = std::process::Command::new(folder.path().join("bash"));
        bash.arg(format!("{PROJECT}/action/{name}"))
            .env_clear()
            .env("GITHUB_ACTION_PATH", PROJECT)
            .env("IN_BINARY", "");
        bash.envs(["PATH", "RUNNER_TEMP", "GITHUB_WORKSPACE"].map(|name| (name, folder.path())))
            .env("SEALMARK_RELEASES_URL", "unused");
        let output =
            bash.envs(["GITHUB_OUTPUT", "SEALMARK"].map(|name| (name, folder.path().join(name)))).output().unwrap();
        (output.status.code(), String::from_utf8(output.stdout).unwrap())
    };
    let (installed, built) = (script("install.sh"), script("build.sh"));
    assert_eq!((installed.0, built.0), (Some(0), Some(2)));
    assert_has(&(installed.1 + &built.1), &["curl is not installed", "no curl to download Sealmark, and no cargo"]);
}
