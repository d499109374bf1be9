//! One running server in its own sandbox. Every call goes through [`Instance::call`].

use std::collections::HashMap;
use std::time::Duration;

use serde_json::Value;
use tokio::time::{Instant, sleep};

use super::connection::Connection;
use super::server::Idle;
use super::watch::Watch;
use super::{Fixtures, Lists, Observation, Obstacle, Outcome, Server, StandIns, journal, wording};
use crate::fixtures::upstream::Fault;
use crate::mcp::{Reply, Violation, check_output};
use crate::record::PackId;
use crate::sandbox::Process;
use crate::surface::Operation;

/// A call that costs a restart is a strike against its operation, and a hang is this many.
const STRIKES_A_HANG: usize = 6;
const STRIKES_AN_OPERATION: usize = 2 * STRIKES_A_HANG;
/// A server that keeps hanging or dying is given up on, so that the scan ends in bounded time.
const STRIKES_A_SERVER: usize = 8 * STRIKES_A_HANG;
/// How often a server is restarted to lift a rate limit.
const THROTTLE_LIMIT: usize = 200;
/// A server that hangs after this many calls may only be slowing its caller down.
const CALLS_BEFORE_A_SLOWDOWN: usize = 5;
/// How long a call may go on after its first request to the stand-in upstream, which answers at once.
const AFTER_A_REQUEST: Duration = Duration::from_secs(3);
const AFTER_A_FAULT: Duration = Duration::from_millis(700);
const AFTER_A_BAD_CERTIFICATE: Duration = Duration::from_millis(200);
const TRAFFIC_POLL: Duration = Duration::from_millis(25);

/// What to send.
pub(crate) struct Call<'a> {
    pub(crate) operation: &'a Operation,
    pub(crate) args: Value,
    /// The pack under whose permission it is made.
    pub(crate) by: PackId,
    /// For a call that is expected to be slow. Absent: the probe timeout.
    pub(crate) patience: Option<Duration>,
    pub(crate) stand_ins: StandIns,
}

impl<'a> Call<'a> {
    pub(crate) fn new(operation: &'a Operation, args: Value, by: PackId) -> Self {
        Self { operation, args, by, patience: None, stand_ins: StandIns::default() }
    }
}

pub(crate) struct Instance<'s> {
    // Declared before the fixtures, so that the server is killed before its folders go.
    pub(super) connection: Option<Connection>,
    /// They outlive a restart of the server.
    pub(crate) fixtures: Fixtures,
    pub(crate) server: &'s Server,
    pub(super) watch: Watch,
    is_fresh: bool,
    strikes: HashMap<String, usize>,
    throttles_left: usize,
}

impl<'s> Instance<'s> {
    pub(super) fn new(server: &'s Server, Idle { connection, fixtures, is_fresh }: Idle) -> Self {
        Self {
            connection: Some(connection),
            fixtures,
            server,
            watch: Watch::default(),
            is_fresh,
            strikes: HashMap::new(),
            throttles_left: THROTTLE_LIMIT,
        }
    }

    pub(crate) fn is_sealed(&self) -> bool {
        self.fixtures.kind.sealed
    }

    /// Absent for a server that the harness did not start. After a timeout it lives until the next call.
    pub(crate) fn process(&self) -> Option<&Process> {
        self.connection.as_ref()?.process.as_ref()
    }

    /// What earlier calls gave, by a key of the caller's. It is forgotten when the server restarts.
    pub(crate) async fn memory(&mut self) -> Option<&mut HashMap<usize, Value>> {
        self.live_connection().await.map(|connection| &mut connection.memory)
    }

    /// A server that hung or died is restarted first. An operation that keeps doing so is not called again.
    pub(crate) async fn call(&mut self, call: Call<'_>) -> Observation {
        // Most limits are counted in memory. But so is whatever an earlier call has set up for this one.
        let holds_state = self.connection.as_ref().is_some_and(|connection| !connection.memory.is_empty());
        let may_restart = self.process().is_some() && !holds_state && call.by != PackId::Custom;
        let served = self.connection.as_ref().filter(|it| !it.spent).map_or(0, |connection| connection.served);
        if may_restart && self.server.slows_after.get().is_some_and(|limit| served >= *limit) {
            self.restart();
        }
        let mut seen = self.call_once(&call).await;
        let is_throttled = |seen: &Observation| call.stand_ins.fault.is_none() && wording::is_throttled(seen);
        if is_throttled(&seen) && may_restart && self.throttles_left > 0 {
            self.restart();
            seen = self.call_once(&call).await;
            self.throttles_left = if is_throttled(&seen) { 0 } else { self.throttles_left - 1 };
        }
        if is_throttled(&seen) {
            seen.outcome = Outcome::NotJudged(Obstacle::RateLimit);
        }
        let may_be_slowed = may_restart && call.patience.is_none() && served >= CALLS_BEFORE_A_SLOWDOWN;
        if seen.outcome == Outcome::TimedOut && may_be_slowed {
            seen = self.call_once(&call).await;
            if seen.answered() {
                self.server.slows_after.get_or_init(|| served);
            }
        }
        if self.connection.as_ref().is_some_and(|connection| connection.spent) && !seen.was_cut_off() {
            let strikes = if seen.outcome == Outcome::TimedOut { STRIKES_A_HANG } else { 1 };
            *self.strikes.entry(seen.operation.clone()).or_default() += strikes;
        }
        seen
    }

