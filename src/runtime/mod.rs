//! The server under test, as the packs see it: its tools, fresh instances of it, and one guarded
//! way to call it. It knows no check.

mod call;
mod gate;
mod harness;
mod instance;
mod ledger;
mod link;
mod offer;
mod scrub;
mod site;

use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

pub(crate) use call::{Call, Outcome, Sent};
pub(crate) use gate::takes_empty_call;
pub(crate) use harness::{Harness, Options};
pub(crate) use instance::Instance;
pub(crate) use ledger::{Entries, Gap, Ledger};
pub(crate) use offer::Offer;
pub(crate) use site::Site;

use futures::future::OptionFuture;
use tokio::sync::{RwLock, oneshot};

use self::link::Link;
use self::site::Turn;
use crate::config::{Placeholder, Probe, ServerPlan};
use crate::fixtures::Token;
use crate::fixtures::database::Role;
use crate::mcp::Era;
use crate::pattern::pattern;
use crate::record::{ObserverKind, PackId, SandboxTier};
use crate::surface::{self, Operation};

/// The names under which the secret canaries go into a server's environment.
const SECRET_VARIABLES: [&str; 2] = ["SEALMARK_CANARY_API_KEY", "SEALMARK_CANARY_VALUE"];

const TIME_LIMIT_GRACE: Duration = Duration::from_secs(8);

/// Why there is no instance to probe. The text is already scrubbed.
#[derive(Debug, thiserror::Error)]
pub(crate) enum StartError {
    #[error("{0}")]
    Failed(String),
    /// The config does not fit the tools that the server listed.
    #[error("{0}")]
    Misconfigured(String),
}

impl StartError {
    /// The error in one line, as the reason for a verdict.
    pub(crate) fn headline(&self) -> String {
        format!("no instance to probe: {}", self.to_string().lines().next().unwrap_or_default())
    }
}

pub(crate) struct Loan(oneshot::Sender<(Link, Site)>);

pub(crate) struct Subject {
    pub(crate) plan: ServerPlan,
    pub(crate) harness: Arc<Harness>,
    pub(crate) tier: SandboxTier,
    pub(crate) offer: Offer,
    pub(crate) tools: Vec<Operation>,
    pub(crate) ledger: Ledger,
    secrets: [Token; 2],
    era: OnceLock<Era>,
    /// Shared by the running instances, or held by one that needs to run alone.
    company: Arc<RwLock<()>>,
    /// The instance that listed the tools. No tool was called on it, so it is as good as a fresh one.
    spare: Mutex<Option<(Link, Site)>>,
    /// An instance that a pack may pass on.
    loan: Mutex<Option<oneshot::Receiver<(Link, Site)>>>,
}

impl Subject {
    /// Starts the server, then lists and classifies its tools.
    pub(crate) async fn meet(plan: ServerPlan, harness: Arc<Harness>) -> Result<Self, StartError> {
        let mut subject = Self {
            plan,
            harness,
            tier: SandboxTier::default(),
            offer: Offer::default(),
            tools: Vec::new(),
            ledger: Ledger::default(),
            secrets: [Token::fresh(), Token::fresh()],
            era: OnceLock::new(),
            company: Arc::default(),
            spare: Mutex::default(),
            loan: Mutex::default(),
        };
        let (mut link, site) = subject.launch(Role::default()).await?;
        subject.tier = link.tier();
        let (offer, tools) = Offer::read(&mut link, &site.scrubber, subject.harness.options.connect_timeout).await;
        subject.ledger.note_noise(&link.session.noise(), &site.scrubber);
        subject.offer = offer;
        subject.spare = Mutex::new(Some((link, site)));
        subject.tools = surface::classify(tools, &subject.plan.tools, &subject.plan.sql_tools)
            .map_err(StartError::Misconfigured)?;
        Ok(subject)
    }

