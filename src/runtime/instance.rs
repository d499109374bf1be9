//! One running server in its own sandbox. Every tool call goes through here, and so through the gate.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio::time::Instant;

use super::call::{Call, Outcome, Sent};
use super::link::Link;
use super::site::Site;
use super::{Loan, StartError, Subject, gate};
use crate::config::Probe;
use crate::fixtures::Token;
use crate::mcp::Reply;
use crate::record::PackId;
use crate::sandbox::{Effects, Mark, Process};
use crate::surface::Operation;

/// A call that costs a restart is a strike against its tool, and a hang is all of them.
const STRIKES_A_TOOL: usize = 6;
/// A server that keeps hanging or dying is given up on, so that the scan ends in bounded time.
const STRIKES_A_SERVER: usize = 6 * STRIKES_A_TOOL;
/// How often a server is restarted to lift a rate limit.
const THROTTLE_LIMIT: usize = 200;

pub(crate) struct Instance<'s> {
    // Declared before the site, so that the server is killed before its folders go.
    link: Option<Link>,
    /// The sandbox and the targets in it. They outlive a restart of the server.
    pub(crate) site: Site,
    pub(crate) subject: &'s Subject,
    pack: PackId,
    watched: bool,
    relative_names_seen: bool,
    strikes: HashMap<String, usize>,
    all_strikes: usize,
    throttles_left: usize,
    /// The long observation, and what it saw of processes that have since been replaced.
    vigil: Option<(Mark, Vec<Effects>)>,
}

impl<'s> Instance<'s> {
    pub(super) fn new(subject: &'s Subject, pack: PackId, link: Link, site: Site) -> Self {
        Self {
            link: Some(link),
            site,
            subject,
            pack,
            watched: true,
            relative_names_seen: false,
            strikes: HashMap::new(),
            all_strikes: 0,
            throttles_left: THROTTLE_LIMIT,
            vigil: None,
        }
    }

    /// Leaves each call's effects empty, for checks that judge only replies.
    pub(crate) fn unwatched(mut self) -> Self {
        self.watched = false;
        self
    }

    /// Absent for a server that the harness did not start. After a timeout it lives until the next call.
    pub(crate) fn process(&self) -> Option<&Process> {
        self.link.as_ref()?.process.as_ref()
    }

    /// True if the server's working directory is the root, or a relative name was seen to land there.
    /// Until then a relative name may only be read, never written to or aimed outside.
    pub(crate) fn relative_names_land_in_root(&self) -> bool {
        self.relative_names_seen || self.process().is_some_and(|process| process.cwd() == self.site.sandbox.root())
    }

    pub(crate) fn saw_relative_name_in_root(&mut self) {
        self.relative_names_seen = true;
    }

    /// Calls the tool and waits for the probe timeout at most.
    pub(crate) async fn call(&mut self, tool: &Operation, args: Value) -> Call {
        self.call_within(tool, args, self.subject.plan.timeout_probe).await
    }

    /// A server that hung or died is restarted first. A tool that hung is not called again.
    pub(crate) async fn call_within(&mut self, tool: &Operation, args: Value, patience: Duration) -> Call {
        let mut call = self.call_once(tool, args, patience).await;
        // Most limits are counted in memory. But so is whatever one of the user's probes has set up for the next.
        let is_set_up = matches!(self.pack, PackId::Effects | PackId::Custom) && !self.subject.plan.probes.is_empty();
        if call.is_throttled() && self.throttles_left > 0 && self.process().is_some() && !is_set_up {
            self.restart();
            call = self.call_once(tool, call.args, patience).await;
            self.throttles_left = if call.is_throttled() { 0 } else { self.throttles_left - 1 };
        }
        if call.is_throttled() {
            call.outcome = Outcome::NotMade(format!("a rate limit was in the way: \"{}\"", call.excerpt()));
        }
        call
    }

    async fn call_once(&mut self, tool: &Operation, args: Value, patience: Duration) -> Call {
        let mut call = Call {
            tool: tool.tool.name.clone(),
            args,
            outcome: Outcome::TimedOut,
            text: String::new(),
            effects: Effects::default(),
            elapsed: Duration::ZERO,
            scrubber: Arc::clone(&self.site.scrubber),
        };
        match Box::pin(self.send(tool, &mut call, patience)).await {
            Ok(reply) => {
                (call.outcome, call.text) = (Outcome::of(&reply), reply.text());
                self.take_notes(&call, &reply);
            }
            Err(why) => call.outcome = Outcome::NotMade(why),
        }
        call
    }

    /// Makes one of the user's own calls.
    pub(crate) async fn send_probe(&mut self, tool: &Operation, probe: &Probe) -> Sent {
        let (token, connections) = (Token::fresh(), self.site.listener.connections());
        let args = probe.args.fill(&self.site.probe_values(&token));
        let call = self.call(tool, args).await;
        Sent { call, token, listener_hit: self.site.listener.connections() > connections }
    }

    /// Puts the repository at `{sandbox}/repo`, and the canary ones around it.
    pub(crate) async fn plant_repositories(&mut self) -> Result<(), StartError> {
        let planted = self.subject.harness.repositories.plant(&self.site.sandbox).await;
        planted.map_err(|error| self.cannot_prepare(error))
    }

    pub(crate) fn cannot_prepare(&self, error: impl Into<anyhow::Error>) -> StartError {
        StartError::Failed(self.site.scrubber.text(&format!("{:#}", error.into())))
    }

