//! What is known about the programs that people start servers with.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

/// A family of launchers, and what they need beyond a fresh HOME.
pub(super) struct Toolchain {
    programs: &'static [&'static str],
    /// The variables that configure it, credentials included. A final `*` makes a prefix.
    pub(super) settings: &'static [&'static str],
    /// Each cache's variable, and its usual place: under `~`, the XDG `$CACHE` or `$DATA`, or the `$OS_CACHE`.
    pub(super) caches: &'static [(&'static str, &'static str)],
    /// Files under `~` that the fresh HOME links to.
    pub(super) files: &'static [&'static str],
    /// Caches under `~` that no variable can name, and that the fresh HOME links to.
    pub(super) linked_caches: &'static [&'static str],
    /// The variables that keep it from the network.
    pub(super) offline: &'static [(&'static str, &'static str)],
    /// Globs for what it writes in a project.
    pub(super) builds: &'static [&'static str],
}

const PLAIN: Toolchain =
    Toolchain { programs: &[], settings: &[], caches: &[], files: &[], linked_caches: &[], offline: &[], builds: &[] };
const NODE_BUILDS: &[&str] = &["node_modules", "dist", "build", "out", "*.tsbuildinfo"];
/// Lock files are first written under a temporary name.
const PYTHON_BUILDS: &[&str] =
    &[".venv", "build", "*.egg-info", "uv.lock", "poetry.lock", "pdm.lock", ".pdm-*", ".tmp??????"];
const PIP_FILES: &[&str] = &[".config/pip", ".pip", ".netrc"];

pub(super) const NPM: &str = "NPM_CONFIG_*";