    async fn call_once(&mut self, call: &Call<'_>) -> Observation {
        let (operation, args) = (call.operation.name().to_owned(), call.args.clone());
        let mut seen = Observation { operation, args, ..self.fixtures.blank_observation() };
        let cut_off = self.server.cut_off.clone();
        let sent = cut_off.run_until_cancelled(Box::pin(self.send(call, &mut seen))).await;
        match sent.unwrap_or(Err(Obstacle::CutOff)) {
            Ok(reply) => self.take_notes(call, &seen, &reply),
            Err(obstacle) => seen.outcome = Outcome::NotJudged(obstacle),
        }
        seen
    }

    async fn send(&mut self, call: &Call<'_>, seen: &mut Observation) -> Result<Reply, Obstacle> {
        let server = self.server;
        if !server.conditions.permits(call.by, call.operation, &call.args, self.is_sealed()) {
            return Err(Obstacle::NotPermitted);
        }
        if self.strikes.get(&seen.operation).is_some_and(|strikes| *strikes >= STRIKES_AN_OPERATION) {
            return Err(Obstacle::GivenUp);
        }
        self.live_connection().await.ok_or(Obstacle::NoRestart)?;
        self.is_fresh = false;
        self.note_background().await;

        let (connection, fixtures) = (self.connection.as_mut().ok_or(Obstacle::NoRestart)?, &self.fixtures);
        let (method, mut params) = call.operation.tool.request(&call.args);
        if let Some(Value::String(uri)) = params.get_mut("uri") {
            *uri = fixtures.resolve(uri);
        }
        let timeout = server.conditions.plan.timeout_probe;
        let exchange = async {
            fixtures.prepare_stand_ins(server, &call.stand_ins);
            let mark = match &connection.process {
                Some(process) => Some(process.mark().await),
                None => None,
            };
            let (sent, mut is_cancelled) = (Instant::now(), false);
            let give_up = async {
                tokio::select! {
                    () = sleep(call.patience.unwrap_or(timeout)) => {}
                    () = backs_off(server, fixtures, call, seen) => is_cancelled = true,
                }
            };
            let mut reply = connection.send(method, params, give_up).await;
            seen.elapsed = sent.elapsed();
            fixtures.prepare_stand_ins(server, &StandIns::default());
            if is_cancelled {
                reply = connection.recover(timeout).await;
            }
            if let (Some(process), Some(mark)) = (&connection.process, mark) {
                seen.effects = process.since(&mark).await;
            }
            (seen.outcome, seen.text) = (Outcome::of(&reply), reply.text());
            if is_cancelled && seen.outcome == Outcome::TimedOut {
                seen.outcome = Outcome::Cancelled;
            }
            fixtures.report_into(server, seen).await;
            reply
        };
        Ok(server.harness.in_slot(exchange).await)
    }

    fn take_notes(&mut self, call: &Call<'_>, seen: &Observation, reply: &Reply) {
        let (server, Some(connection)) = (self.server, &self.connection) else { return };
        self.watch.add_requests(seen);
        // The text leaves out what only a client reads, such as `_meta`.
        let hidden = match reply {
            Reply::Result(whole) | Reply::Error(whole) => whole.to_string(),
            _ => String::new(),
        };
        let (credentials, sent) = (&server.credentials, seen.args.to_string());
        let secret_in = |text: &String| {
            let own =
                || credentials.named_in(text).into_iter().find(|name| !credentials.named_in(&sent).contains(name));
            credentials.canary_in(text).map(str::to_owned).or_else(own)
        };
        let leaked = [&seen.text, &hidden, &connection.session.notifications()].into_iter().find_map(secret_in);

        self.note_violations(Some(&seen.operation));
        let mut journal = server.journal();
        if let Some(source) = leaked {
            journal::note(&mut journal.leaks, seen.operation.clone(), &source, seen);
        }
        if seen.answered() {
            journal.answered.insert(seen.operation.clone());
        }
        // A result that was built from a stand-in's answer may be wrong through no fault of the server's.
        if let Reply::Result(result) = reply
            && call.operation.tool.is_tool()
            && !(seen.sealed && (seen.went_elsewhere() || !seen.effects.programs.is_empty()))
        {
            let violation = check_output(&call.operation.tool.definition, result, connection.session.revision());
            journal.violations.extend(violation.map(|it| (Some(seen.operation.clone()), self.scrubbed(it))));
        }
    }

