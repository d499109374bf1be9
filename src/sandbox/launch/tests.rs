//! Orders made from command lines as people type them.

use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;

use super::*;

/// A user's home, a workspace and a PATH with stand-ins for the launchers.
struct Machine {
    _folder: tempfile::TempDir,
    top: PathBuf,
    outer: Environment,
    sandbox: Sandbox,
}

impl Machine {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        let mut outer = Environment::default();
        outer.set("HOME", top.join("home"));
        outer.set("PATH", top.join("bin"));
        let machine = Self { _folder: folder, top, outer, sandbox: Sandbox::create(false).unwrap() };
        for name in ["node", "npx", "npm", "uv", "uvx", "python3", "cargo", "docker", "sh"] {
            machine.file(&format!("bin/{name}"), "");
        }
        for name in ["work/dist/index.js", "work/node_modules/.bin/tsx", "home/.pyenv/version"] {
            machine.file(name, "");
        }
        machine
    }

    fn file(&self, name: &str, content: &str) {
        let path = self.top.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    fn launch(&self, line: &str) -> Launch {
        let mut args = shell_words::split(line).unwrap();
        Launch { command: args.remove(0), args, workspace: self.top.join("work"), confine: true, ..Launch::default() }
    }

    fn order(&self, line: &str) -> Order {
        self.launch(line).order_from(&self.outer, &self.sandbox).unwrap()
    }
}

fn variable(order: &Order, name: &str) -> Option<OsString> {
    order.env.iter().find(|(key, _)| key == name).map(|(_, value)| value.clone())
}

#[test]
fn files_are_found_in_the_workspace_and_folders_never() {
    let machine = Machine::new();
    let script = machine.top.join("work/dist/index.js");
    let order = machine.order("node ./dist/index.js . dist --config=dist/index.js ''");
    assert_eq!(order.args, [&script.display().to_string(), ".", "dist", &format!("--config={}", script.display()), ""]);
    assert_eq!(machine.order("./dist/index.js").program, script);
    assert_eq!(machine.order("tsx").program, machine.top.join("work/node_modules/.bin/tsx"));
}

#[test]
fn a_command_that_cannot_run_names_the_fix() {
    let machine = Machine::new();
    fs::write(machine.top.join("work/plain.py"), "").unwrap();
    let cases =
        [("nod", "on the PATH"), ("'node x.js'", "go in `args`"), ("./a/b", "build the"), ("plain.py", "chmod +x")];
    for (line, fix) in cases {
        let error = machine.launch(line).order_from(&machine.outer, &machine.sandbox).unwrap_err().to_string();
        assert!(error.contains(fix), "{error}");
    }
}

#[test]
fn only_project_launchers_start_in_the_workspace() {
    let machine = Machine::new();
    for line in ["npm start", "npx tsx a.ts", "uv --quiet run a", "uvx --from . a", "python3 -u -m a", "cargo run"] {
        assert_eq!(machine.order(line).cwd, machine.top.join("work"), "{line}");
    }
    for line in ["node dist/index.js", "npx -y a .", "npm exec a", "uv tool run a", "uvx a", "python3 a.py -m b"] {
        let order = machine.order(line);
        assert_eq!((order.cwd, order.allowed.projects), (machine.sandbox.root(), Vec::new()), "{line}");
    }
    assert!(machine.order("cargo run").allowed.build_names.contains(&"target".to_owned()));
    assert_eq!(machine.order("python3 -m a").allowed.build_names, [""; 0]);
}

#[test]
fn credentials_reach_only_the_launcher_that_needs_them() {
    let mut machine = Machine::new();
    machine.file("home/.npmrc", "//registry.example.invalid/:_authToken=${COMPANY_TOKEN}\n");
    let names =
        ["GITHUB_TOKEN", "MISE_GITHUB_TOKEN", "UV_PUBLISH_TOKEN", "COMPANY_TOKEN", "UV_INDEX_A_PASSWORD", "LANG"];
    names.iter().for_each(|name| machine.outer.set(name, name.to_lowercase()));
    let kept = |order: Order| names.into_iter().filter(|name| variable(&order, name).is_some()).collect::<Vec<_>>();

    assert_eq!(kept(machine.order("node a")), ["LANG"]);
    assert_eq!(kept(machine.order("npx a")), ["COMPANY_TOKEN", "LANG"]);
    assert_eq!(kept(machine.order("uvx a")), ["UV_INDEX_A_PASSWORD", "LANG"]);
    let asking = Launch { keep_env: vec!["GITHUB_*".to_owned()], ..machine.launch("node a") };
    assert_eq!(kept(asking.order_from(&machine.outer, &machine.sandbox).unwrap()), ["GITHUB_TOKEN", "LANG"]);
    assert_eq!(machine.outer.secrets(&machine.top), ["company_token", "uv_index_a_password"]);
}

#[test]
fn the_fresh_home_keeps_proxies_installations_and_registries_working() {
    let mut machine = Machine::new();
    machine.outer.set("https_proxy", "http://proxy.example.invalid");
    machine.outer.set("no_proxy", ".corp");
    machine.file("home/.config/uv/uv.toml", "offline = true");
    machine.file("home/.npmrc", "fund=false");
    machine.file("work/.npmrc", "audit=false");

    let order = machine.order("sh -c 'uvx a | npx b'");
    let home = machine.sandbox.home();
    assert_eq!(variable(&order, "HOME").unwrap(), home);
    assert_eq!(variable(&order, "PYENV_ROOT").unwrap(), machine.top.join("home/.pyenv"));
    assert!(variable(&order, "https_proxy").is_some());
    assert!(variable(&order, "NO_PROXY").unwrap().to_string_lossy().starts_with(".corp,localhost,127.0.0.1,::1,"));
    assert_eq!(fs::read_to_string(home.join(".config/uv/uv.toml")).unwrap(), "offline = true");
    assert_eq!(fs::read_to_string(home.join(".npmrc")).unwrap(), "fund=false\naudit=false");
}

