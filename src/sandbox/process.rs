//! A running server, as the rest of the scanner sees it.

use std::io;
use std::net::SocketAddr;
use std::os::fd::OwnedFd;
use std::os::unix::fs::chown;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite};
use tokio::net::unix::pipe;
use tokio::sync::watch;

use super::keeper_handle::KeeperHandle;
use super::launch::{self, Launch};
use super::layers::{self, Layers};
use super::protocol::{Order, Request};
use super::tail::Tail;
use super::{Blocked, Effects, Program, Sandbox};
use crate::record::SandboxTier;

/// How long to wait for the last words of a dead server, whose stderr a surviving child may hold open.
const LAST_WORDS: Duration = Duration::from_millis(200);
const REST_POLL: Duration = Duration::from_millis(10);
/// One look can miss work that is passing from one process to another.
const LOOKS_AT_REST: usize = 3;

/// The server's stdin and stdout.
pub(crate) struct Pipes {
    pub(crate) stdin: Box<dyn AsyncWrite + Send + Unpin>,
    pub(crate) stdout: Box<dyn AsyncRead + Send + Unpin>,
}

/// The start of an observation.
#[derive(Clone)]
pub(crate) struct Mark(u64);

/// How a server stood at its handshake.
#[derive(Clone, Copy, Default)]
pub(crate) struct AtHandshake {
    /// How many programs had been started, its own included.
    pub(crate) programs: usize,
    pub(crate) has_children: bool,
}

/// A running server and all its descendants. Dropping it kills them.
pub(crate) struct Process {
    keeper: KeeperHandle,
    /// Unless the server is in a container.
    tier: SandboxTier,
    in_container: AtomicBool,
    cwd: PathBuf,
    stderr: watch::Receiver<Tail>,
}

impl Process {
    /// The error names the cause and the fix, such as a command that is not on the `PATH`.
    /// A launch with a seal gets all of it, or fails.
    pub(crate) async fn spawn(sandbox: &Sandbox, launch: &Launch) -> anyhow::Result<(Self, Pipes)> {
        Self::start(launch.order(sandbox)?).await
    }

    pub(super) async fn start(order: Order) -> anyhow::Result<(Self, Pipes)> {
        let (its_stdin, stdin) = io::pipe()?;
        let (stdout, its_stdout) = io::pipe()?;
        let (stderr, its_stderr) = io::pipe()?;
        let process = Self::supervise(order, [its_stdin.into(), its_stdout.into(), its_stderr.into()], stderr).await?;
        let pipes = Pipes {
            stdin: Box::new(pipe::Sender::from_owned_fd(stdin.into())?),
            stdout: Box::new(pipe::Receiver::from_owned_fd(stdout.into())?),
        };
        Ok((process, pipes))
    }

    /// Runs one of the harness's own programs in the sandbox's root, unconfined, with its output in `stderr_tail`.
    /// Like a server, it ends with the scanner; it gets SIGQUIT first. `user` (user and group id) is given the root.
    pub(crate) async fn daemon(
        sandbox: &Sandbox,
        program: &Path,
        args: &[String],
        user: Option<(u32, u32)>,
    ) -> anyhow::Result<Self> {
        if let Some((user, group)) = user {
            for folder in [sandbox.base(), &sandbox.root()] {
                chown(folder, Some(user), Some(group))?;
            }
        }
        let order = Order {
            program: program.to_owned(),
            args: args.to_vec(),
            env: std::env::vars_os().filter(|(name, _)| name == "PATH" || name == "LD_LIBRARY_PATH").collect(),
            cwd: sandbox.root(),
            user,
            base: sandbox.base().to_owned(),
            keep: sandbox.is_kept(),
            layers: Layers::wanted()?.cleanup_only(),
            farewell: Some(libc::SIGQUIT),
            ..Order::default()
        };
        let (output, its_output) = io::pipe()?;
        let streams = [std::fs::File::open("/dev/null")?.into(), its_output.try_clone()?.into(), its_output.into()];
        Self::supervise(order, streams, output).await
    }

    async fn supervise(order: Order, streams: [OwnedFd; 3], stderr: io::PipeReader) -> anyhow::Result<Self> {
        let (tail, stderr_tail) = watch::channel(Tail::default());
        tokio::spawn(drain(pipe::Receiver::from_owned_fd(stderr.into())?, tail));
        let (keeper, layers) = KeeperHandle::open(&order, streams).await?;
        let in_container = AtomicBool::new(launch::starts_container(&order.program, &order.args));
        let tier = if order.confine { layers.tier() } else { layers::switched_off_tier() };
        Ok(Self { keeper, tier, in_container, cwd: order.cwd, stderr: stderr_tail })
    }

