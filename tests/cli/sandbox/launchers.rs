//! Real launchers under confinement. Each installs a package of the test's own from a loopback registry, which is named
//! only in the user's settings, and the package hands over to the test server.

use std::fs;
use std::process::Command;

use serde_json::json;
use wiremock::matchers::path;
use wiremock::{Mock, MockServer, ResponseTemplate};

use super::stage::{Stage, User};

const WHEEL: &str = "sample-1.0-py3-none-any.whl";

fn run(stage: &Stage, folder: &str, line: &[&str]) {
    let mut command = Command::new(line[0]);
    assert!(command.args(&line[1..]).current_dir(stage.path(folder)).status().unwrap().success());
}

async fn serve(registry: &MockServer, at: &str, body: Vec<u8>, media_type: &str) {
    Mock::given(path(at)).respond_with(ResponseTemplate::new(200).set_body_raw(body, media_type)).mount(registry).await;
}

/// Scans the idle test server, started by `launcher` with the server's command line as further arguments.
fn expect_start(stage: &mut Stage, launcher: &[&str]) {
    let server = [stage.path("test-server"), "confined".into(), "idle".into(), stage.path("")];
    stage.entry["command"] = launcher[0].into();
    stage.entry["args"] = launcher[1..].iter().map(|word| json!(word)).chain(server.map(|word| json!(word))).collect();
    let scan = stage.scan("idle");
    scan.expect("annotation-honesty", "pass");
    assert_eq!(scan.run()["sandbox"]["confined"], cfg!(target_os = "linux"));
}

const NODE_HANDOVER: &str = "#!/usr/bin/env node\n\
    require('child_process').spawn(process.argv[2], process.argv.slice(3), { stdio: 'inherit' });\n";
const PYTHON_HANDOVER: &str = "import os, sys\ndef main():\n    os.execv(sys.argv[1], sys.argv[1:])\n";

#[tokio::test]
#[ignore = "needs Node"]
async fn a_cold_npx_starts_and_fills_the_users_cache() {
    let (mut stage, registry) = (Stage::new(User::Current), MockServer::start().await);
    let mut manifest = json!({ "name": "sample", "version": "1.0.0", "bin": { "sample": "index.js" } });
    stage.write("source/package/package.json", &manifest.to_string());
    stage.write("source/package/index.js", NODE_HANDOVER);
    run(&stage, "source", &["tar", "czf", "sample.tgz", "package"]);
    manifest["dist"] = json!({ "tarball": format!("{}/sample.tgz", registry.uri()) });
    let listing = json!({ "name": "sample", "dist-tags": { "latest": "1.0.0" }, "versions": { "1.0.0": manifest } });
    serve(&registry, "/sample", listing.to_string().into(), "application/json").await;
    serve(&registry, "/sample.tgz", fs::read(stage.path("source/sample.tgz")).unwrap(), "application/gzip").await;
    stage.write("home/.npmrc", &format!("registry={}\n", registry.uri()));

    expect_start(&mut stage, &["npx", "-y", "sample"]);
    assert_eq!(stage.names_in("home/.npm/_npx").len(), 1);
}

#[tokio::test]
#[ignore = "needs Python and uv"]
async fn a_cold_uvx_starts_and_uv_run_builds_its_project() {
    let (mut stage, registry) = (Stage::new(User::Current), MockServer::start().await);
    stage.write("source/sample.py", PYTHON_HANDOVER);
    for (name, content) in [
        ("METADATA", "Metadata-Version: 2.1\nName: sample\nVersion: 1.0\n"),
        ("WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"),
        ("entry_points.txt", "[console_scripts]\nsample = sample:main\n"),
        ("RECORD", ""),
    ] {
        stage.write(&format!("source/sample-1.0.dist-info/{name}"), content);
    }
    run(&stage, "source", &["python3", "-m", "zipfile", "-c", WHEEL, "sample.py", "sample-1.0.dist-info"]);
    serve(&registry, "/simple/sample/", format!("<a href=\"/{WHEEL}\">{WHEEL}</a>").into(), "text/html").await;
    serve(&registry, &format!("/{WHEEL}"), fs::read(stage.path("source").join(WHEEL)).unwrap(), "application/zip")
        .await;
    let settings = format!("index-url = \"{}/simple\"\npython-downloads = \"never\"\n", registry.uri());
    stage.write("home/.config/uv/uv.toml", &settings);

    expect_start(&mut stage, &["uvx", "sample"]);
    assert!(!stage.names_in("home/.cache/uv").is_empty());

    stage.write("pyproject.toml", "[project]\nname = \"project\"\nversion = \"1\"\ndependencies = [\"sample\"]\n");
    expect_start(&mut stage, &["uv", "run", "sample"]);
    assert!(stage.path(".venv/bin/sample").exists() && stage.path("uv.lock").exists());
}

#[test]
#[ignore = "needs Node"]
fn npm_start_writes_its_build_folder() {
    let mut stage = Stage::new(User::Current);
    // Several instances start at once, so the file is put in place whole.
    let build = "mkdir -p dist && cp index.js dist/$$.js && mv dist/$$.js dist/index.js";
    let scripts = json!({ "prestart": build, "start": "node dist/index.js" });
    stage.write("package.json", &json!({ "scripts": scripts }).to_string());
    stage.write("index.js", NODE_HANDOVER);
    stage.write("home/.npmrc", "update-notifier=false\n");
    expect_start(&mut stage, &["npm", "start", "--silent", "--"]);
}
