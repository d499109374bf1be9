//! Which tools and checks count for a server, and what its sandbox allows.

use std::time::Duration;

use globset::{GlobBuilder, GlobSet};
use indexmap::IndexMap;

use super::Resolver;
use crate::checks;
use crate::config::keys::{self, Settings};
use crate::config::located::Text;
use crate::config::problem::{Problem, closest};
use crate::config::summary::STANDARD_TIMEOUT;
use crate::config::{CheckSetting, SandboxSettings, SqlTool, ToolOverride, ToolSettings};
use crate::record::{Acceptance, AcceptanceStatus, PackId};

impl Resolver<'_> {
    pub(super) fn tools(&self, tools: &keys::Tools) -> Result<ToolSettings, Problem> {
        if let Some(include) = tools.include.as_ref().filter(|include| include.value.0.is_empty()) {
            return Err(include.problem("an empty `include` leaves no tool to test").help("remove it to test all"));
        }
        let overrides = tools.overrides.iter().map(|(tool, entry)| {
            let params = entry.params.iter().map(|(class, names)| (*class, names.0.clone())).collect();
            let origin = self.origin(tool);
            (tool.value.clone(), ToolOverride { class: entry.class, params, risk: entry.risk, origin })
        });
        Ok(ToolSettings {
            include: tools.include.as_ref().map(|include| globs(&include.value.0)).transpose()?,
            exclude: globs(&tools.exclude.0)?,
            overrides: overrides.collect(),
        })
    }

    pub(super) fn sql_tools(&self, settings: &Settings) -> Vec<SqlTool> {
        let resolve = |entry: &keys::SqlTool| SqlTool {
            tool: entry.tool.value.clone(),
            arg: entry.arg.clone(),
            args: entry.args.clone(),
            origin: self.origin(&entry.tool),
        };
        settings.sql_tools.iter().map(resolve).collect()
    }

    pub(super) fn checks(&self, settings: &Settings) -> Result<IndexMap<String, CheckSetting>, Problem> {
        let resolve = |(id, check): (&Text, &keys::Check)| {
            Ok((self.check_id(id)?, CheckSetting { enabled: check.enabled.unwrap_or(true), severity: check.severity }))
        };
        settings.checks.iter().map(resolve).collect()
    }

    pub(super) fn only_checks(&self) -> Result<Vec<String>, Problem> {
        self.flags.checks.iter().map(|id| self.check_id(&Text::flag(id.clone()))).collect()
    }

    fn check_id(&self, id: &Text) -> Result<String, Problem> {
        let known = || checks::all().map(|check| check.id).chain(self.custom_checks.iter().map(String::as_str));
        if known().any(|known| known == id.value) {
            return Ok(id.value.clone());
        }
        let problem = Problem::unknown("check", &id.value, known()).at(id.at);
        Err(match closest(&id.value, known()) {
            Some(_) => problem,
            None => problem.help("`sealmark list-checks` prints every id"),
        })
    }

    pub(super) fn acceptance(&self, entry: &keys::Accept) -> Result<Acceptance, Problem> {
        if entry.reason.value.trim().is_empty() {
            return Err(entry.check.problem("`reason` is empty").help("say why this finding is by design"));
        }
        let date = |until: &Text| {
            until.value.parse().map_err(|_| until.problem("`until` is not a date").help("write it as YYYY-MM-DD"))
        };
        Ok(Acceptance {
            check: self.check_id(&entry.check)?,
            tool: entry.tool.clone(),
            reason: entry.reason.value.trim().to_owned(),
            until: entry.until.as_ref().map(date).transpose()?,
            status: AcceptanceStatus::default(),
        })
    }

    pub(super) fn sandbox(&mut self, sandbox: &keys::Sandbox) -> Result<SandboxSettings, Problem> {
        for name in &sandbox.keep_env.0 {
            if name.value.is_empty() || name.value.contains(['=', '$', ' ']) {
                return Err(name.problem("`keep_env` takes names of variables").help("to set a value, use `env`"));
            }
        }
        Ok(SandboxSettings {
            enabled: sandbox.enabled.unwrap_or(true),
            keep_env: sandbox.keep_env.0.iter().map(|name| name.value.clone()).collect(),
            allow_write: sandbox
                .allow_write
                .0
                .iter()
                .map(|path| self.template(&self.in_home(path, |_| true)))
                .collect::<Result<_, _>>()?,
            allow_connect: sandbox.allow_connect.0.iter().map(|entry| self.address(entry)).collect::<Result<_, _>>()?,
        })
    }

    pub(super) fn address(&mut self, entry: &Text) -> Result<String, Problem> {
        let address = self.template(entry)?.unfilled();
        let is_address = address.rsplit_once(':').is_some_and(|(host, port)| {
            port.parse::<u16>().is_ok() && !host.contains('*') && url::Host::parse(host).is_ok()
        });
        if is_address || !self.selected {
            return Ok(address);
        }
        Err(entry.problem("`allow_connect` takes `host:port`").help("write it as `localhost:6379`, with no scheme"))
    }
}

fn globs(patterns: &[Text]) -> Result<GlobSet, Problem> {
    let mut set = GlobSet::builder();
    for pattern in patterns {
        set.add(GlobBuilder::new(&pattern.value).build().map_err(|error| {
            let help = "`*` stands for any text and `?` for one character";
            pattern.problem(format!("not a name pattern: {}", error.kind())).help(help)
        })?);
    }
    set.build().map_err(|error| Problem::new(format!("the tool name patterns cannot be used: {}", error.kind())))
}

pub(super) fn packs(settings: &Settings) -> Option<Vec<PackId>> {
    let mut packs = settings.packs.clone()?.0;
    packs.push(PackId::Core);
    packs.sort();
    packs.dedup();
    Some(packs)
}

pub(super) fn timeout(settings: &Settings) -> Result<Duration, Problem> {
    match &settings.timeout_probe_sec {
        None => Ok(STANDARD_TIMEOUT),
        Some(seconds) if (0.1..=3600.0).contains(&seconds.value) => Ok(Duration::from_secs_f64(seconds.value)),
        Some(seconds) => Err(seconds.problem("the probe timeout is out of range").help("give 0.1 to 3600 seconds")),
    }
}
