//! A live connection to a server, with its process if the harness started it.

use std::collections::HashMap;
use std::fmt::Write;
use std::sync::atomic::Ordering;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout};

use super::{Fixtures, Server};
use crate::mcp::{Channel, Era, HandshakeError, HttpTarget, Reply, Session};
use crate::record::SandboxTier;
use crate::sandbox::{AtHandshake, Pipes, Process};

/// How long a server's last output and its exit status may lag behind each other.
const EXIT_GRACE: Duration = Duration::from_millis(500);
const PORT_POLL: Duration = Duration::from_millis(20);
/// For a server that `server/discover` left stuck, after the whole connect timeout has passed.
const LAST_TRY: Duration = Duration::from_secs(10);
const START_UP_TAIL: Duration = Duration::from_secs(5);
const CAUSE_CHARS: usize = 600;
const STDERR_LINES: usize = 20;
const BLOCKED_SHOWN: usize = 3;

pub(super) struct Connection {
    pub(super) session: Session,
    pub(super) process: Option<Process>,
    /// The server hung, died or overran a limit, so the next call needs a new connection.
    pub(super) spent: bool,
    /// How many calls it has answered.
    pub(super) served: usize,
    pub(super) memory: HashMap<usize, Value>,
    pub(super) at_handshake: AtHandshake,
    /// Keeps an HTTP server's stdin open and its stdout drained.
    _pipes: JoinSet<()>,
}

struct Failed {
    cause: HandshakeError,
    /// The cause with what the server left behind, scrubbed.
    report: String,
}

impl Connection {
    pub(super) async fn open(server: &Server, fixtures: &Fixtures) -> Result<Self, String> {
        let patience = server.harness.options.connect_timeout;
        let attempt = |era, patience| server.harness.in_slot(Box::pin(Self::attempt(server, fixtures, era, patience)));
        let known = server.era.get().copied();
        let connection = match attempt(known, patience).await {
            Ok(connection) => connection,
            Err(failed) => {
                // Some older servers exit or stop reading at a method that they do not know.
                let patience = match failed.cause {
                    _ if known.is_some() || fixtures.http.is_some() => return Err(failed.report),
                    HandshakeError::Refused(_) => return Err(failed.report),
                    HandshakeError::Closed(_) => patience,
                    HandshakeError::Silent => LAST_TRY.min(patience / 2),
                };
                attempt(Some(Era::Legacy), patience).await.map_err(|_| failed.report)?
            }
        };
        server.era.get_or_init(|| connection.session.era);
        connection.finish_start_up(server, fixtures).await;
        Ok(connection)
    }

    /// Work that trails the handshake, such as a check for updates, would be taken for the first calls' doing.
    /// A plain scan is short, and so waits only if that work may be another program's.
    async fn finish_start_up(&self, server: &Server, fixtures: &Fixtures) {
        let process = self.process.as_ref().filter(|_| fixtures.kind.sealed || self.at_handshake.has_children);
        let Some(process) = process.filter(|_| !server.never_rests.load(Ordering::Relaxed)) else { return };
        if timeout(START_UP_TAIL, process.at_rest()).await.is_err() {
            server.never_rests.store(true, Ordering::Relaxed);
        }
    }

    async fn attempt(
        server: &Server,
        fixtures: &Fixtures,
        era: Option<Era>,
        patience: Duration,
    ) -> Result<Self, Failed> {
        let refused =
            |why: String| Failed { report: fixtures.scrubber.text(&why), cause: HandshakeError::Refused(why) };
        let (mut drain, secrets) = (JoinSet::new(), || server.harness.secrets.clone());
        let (process, channel) = match (&server.conditions.plan.start, &fixtures.http) {
            (Some(start), http) => {
                if let Some(target) = http
                    && answers(target).await
                {
                    return Err(refused(format!(
                        "something already answers at {}; use {{free_port}} in both `args` and `url`",
                        target.url
                    )));
                }
                let spawned = Process::spawn(&fixtures.sandbox, &fixtures.launch(server, start)).await;
                let (process, pipes) = spawned.map_err(|error| refused(format!("{error:#}")))?;
                let channel = match http {
                    Some(target) => {
                        drain.spawn(discard(pipes));
                        Channel::http(target.clone()).keeping_whole(secrets())
                    }
                    None => Channel::stdio(pipes).keeping_whole(secrets()),
                };
                (Some(process), channel)
            }
            (None, Some(target)) => (None, Channel::http(target.clone()).keeping_whole(secrets())),
            (None, None) => return Err(refused("the server has neither `command` nor `url`".to_owned())),
        };
        let handshake = async {
            let deadline = Instant::now() + patience;
            if let (Some(target), Some(_)) = (&fixtures.http, &process) {
                wait_for_port(target, patience).await?;
            }
            let mut session = channel.open(era, deadline - Instant::now()).await?;
            if fixtures.http.is_some() && era == Some(Era::Modern) {
                // rmcp learns from the list which arguments to mirror in headers.
                session.list("tools/list", "tools", patience).await;
            }
            Ok(session)
        };
        let opened = unless_ended(process.as_ref(), Box::pin(handshake)).await;
        match opened.unwrap_or_else(|| Err(HandshakeError::Closed(String::new()))) {
            Ok(session) => {
                let at_handshake = match &process {
                    Some(process) => process.handshake_done().await,
                    None => AtHandshake::default(),
                };
                Ok(Self {
                    session,
                    process,
                    spent: false,
                    served: 0,
                    memory: HashMap::new(),
                    at_handshake,
                    _pipes: drain,
                })
            }
            Err(cause) => {
                let report =
                    fixtures.scrubber.text(&explain(&cause, patience, process.as_ref(), &channel, fixtures).await);
                if let Some(process) = process {
                    server.stand_in_for(&process.since_start().await.missing_programs);
                    process.stop().await;
                }
                Err(Failed { cause, report })
            }
        }
    }

