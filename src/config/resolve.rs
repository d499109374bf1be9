//! Checks one server's keys and turns them into its plan, noting every secret on the way.

mod credentials;
mod explore;
mod launch;
mod probes;
mod settings;

use std::collections::BTreeMap;
use std::path::Path;

use super::credentials::credentials_in;
use super::document::Format;
use super::keys::{self, Server};
use super::load::Flags;
use super::located::Text;
use super::problem::{Position, Problem};
use super::{Origin, Placeholder, Secrets, ServerPlan, Template};

pub(super) use launch::split_command;

/// The environment variables, by name.
pub(super) type Environment<'a> = &'a BTreeMap<String, String>;

pub(super) struct Resolver<'a> {
    pub(super) file_name: &'a str,
    pub(super) format: Format,
    pub(super) flags: &'a Flags,
    pub(super) workspace: &'a Path,
    pub(super) environment: Environment<'a>,
    /// The ids of the custom checks of every server.
    pub(super) custom_checks: Vec<String>,
    /// A server that is not selected is checked too, but not against this machine's variables and folders.
    pub(super) selected: bool,
    pub(super) secrets: Secrets,
    pub(super) warnings: Vec<Problem>,
}

impl Resolver<'_> {
    /// `server` has the shared settings merged in.
    pub(super) fn server(&mut self, name: &Text, order: usize, server: &Server) -> Result<ServerPlan, Problem> {
        let Server { launch, settings } = server;
        if name.value.trim().is_empty() || name.value.chars().count() > 100 || name.value.contains(char::is_control) {
            return Err(name.problem("a server's name has 1 to 100 printable characters").help("rename it"));
        }
        if launch.command.is_none() && launch.url.is_none() && self.flags.catalog.is_none() {
            return Err(name
                .problem(format!("`{}` has neither `command` nor `url`", name.value))
                .help("add `command:` to start it, or `url:` if it is already running"));
        }
        let mut plan = ServerPlan {
            name: name.value.clone(),
            order,
            line: name.at.map(|at| at.line),
            start: self.start(launch)?,
            endpoint: self.endpoint(launch)?,
            source: launch.source.as_ref().map(|source| self.source(source)).transpose()?,
            rootless: launch.rootless,
            tools: self.tools(&settings.tools)?,
            sql_tools: self.sql_tools(settings),
            checks: self.checks(settings)?,
            packs: settings::packs(settings),
            sandbox: self.sandbox(&settings.sandbox)?,
            probes: self.probes(settings)?,
            accept: settings.accept.iter().map(|entry| self.acceptance(entry)).collect::<Result<_, _>>()?,
            timeout_probe: settings::timeout(settings)?,
            timeout_server: self.flags.timeout_server,
            explore: self.explore(settings)?,
            only_tools: self.flags.tools.clone(),
            only_checks: self.only_checks()?,
            saved_listing: None,
            credentials: Vec::new(),
            rerun: Vec::new(),
            summary: Default::default(),
            written: keys::written(server),
        };
        plan.credentials = self.credentials(&plan);
        self.review(name, &plan);
        Ok(plan)
    }

    /// A template in which any placeholder may stand.
    fn any_template(&mut self, text: &str, at: Option<Position>) -> Result<Template, Problem> {
        let mut lookup = |name: &str| {
            let value = self.environment.get(name).cloned().or_else(|| (!self.selected).then(String::new))?;
            self.secrets.add(&value);
            // A CI system gives an empty value for a secret that the job may not read.
            if value.is_empty() && self.selected && text.contains(&format!("{name}}}")) {
                self.warnings.push(Problem::new(format!("the environment variable `{name}` is empty")).at(at));
            }
            Some(value)
        };
        let template = Template::parse(text, &mut lookup).map_err(|problem| problem.at(at))?;
        self.add_embedded_secrets(&template.unfilled());
        Ok(template)
    }

    fn add_embedded_secrets(&mut self, text: &str) {
        for range in credentials_in(text) {
            self.secrets.add(&text[range]);
        }
    }

    /// A template outside `probes`.
    fn template(&mut self, text: &Text) -> Result<Template, Problem> {
        let template = self.any_template(&text.value, text.at)?;
        let probes_only = [Placeholder::Canary, Placeholder::Listener, Placeholder::Token];
        match probes_only.into_iter().find(|placeholder| template.mentions(*placeholder)) {
            Some(placeholder) => Err(text
                .problem(format!("`{placeholder}` has a value only under `probes`"))
                .help(format!("for a variable, write `${{NAME}}`; for the text itself, `{{{placeholder}}}`"))
                .focus(&placeholder.to_string())),
            None => Ok(template),
        }
    }

    fn origin(&self, text: &Text) -> Origin {
        Origin(text.at.map_or_else(String::new, |at| format!("{}:{}", self.file_name, at.line)))
    }
}

/// Refuses a path that could leave the given folders, of which the first holds a relative one.
fn confined(path: Template, text: &Text, folders: &[Placeholder]) -> Result<Template, Problem> {
    let path = path.under(folders[0]);
    let unfilled = path.unfilled();
    let mut names = unfilled.split('/');
    let top = names.next().unwrap_or_default();
    let folders: Vec<_> = folders.iter().map(Placeholder::to_string).collect();
    if path.leading().is_some() && folders.iter().any(|folder| folder == top) && names.all(|name| name != "..") {
        return Ok(path);
    }
    Err(text
        .problem("this path is outside the sandbox")
        .help(format!("start it with {}, and use no `..`", folders.join(" or "))))
}
