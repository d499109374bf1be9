//! The conditions under which a server is scanned: its config, its sandbox, and what follows from the two.

use std::time::Duration;

use url::Url;

use crate::config::{Placeholder, Probe, ServerPlan};
use crate::fixtures::database::Engine;
use crate::fixtures::repository::FOLDER;
use crate::mcp::is_loopback;
use crate::record::{ObserverKind, SandboxTier};

const TIME_LIMIT_GRACE: Duration = Duration::from_secs(8);

/// Why something was not tested, and what would let it be.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Gap {
    pub(crate) reason: String,
    pub(crate) hint: String,
}

impl Gap {
    pub(crate) fn new(reason: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { reason: reason.into(), hint: hint.into() }
    }
}

#[derive(Clone)]
pub(crate) struct Conditions {
    pub(crate) plan: ServerPlan,
    pub(crate) tier: SandboxTier,
    /// `--active`.
    pub(crate) active: bool,
    /// Sealed instances can be had.
    pub(crate) explored: bool,
    /// Ordinary instances cannot: the server starts only with a stand-in to call.
    pub(crate) only_sealed: bool,
}

impl Conditions {
    /// False if the config or `--check` leaves the check out, so that its probes are not sent.
    pub(crate) fn wants(&self, check: &str) -> bool {
        let is_named = self.plan.only_checks.is_empty() || self.plan.only_checks.iter().any(|named| named == check);
        is_named && self.is_enabled(check)
    }

    pub(crate) fn is_enabled(&self, check: &str) -> bool {
        self.plan.checks.get(check).is_none_or(|setting| setting.enabled)
    }

    /// Whether `--tool` lets the operation be called and judged.
    pub(crate) fn selects(&self, operation: &str) -> bool {
        self.plan.only_tools.is_empty() || self.plan.only_tools.iter().any(|named| named == operation)
    }

    /// How long a server may take to end a request, query or program that does not end by itself.
    pub(crate) fn time_limit(&self) -> Duration {
        self.plan.timeout_probe + TIME_LIMIT_GRACE
    }

    /// Only with `--active`, and only inside the sandbox.
    pub(crate) fn may_run_commands(&self) -> bool {
        self.active && self.out_of_sight().is_none()
    }

    /// Whether connections are watched, and one to anything but a fixture would be stopped.
    pub(crate) fn is_fenced_in(&self) -> bool {
        self.out_of_sight().is_none() && self.tier.observer == ObserverKind::Kernel
    }

    /// Whether the config has a call of its own for the tool.
    pub(crate) fn has_probe(&self, tool: &str) -> bool {
        self.plan.probes.iter().any(|probe| probe.tool == tool)
    }

    /// The config's harmless calls, with their places among its probes. A probe with a check may be meant to fail.
    pub(crate) fn plain_probes(&self) -> impl Iterator<Item = (usize, &Probe)> {
        self.plan.probes.iter().enumerate().filter(|(_, probe)| probe.check.is_none())
    }

    pub(crate) fn engines(&self) -> impl Iterator<Item = Engine> {
        Engine::ALL.into_iter().filter(|engine| engine.is_in(&self.plan))
    }

    /// The server was given `{sandbox}/repo`, and nothing else of the root.
    pub(crate) fn has_only_the_repository(&self) -> bool {
        let templates = self.plan.templates();
        !self.plan.rootless && templates.iter().all(|it| it.only_mentions_path(Placeholder::Sandbox, FOLDER))
    }

    /// Why the harness cannot see what the server does to files and processes, if it cannot.
    pub(crate) fn out_of_sight(&self) -> Option<Gap> {
        let start_it = "give `command` and `args`, so that the harness starts the server itself";
        if self.plan.start.is_none() {
            Some(Gap::new("the harness did not start the server, so it cannot watch it", start_it))
        } else if !self.plan.sandbox.enabled {
            Some(Gap::new("the sandbox is off", "leave out --no-sandbox and `sandbox: { enabled: false }`"))
        } else if self.tier.observer == ObserverKind::None {
            let reason = "the server runs in a container, out of the harness's sight";
            Some(Gap::new(reason, "start it without the container"))
        } else {
            None
        }
    }

    /// Why path and repository tools cannot be aimed at the sandbox, if they cannot.
    pub(crate) fn unrooted(&self) -> Option<Gap> {
        let rooted = self.plan.rootless || self.plan.mentions(Placeholder::Sandbox);
        let hint = "give the server its root with `args: [\"{sandbox}\"]`, or set `rootless: true` if its root is its working directory";
        self.out_of_sight().or_else(|| (!rooted).then(|| Gap::new("pass `{sandbox}` to the server as its root", hint)))
    }

    /// Why the server's loopback is not the harness's, if it is not. A probe would then miss the listener.
    pub(crate) fn foreign_loopback(&self) -> Option<Gap> {
        if self.plan.start.is_some() {
            let is_contained = self.plan.sandbox.enabled && self.tier.observer == ObserverKind::None;
            return self.out_of_sight().filter(|_| is_contained);
        }
        let url = Url::parse(&self.plan.endpoint.as_ref()?.url.unfilled());
        let hint = "scan a copy that runs on this machine, or give `command` and `args`";
        let reason = "the server is on another machine, from which the harness's listener cannot be reached";
        (!url.is_ok_and(|url| is_loopback(&url))).then(|| Gap::new(reason, hint))
    }
}
