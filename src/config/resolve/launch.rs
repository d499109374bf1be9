//! How a server is started and reached.

use std::path::{Path, PathBuf};

use indexmap::IndexMap;

use super::{Format, Resolver, confined};
use crate::config::credentials::{is_credential_header, is_credential_name};
use crate::config::keys::{File, Launch};
use crate::config::located::Text;
use crate::config::problem::Problem;
use crate::config::{CommandLine, Endpoint, Placeholder, RealTarget, ServerPlan, StagedFile, Start, Template};

/// Reads `command: node dist/index.js` as a command line, unless a file has that very name.
pub(in crate::config) fn split_command(launch: &mut Launch, workspace: &Path) -> Result<(), Problem> {
    let Some(command) = launch.command.clone() else { return Ok(()) };
    let path = workspace.join(command.value.replace("{workspace}", ".").replace("${workspaceFolder}", "."));
    let is_path = path.exists() || command.value.contains(":\\");
    if command.value.contains(char::is_whitespace) && !is_path || command.value.is_empty() {
        launch.set_command(CommandLine::parse(&command.value).map_err(|why| command.problem(why))?, command.at);
    }
    Ok(())
}

impl Resolver<'_> {
    pub(super) fn start(&mut self, launch: &Launch) -> Result<Option<Start>, Problem> {
        let Some(command) = &launch.command else {
            let mut needing = launch.args.iter().chain(launch.env.keys()).chain(&launch.cwd);
            return match needing.next().or(launch.files.first().map(|file| &file.path)) {
                Some(text) => Err(text
                    .problem("`args`, `env`, `cwd` and `files` need a `command`")
                    .help("add the command that starts the server, or remove them")),
                None => Ok(None),
            };
        };
        let args: Vec<_> = launch.args.iter().map(|arg| self.word(arg)).collect::<Result<_, _>>()?;
        for (option, value) in launch.args.iter().zip(args.iter().skip(1)) {
            if option.value.starts_with('-') && is_credential_name(&option.value) {
                self.add_credential(value);
            }
        }
        let mut env = IndexMap::new();
        for (name, value) in &launch.env {
            if name.value.is_empty() || name.value.contains(['=', ':', '\0']) && value.value.is_empty() {
                return Err(name.problem("this is not the name of a variable").help("write `NAME: value`"));
            }
            let value = self.template(value)?;
            if is_credential_name(&name.value) {
                self.add_credential(&value);
            }
            env.insert(name.value.clone(), value);
        }
        let cwd = launch.cwd.as_ref().map(|cwd| self.template(&self.in_home(cwd, Path::is_dir))).transpose()?;
        Ok(Some(Start {
            command: self.word(command)?,
            args,
            env,
            cwd: cwd.map(|cwd| cwd.under(Placeholder::Workspace)),
            files: launch.files.iter().map(|file| self.staged(file)).collect::<Result<_, _>>()?,
        }))
    }

    /// A word of the command. As in the workspace, only a file is looked for, so no real folder is handed over.
    fn word(&mut self, word: &Text) -> Result<Template, Problem> {
        self.template(&self.in_home(word, Path::is_file))
    }

    /// Does for `~/` what a shell would, if the result is `wanted`.
    pub(super) fn in_home(&self, text: &Text, wanted: fn(&Path) -> bool) -> Text {
        let path = self.environment.get("HOME").zip(text.value.strip_prefix("~/"));
        let path = path.map(|(home, rest)| Path::new(home).join(rest)).filter(|path| wanted(path));
        Text { value: path.map_or_else(|| text.value.clone(), |path| path.display().to_string()), at: text.at }
    }

    fn staged(&mut self, file: &File) -> Result<StagedFile, Problem> {
        let folders = [Placeholder::Sandbox, Placeholder::SandboxHome];
        let path = confined(self.template(&file.path)?, &file.path, &folders)?;
        Ok(StagedFile { path, content: self.template(&file.content)? })
    }

    fn add_credential(&mut self, value: &Template) {
        let text = value.unfilled();
        if !value.has_placeholders() && !text.starts_with("--") {
            self.secrets.add(&text);
        }
    }

    pub(super) fn endpoint(&mut self, launch: &Launch) -> Result<Option<Endpoint>, Problem> {
        let Some(written) = &launch.url else {
            return match launch.headers.keys().next() {
                Some(name) => Err(name.problem("`headers` need a `url`").help("for a stdio server, use `env`")),
                None => Ok(None),
            };
        };
        let url = self.template(written)?;
        let parsed = url::Url::parse(&url.fill(&|_| Some("1".to_owned())));
        if self.selected && !parsed.is_ok_and(|url| matches!(url.scheme(), "http" | "https")) {
            return Err(written.problem("this is not an HTTP address").help("write it as `http://127.0.0.1:8000/mcp`"));
        }
        if launch.command.is_none() && url.mentions(Placeholder::FreePort) {
            return Err(written
                .problem("`{free_port}` is for a server that Sealmark starts")
                .help("add `command`, or write the port on which the server listens")
                .focus("{free_port}"));
        }
        let mut headers = IndexMap::new();
        for (name, written) in &launch.headers {
            let value = self.template(written)?;
            let text = value.unfilled();
            if http::HeaderName::try_from(&name.value).is_err() || http::HeaderValue::try_from(&text).is_err() {
                return Err(name
                    .problem("this is not a valid HTTP header")
                    .help("write `Name: value`, with no space in the name and no line break in the value"));
            }
            if is_credential_header(&name.value) {
                self.add_credential(&value);
            }
            // A later spelling of a name, such as a flag's, replaces an earlier one.
            headers.insert(name.value.to_lowercase(), (name.value.clone(), value));
        }
        Ok(Some(Endpoint { url, headers: headers.into_values().collect() }))
    }

    pub(super) fn source(&mut self, source: &Text) -> Result<PathBuf, Problem> {
        let template = self.template(source)?;
        let path = self.workspace.join(self.in_workspace(&template));
        match path.canonicalize() {
            Ok(path) => Ok(path),
            Err(_) if !self.selected => Ok(path),
            Err(_) => Err(source
                .problem("`source` names no file or folder")
                .help("give the place where the tools are defined, relative to the config file")),
        }
    }

    fn in_workspace(&self, template: &Template) -> String {
        template.fill(&|slot| (slot == Placeholder::Workspace).then(|| self.workspace.display().to_string()))
    }

    /// The program or script in the workspace that is not there yet.
    fn missing_file<'a>(&self, start: &'a Start) -> Option<&'a Template> {
        let is_missing = |template: &&Template| {
            let path = self.in_workspace(template);
            !path.contains(['{', '~']) && !self.workspace.join(path).exists()
        };
        let command = start.command.unfilled();
        let is_interpreter = ["node", "python", "python3", "tsx"].iter().any(|name| command.ends_with(name));
        let script = start.args.first().filter(|arg| {
            let is_script = [".js", ".mjs", ".cjs", ".ts", ".py"].iter().any(|end| arg.unfilled().ends_with(end));
            is_interpreter && is_script && start.files.is_empty() && start.cwd.is_none()
        });
        command.contains('/').then_some(&start.command).into_iter().chain(script).find(is_missing)
    }

    /// Warns of what is valid but probably not meant.
    pub(super) fn review(&mut self, name: &Text, plan: &ServerPlan) {
        let Some(start) = plan.start.as_ref().filter(|_| self.selected) else { return };
        let mut warnings = Vec::new();
        if plan.mentions(Placeholder::Port) && !plan.mentions(Placeholder::Host) && !plan.mentions(Placeholder::User) {
            warnings.push("uses {port}, which is the test database's; a port to listen on is {free_port}".to_owned());
        }
        if let Some(file) = self.missing_file(start) {
            let file = file.written();
            warnings.push(format!("starts {file}, which does not exist: build or install the project first"));
        }
        if self.format == Format::Client {
            let args: Vec<_> = start.args.iter().map(|arg| self.in_workspace(arg)).collect();
            let in_args = RealTarget::in_args(&start.command.unfilled(), &args, self.workspace);
            let in_env = start.env.iter().filter_map(|(name, value)| {
                Some((value, RealTarget::in_variable(name, &self.in_workspace(value), self.workspace)?))
            });
            for (value, target) in in_args.into_iter().map(|(index, target)| (&start.args[index], target)).chain(in_env)
            {
                warnings.push(target.warning(value.written()));
            }
        }
        self.warnings.extend(warnings.iter().map(|warning| name.problem(format!("`{}` {warning}", name.value))));
    }
}
