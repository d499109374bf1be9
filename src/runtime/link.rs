//! A live connection to a server, with its process if the harness started it.

use std::fmt::Write;
use std::time::Duration;

use serde_json::Value;
use tokio::net::TcpStream;
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep, timeout};

use super::Subject;
use super::site::Site;
use crate::mcp::{Channel, Era, HandshakeError, HttpTarget, Reply, Session};
use crate::record::SandboxTier;
use crate::sandbox::{Pipes, Process};

/// How long a server's last output and its exit status may lag behind each other.
const EXIT_GRACE: Duration = Duration::from_millis(500);
const PORT_POLL: Duration = Duration::from_millis(20);
/// For a server that `server/discover` left stuck, after the whole connect timeout has passed.
const LAST_TRY: Duration = Duration::from_secs(10);
const CAUSE_CHARS: usize = 600;
const STDERR_LINES: usize = 20;
const BLOCKED_SHOWN: usize = 3;

pub(super) struct Link {
    pub(super) session: Session,
    pub(super) process: Option<Process>,
    /// The server hung, died or overran a limit, so the next call needs a new link.
    pub(super) spent: bool,
    /// Keeps an HTTP server's stdin open and its stdout drained.
    _pipes: JoinSet<()>,
}

struct Failed {
    cause: HandshakeError,
    /// The cause with what the server left behind, scrubbed.
    report: String,
}

impl Link {
    pub(super) async fn open(subject: &Subject, site: &Site) -> Result<Self, String> {
        let patience = subject.harness.options.connect_timeout;
        let attempt = |era, patience| subject.harness.in_slot(Box::pin(Self::attempt(subject, site, era, patience)));
        let known = subject.era.get().copied();
        let link = match attempt(known, patience).await {
            Ok(link) => link,
            Err(failed) => {
                // Some older servers exit or stop reading at a method that they do not know.
                let patience = match failed.cause {
                    _ if known.is_some() || site.http.is_some() => return Err(failed.report),
                    HandshakeError::Refused(_) => return Err(failed.report),
                    HandshakeError::Closed(_) => patience,
                    HandshakeError::Silent => LAST_TRY.min(patience / 2),
                };
                attempt(Some(Era::Legacy), patience).await.map_err(|_| failed.report)?
            }
        };
        subject.era.get_or_init(|| link.session.era);
        Ok(link)
    }

    async fn attempt(subject: &Subject, site: &Site, era: Option<Era>, patience: Duration) -> Result<Self, Failed> {
        let refused = |why: String| Failed { report: site.scrubber.text(&why), cause: HandshakeError::Refused(why) };
        let mut drain = JoinSet::new();
        let (process, channel) = match (&subject.plan.start, &site.http) {
            (Some(start), http) => {
                if let Some(target) = http
                    && answers(target).await
                {
                    return Err(refused(format!(
                        "something already answers at {}; use {{free_port}} in both `args` and `url`",
                        target.url
                    )));
                }
                let spawned = Process::spawn(&site.sandbox, &site.launch(subject, start)).await;
                let (process, pipes) = spawned.map_err(|error| refused(format!("{error:#}")))?;
                let channel = match http {
                    Some(target) => {
                        drain.spawn(discard(pipes));
                        Channel::http(target.clone())
                    }
                    None => Channel::stdio(pipes),
                };
                (Some(process), channel)
            }
            (None, Some(target)) => (None, Channel::http(target.clone())),
            (None, None) => return Err(refused("the server has neither `command` nor `url`".to_owned())),
        };
        let handshake = async {
            let deadline = Instant::now() + patience;
            if let (Some(target), Some(_)) = (&site.http, &process) {
                wait_for_port(target, patience).await?;
            }
            let mut session = channel.open(era, deadline - Instant::now()).await?;
            if site.http.is_some() && era == Some(Era::Modern) {
                // rmcp learns from the list which arguments to mirror in headers.
                session.list("tools/list", "tools", patience).await;
            }
            Ok(session)
        };
        let opened = unless_ended(process.as_ref(), Box::pin(handshake)).await;
        match opened.unwrap_or_else(|| Err(HandshakeError::Closed(String::new()))) {
            Ok(session) => {
                if let Some(process) = &process {
                    process.handshake_done().await;
                }
                Ok(Self { session, process, spent: false, _pipes: drain })
            }
            Err(cause) => {
                let report = site.scrubber.text(&explain(&cause, patience, process.as_ref(), &channel, site).await);
                if let Some(process) = process {
                    process.stop().await;
                }
                Err(Failed { cause, report })
            }
        }
    }

    pub(super) fn tier(&self) -> SandboxTier {
        self.process.as_ref().map(Process::tier).unwrap_or_default()
    }

    pub(super) async fn call(&mut self, tool: &str, args: &Value, patience: Duration) -> Reply {
        let process = self.process.as_ref();
        let reply = unless_ended(process, self.session.call_tool(tool, args, patience)).await;
        let mut reply = reply.unwrap_or_else(|| Reply::Closed(String::new()));
        if let Reply::Closed(how) = &mut reply
            && let Some(status) = exit_status(process).await
        {
            *how = format!("the server ended with {status}");
        }
        self.spent =
            matches!(reply, Reply::Closed(_) | Reply::TimedOut | Reply::Oversized(_) | Reply::Status { code: 404, .. });
        reply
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
    site: &Site,
) -> String {
    let mut report = match (cause, exit_status(process).await) {
        (HandshakeError::Closed(_), Some(status)) => format!("the server ended with {status} before the handshake"),
        (HandshakeError::Silent, _) => {
            format!("{cause} within {} s; if it is only slow, raise --connect-timeout", patience.as_secs_f64())
        }
        _ => site.scrubber.excerpt_of(&cause.to_string(), CAUSE_CHARS),
    };
    let Some(process) = process else {
        if let (Some(target), HandshakeError::Closed(_)) = (&site.http, cause) {
            let _ = write!(report, "; see that the server is running at {}", target.url.origin().ascii_serialization());
        }
        return report;
    };
    for blocked in process.blocked().await.iter().take(BLOCKED_SHOWN) {
        let _ = write!(report, "\nThe sandbox blocked {}. To allow it: {}", blocked.describe(), blocked.config_line());
    }
    if let Some(line) = channel.noise().first_line {
        let _ = write!(report, "\nIts stdout began: {}", site.scrubber.excerpt(&line));
    }
    let stderr = process.stderr_tail();
    let lines: Vec<_> = stderr.trim_end().lines().collect();
    if !lines.is_empty() {
        let _ =
            write!(report, "\nEnd of its stderr:\n{}", lines[lines.len().saturating_sub(STDERR_LINES)..].join("\n"));
    }
    report
}