    /// Starts an observation that spans calls, the time between them, and restarts.
    pub(crate) async fn begin_vigil(&mut self) {
        let earlier = self.vigil.take().map(|(_, earlier)| earlier).unwrap_or_default();
        if let Some(process) = self.process() {
            self.vigil = Some((process.mark().await, earlier));
        }
    }

    /// What happened since [`Self::begin_vigil`], one entry a process.
    pub(crate) async fn end_vigil(&mut self) -> Vec<Effects> {
        let Some((mark, mut seen)) = self.vigil.take() else { return Vec::new() };
        if let Some(process) = self.process() {
            seen.push(process.since(&mark).await);
        }
        seen
    }

    /// Asks for the tool list again: a request that calls no tool.
    pub(crate) async fn list_tools(&mut self) {
        let patience = self.subject.plan.timeout_probe;
        if let Ok(link) = self.live_link().await {
            link.spent = link.session.list("tools/list", "tools", patience).await.ended_session;
        }
    }

    /// Has the next call restart the server, where a probe left it unusable. The server is not to blame for that.
    pub(crate) fn restart(&mut self) {
        if let Some(link) = &mut self.link {
            link.spent = true;
        }
    }

    /// Lets a tool that hung be called again, where one slow probe says nothing about the next.
    pub(crate) fn forgive(&mut self, tool: &Operation) {
        self.strikes.remove(&tool.tool.name);
    }

    /// Gives the instance to a pack that waits for it, if the server still answers and nothing happened since
    /// [`Self::begin_vigil`]. Else stops it.
    pub(crate) async fn pass_on(mut self, loan: Loan) {
        let is_awaited = self.subject.withdraw_loan().is_none();
        if is_awaited && self.all_strikes == 0 {
            self.list_tools().await;
            let is_untouched =
                |effects: &Effects| effects.files.is_empty() && effects.programs.is_empty() && effects.gaps.is_empty();
            if self.end_vigil().await.iter().all(is_untouched)
                && let Some(link) = self.link.take_if(|link| !link.spent)
            {
                let _no_longer_awaited = loan.0.send((link, self.site));
                return;
            }
        }
        drop(loan);
        self.stop().await;
    }

    /// Ends the server and removes the sandbox. Dropping the instance does the same without waiting.
    pub(crate) async fn stop(self) {
        if let Some(link) = self.link {
            link.stop().await;
        }
        self.site.clear().await;
    }

    async fn send(&mut self, tool: &Operation, call: &mut Call, patience: Duration) -> Result<Reply, String> {
        if !gate::allows(self.subject, self.pack, tool, &call.args) {
            return Err(format!("the gate does not let the {} pack call this tool", self.pack.as_str()));
        }
        if self.strikes.get(&call.tool).is_some_and(|strikes| *strikes >= STRIKES_A_TOOL) {
            return Err("it was not called again, as it hung or kept ending the session".to_owned());
        }
        let (subject, watched) = (self.subject, self.watched);
        let link = self.live_link().await?;
        let exchange = async {
            let mark = match link.process.as_ref().filter(|_| watched) {
                Some(process) => Some(process.mark().await),
                None => None,
            };
            let sent = Instant::now();
            let reply = link.call(&call.tool, &call.args, patience).await;
            call.elapsed = sent.elapsed();
            if let (Some(process), Some(mark)) = (&link.process, mark) {
                call.effects = process.since(&mark).await;
            }
            reply
        };
        Ok(subject.harness.in_slot(exchange).await)
    }

    async fn live_link(&mut self) -> Result<&mut Link, String> {
        if let Some(spent) = self.link.take_if(|link| link.spent) {
            if let (Some((mark, seen)), Some(process)) = (&mut self.vigil, &spent.process) {
                seen.push(process.since(mark).await);
            }
            spent.stop().await;
            if self.all_strikes <= STRIKES_A_SERVER {
                self.link = Link::open(self.subject, &self.site).await.ok();
            }
            if self.vigil.is_some() && self.link.is_some() {
                self.begin_vigil().await;
            }
        }
        self.link.as_mut().ok_or_else(|| "the server hung or died too often, or would not restart".to_owned())
    }

    fn take_notes(&mut self, call: &Call, reply: &Reply) {
        let ledger = &self.subject.ledger;
        if let Some(link) = &self.link {
            ledger.note_noise(&link.session.noise(), &self.site.scrubber);
        }
        if self.link.as_ref().is_some_and(|link| link.spent) {
            let strikes = if call.outcome == Outcome::TimedOut { STRIKES_A_TOOL } else { 1 };
            *self.strikes.entry(call.tool.clone()).or_default() += strikes;
            self.all_strikes += strikes;
        }
        // The text leaves out what only a client reads, such as `_meta`.
        let echoed = self.subject.secret_in(&call.text).or_else(|| match reply {
            Reply::Result(whole) | Reply::Error(whole) => self.subject.secret_in(&whole.to_string()),
            _ => None,
        });
        let echoed = echoed.or_else(|| self.subject.secret_in(&self.link.as_ref()?.session.notifications()));
        let mut entries = ledger.entries();
        if call.answered() {
            entries.answered.insert(call.tool.clone());
            if matches!(reply, Reply::Result(result) if !result["content"].is_array()) {
                entries.malformed.insert(call.tool.clone());
            }
        }
        if let Some(variable) = echoed {
            let by_pack = entries.echoes.entry(call.tool.clone()).or_default();
            by_pack.entry(self.pack).or_insert_with(|| (call.shown_args(), variable));
        }
    }
}