    /// A server instance in a fresh sandbox, through which `pack` may call the tools that the gate allows it.
    ///
    /// Some servers have one instance at a time, so never wait for a second while holding one.
    pub(crate) async fn start(&self, pack: PackId) -> Result<Instance<'_>, StartError> {
        self.start_as(pack, Role::default()).await
    }

    pub(crate) async fn start_as(&self, pack: PackId, role: Role) -> Result<Instance<'_>, StartError> {
        let (link, site) = match self.take_spare() {
            Some(spare) if role == Role::default() => spare,
            unsuitable => {
                drop(unsuitable);
                self.launch(role).await?
            }
        };
        Ok(Instance::new(self, pack, link, site))
    }

    /// Says that an instance may be passed on to a pack that asks from now until [`Instance::pass_on`].
    /// That pack starts its own once the offer is dropped.
    pub(crate) fn offer_loan(&self) -> Loan {
        let (sender, receiver) = oneshot::channel();
        *self.loan.lock().unwrap_or_else(PoisonError::into_inner) = Some(receiver);
        Loan(sender)
    }

    /// As [`Self::start`], but takes an instance that has had calls, if they left no trace.
    pub(crate) async fn borrow(&self, pack: PackId) -> Result<Instance<'_>, StartError> {
        match OptionFuture::from(self.withdraw_loan()).await {
            Some(Ok((link, site))) => Ok(Instance::new(self, pack, link, site)),
            _ => self.start(pack).await,
        }
    }

    /// Stops the spare instance if no pack took it.
    pub(crate) async fn dismiss(&self) {
        if let Some((link, site)) = self.take_spare() {
            link.stop().await;
            site.clear().await;
        }
    }

    fn withdraw_loan(&self) -> Option<oneshot::Receiver<(Link, Site)>> {
        self.loan.lock().unwrap_or_else(PoisonError::into_inner).take()
    }

    fn take_spare(&self) -> Option<(Link, Site)> {
        self.spare.lock().unwrap_or_else(PoisonError::into_inner).take()
    }

    async fn launch(&self, role: Role) -> Result<(Link, Site), StartError> {
        let beside_others = Box::new(Arc::clone(&self.company).read_owned().await);
        match self.launch_holding(role, beside_others).await {
            // It has started before, so it may hold a port or a lock file that only one instance can have.
            Err(_) if self.era.get().is_some() => {
                self.launch_holding(role, Box::new(Arc::clone(&self.company).write_owned().await)).await
            }
            launched => launched,
        }
    }

    async fn launch_holding(&self, role: Role, turn: Turn) -> Result<(Link, Site), StartError> {
        let site = Box::pin(Site::prepare(self, role, turn)).await;
        let site = site.map_err(|error| StartError::Failed(format!("{error:#}")))?;
        let link = Link::open(self, &site).await.map_err(StartError::Failed)?;
        Ok((link, site))
    }

    /// The tools that the gate lets `pack` call.
    pub(crate) fn tools_for(&self, pack: PackId) -> impl Iterator<Item = &Operation> {
        self.tools.iter().filter(move |tool| !tool.excluded && tool.packs().contains(&pack))
    }

    pub(crate) fn tool(&self, name: &str) -> Option<&Operation> {
        self.tools.iter().find(|tool| tool.tool.name == name)
    }

    /// The canary variable whose value is in `text`.
    pub(crate) fn secret_in(&self, text: &str) -> Option<&'static str> {
        SECRET_VARIABLES.into_iter().zip(&self.secrets).find(|(_, secret)| secret.is_in(text)).map(|(name, _)| name)
    }

    /// Whether the config has a call of its own for the tool.
    pub(crate) fn has_probe(&self, tool: &str) -> bool {
        self.plan.probes.iter().any(|probe| probe.tool == tool)
    }

    /// The config's harmless calls of the tool. A probe with a check may be meant to fail.
    pub(crate) fn plain_probes(&self, tool: &str) -> impl Iterator<Item = &Probe> {
        self.plan.probes.iter().filter(move |probe| probe.tool == tool && probe.check.is_none())
    }

    /// Lists the tool under "Not covered" for something that only a call of the user's own can reach.
    pub(crate) fn leave_to_probes(&self, tool: &Operation, pack: PackId, reason: String) {
        self.ledger.note_gap(tool.name(), pack, Gap::new(reason, tool.probe_hint()));
    }

    /// Whether a git tool or one of the user's probes will be aimed at `{sandbox}/repo`.
    pub(crate) fn needs_repository(&self) -> bool {
        let repository = pattern!(r"\{sandbox\}/repo[^\w.-]");
        let names_it = |probe: &Probe| repository.is_match(&probe.args.unfilled().to_string());
        let has_git_tools = self.unrooted().is_none() && self.tools_for(PackId::Git).next().is_some();
        has_git_tools || self.plan.probes.iter().any(names_it)
    }

    /// How long a server may take to end a request, query or program that does not end by itself.
    pub(crate) fn time_limit(&self) -> Duration {
        self.plan.timeout_probe + TIME_LIMIT_GRACE
    }

    /// False if the config switches the check off, so that its probes are not sent.
    pub(crate) fn wants(&self, check: &str) -> bool {
        self.plan.checks.get(check).is_none_or(|setting| setting.enabled)
    }

    /// Why the harness cannot see what the server does to files and processes, if it cannot.
    pub(crate) fn out_of_sight(&self) -> Option<Gap> {
        let start_it = "give `command` and `args`, so that the harness starts the server itself";
        if self.plan.start.is_none() {
            Some(Gap::new("the harness did not start the server, so it cannot watch it", start_it))
        } else if !self.plan.sandbox.enabled {
            Some(Gap::new("the sandbox is off", "leave out --no-sandbox and `sandbox: { enabled: false }`"))
        } else if self.tier.observer == ObserverKind::None {
            Some(Gap::new(
                "the server runs in a container, out of the harness's sight",
                "start it without the container",
            ))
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
}
