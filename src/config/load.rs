//! Finds and reads the config, applies the flags, and selects the servers.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::document::{Document, Format};
use super::keys::{Server, Settings};
use super::located::{Located, OneOrMany, Text};
use super::problem::Problem;
use super::resolve::{Environment, Resolver, split_command};
use super::source::Source;
use super::{CLIENT_FILES, CommandLine, FILE_NAME, FILE_NAMES, Plan, Secrets, summary};
use crate::exit::Failure;
use crate::record::{PackId, Shard};

/// What the command line says about the config.
#[derive(Clone, Debug, Default)]
pub(crate) struct Flags {
    pub(crate) config: Option<PathBuf>,
    pub(crate) start: Option<String>,
    pub(crate) url: Option<String>,
    /// Each as `Name: value`.
    pub(crate) headers: Vec<String>,
    pub(crate) bearer: Option<String>,
    pub(crate) name: Option<String>,
    pub(crate) servers: Vec<String>,
    pub(crate) packs: Vec<PackId>,
    pub(crate) shard: Option<Shard>,
    pub(crate) timeout_probe: Option<f64>,
    pub(crate) no_sandbox: bool,
}

pub(crate) fn load(flags: &Flags) -> Result<Plan, Failure> {
    let here = std::env::current_dir().map_err(anyhow::Error::from)?;
    let path = match &flags.config {
        Some(path) => path.clone(),
        None if flags.start.is_some() || flags.url.is_some() => {
            let nothing = Source::new("", "");
            return plan(&nothing, Place::Folder(&here), flags, &variables());
        }
        None => default_file()?,
    };
    plan(&Source::read(&path)?, Place::File(&absolute(&path)?), flags, &variables())
}

/// Reads a config that is not on disk, such as the demo's.
pub(crate) fn from_yaml(text: &str, workspace: &Path) -> Result<Plan, Failure> {
    let source = Source::new(FILE_NAME, text);
    plan(&source, Place::Folder(workspace), &Flags::default(), &variables())
}

fn variables() -> HashMap<String, String> {
    std::env::vars_os().map(|(name, value)| (name.display().to_string(), value.display().to_string())).collect()
}

/// Only the folder is resolved, so a config that is a link belongs to the folder that holds the link.
pub(super) fn absolute(file: &Path) -> Result<PathBuf, Failure> {
    let folder = Path::new(".").join(file).with_file_name("").canonicalize().map_err(anyhow::Error::from)?;
    Ok(folder.join(file.file_name().unwrap_or_default()))
}

fn default_file() -> Result<PathBuf, Failure> {
    let exists = |name: &&str| Path::new(name).exists();
    let found: Vec<_> = FILE_NAMES.into_iter().filter(exists).collect();
    let help = match (found.as_slice(), CLIENT_FILES.into_iter().find(exists)) {
        ([only], _) => return Ok(only.into()),
        ([], Some(client)) => format!("run `sealmark init` to write one from {client}, or pass `--config {client}`"),
        ([], None) => "run `sealmark init` to write one, or name a server with `--start \"CMD\"` or `--url`".to_owned(),
        _ => return Err(Failure::Usage(format!("both {} exist\nhelp: remove one", found.join(" and ")))),
    };
    Err(Failure::Usage(format!("there is no {FILE_NAME} in this folder\nhelp: {help}")))
}

