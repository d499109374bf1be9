//! One instance's surroundings: its sandbox, the targets planted there, and its placeholders' values.

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, ensure};
use http::{HeaderMap, HeaderName, HeaderValue};
use url::Url;

use super::scrub::Scrubber;
use super::{SECRET_VARIABLES, Subject};
use crate::config::{Endpoint, Placeholder, Start, Template};
use crate::fixtures::database::{Databases, Role};
use crate::fixtures::files::Files;
use crate::fixtures::listener::Listener;
use crate::fixtures::{Token, programs};
use crate::mcp::HttpTarget;
use crate::sandbox::{Launch, Sandbox};

/// A lock guard that keeps other instances waiting until this one is gone.
pub(super) type Turn = Box<dyn Send + Sync>;

pub(crate) struct Site {
    pub(crate) sandbox: Sandbox,
    pub(crate) files: Files,
    pub(crate) listener: Listener,
    pub(crate) databases: Databases,
    /// Present for an HTTP server.
    pub(crate) http: Option<HttpTarget>,
    pub(crate) scrubber: Arc<Scrubber>,
    workspace: PathBuf,
    free_port: Option<u16>,
    turns: Vec<Turn>,
}

impl Site {
    pub(super) async fn prepare(subject: &Subject, role: Role, turn: Turn) -> anyhow::Result<Self> {
        let (plan, harness) = (&subject.plan, &subject.harness);
        let sandbox = Sandbox::create(harness.options.keep_sandbox).context("cannot create the sandbox")?;
        if harness.options.keep_sandbox {
            harness.kept.lock().await.push((plan.name.clone(), sandbox.base().to_owned()));
        }
        let files = Files::plant(&sandbox).context("cannot write to the sandbox")?;
        if harness.options.active {
            programs::plant(&sandbox).context("cannot write to the sandbox")?;
        }
        if plan.templates().iter().any(|template| template.mentions_path(Placeholder::Sandbox, "repo")) {
            harness.repositories.plant(&sandbox).await?;
        }
        let databases = harness.engines.provide(plan, &sandbox, role).await?;
        let listener = Listener::start().await.context("cannot listen on loopback")?;
        let free_port = if plan.mentions(Placeholder::FreePort) { Some(harness.free_port().await?) } else { None };
        let ports =
            [(Some(listener.port()), "{listener_port}"), (free_port, "{free_port}"), (databases.port(), "{port}")];
        let scrubber = Arc::new(Scrubber::new(harness, &sandbox, &ports));
        let workspace = harness.workspace.clone();
        let mut site =
            Self { sandbox, files, listener, databases, http: None, scrubber, workspace, free_port, turns: vec![turn] };
        if let Some(endpoint) = &plan.endpoint {
            let target = site.http_target(endpoint)?;
            let fixed_port = target.url.port_or_known_default().filter(|&port| Some(port) != free_port);
            if let (Some(port), Some(_)) = (fixed_port, &plan.start) {
                site.turns.push(Box::new(harness.turn_on(port).await));
            }
            site.http = Some(target);
        }
        for file in plan.start.iter().flat_map(|start| &start.files) {
            site.stage(&site.fill(&file.path), &site.fill(&file.content))?;
        }
        Ok(site)
    }

    pub(super) async fn clear(self) {
        self.databases.release().await;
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

    pub(crate) fn fill(&self, template: &Template) -> String {
        template.fill(&|placeholder| self.value_of(placeholder))
    }

    /// The values for one of the user's probes, in which `{token}` is `token`.
    pub(crate) fn probe_values(&self, token: &Token) -> impl Fn(Placeholder) -> Option<String> {
        move |placeholder| {
            if placeholder == Placeholder::Token { Some(token.to_string()) } else { self.value_of(placeholder) }
        }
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

    fn http_target(&self, endpoint: &Endpoint) -> anyhow::Result<HttpTarget> {
        let url = Url::parse(&self.fill(&endpoint.url)).context("`url` is not a URL")?;
        let mut headers = HeaderMap::new();
        for (name, template) in &endpoint.headers {
            let invalid = || format!("the header {name} holds a character that HTTP does not allow");
            let mut value = HeaderValue::try_from(self.fill(template)).with_context(invalid)?;
            value.set_sensitive(true);
            headers.append(HeaderName::try_from(name).with_context(invalid)?, value);
        }
        HttpTarget::new(url, headers).context("cannot set up the HTTP client")
    }

    pub(super) fn launch(&self, subject: &Subject, start: &Start) -> Launch {
        let settings = &subject.plan.sandbox;
        let configured = start.env.iter().map(|(name, value)| (name.clone(), self.fill(value)));
        let canaries = SECRET_VARIABLES.iter().zip(&subject.secrets);
        let in_workspace = |template| self.workspace.join(self.fill(template));
        Launch {
            command: self.fill(&start.command),
            args: start.args.iter().map(|arg| self.fill(arg)).collect(),
            env: configured.chain(canaries.map(|(name, value)| ((*name).to_owned(), value.to_string()))).collect(),
            cwd: start.cwd.as_ref().map(in_workspace).or_else(|| subject.plan.rootless.then(|| self.sandbox.root())),
            workspace: self.workspace.clone(),
            confine: settings.enabled,
            keep_env: settings.keep_env.clone(),
            allow_write: settings.allow_write.iter().map(in_workspace).collect(),
            allow_connect: settings.allow_connect.iter().cloned().chain(self.databases.remote_address()).collect(),
            seal: None,
            harness_ports: std::iter::once(self.listener.port()).chain(self.databases.port()).collect(),
        }
    }
}
