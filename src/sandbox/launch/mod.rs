//! From what the user typed to an order for a keeper: the program, its folder, its environment, what it may write.

mod command;
mod environment;
mod home;
mod launchers;
mod sealed;
#[cfg(test)]
mod tests;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use serde::{Deserialize, Serialize};

use self::environment::Environment;
pub(super) use self::launchers::starts_container;
use self::launchers::{Toolchain, toolchains_used};
use super::Sandbox;
use super::layers::Layers;
use super::protocol::{Allowed, Order};

/// How to start a server, with every placeholder filled.
#[derive(Clone, Debug, Default)]
pub(crate) struct Launch {
    pub(crate) command: String,
    pub(crate) args: Vec<String>,
    pub(crate) env: Vec<(String, String)>,
    /// Absent: the root, or the workspace for a project launcher.
    pub(crate) cwd: Option<PathBuf>,
    pub(crate) workspace: PathBuf,
    /// False with `--no-sandbox`: nothing is confined or scrubbed, and snapshots still observe.
    pub(crate) confine: bool,
    pub(crate) keep_env: Vec<String>,
    pub(crate) allow_write: Vec<PathBuf>,
    /// `host:port` entries from the config.
    pub(crate) allow_connect: Vec<String>,
    /// Loopback ports of the harness's own listeners and databases, in every spelling of loopback.
    pub(crate) harness_ports: Vec<u16>,
    /// With a seal, `allow_write` opens nothing outside the sandbox.
    pub(crate) seal: Option<Seal>,
}

/// Where a sealed instance's traffic goes, whatever address it asks for.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Seal {
    pub(crate) upstream_port: u16,
    /// For both UDP and TCP.
    pub(crate) resolver_port: u16,
    /// The certificate of the authority that the server is to trust.
    pub(crate) ca_file: PathBuf,
}

/// The registry and proxy credentials in the scanner's environment that a server may inherit, and so repeat.
pub(crate) fn inherited_secrets(workspace: &Path) -> Vec<String> {
    Environment::of_scanner().secrets(workspace)
}

/// Why a server with this command line cannot be sealed on any machine.
pub(crate) fn seal_obstacle(command: &str, args: &[String]) -> Option<&'static str> {
    starts_container(Path::new(command), args)
        .then_some("the server runs in a container, which is out of the seal's reach; start its program directly")
}

impl Launch {
    pub(super) fn order(&self, sandbox: &Sandbox) -> anyhow::Result<Order> {
        self.order_from(&Environment::of_scanner(), sandbox)
    }

