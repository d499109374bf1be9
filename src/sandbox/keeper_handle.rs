//! The scanner's end of the conversation with one keeper.

use std::io::{self, Read};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Stdio;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, anyhow};
use rustix::process::{Pid, Signal, kill_process_group};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::{ChildStdout, Command};
use tokio::sync::{mpsc, oneshot, watch};

use super::layers::Layers;
use super::protocol::{self, KEEPER_ARGUMENT, NotStarted, Notice, Order, Request, Started};

/// How long a keeper may take to accept a request or to empty its tree. Only a process stuck in the kernel needs it.
const PATIENCE: Duration = Duration::from_secs(4);

/// Dropping it kills the server's tree and blocks until that is gone, so that the sandbox can be removed next.
pub(super) struct KeeperHandle {
    socket: Mutex<UnixStream>,
    waiting: mpsc::UnboundedSender<oneshot::Sender<Value>>,
    ending: watch::Receiver<Option<String>>,
    group: Option<Pid>,
}

impl KeeperHandle {
    /// Has a new keeper carry out `order`, with `streams` as the server's stdin, stdout and stderr.
    pub(super) async fn open(order: &Order, streams: [OwnedFd; 3]) -> anyhow::Result<(Self, Layers)> {
        let (socket, notices) = start_keeper().context("cannot start the process that supervises the server")?;
        let (waiting, askers) = mpsc::unbounded_channel();
        let (announce, ending) = watch::channel(None);
        tokio::spawn(dispatch(notices, askers, announce));
        protocol::send_streams(&socket, &streams)?;

        let mut keeper = Self { socket: Mutex::new(socket), waiting, ending, group: None };
        let reply: Result<Started, NotStarted> = keeper.exchange(order).await?;
        let started = reply.map_err(|failure| match failure {
            NotStarted::Unsealed(reason) => anyhow!(reason),
            NotStarted::Failed(cause) => anyhow!("cannot start {}: {cause}", order.program.display()),
        })?;
        keeper.group = Pid::from_raw(started.pid.cast_signed());
        Ok((keeper, started.layers))
    }

    /// `None` if the keeper is gone.
    pub(super) async fn ask<T: DeserializeOwned>(&self, request: Request) -> Option<T> {
        self.exchange(&request).await.ok()
    }

    async fn exchange<T: DeserializeOwned>(&self, message: &impl Serialize) -> anyhow::Result<T> {
        const GONE: &str = "the process that supervises the server ended early";
        let (asker, reply) = oneshot::channel();
        {
            let socket = self.socket.lock().unwrap_or_else(PoisonError::into_inner);
            self.waiting.send(asker).context(GONE)?;
            protocol::write_line(&*socket, message)?;
        }
        Ok(serde_json::from_value(reply.await.context(GONE)?)?)
    }

    pub(super) async fn ended(&self) -> String {
        let mut ending = self.ending.clone();
        let how = ending.wait_for(Option::is_some).await.ok().and_then(|how| how.clone());
        how.unwrap_or_else(|| "the loss of the process that supervised it".to_owned())
    }
}

impl Drop for KeeperHandle {
    fn drop(&mut self) {
        let socket = self.socket.get_mut().unwrap_or_else(PoisonError::into_inner);
        let stopped = protocol::write_line(&*socket, &Request::Stop).and_then(|()| socket.read(&mut [0]));
        if let (Err(_), None, Some(group)) = (stopped, &*self.ending.borrow(), self.group) {
            let _already_gone = kill_process_group(group, Signal::KILL);
        }
    }
}

/// This binary in another part, without the scanner's environment.
pub(super) fn own_program(part: &str) -> io::Result<std::process::Command> {
    let mut command = std::process::Command::new(std::env::current_exe()?);
    command.arg(part).env_clear().envs(std::env::vars_os().filter(|(name, _)| name == "LD_LIBRARY_PATH"));
    Ok(command)
}

fn start_keeper() -> io::Result<(UnixStream, ChildStdout)> {
    super::keeper::hide_memory()?;
    let (ours, theirs) = UnixStream::pair()?;
    ours.set_read_timeout(Some(PATIENCE))?;
    ours.set_write_timeout(Some(PATIENCE))?;
    let mut keeper = Command::from(own_program(KEEPER_ARGUMENT)?)
        .stdin(OwnedFd::from(theirs))
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    Ok((ours, keeper.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?))
}

/// Hands each reply to the oldest asker. An asker that gave up still takes its turn, which makes asking cancel-safe.
async fn dispatch(
    notices: ChildStdout,
    mut askers: mpsc::UnboundedReceiver<oneshot::Sender<Value>>,
    announce: watch::Sender<Option<String>>,
) {
    let mut lines = BufReader::new(notices).lines();
    while let Ok(Some(line)) = lines.next_line().await {
        match serde_json::from_str(&line) {
            Ok(Notice::Reply(reply)) => drop(askers.recv().await.map(|asker| asker.send(reply))),
            Ok(Notice::Ended(how)) => drop(announce.send_replace(Some(how))),
            Err(_) => return,
        }
    }
}