#[derive(Clone, Copy)]
pub(super) enum Place<'a> {
    File(&'a Path),
    Folder(&'a Path),
}

pub(super) fn plan(source: &Source, place: Place, flags: &Flags, environment: Environment) -> Result<Plan, Failure> {
    build(source, place, flags, environment).map_err(|problem| source.explain(&problem))
}

fn build(source: &Source, place: Place, flags: &Flags, environment: Environment) -> Result<Plan, Problem> {
    let mut document = Document::parse(source)?;
    let (workspace, file) = match place {
        Place::File(file) => (document.workspace(file), Some(file.to_owned())),
        Place::Folder(folder) => (folder.to_owned(), None),
    };
    for (_, server) in &mut document.servers {
        split_command(&mut server.launch, &workspace)?;
    }
    if let Some(server) = flags.server()? {
        document.servers = vec![server];
        document.format = Format::Sealmark;
    }
    document.require_servers(source)?;
    let selected = flags.select(&mut document.servers)?;
    let probes = document.servers.iter().flat_map(|(_, server)| &server.settings.probes).chain(&document.shared.probes);
    let mut resolver = Resolver {
        file_name: &source.name,
        format: document.format,
        workspace: &workspace,
        environment,
        custom_checks: probes.filter_map(|probe| Some(probe.check.as_ref()?.id.value.clone())).collect(),
        selected: false,
        secrets: Secrets::default(),
        warnings: document.warnings,
    };
    let (mut servers, mut unselected) = (Vec::new(), Vec::new());
    for (order, (name, Server { launch, settings: own })) in document.servers.into_iter().enumerate() {
        let mut settings = document.shared.clone();
        settings.merge(own);
        settings.merge(flags.settings());
        resolver.selected = selected.contains(&order);
        match resolver.server(&name, order, &Server { launch, settings }) {
            Ok(server) if resolver.selected => servers.push(server),
            // A client's file may well hold an entry that only the client can use.
            Err(problem) if resolver.selected || document.format == Format::Sealmark => return Err(problem),
            _ => unselected.push(name.value),
        }
    }
    let Resolver { secrets, warnings, .. } = resolver;
    // Only now are all the secrets known.
    for server in &mut servers {
        server.summary = summary::of(server, &secrets);
    }
    let warnings = warnings.iter().map(|warning| secrets.redact(&source.mention(warning))).collect();
    Ok(Plan { servers, unselected, workspace, file, shard: flags.shard, secrets, warnings })
}

impl Flags {
    /// The server that `--start` and `--url` describe, which stands in for those of the file.
    fn server(&self) -> Result<Option<(Text, Server)>, Problem> {
        let mut server = Server::default();
        server.launch.url = self.url.clone().map(Text::flag);
        let name = match (&self.start, &self.url) {
            (None, None) => return Ok(None),
            (Some(start), _) => {
                let line = CommandLine::parse(start).map_err(|why| Problem::new(format!("--start: {why}")))?;
                let name = line.server_name();
                server.launch.set_command(line, None);
                name
            }
            (None, Some(url)) => url::Url::parse(url)
                .ok()
                .and_then(|url| url.domain().map(str::to_owned))
                .unwrap_or_else(|| "server".to_owned()),
        };
        Ok(Some((Text::flag(name), server)))
    }

    fn settings(&self) -> Settings {
        let mut settings = Settings::default();
        settings.sandbox.enabled = self.no_sandbox.then_some(false);
        settings.packs = (!self.packs.is_empty()).then(|| OneOrMany(self.packs.clone()));
        settings.timeout_probe_sec = self.timeout_probe.map(Located::flag);
        settings
    }

    /// The places of the servers to scan. Shards take the servers in turn, so that none gets more than one extra.
    fn select(&self, servers: &mut [(Text, Server)]) -> Result<Vec<usize>, Problem> {
        if let ([(name, _)], Some(new)) = (&mut *servers, &self.name) {
            name.value.clone_from(new);
        } else if self.name.is_some() {
            return Err(Problem::new("--name needs a config with one server").help("to pick one, use `--server NAME`"));
        }
        let names = || servers.iter().map(|(name, _)| name.value.as_str());
        if let Some(stray) = self.servers.iter().find(|wanted| names().all(|name| name != *wanted)) {
            return Err(Problem::unknown("server", stray, names()));
        }
        let is_wanted = |name: &str| self.servers.is_empty() || self.servers.iter().any(|wanted| wanted == name);
        let wanted: Vec<_> = names().enumerate().filter(|(_, name)| is_wanted(name)).map(|(order, _)| order).collect();
        self.add_headers(servers, &wanted)?;
        let Shard { index, count } = self.shard.unwrap_or(Shard { index: 1, count: 1 });
        Ok(wanted.into_iter().skip(index - 1).step_by(count).collect())
    }

    fn add_headers(&self, servers: &mut [(Text, Server)], wanted: &[usize]) -> Result<(), Problem> {
        let bearer = self.bearer.iter().map(|token| token.trim().trim_start_matches("Bearer "));
        let bearer = bearer.map(|token| format!("Authorization: Bearer {token}"));
        let reachable: Vec<_> = wanted.iter().filter(|order| servers[**order].1.launch.url.is_some()).collect();
        for header in self.headers.iter().cloned().chain(bearer) {
            // One server's credential must not be sent to the others.
            let [order] = reachable[..] else {
                return Err(Problem::new("--header and --bearer need exactly one server with a URL")
                    .help("pass `--url` or `--server NAME`, or set `headers` for each server in the config"));
            };
            let (name, value) = header
                .split_once(':')
                .ok_or_else(|| Problem::new("--header has no colon").help("write `--header \"Name: value\"`"))?;
            let [name, value] = [name, value].map(|text| Text::flag(text.trim().to_owned()));
            servers[*order].1.launch.headers.insert(name, value);
        }
        Ok(())
    }
}
