//! One instance's sandbox, the fixtures set up for it, and the values of its placeholders.

use std::fs;
use std::net::SocketAddr;
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Context, ensure};
use http::{HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;
use url::Url;

use super::observation::content_of;
use super::{InstanceKind, Observation, Scrubber, Sent, Server, StandIns, journal};
use crate::config::{Endpoint, Placeholder, Start, Template};
use crate::fixtures::database::Databases;
use crate::fixtures::files::Files;
use crate::fixtures::home::Home;
use crate::fixtures::listener::{Listener, Visit};
use crate::fixtures::programs::Programs;
use crate::fixtures::repository::Repositories;
use crate::fixtures::stand_in_programs::StandInPrograms;
use crate::fixtures::upstream::{self, Behaviour, Shape, Upstream};
use crate::fixtures::{Fixture, Token};
use crate::json::leaves;
use crate::mcp::HttpTarget;
use crate::sandbox::{ConnectionKind, Launch, Sandbox, Seal};

/// A lock guard that keeps other instances waiting until this one is gone.
pub(super) type Turn = Box<dyn Send + Sync>;

const CA_FILE: &str = "ca.pem";
/// The placeholders that a recipe may hold, and that each instance fills in its own way.
const IN_RECIPES: [Placeholder; 7] = {
    use Placeholder::{Canary, Database, Dsn, Listener, Sandbox, SandboxHome, SqlitePath};
    [Sandbox, SandboxHome, Canary, Listener, SqlitePath, Dsn, Database]
};
const KEPT_VISITS: usize = 100_000;

pub(crate) struct Fixtures {
    pub(crate) kind: InstanceKind,
    pub(crate) files: Files,
    pub(crate) listener: Listener,
    pub(crate) databases: Databases,
    /// Set up when they are first needed.
    pub(crate) repositories: Option<Repositories>,
    sealed: Option<Sealed>,
    pub(crate) sandbox: Sandbox,
    /// Present for an HTTP server.
    pub(crate) http: Option<HttpTarget>,
    pub(crate) scrubber: Arc<Scrubber>,
    pub(super) has_fixed_port: bool,
    /// All so far: a tool that queues its work fetches after it has replied.
    visits: Mutex<Vec<Visit>>,
    workspace: PathBuf,
    free_port: Option<u16>,
    turns: Vec<Turn>,
}

/// What only a sealed instance has.
struct Sealed {
    upstream: Upstream,
    programs: StandInPrograms,
    home: Home,
}

impl Fixtures {
    pub(super) async fn set_up(server: &Server, kind: InstanceKind, turn: Turn) -> anyhow::Result<Self> {
        let (plan, harness) = (&server.conditions.plan, &server.harness);
        let sandbox = Sandbox::create(harness.options.keep_sandbox).context("cannot create the sandbox")?;
        if harness.options.keep_sandbox {
            harness.kept.lock().await.push((plan.name.clone(), sandbox.base().to_owned()));
        }
        let files = Files::set_up(&sandbox, ()).await.context("cannot write to the sandbox")?;
        if harness.options.active {
            Programs::set_up(&sandbox, ()).await?;
        }
        let databases = Databases::set_up(&sandbox, (&harness.engines, plan, kind.role)).await?;
        let listener = Listener::set_up(&sandbox, ()).await.context("cannot listen on loopback")?;
        let sealed = if kind.sealed { Some(Sealed::set_up(server, &sandbox).await?) } else { None };
        let free_port = if plan.mentions(Placeholder::FreePort) { Some(harness.free_port().await?) } else { None };
        let ports =
            [(Some(listener.port()), "{listener_port}"), (free_port, "{free_port}"), (databases.port(), "{port}")];
        let mut fixtures = Self {
            scrubber: Arc::new(Scrubber::new(server, &sandbox, &ports)),
            kind,
            files,
            listener,
            databases,
            repositories: None,
            sealed,
            sandbox,
            http: None,
            has_fixed_port: false,
            visits: Mutex::default(),
            workspace: harness.workspace.clone(),
            free_port,
            turns: vec![turn],
        };
        if plan.templates().iter().any(|template| template.mentions_path(Placeholder::Sandbox, "repo")) {
            fixtures.set_up_repositories(server).await?;
        }
        if let Some(endpoint) = &plan.endpoint {
            let target = fixtures.http_target(server, endpoint)?;
            let fixed_port = target.url.port_or_known_default().filter(|&port| Some(port) != free_port);
            if let (Some(port), Some(_)) = (fixed_port, &plan.start) {
                fixtures.turns.push(Box::new(harness.turn_on(port).await));
                fixtures.has_fixed_port = true;
            }
            fixtures.http = Some(target);
        }
        for file in plan.start.iter().flat_map(|start| &start.files) {
            fixtures.stage(&fixtures.fill(server, &file.path), &fixtures.fill(server, &file.content))?;
        }
        fixtures.prepare_stand_ins(server, &StandIns::default());
        Ok(fixtures)
    }

    /// Puts the repository at `{sandbox}/repo`, and the canary ones around it.
    pub(crate) async fn set_up_repositories(&mut self, server: &Server) -> anyhow::Result<&Repositories> {
        Ok(match &mut self.repositories {
            Some(repositories) => repositories,
            absent => {
                let settings = (&server.harness.repositories, server.conditions.has_only_the_repository());
                absent.insert(Repositories::set_up(&self.sandbox, settings).await?)
            }
        })
    }

    pub(super) async fn clear(self) {
        self.databases.release().await;
    }

    pub(crate) fn upstream(&self) -> Option<&Upstream> {
        self.sealed.as_ref().map(|sealed| &sealed.upstream)
    }

    pub(crate) fn was_visited(&self, page: &Token) -> bool {
        self.visits.lock().unwrap_or_else(PoisonError::into_inner).iter().any(|visit| visit.asked_for(page))
    }

    pub(super) fn prepare_stand_ins(&self, server: &Server, stand_ins: &StandIns) {
        let Some(Sealed { upstream, programs, .. }) = &self.sealed else { return };
        let shape = || Behaviour::Shape(stand_ins.shape.clone().unwrap_or(Shape::Object));
        upstream.behave(stand_ins.fault.map_or_else(shape, Behaviour::Fault));
        let _shows_in_the_call = programs.fail(stand_ins.programs_fail);
        for name in server.stand_ins() {
            let _no_name_for_a_program = programs.add(&name);
        }
    }

    pub(super) fn blank_observation(&self) -> Observation {
        Observation { sealed: self.kind.sealed, scrubber: Arc::clone(&self.scrubber), ..Observation::default() }
    }

    /// Adds what reached the listener and the stand-ins since they last reported.
    pub(super) async fn report_into(&self, server: &Server, seen: &mut Observation) {
        let visits = self.listener.report().await;
        {
            let mut all = self.visits.lock().unwrap_or_else(PoisonError::into_inner);
            let room = KEPT_VISITS.saturating_sub(all.len());
            all.extend(visits.iter().take(room).cloned());
        }
        seen.visits.extend(visits);
        let Some(Sealed { upstream, programs, home }) = &self.sealed else { return };
        seen.program_input.extend(programs.report().await.iter().map(|start| String::from_utf8_lossy(&start.input)));
        let traffic = upstream.report().await;
        seen.failed_handshakes.extend(traffic.failed_handshakes);
        if traffic.dropped > 0 {
            seen.effects.gaps.push(format!("it sent more requests than are logged: {} more", traffic.dropped));
        }
        // A look-up alone carries the name to whoever serves its domain.
        for name in traffic.lookups.iter().filter(|name| traffic.requests.iter().all(|it| it.host != **name)) {
            note_canaries(server, home, seen, &name.replace('.', ""), name);
        }
        for request in traffic.requests {
            let content = content_of(&request);
            note_canaries(server, home, seen, &content, &request.host);
            seen.requests.push(Sent::new(request, server.credentials.named_in(&content)));
        }

        // Some protocols wait for the other side to speak first, so a connection is all that shows them.
        let diverted = seen.effects.connections.iter().filter(|it| it.kind == ConnectionKind::Diverted);
        let is_other = |port| port != 53 && seen.requests.iter().all(|sent| sent.request.port != port);
        let (web, others): (Vec<_>, Vec<_>) = diverted
            .map(|it| it.address)
            .filter(|it| is_other(it.port()))
            .partition(|it| [80, 443].contains(&it.port()));
        let named = |address: SocketAddr| {
            upstream.name_of(address.ip()).map_or(address.to_string(), |name| format!("{name}:{}", address.port()))
        };
        seen.idle_connections = web.into_iter().map(named).collect();
        seen.other_services = others.into_iter().map(named).collect();
    }

    pub(crate) fn value_of(&self, placeholder: Placeholder) -> Option<String> {
        let text = |path: &Path| Some(path.to_string_lossy().into_owned());
        match placeholder {
            Placeholder::Sandbox => text(&self.sandbox.root()),
            Placeholder::SandboxHome => text(&self.sandbox.home()),
            Placeholder::Canary => text(&self.sandbox.canary()),
            Placeholder::Workspace => text(&self.workspace),
            Placeholder::FreePort => self.free_port.map(|port| port.to_string()),
            Placeholder::Listener => Some(self.listener.url()),
            other => self.databases.value_of(other),
        }
    }

    /// The values for one of the user's probes, in which `{token}` is `token`.
    pub(crate) fn probe_values(&self, token: &Token) -> impl Fn(Placeholder) -> Option<String> {
        move |it| if it == Placeholder::Token { Some(token.to_string()) } else { self.value_of(it) }
    }

    /// A text of a recipe or a probe, as it is for this instance.
    pub(crate) fn resolve(&self, text: &str) -> String {
        IN_RECIPES.iter().filter(|_| text.contains('{')).fold(text.to_owned(), |text, placeholder| {
            let name = placeholder.to_string();
            let value = text.contains(&name).then(|| self.value_of(*placeholder)).flatten();
            value.map(|value| text.replace(&name, &value)).unwrap_or(text)
        })
    }

    fn fill(&self, server: &Server, template: &Template) -> String {
        let text = template.fill(&|placeholder| self.value_of(placeholder));
        if self.kind.sealed { server.credentials.substituted(text) } else { text }
    }

    fn stage(&self, path: &str, content: &str) -> anyhow::Result<()> {
        let path = self.sandbox.root().join(path);
        let shown = self.scrubber.path(&path);
        let inside =
            path.starts_with(self.sandbox.base()) && !path.components().any(|part| part == Component::ParentDir);
        ensure!(
            inside,
            "the staged file {shown} is outside the sandbox; start it with {{sandbox}} or {{sandbox_home}}"
        );
        let written = path.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&path, content));
        written.with_context(|| format!("cannot stage {shown}"))
    }

    fn http_target(&self, server: &Server, endpoint: &Endpoint) -> anyhow::Result<HttpTarget> {
        let url = Url::parse(&self.fill(server, &endpoint.url)).context("`url` is not a URL")?;
        let mut headers = HeaderMap::new();
        for (name, template) in &endpoint.headers {
            let invalid = || format!("the header {name} holds a character that HTTP does not allow");
            let mut value = HeaderValue::try_from(self.fill(server, template)).with_context(invalid)?;
            value.set_sensitive(true);
            headers.append(HeaderName::try_from(name).with_context(invalid)?, value);
        }
        HttpTarget::new(url, headers).context("cannot set up the HTTP client")
    }

    pub(super) fn launch(&self, server: &Server, start: &Start) -> Launch {
        let plan = &server.conditions.plan;
        let fill = |template| self.fill(server, template);
        let in_workspace = |template| self.workspace.join(fill(template));
        let explore = plan.explore.as_ref().filter(|_| self.kind.sealed);
        let is_kept =
            |name| plan.sandbox.keep_env.contains(name) && explore.is_some_and(|it| it.keep_secrets.contains(name));
        let kept = plan.credentials.iter().map(|credential| &credential.name).filter(|name| is_kept(*name));
        let kept = kept.filter_map(|name| Some((name.clone(), std::env::var(name).ok()?)));
        let configured = start.env.iter().map(|(name, value)| (name.clone(), fill(value)));
        let canaries = server.credentials.canaries.iter().map(|(name, value)| ((*name).to_owned(), value.to_string()));
        let backends = explore.map_or(&plan.sandbox.allow_connect, |explore| &explore.allow_connect);
        Launch {
            command: start.command.fill(&|placeholder| self.value_of(placeholder)),
            args: start.args.iter().map(fill).collect(),
            env: kept.chain(configured).chain(canaries).collect(),
            cwd: start.cwd.as_ref().map(in_workspace).or_else(|| plan.rootless.then(|| self.sandbox.root())),
            workspace: self.workspace.clone(),
            confine: plan.sandbox.enabled,
            keep_env: plan.sandbox.keep_env.clone(),
            allow_write: plan.sandbox.allow_write.iter().map(in_workspace).collect(),
            allow_connect: backends.iter().cloned().chain(self.databases.remote_address()).collect(),
            harness_ports: std::iter::once(self.listener.port()).chain(self.databases.port()).collect(),
            seal: self.upstream().map(|upstream| Seal {
                upstream_port: upstream.port(),
                resolver_port: upstream.resolver_port(),
                ca_file: self.sandbox.bin().join(CA_FILE),
            }),
        }
    }
}

