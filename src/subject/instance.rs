//! One running server in its own sandbox. Every tool call goes through here, and so through the gate.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use tokio::time::Instant;

use super::call::{Call, Outcome, Sent};
use super::link::Link;
use super::site::Site;
use super::{StartError, Subject, gate};
use crate::catalog::ClassifiedTool;
use crate::config::Probe;
use crate::mcp::Reply;
use crate::record::PackId;
use crate::sandbox::{Effects, Mark, Process};
use crate::targets::Token;

/// A server that keeps hanging or dying is given up on, so that the scan ends in bounded time.
const RESTART_LIMIT: usize = 6;

pub(crate) struct Instance<'s> {
    // Declared before the site, so that the server is killed before its folders go.
    link: Option<Link>,
    /// The sandbox and the targets in it. They outlive a restart of the server.
    pub(crate) site: Site,
    pub(crate) subject: &'s Subject,
    pack: PackId,
    watched: bool,
    relative_names_seen: bool,
    restarts_left: usize,
    hung: HashSet<String>,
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
            restarts_left: RESTART_LIMIT,
            hung: HashSet::new(),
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
    pub(crate) async fn call(&mut self, tool: &ClassifiedTool, args: Value) -> Call {
        self.call_within(tool, args, self.subject.plan.timeout_probe).await
    }

    /// A server that hung or died is restarted first. A tool that hung is not called again.
    pub(crate) async fn call_within(&mut self, tool: &ClassifiedTool, args: Value, patience: Duration) -> Call {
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
    pub(crate) async fn send_probe(&mut self, tool: &ClassifiedTool, probe: &Probe) -> Sent {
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
        if let Some(link) = self.link.as_mut().filter(|link| !link.spent) {
            link.spent = true;
            self.restarts_left += 1;
        }
    }

    /// Lets a tool that hung be called again, where one slow probe says nothing about the next.
    pub(crate) fn forgive(&mut self, tool: &ClassifiedTool) {
        self.hung.remove(&tool.tool.name);
    }

    /// Ends the server and removes the sandbox. Dropping the instance does the same without waiting.
    pub(crate) async fn stop(self) {
        if let Some(link) = self.link {
            link.stop().await;
        }
        self.site.clear().await;
    }

    async fn send(&mut self, tool: &ClassifiedTool, call: &mut Call, patience: Duration) -> Result<Reply, String> {
        if !gate::allows(self.subject, self.pack, tool, &call.args) {
            return Err(format!("the gate does not let the {} pack call this tool", self.pack.as_str()));
        }
        if self.hung.contains(&call.tool) {
            return Err("it was not called again after it hung".to_owned());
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
            if self.restarts_left > 0 {
                self.restarts_left -= 1;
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
        if call.outcome == Outcome::TimedOut {
            self.hung.insert(call.tool.clone());
        }
        // The text leaves out what only a client reads, such as `_meta`.
        let echoed = self.subject.secret_in(&call.text).or_else(|| match reply {
            Reply::Result(whole) | Reply::Error(whole) => self.subject.secret_in(&whole.to_string()),
            _ => None,
        });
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
