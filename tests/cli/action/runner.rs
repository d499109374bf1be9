//! Runs a user's workflow under `act`, on this machine and offline, with GitHub played by the mock.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde_json::{Value, json};

use crate::publish::mock::{GitHub, REPOSITORY, TOKEN};
use crate::publish::{HEAD, PULL};

pub(super) const PROJECT: &str = env!("CARGO_MANIFEST_DIR");
pub(super) const SEALMARK: &str = env!("CARGO_BIN_EXE_sealmark");
pub(super) const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Stands for `actions/cache`, which act would have to download.
const CACHE: [(&str, &str); 2] = [
    ("restore", r#"if cp "$ENTRY" "$FILE"; then echo cache-hit=true >>"$GITHUB_OUTPUT"; fi"#),
    ("save", r#"mkdir -p "${ENTRY%/*}" && cp "$FILE" "$ENTRY""#),
];

/// Holds `repository/`, the user's, and `action/`, which stands for `sealmark/action@v0`.
pub(super) struct Runner {
    pub(super) github: GitHub,
    pub(super) event: (&'static str, Value),
    folder: tempfile::TempDir,
}

pub(super) struct Run {
    pub(super) passed: bool,
    pub(super) log: String,
}

impl Runner {
    pub(super) fn new() -> Self {
        let event = json!({ "pull_request": { "number": PULL, "head": { "sha": HEAD } }, "number": PULL });
        let folder = tempfile::Builder::new().prefix("sealmark-act-").tempdir().unwrap();
        let runner = Self { github: GitHub::start(), event: ("pull_request", event), folder };
        // Only what the action reads: act would copy `target/` too.
        let scripts = fs::read_dir(Path::new(PROJECT).join("action")).unwrap();
        let scripts = scripts.map(|script| format!("action/{}", script.unwrap().file_name().display()));
        for name in scripts.chain(["action.yml", "Cargo.toml"].map(String::from)) {
            runner.write(&format!("action/{name}"), &fs::read_to_string(Path::new(PROJECT).join(&name)).unwrap());
        }
        for (part, script) in CACHE {
            let step = json!({ "id": "only", "shell": "bash", "run": script, "env": {
                "ENTRY": format!("{}/${{{{ inputs.key }}}}", runner.path("cache entries").display()),
                "FILE": "${{ inputs.path }}",
            } });
            let action = json!({
                "name": part, "description": part, "inputs": { "path": {}, "key": {} },
                "outputs": { "cache-hit": { "value": "${{ steps.only.outputs.cache-hit }}" } },
                "runs": { "using": "composite", "steps": [step] },
            });
            runner.write(&format!("cache action/{part}/action.yml"), &serde_yaml::to_string(&action).unwrap());
        }
        runner
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub(super) fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    /// Writes a script that runs `first` and then becomes the program under test.
    pub(super) fn write_wrapper(&self, name: &str, first: &str) {
        self.write(name, &format!("#!/bin/sh\n{first}\nexec '{SEALMARK}' \"$@\"\n"));
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// Serves a release, packed as the release workflow packs it. Its program says when it is used.
    pub(super) fn serve_release(&self, saying: &str) {
        self.write_wrapper("build/sealmark", &format!("echo '{saying}' >&2"));
        let system = if cfg!(target_os = "macos") { "apple-darwin" } else { "unknown-linux-gnu" };
        let target = format!("{}-{system}", std::env::consts::ARCH);
        self.tool("", "bash", &["action/action/package.sh", "build/sealmark", &target, "dist"]);
        for file in fs::read_dir(self.path("dist")).unwrap().map(Result::unwrap) {
            let route = format!("/releases/v{VERSION}/{}", file.file_name().display());
            self.github.state().downloads.insert(route, fs::read(file.path()).unwrap());
        }
    }

    /// Makes the action's checkout that of the release being served, as the release workflow does.
    pub(super) fn tag_release(&self) {
        self.commit("action");
        self.tool("action", "bash", &["action/tag.sh", "../dist"]);
    }

    /// Runs a job that checks the repository out and then takes these steps.
    pub(super) fn run_steps(&self, steps: Value) -> Run {
        self.run_job(json!({ "steps": steps }))
    }

    pub(super) fn run_job(&self, mut job: Value) -> Run {
        job["runs-on"] = "ubuntu-latest".into();
        job["steps"].as_array_mut().unwrap().insert(0, json!({ "uses": "actions/checkout@v6" }));
        let workflow = json!({ "name": "Sealmark", "on": self.event.0, "jobs": { "scan": job } });
        self.run(&serde_yaml::to_string(&workflow).unwrap())
    }

    pub(super) fn run(&self, workflow: &str) -> Run {
        self.write("repository/.github/workflows/sealmark.yml", workflow);
        self.write("event.json", &self.event.1.to_string());
        self.commit("repository");

        let mut act = assert_cmd::Command::new("act");
        act.current_dir(self.path("repository")).timeout(Duration::from_secs(600));
        // What the CI that runs this test knows about its own job must not reach the one under test.
        act.env_clear().envs(std::env::vars().filter(|(name, _)| is_for_tools(name)));
        act.env("ACT_DISABLE_VERSION_CHECK", "1").env("NO_COLOR", "1");
        act.env("XDG_CACHE_HOME", self.path("cache")).env("XDG_CONFIG_HOME", self.path("config"));
        act.args([self.event.0, "-e", "../event.json", "-P", "ubuntu-latest=-self-hosted"]);
        act.args(["--container-daemon-socket", "-", "--no-cache-server", "-s", &format!("GITHUB_TOKEN={TOKEN}")]);
        act.args(["--local-repository", &format!("sealmark/action@v0={}", self.path("action").display())]);
        act.args(["--local-repository", &format!("actions/cache@v5={}", self.path("cache action").display())]);
        for (name, value) in [
            ("GITHUB_REPOSITORY", REPOSITORY.to_owned()),
            ("GITHUB_API_URL", self.github.api_url()),
            ("GITHUB_SERVER_URL", self.github.url()),
            ("SEALMARK_RELEASES_URL", self.github.url() + "/releases"),
        ] {
            act.args(["--env", &format!("{name}={value}")]);
        }
        let output = act.output().expect("act is on PATH");
        let log = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        Run { passed: output.status.success(), log }
    }

    fn commit(&self, folder: &str) {
        self.tool(folder, "git", &["init", "--quiet", "--initial-branch=main"]);
        self.tool(folder, "git", &["add", "--all"]);
        let identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"];
        self.tool(folder, "git", &[&identity[..], &["commit", "--quiet", "--allow-empty", "-m", "Change"]].concat());
    }

    fn tool(&self, folder: &str, program: &str, args: &[&str]) {
        let output = Command::new(program).args(args).current_dir(self.path(folder)).output().unwrap();
        assert!(output.status.success(), "{program} {args:?}: {output:?}");
    }
}

impl Run {
    #[track_caller]
    pub(super) fn ended(&self, passed: bool, saying: &[&str]) {
        assert_eq!(self.passed, passed, "{}", self.log);
        crate::support::assert_has(&self.log, saying);
    }
}

fn is_for_tools(name: &str) -> bool {
    ["PATH", "HOME", "TMPDIR", "CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN"].contains(&name)
}