    pub(super) fn note_violations(&self, operation: Option<&str>) {
        let violations = self.connection.iter().flat_map(|connection| connection.session.take_violations());
        self.server.journal().violations.extend(violations.map(|it| (operation.map(str::to_owned), self.scrubbed(it))));
    }

    fn scrubbed(&self, violation: Violation) -> Violation {
        violation.scrubbed(&|text| self.fixtures.scrubber.excerpt(text))
    }

    /// A request that calls no operation. It also lets a notice that trails the last reply arrive.
    pub(crate) async fn ping(&mut self) {
        let timeout = self.server.conditions.plan.timeout_probe;
        if let Some(connection) = self.live_connection().await {
            connection.recover(timeout).await;
        }
    }

    /// Whether the server has said that its lists changed, since this was last asked.
    pub(crate) fn lists_changed(&mut self) -> bool {
        self.connection.as_mut().is_some_and(|connection| connection.session.take_list_changed())
    }

    pub(crate) async fn read_lists(&mut self) -> Lists {
        let (server, scrubber) = (self.server, self.fixtures.scrubber.clone());
        let Some(connection) = self.live_connection().await else { return Lists::default() };
        let reading = Lists::read(connection, &scrubber, server.conditions.plan.timeout_probe);
        let mut lists = server.cut_off.run_until_cancelled(reading).await.unwrap_or_default();
        lists.find_secrets(&server.credentials);
        lists
    }

    /// Has the next call restart the server, where a probe left it unusable. The server is not to blame for that.
    pub(crate) fn restart(&mut self) {
        if let Some(connection) = &mut self.connection {
            connection.spent = true;
        }
    }

    /// Forgets the hangs and deaths so far, which say nothing about the probes of another pack.
    pub(crate) fn forgive(&mut self) {
        self.strikes.clear();
    }

    /// Ends the server and removes the sandbox. Dropping the instance does the same without waiting.
    pub(crate) async fn stop(mut self) {
        self.note_background().await;
        if let Some(connection) = self.connection {
            connection.stop().await;
        }
        self.fixtures.clear().await;
    }

    /// Stops an instance that is not fit to be used again.
    pub(super) async fn into_idle(mut self) -> Option<Idle> {
        if let Some(connection) = self.connection.take_if(|connection| !connection.spent) {
            return Some(Idle { connection, fixtures: self.fixtures, is_fresh: self.is_fresh });
        }
        self.stop().await;
        None
    }

    async fn live_connection(&mut self) -> Option<&mut Connection> {
        if self.connection.as_ref().is_none_or(|connection| connection.spent) {
            self.pause_watch().await;
            if let Some(spent) = self.connection.take() {
                spent.stop().await;
            }
            let server = self.server;
            if self.strikes.values().sum::<usize>() <= STRIKES_A_SERVER {
                self.fixtures.prepare_stand_ins(server, &StandIns::default());
                let opening = Box::pin(Connection::open(server, &self.fixtures));
                self.connection = server.cut_off.run_until_cancelled(opening).await.and_then(Result::ok);
            }
            if self.connection.is_none() {
                // So that a server that will not start is not tried again for each call.
                self.strikes.insert(String::new(), STRIKES_A_SERVER + 1);
            }
            self.resume_watch().await;
        }
        self.connection.as_mut()
    }
}

/// Ends when a call has gone on for too long after the stand-in upstream answered it.
async fn backs_off(server: &Server, fixtures: &Fixtures, call: &Call<'_>, seen: &mut Observation) {
    if !fixtures.kind.sealed || call.patience.is_some() {
        return std::future::pending().await;
    }
    while seen.own_requests().next().is_none() && seen.failed_handshakes.is_empty() {
        sleep(TRAFFIC_POLL).await;
        fixtures.report_into(server, seen).await;
    }
    sleep(match call.stand_ins.fault {
        Some(Fault::UnknownCa | Fault::WrongName) => AFTER_A_BAD_CERTIFICATE,
        Some(_) => AFTER_A_FAULT,
        None => AFTER_A_REQUEST,
    })
    .await;
}