#[test]
fn a_cache_is_writable_only_for_its_launcher() {
    let machine = Machine::new();
    machine.file("work/start", "#!/usr/bin/env bash\nexec npx -y a\n");
    for line in ["npx -y a", "./start", "npx -y a"] {
        assert_eq!(machine.order(line).allowed.paths, [machine.top.join("home/.npm")], "{line}");
    }
    assert!(machine.order("node a").allowed.paths.is_empty());
}

#[test]
fn a_container_engine_keeps_its_home_and_is_not_confined() {
    let machine = Machine::new();
    let order = machine.order("docker run -i --rm image");
    assert!(!order.layers.landlock && !order.layers.seccomp);
    assert_eq!(variable(&order, "HOME").unwrap(), machine.top.join("home"));
}

#[test]
fn npx_runs_the_package_that_the_workspace_has_installed() {
    let machine = Machine::new();
    machine.file("work/node_modules/@shelf/server/package.json", "{}");
    let prefix = format!("--prefix={}", machine.top.join("work").display());
    for line in ["npx -y @shelf/server .", "npx @shelf/server@1", "npm exec --package=@shelf/server shelf"] {
        let order = machine.order(line);
        assert!(order.args.contains(&prefix) && order.cwd == machine.sandbox.root(), "{line}: {:?}", order.args);
        assert!(variable(&order, "PATH").unwrap().to_string_lossy().contains("work/node_modules/.bin"));
    }
    assert_eq!(machine.order("npx -y @shelf/other").args, ["-y", "@shelf/other"]);
}

#[test]
fn java_gets_the_sandboxs_folders_and_keeps_the_users_options() {
    let machine = Machine::new();
    let launch = Launch { env: vec![("JAVA_TOOL_OPTIONS".into(), "-Xmx1g".into())], ..machine.launch("node a") };
    let options = variable(&launch.order_from(&machine.outer, &machine.sandbox).unwrap(), "JAVA_TOOL_OPTIONS").unwrap();
    let (home, tmp) = (machine.sandbox.home(), machine.sandbox.tmp());
    assert_eq!(options, &*format!("-Duser.home={home:?} -Djava.io.tmpdir={tmp:?} -Xmx1g"));
}

fn sealed(machine: &Machine, line: &str) -> Launch {
    machine.file("ca.pem", "");
    Launch {
        seal: Some(Seal { upstream_port: 1, resolver_port: 2, ca_file: machine.top.join("ca.pem") }),
        ..machine.launch(line)
    }
}

#[test]
fn a_sealed_server_gets_its_registry_but_no_credential_and_no_proxy() {
    let mut machine = Machine::new();
    machine.file(
        "home/.npmrc",
        "registry=https://me:SECRET@npm.test/\n//npm.test/:_authToken=${COMPANY}\nhttps-proxy=http://SECRET.test",
    );
    machine.file("home/.config/uv/uv.toml", "index-url = \"https://SECRET@pypi.test/simple\"");
    machine.file("home/.netrc", "machine pypi.test password SECRET");
    for (name, value) in [
        ("COMPANY", "SECRET"),
        ("SHELF_TOKEN", "SECRET"),
        ("SHELF_URL", "postgres://app:SECRET@db.test/app"),
        ("SHELF_HOOK", "https://shelf.test/?api_key=SECRET"),
        ("UV_INDEX_A_PASSWORD", "SECRET"),
        ("https_proxy", "http://SECRET.test"),
    ] {
        machine.outer.set(name, value);
    }
    let line = "sh -c 'uvx a | npx b'";
    machine.order(line);
    let env = vec![("ALL_PROXY".into(), "socks5://SECRET.test".into()), ("SSL_CERT_FILE".into(), "other.pem".into())];
    let allow_write = vec!["state".into()];
    let launch = Launch { keep_env: vec!["SHELF_*".into()], env, allow_write, ..sealed(&machine, line) };
    let order = launch.order_from(&machine.outer, &machine.sandbox).unwrap();

    assert!(!format!("{:?}", order.env).contains("SECRET"), "{:?}", order.env);
    assert_eq!(variable(&order, "SHELF_URL").unwrap(), "postgres://db.test/app");
    assert_eq!(variable(&order, "SSL_CERT_FILE").unwrap(), machine.top.join("ca.pem"));
    assert!(variable(&order, "UV_OFFLINE").is_some() && variable(&order, "NPM_CONFIG_OFFLINE").is_some());
    assert!(!order.allowed.paths.iter().any(|path| path.ends_with("state")));
    let read = |name: &str| fs::read_to_string(machine.sandbox.home().join(name)).ok();
    assert_eq!(read(".npmrc").unwrap(), "registry=https://npm.test/\n");
    assert_eq!(read(".config/uv/uv.toml").unwrap(), "index-url = \"https://pypi.test/simple\"\n");
    assert_eq!(read(".netrc"), None);
    assert!(
        fs::read_to_string(machine.top.join("home/.npmrc")).unwrap().contains("SECRET"),
        "the user's own file stays"
    );
}

#[test]
fn a_container_or_an_unconfined_server_gets_no_seal() {
    let machine = Machine::new();
    let refusal = |launch: Launch| launch.order_from(&machine.outer, &machine.sandbox).unwrap_err().to_string();
    assert!(refusal(sealed(&machine, "docker run -i image")).contains("container"));
    assert!(refusal(Launch { confine: false, ..sealed(&machine, "node a") }).contains("switched off"));
}