pub(super) const TOOLCHAINS: &[Toolchain] = &[
    Toolchain {
        programs: &["npm", "npx", "pnpm", "pnpx", "yarn", "corepack", "bun", "bunx", "deno"],
        settings: &[NPM, "COREPACK_*"],
        caches: &[("NPM_CONFIG_CACHE", "~/.npm")],
        files: &[".npmrc"],
        offline: &[("NPM_CONFIG_OFFLINE", "true"), ("NPM_CONFIG_UPDATE_NOTIFIER", "false")],
        builds: NODE_BUILDS,
        ..PLAIN
    },
    Toolchain {
        programs: &["pnpm", "pnpx", "yarn", "corepack"],
        caches: &[("COREPACK_HOME", "$CACHE/node/corepack")],
        offline: &[("COREPACK_ENABLE_NETWORK", "0")],
        ..PLAIN
    },
    Toolchain {
        programs: &["pnpm", "pnpx"],
        settings: &["PNPM_*"],
        // From version 11 it reads only its own variables.
        caches: &[
            ("NPM_CONFIG_STORE_DIR", "$DATA/pnpm/store"),
            ("NPM_CONFIG_CACHE_DIR", "$OS_CACHE/pnpm"),
            ("PNPM_CONFIG_STORE_DIR", "$DATA/pnpm/store"),
            ("PNPM_CONFIG_CACHE_DIR", "$OS_CACHE/pnpm"),
        ],
        offline: &[("PNPM_CONFIG_OFFLINE", "true")],
        files: &[".config/pnpm"],
        ..PLAIN
    },
    Toolchain {
        programs: &["yarn"],
        settings: &["YARN_*"],
        caches: &[("YARN_GLOBAL_FOLDER", "~/.yarn/berry")],
        files: &[".yarnrc", ".yarnrc.yml"],
        offline: &[("YARN_ENABLE_NETWORK", "0")],
        builds: &[".yarn"],
        ..PLAIN
    },
    Toolchain {
        programs: &["bun", "bunx"],
        settings: &["BUN_*"],
        caches: &[("BUN_INSTALL_CACHE_DIR", "~/.bun/install/cache")],
        files: &[".bunfig.toml"],
        ..PLAIN
    },
    Toolchain {
        programs: &["deno"],
        settings: &["DENO_*", "JSR_*"],
        caches: &[("DENO_DIR", "$OS_CACHE/deno")],
        builds: &["deno.lock", "deno.*.tmp"],
        ..PLAIN
    },
    Toolchain {
        programs: &["uv", "uvx"],
        settings: &["UV_*"],
        caches: &[
            ("UV_CACHE_DIR", "$CACHE/uv"),
            ("UV_TOOL_DIR", "$DATA/uv/tools"),
            ("UV_PYTHON_INSTALL_DIR", "$DATA/uv/python"),
        ],
        files: &[".config/uv", ".netrc"],
        offline: &[("UV_OFFLINE", "1")],
        builds: PYTHON_BUILDS,
        ..PLAIN
    },
    Toolchain {
        programs: &["pip", "pip3", "pipx", "poetry", "pdm", "pipenv", "hatch"],
        settings: &["PIP_*"],
        caches: &[("PIP_CACHE_DIR", "$OS_CACHE/pip")],
        files: PIP_FILES,
        offline: &[("PIP_NO_INDEX", "1"), ("PIP_DISABLE_PIP_VERSION_CHECK", "1")],
        builds: PYTHON_BUILDS,
        ..PLAIN
    },
    Toolchain { programs: &["pipx"], settings: &["PIPX_*"], caches: &[("PIPX_HOME", "$DATA/pipx")], ..PLAIN },
    Toolchain {
        programs: &["poetry"],
        settings: &["POETRY_*"],
        caches: &[("POETRY_CACHE_DIR", "$OS_CACHE/pypoetry")],
        files: &[".config/pypoetry"],
        ..PLAIN
    },
    Toolchain { programs: &["pipenv"], caches: &[("WORKON_HOME", "$DATA/virtualenvs")], ..PLAIN },
    Toolchain { programs: &["hatch"], caches: &[("HATCH_DATA_DIR", "$DATA/hatch")], ..PLAIN },
    Toolchain {
        programs: &["cargo"],
        settings: &["CARGO_*", "RUSTFLAGS", "RUSTC*"],
        // `CARGO_TARGET_DIR` has no usual place, so it counts only if it is set.
        caches: &[("CARGO_HOME", "~/.cargo"), ("CARGO_TARGET_DIR", "")],
        offline: &[("CARGO_NET_OFFLINE", "true")],
        // Cargo makes `target` under a longer, random name first.
        builds: &["target", "target??????", "Cargo.lock"],
        ..PLAIN
    },
    Toolchain {
        programs: &["go"],
        settings: &["GOPROXY", "GOPRIVATE", "GONO*", "GOSUMDB", "GOFLAGS", "GOTOOLCHAIN", "CGO_*"],
        caches: &[("GOCACHE", "$OS_CACHE/go-build"), ("GOPATH", "~/go"), ("GOMODCACHE", "")],
        files: &[".config/go/env", ".netrc"],
        offline: &[("GOPROXY", "off")],
        ..PLAIN
    },
    Toolchain {
        programs: &["dotnet", "dnx"],
        settings: &["DOTNET_*", "NUGET_*"],
        caches: &[("NUGET_PACKAGES", "~/.nuget/packages")],
        files: &[".nuget/NuGet"],
        builds: &["bin", "obj"],
        ..PLAIN
    },
    Toolchain {
        programs: &["gradle", "gradlew"],
        caches: &[("GRADLE_USER_HOME", "~/.gradle")],
        builds: &["build", ".gradle"],
        ..PLAIN
    },
    Toolchain {
        programs: &["mvn", "mvnw"],
        caches: &[("MAVEN_USER_HOME", "~/.m2")],
        files: &[".m2/settings.xml"],
        linked_caches: &[".m2/repository"],
        offline: &[("MAVEN_ARGS", "--offline")],
        builds: &["target"],
        ..PLAIN
    },
    Toolchain {
        programs: CONTAINER_ENGINES,
        settings: &[
            "DOCKER_*",
            "CONTAINER_HOST",
            "CONTAINER_CONNECTION",
            "CONTAINERS_*",
            "CONTAINERD_*",
            "PODMAN_*",
            "COMPOSE_*",
            "XDG_*",
            "DBUS_*",
            "HOME",
            "TMPDIR",
        ],
        files: &[".docker"],
        ..PLAIN
    },
];

const CONTAINER_ENGINES: &[&str] = &["docker", "podman", "nerdctl", "finch", "docker-compose", "podman-compose"];
const SHELLS: &[&str] = &["sh", "bash", "dash", "zsh", "env"];

fn name_of(program: &Path) -> &str {
    program.file_name().and_then(|name| name.to_str()).unwrap_or_default()
}

/// Whether the command hands the server to a container engine.
pub(in crate::sandbox) fn starts_container(program: &Path, args: &[String]) -> bool {
    CONTAINER_ENGINES.contains(&name_of(program))
        && args.iter().any(|arg| ["run", "exec", "start", "attach", "up"].contains(&arg.as_str()))
}