    fn order_from(&self, outer: &Environment, sandbox: &Sandbox) -> anyhow::Result<Order> {
        let workspace = std::path::absolute(Path::new(".").join(&self.workspace))?;
        let in_project = launchers::runs_project(&self.command, &self.args, &workspace);
        let cwd = match &self.cwd {
            Some(cwd) => workspace.join(cwd),
            None if in_project => workspace.clone(),
            None => sandbox.root(),
        };
        ensure!(cwd.is_dir(), "the server's `cwd`, {}, is not a folder", cwd.display());
        let cwd = cwd.canonicalize()?;

        let mut search_path = outer.search_path(self, sandbox);
        let program = command::find_program(&self.command, &search_path, &cwd, &workspace)?;
        let mut args: Vec<_> = self.args.iter().map(|arg| command::resolve_argument(arg, &cwd, &workspace)).collect();
        if !in_project && let Some(programs) = launchers::use_installed_package(&program, &mut args, &workspace) {
            search_path.insert(1, programs);
        }
        let toolchains = toolchains_used(&program, &args);
        let container = starts_container(&program, &args);
        let layers = Layers::wanted()?;
        if self.seal.is_some() {
            ensure!(self.confine, "the seal needs the sandbox, which is switched off");
            if let Some(obstacle) = seal_obstacle(&self.command, &args) {
                bail!(obstacle);
            }
            layers.left_on_for_seal()?;
        }

        let mut allowed = self.declared(&workspace, sandbox)?;
        let mut env = if self.confine { outer.scrubbed(self, &toolchains, &workspace) } else { outer.clone() };
        if self.confine && !container {
            if self.seal.is_some() {
                sealed::strip_credentials(&mut env);
            }
            home::furnish(sandbox, outer, &toolchains, &workspace, self.seal.is_some(), &mut env)
                .context("cannot prepare the fresh HOME")?;
            allowed.paths.extend(home::share_caches(self, outer, &toolchains, &mut env));
        }
        if in_project || cwd.starts_with(workspace.canonicalize()?) {
            allow_builds(&mut allowed, &toolchains, &args, &cwd, &workspace);
        }
        env.set("PWD", &cwd);
        self.env.iter().for_each(|(name, value)| env.set(name, value));
        if self.confine && !container {
            home::direct_java(sandbox, &mut env);
        }
        if let Some(seal) = &self.seal {
            sealed::point_at_stand_ins(seal, sandbox, &toolchains, &mut env).context("cannot prepare the seal")?;
        }
        env.set("PATH", std::env::join_paths(search_path).context("a folder on the PATH has a colon in its name")?);

        // A container engine needs its own storage and privileges, and its containers are out of reach anyway.
        let confine = self.confine && !container;
        Ok(Order {
            program,
            args,
            env: env.into_pairs(),
            cwd,
            user: None,
            base: sandbox.base().to_owned(),
            keep: sandbox.is_kept(),
            layers: if confine { layers } else { layers.cleanup_only() },
            confine,
            farewell: container.then_some(libc::SIGTERM),
            allowed,
            seal: self.seal.clone(),
            is_observed: true,
        })
    }

    /// What the config allows.
    fn declared(&self, workspace: &Path, sandbox: &Sandbox) -> anyhow::Result<Allowed> {
        let declared = self.allow_write.iter().map(|path| workspace.join(path));
        let is_inside = |path: &Path| path.starts_with(sandbox.base()) && !path.iter().any(|name| name == "..");
        let (withheld, granted): (Vec<_>, Vec<_>) = declared.partition(|path| self.seal.is_some() && !is_inside(path));
        let paths = granted.iter().map(|path| {
            make_writable(path).with_context(|| format!("cannot create {} for `sandbox.allow_write`", path.display()))
        });
        Ok(Allowed {
            paths: paths.collect::<anyhow::Result<_>>()?,
            withheld: withheld.into_iter().map(|path| path.canonicalize().unwrap_or(path)).collect(),
            hosts: self.allow_connect.clone(),
            harness_ports: self.harness_ports.clone(),
            ..Allowed::default()
        })
    }
}

/// The canonical form of a path that the server may write. The kernel can only grant what exists, so a missing
/// folder is made. A missing name with an extension is taken for a file, which is the server's to create.
fn make_writable(path: &Path) -> std::io::Result<PathBuf> {
    match (path.exists(), path.extension(), path.parent().zip(path.file_name())) {
        (true, ..) => path.canonicalize(),
        (false, Some(_), Some((folder, name))) => {
            fs::create_dir_all(folder)?;
            Ok(folder.canonicalize()?.join(name))
        }
        _ => fs::create_dir_all(path).and_then(|()| path.canonicalize()),
    }
}

fn allow_builds(allowed: &mut Allowed, toolchains: &[&Toolchain], args: &[String], cwd: &Path, workspace: &Path) {
    allowed.build_names = toolchains.iter().flat_map(|used| used.builds).map(|&name| name.to_owned()).collect();
    if !allowed.build_names.is_empty() {
        let projects = launchers::named_projects(args).map(|project| cwd.join(project));
        let projects = projects.chain([cwd.to_owned(), workspace.to_owned()]);
        allowed.projects = projects.filter_map(|project| project.canonicalize().ok()).collect();
    }
}