    pub(super) fn tier(&self) -> SandboxTier {
        self.process.as_ref().map(Process::tier).unwrap_or_default()
    }

    /// The request is cancelled when `give_up` ends.
    pub(super) async fn send(&mut self, method: &str, params: Value, give_up: impl Future<Output = ()>) -> Reply {
        let process = self.process.as_ref();
        let reply = unless_ended(process, self.session.send_until(method, params, give_up)).await;
        let mut reply = reply.unwrap_or_else(|| Reply::Closed(String::new()));
        if let Reply::Closed(how) = &mut reply
            && let Some(status) = exit_status(process).await
        {
            *how = format!("the server ended with {status}");
        }
        self.served += 1;
        self.spent =
            matches!(reply, Reply::Closed(_) | Reply::TimedOut | Reply::Oversized(_) | Reply::Status { code: 404, .. });
        reply
    }

    /// Waits until the server answers again after a cancelled call. Gives how that call ended.
    pub(super) async fn recover(&mut self, patience: Duration) -> Reply {
        match self.send("ping", json!({}), sleep(patience)).await {
            closed @ Reply::Closed(_) => closed,
            // The stateless revision has no ping, and over HTTP says so with a 404.
            reply => {
                self.spent = matches!(reply, Reply::TimedOut);
                Reply::TimedOut
            }
        }
    }

    pub(super) async fn stop(self) {
        match self.process {
            Some(process) => process.stop().await,
            None => self.session.close().await,
        }
    }
}

/// A child of the server can hold its stdout open, so the end of the output is not enough to go by.
async fn unless_ended<T>(process: Option<&Process>, step: impl Future<Output = T>) -> Option<T> {
    let Some(process) = process else { return Some(step.await) };
    let ended = async {
        process.ended().await;
        sleep(EXIT_GRACE).await;
    };
    tokio::select! {
        output = step => Some(output),
        () = ended => None,
    }
}

async fn exit_status(process: Option<&Process>) -> Option<String> {
    timeout(EXIT_GRACE, process?.ended()).await.ok()
}

async fn discard(mut pipes: Pipes) {
    let _closed = tokio::io::copy(&mut pipes.stdout, &mut tokio::io::sink()).await;
    let _stdin = pipes.stdin;
    std::future::pending::<()>().await;
}

async fn answers(target: &HttpTarget) -> bool {
    let addresses = target.url.socket_addrs(|| None).unwrap_or_default();
    TcpStream::connect(addresses.as_slice()).await.is_ok()
}

async fn wait_for_port(target: &HttpTarget, patience: Duration) -> Result<(), HandshakeError> {
    let listening = async {
        while !answers(target).await {
            sleep(PORT_POLL).await;
        }
    };
    timeout(patience, listening).await.map_err(|_| {
        let seconds = patience.as_secs_f64();
        HandshakeError::Refused(format!("nothing listened at {} within {seconds} s; check the port", target.url))
    })
}

async fn explain(
    cause: &HandshakeError,
    patience: Duration,
    process: Option<&Process>,
    channel: &Channel,
    fixtures: &Fixtures,
) -> String {
    let mut report = match (cause, exit_status(process).await) {
        (HandshakeError::Closed(_), Some(status)) => format!("the server ended with {status} before the handshake"),
        (HandshakeError::Silent, _) => {
            format!("{cause} within {} s; if it is only slow, raise --connect-timeout", patience.as_secs_f64())
        }
        _ => fixtures.scrubber.excerpt_of(&cause.to_string(), CAUSE_CHARS),
    };
    let Some(process) = process else {
        if let (Some(target), HandshakeError::Closed(_)) = (&fixtures.http, cause) {
            let _ = write!(report, "; see that the server is running at {}", target.url.origin().ascii_serialization());
        }
        return report;
    };
    for blocked in process.blocked().await.iter().take(BLOCKED_SHOWN) {
        let _ = write!(report, "\nThe sandbox blocked {}.", blocked.describe());
        if !fixtures.kind.sealed {
            let _ = write!(report, " To allow it: {}", blocked.config_line());
        }
    }
    if let Some(line) = channel.noise().first_line {
        let _ = write!(report, "\nIts stdout began: {}", fixtures.scrubber.excerpt(&line));
    }
    let stderr = process.stderr_tail();
    let lines: Vec<_> = stderr.trim_end().lines().collect();
    if !lines.is_empty() {
        let _ =
            write!(report, "\nEnd of its stderr:\n{}", lines[lines.len().saturating_sub(STDERR_LINES)..].join("\n"));
    }
    report
}