    /// Final once the handshake is done, which is when a script is found to have started a container.
    pub(crate) fn tier(&self) -> SandboxTier {
        if self.in_container.load(Ordering::Relaxed) { layers::container_tier() } else { self.tier.clone() }
    }

    /// The folder it started in.
    pub(crate) fn cwd(&self) -> &Path {
        &self.cwd
    }

    /// The handshake is done: from now on only harness targets and `allow_connect` are reachable, and a sealed
    /// server can no longer write to its launcher's cache. The next mark is taken for the start of the first call.
    pub(crate) async fn handshake_done(&self) -> AtHandshake {
        let programs = self.keeper.ask(Request::HandshakeDone).await.unwrap_or_default();
        let contained =
            |child: &Program| launch::starts_container(&child.path, child.args.get(1..).unwrap_or_default());
        let tree = self.descendants().await;
        self.in_container.fetch_or(tree.iter().any(contained), Ordering::Relaxed);
        AtHandshake { programs, has_children: tree.len() > 1 }
    }

    /// Waits until nothing in the tree is at work, which may be never.
    pub(crate) async fn at_rest(&self) {
        let mut idle_looks = 0;
        while idle_looks < LOOKS_AT_REST {
            tokio::time::sleep(REST_POLL).await;
            idle_looks = if self.keeper.ask(Request::IsBusy).await == Some(true) { 0 } else { idle_looks + 1 };
        }
    }

    /// The last whole lines of stderr, which is always drained.
    pub(crate) fn stderr_tail(&self) -> String {
        self.stderr.borrow().text()
    }

    /// Waits for the server to end and says how: "exit code 1", "signal SIGSEGV". Cancel-safe.
    pub(crate) async fn ended(&self) -> String {
        let how = self.keeper.ended().await;
        let mut stderr = self.stderr.clone();
        let _closed_or_held_open = tokio::time::timeout(LAST_WORDS, stderr.wait_for(|_| false)).await.is_ok();
        how
    }

    /// The live processes of the server's tree.
    pub(crate) async fn descendants(&self) -> Vec<Program> {
        self.keeper.ask(Request::Descendants).await.unwrap_or_default()
    }

    /// The TCP addresses that the tree listens on. `None` where that cannot be read.
    pub(crate) async fn listening(&self) -> Option<Vec<SocketAddr>> {
        if self.in_container.load(Ordering::Relaxed) {
            return None;
        }
        self.keeper.ask(Request::Listening).await.flatten()
    }

    /// Kills the whole tree and waits until it is gone.
    pub(crate) async fn stop(self) {
        let _dropped_even_if_cancelled = tokio::task::spawn_blocking(move || drop(self)).await;
    }

    /// Starts an observation. Whatever the harness itself wrote or read before now is not an effect.
    pub(crate) async fn mark(&self) -> Mark {
        Mark(self.keeper.ask(Request::Mark).await.unwrap_or_default())
    }

    /// What happened since `mark`. Marks may overlap and be reused, also after the server died.
    /// The kernel does not say who opened or wrote a file, so the harness leaves the sandbox alone in between.
    pub(crate) async fn since(&self, mark: &Mark) -> Effects {
        let mut effects = self.keeper.ask(Request::Since(mark.0)).await.unwrap_or_else(|| Effects {
            gaps: vec!["the process that watched the server is gone".to_owned()],
            ..Effects::default()
        });
        if self.in_container.load(Ordering::Relaxed) {
            effects.opened = None;
            effects.gaps.push(layers::IN_CONTAINER.to_owned());
        }
        effects
    }

    /// What happened since the server's first instruction. Its own start is the first of the programs.
    pub(crate) async fn since_start(&self) -> Effects {
        self.since(&Mark(0)).await
    }

    /// Everything that confinement refused since the start, for explaining a failed start.
    pub(crate) async fn blocked(&self) -> Vec<Blocked> {
        self.keeper.ask(Request::Blocked).await.unwrap_or_default()
    }
}

/// The tier that a server gets on this machine, found by starting a program under it.
pub(crate) async fn machine_tier() -> anyhow::Result<SandboxTier> {
    let sandbox = Sandbox::create(false)?;
    let launch = Launch {
        command: std::env::current_exe()?.display().to_string(),
        args: vec!["--version".to_owned()],
        workspace: sandbox.root(),
        confine: true,
        ..Launch::default()
    };
    let (process, _pipes) = Process::spawn(&sandbox, &launch).await?;
    let tier = process.tier();
    process.stop().await;
    Ok(tier)
}

async fn drain(mut stderr: pipe::Receiver, tail: watch::Sender<Tail>) {
    let mut chunk = vec![0; 64 * 1024];
    while let Ok(length @ 1..) = stderr.read(&mut chunk).await {
        tail.send_modify(|tail| tail.add(&chunk[..length]));
    }
}
