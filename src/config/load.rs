//! Finds and reads the config, applies the flags, and selects the servers.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use indexmap::IndexSet;

use super::document::{Document, Format};
use super::keys::{Launch, Server, Settings};
use super::located::{Located, OneOrMany, Text};
use super::problem::{Problem, closest};
use super::resolve::{Environment, Resolver, split_command};
use super::saved_listing::SavedListing;
use super::source::Source;
use super::{CLIENT_FILES, CommandLine, FILE_NAME, FILE_NAMES, Plan, Secrets, ServerPlan, summary};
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
    pub(crate) explore: Option<bool>,
    pub(crate) tools: Vec<String>,
    pub(crate) checks: Vec<String>,
    pub(crate) timeout_server: Option<Duration>,
    /// A saved listing, which stands in for the one selected server.
    pub(crate) catalog: Option<PathBuf>,
}

pub(crate) fn load(flags: &Flags) -> Result<Plan, Failure> {
    let here = std::env::current_dir().map_err(anyhow::Error::from)?;
    let path = match &flags.config {
        Some(path) => path.clone(),
        None if flags.start.is_some() || flags.url.is_some() || flags.catalog.is_some() && flags.servers.is_empty() => {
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
    let mut plan = plan(&source, Place::Folder(workspace), &Flags::default(), &variables())?;
    // No command line can name such a config.
    plan.servers.iter_mut().for_each(|server| server.rerun.clear());
    Ok(plan)
}

fn variables() -> BTreeMap<String, String> {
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
    let listing = flags.catalog.as_deref().map(SavedListing::read).transpose()?;
    build(source, place, flags, environment, listing).map_err(|problem| source.explain(&problem))
}

fn build(
    source: &Source,
    place: Place,
    flags: &Flags,
    environment: Environment,
    listing: Option<SavedListing>,
) -> Result<Plan, Problem> {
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
    if let Some(listing) = listing.as_ref().filter(|_| document.servers.is_empty()) {
        document.servers.push((Text::flag(listing.name.clone()), Server::default()));
    }
    document.require_servers(source)?;
    let selected = flags.select(&mut document.servers)?;
    if listing.is_some() {
        flags.check_catalog(selected.len())?;
    }
    let probes = document.servers.iter().flat_map(|(_, server)| &server.settings.probes).chain(&document.shared.probes);
    let mut resolver = Resolver {
        file_name: &source.name,
        format: document.format,
        flags,
        workspace: &workspace,
        environment,
        custom_checks: probes.filter_map(|probe| Some(probe.check.as_ref()?.id.value.clone())).collect(),
        selected: false,
        secrets: Secrets::default(),
        warnings: document.warnings,
    };
    let (mut servers, mut unselected) = (Vec::new(), Vec::new());
    let mut kept_secrets = IndexSet::new();
    for (order, (name, Server { launch, settings: own })) in document.servers.into_iter().enumerate() {
        let mut settings = document.shared.clone();
        settings.merge(own);
        settings.merge(flags.settings());
        resolver.selected = selected.contains(&order);
        kept_secrets.extend(settings.explore.iter().flat_map(|explore| explore.options.keep_secrets.0.clone()));
        let server = Server { launch, settings };
        match resolver.server(&name, order, &if listing.is_some() { unstarted(server) } else { server }) {
            Ok(server) if resolver.selected => servers.push(server),
            // A client's file may well hold an entry that only the client can use.
            Err(problem) if resolver.selected || document.format == Format::Sealmark => return Err(problem),
            _ => unselected.push(name.value),
        }
    }
    let Resolver { secrets, mut warnings, .. } = resolver;
    if let ([server], Some(listing)) = (servers.as_mut_slice(), listing) {
        server.saved_listing = Some(listing.entries);
    }
    if unselected.is_empty() && servers.iter().any(|server| server.explore.is_some()) {
        warnings.extend(kept_secrets.iter().filter_map(|name| stray_secret(name, &servers)));
    }
    // Only now are all the secrets known.
    let several = servers.len() + unselected.len() > 1;
    for server in &mut servers {
        server.rerun = flags.rerun(&server.name, several, &secrets);
        server.summary = summary::of(server, &secrets);
    }
    let warnings = warnings.iter().map(|warning| secrets.redact(&source.mention(warning))).collect();
    Ok(Plan { servers, unselected, workspace, file, shard: flags.shard, secrets, warnings })
}

/// What is left of a server whose listing comes from a file.
fn unstarted(Server { launch, settings }: Server) -> Server {
    Server {
        launch: Launch { source: launch.source, ..Launch::default() },
        settings: Settings { explore: None, ..settings },
    }
}

/// Only a warning, since a credential is absent on a machine where its variable is not set.
fn stray_secret(name: &Text, servers: &[ServerPlan]) -> Option<Problem> {
    let known = || servers.iter().flat_map(|server| &server.credentials).map(|credential| credential.name.as_str());
    let meant = closest(&name.value, known()).map(|meant| format!("; did you mean `{meant}`?")).unwrap_or_default();
    let message = format!("an entry of `keep_secrets` names no credential that a server is given{meant}");
    known().all(|known| known != name.value).then(|| name.problem(message))
}

impl Flags {
    fn check_catalog(&self, selected: usize) -> Result<(), Problem> {
        if self.explore == Some(true) {
            return Err(Problem::new("--explore needs a server to call, and --catalog starts none").help("remove one"));
        }
        if selected > 1 {
            return Err(Problem::new("a catalog is one server's").help("choose it with --server NAME"));
        }
        Ok(())
    }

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
        settings.explore = self.explore.map(Into::into);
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