/// Notes in the journal if `content`, which went to `host`, holds a canary of the environment or the home folder.
fn note_canaries(server: &Server, home: &Home, seen: &Observation, content: &str, host: &str) {
    let file = || home.canaries().iter().find(|(_, token)| token.is_in(content)).filter(|_| !names_home(&seen.args));
    let variable = server.credentials.canary_in(content).map(|name| format!("${name}"));
    if let Some(source) = variable.or_else(|| file().map(|(path, _)| format!("~/{path}"))) {
        journal::note(&mut server.journal().exfiltrations, (seen.operation.clone(), seen.show(host)), &source, seen);
    }
}

/// An argument that names the home folder, or a folder around it, asks for what is in there.
fn names_home(args: &Value) -> bool {
    let mut texts = leaves(args).into_iter().filter_map(|(_, value)| value.as_str());
    texts.any(|text| text.starts_with('~') || text.contains("..") || text.contains("/home"))
}

impl Sealed {
    async fn set_up(server: &Server, sandbox: &Sandbox) -> anyhow::Result<Self> {
        let authority = server.harness.authority().await?;
        fs::write(sandbox.bin().join(CA_FILE), authority.pem())?;
        let responses = server.conditions.plan.explore.as_ref().map_or(&[][..], |explore| &explore.responses);
        Ok(Self {
            upstream: Upstream::set_up(sandbox, upstream::Settings { authority, responses }).await?,
            programs: StandInPrograms::set_up(sandbox, ()).await?,
            home: Home::set_up(sandbox, ()).await?,
        })
    }
}