/// Whether the command only works from a project's folder.
pub(super) fn runs_project(command: &str, args: &[String], workspace: &Path) -> bool {
    let has = |word: &str| args.iter().any(|arg| arg == word);
    let first_operand = |after: usize| args.iter().filter(|arg| !arg.starts_with('-')).nth(after);
    let is_local =
        |package: &String| package.starts_with('.') || workspace.join("node_modules/.bin").join(package).is_file();
    match name_of(Path::new(command)) {
        "npx" | "bunx" => first_operand(0).is_some_and(is_local),
        "npm" | "bun" if has("exec") || has("x") => first_operand(1).is_some_and(is_local),
        "pnpm" | "yarn" => !has("dlx"),
        "uv" => has("run") && !has("tool"),
        "uvx" | "pipx" => {
            args.windows(2).any(|pair| ["--from", "--spec"].contains(&&*pair[0]) && pair[1].starts_with('.'))
        }
        "bun" => has("run") || has("start"),
        "deno" => has("task"),
        "dotnet" | "go" => has("run"),
        "docker" | "podman" => has("compose"),
        "npm" | "cargo" | "poetry" | "pdm" | "pipenv" | "hatch" | "bundle" | "make" | "just" | "mvn" | "mvnw"
        | "gradle" | "gradlew" | "docker-compose" | "podman-compose" => true,
        // Options after a script are the script's own.
        name if name.starts_with("python") => {
            args.iter().take_while(|arg| arg.starts_with('-')).any(|arg| arg.starts_with("-m"))
        }
        _ => false,
    }
}

/// Has `npx` or `npm exec` run a package that is installed in the workspace, or above it, although the server starts
/// elsewhere. It would otherwise fetch another copy, or fail for a package that no registry has.
/// Returns the folder that has to be on the `PATH` for that.
pub(super) fn use_installed_package(program: &Path, args: &mut Vec<String>, workspace: &Path) -> Option<PathBuf> {
    let start = match name_of(program) {
        "npx" => 0,
        "npm" if ["exec", "x"].contains(&args.first()?.as_str()) => 1,
        _ => return None,
    };
    let mut words = args[start..].iter().map(|arg| arg.strip_prefix("--package=").unwrap_or(arg));
    let package = words.find(|word| !word.starts_with('-')).filter(|package| !package.starts_with(['/', '.']))?;
    // The `@` of a scope comes first, and that of a version later.
    let name = package.rfind('@').filter(|at| *at > 0).map_or(package, |at| &package[..at]);
    let has_it = |project: &&Path| {
        let modules = project.join("node_modules");
        modules.join(name).join("package.json").is_file() || modules.join(".bin").join(name).is_file()
    };
    let project = workspace.ancestors().find(has_it).filter(|_| named_projects(args).next().is_none())?;
    args.insert(start, format!("--prefix={}", project.display()));
    Some(project.join("node_modules/.bin"))
}

/// The project folders that options such as `uv --directory` point at.
pub(super) fn named_projects(args: &[String]) -> impl Iterator<Item = &str> {
    let separate = args.windows(2).map(|pair| (pair[0].as_str(), pair[1].as_str()));
    separate.chain(args.iter().filter_map(|arg| arg.split_once('='))).filter_map(|(option, value)| match option {
        "--directory" | "--project" | "--prefix" | "--dir" | "--cwd" => Some(value),
        "--manifest-path" => value.strip_suffix("Cargo.toml"),
        _ => None,
    })
}

/// The toolchains of the program, or of the launchers that a shell command or shell script mentions.
pub(super) fn toolchains_used(program: &Path, args: &[String]) -> Vec<&'static Toolchain> {
    let mut text = name_of(program).to_owned();
    if SHELLS.contains(&text.as_str()) {
        text.extend(args.iter().map(|arg| format!(" {arg} {}", start_of(Path::new(arg)))));
    } else if !TOOLCHAINS.iter().any(|toolchain| toolchain.programs.contains(&text.as_str())) {
        let script = start_of(program);
        if script.lines().next().is_some_and(|line| line.starts_with("#!") && line.trim_end().ends_with("sh")) {
            text = script;
        }
    }
    let words: Vec<_> = text.split(|letter: char| letter.is_whitespace() || "/;&|()\"'`".contains(letter)).collect();
    TOOLCHAINS.iter().filter(|toolchain| toolchain.programs.iter().any(|name| words.contains(name))).collect()
}

fn start_of(path: &Path) -> String {
    let mut start = Vec::new();
    if path.is_file() {
        let _unreadable_mentions_nothing =
            File::open(path).and_then(|file| file.take(16 * 1024).read_to_end(&mut start));
    }
    String::from_utf8_lossy(&start).into_owned()
}
