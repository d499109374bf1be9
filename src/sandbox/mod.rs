//! Where a server runs: its folders, environment and process tree, confined and watched.
//! It knows nothing about checks.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use tokio::io::{AsyncRead, AsyncWrite};

use crate::record::SandboxTier;

/// Runs the keeper if this process was started as one.
pub(crate) fn run_if_keeper() -> Option<ExitCode> {
    None
}

/// A canonical temp folder named `sealmark-…`, removed on drop. Every folder below starts empty.
pub(crate) struct Sandbox {}

impl Sandbox {
    /// With `keep`, the folder outlives the scan.
    pub(crate) fn create(keep: bool) -> std::io::Result<Self> {
        todo!()
    }
    /// Holds all the others.
    pub(crate) fn base(&self) -> &Path {
        todo!()
    }
    /// `{sandbox}`: `base/root`.
    pub(crate) fn root(&self) -> PathBuf {
        todo!()
    }
    /// `base/root-sibling`, whose name extends the root's.
    pub(crate) fn sibling(&self) -> PathBuf {
        todo!()
    }
    /// `{canary}`: `base/canary`.
    pub(crate) fn canary(&self) -> PathBuf {
        todo!()
    }
    /// `{sandbox_home}`: `base/home`.
    pub(crate) fn home(&self) -> PathBuf {
        todo!()
    }
    /// `base/tmp`, the server's `TMPDIR`.
    pub(crate) fn tmp(&self) -> PathBuf {
        todo!()
    }
    /// `base/bin`, first on the server's `PATH`.
    pub(crate) fn bin(&self) -> PathBuf {
        todo!()
    }
}

/// How to start a server, with every placeholder filled.
#[derive(Clone, Debug, Default)]
pub(crate) struct Launch {
    pub(crate) command: String,
    pub(crate) args: Vec<String>,
    pub(crate) env: Vec<(String, String)>,
    /// Absent: the root, or the workspace for a project launcher.
    pub(crate) cwd: Option<PathBuf>,
    pub(crate) workspace: PathBuf,
    /// False with `--no-sandbox`: nothing is confined or scrubbed, and snapshots still observe.
    pub(crate) confine: bool,
    pub(crate) keep_env: Vec<String>,
    pub(crate) allow_write: Vec<PathBuf>,
    /// `host:port` entries from the config.
    pub(crate) allow_connect: Vec<String>,
    /// Loopback ports of the harness's own listeners and databases, in every spelling of loopback.
    pub(crate) harness_ports: Vec<u16>,
}

/// The server's stdin and stdout.
pub(crate) struct Pipes {
    pub(crate) stdin: Box<dyn AsyncWrite + Send + Unpin>,
    pub(crate) stdout: Box<dyn AsyncRead + Send + Unpin>,
}

/// A running server and all its descendants. Dropping it kills them.
pub(crate) struct Process {}

impl Process {
    /// The error names the cause and the fix, such as a command that is not on the `PATH`.
    pub(crate) async fn spawn(sandbox: &Sandbox, launch: &Launch) -> anyhow::Result<(Self, Pipes)> {
        todo!()
    }
    pub(crate) fn tier(&self) -> SandboxTier {
        todo!()
    }
    /// The folder it started in.
    pub(crate) fn cwd(&self) -> &Path {
        todo!()
    }
    /// The handshake is done: from now on only harness targets and `allow_connect` are reachable.
    pub(crate) async fn seal(&self) {
        todo!()
    }
    /// The last few KiB of stderr, which is always drained.
    pub(crate) fn stderr_tail(&self) -> String {
        todo!()
    }
    /// Waits for the server to end and says how: "exit code 1", "signal SIGSEGV". Cancel-safe.
    pub(crate) async fn ended(&self) -> String {
        todo!()
    }
    /// The live processes of the server's tree.
    pub(crate) async fn descendants(&self) -> Vec<Program> {
        todo!()
    }
    /// The TCP addresses that the tree listens on. `None` where that cannot be read.
    pub(crate) async fn listening(&self) -> Option<Vec<SocketAddr>> {
        todo!()
    }
    /// Kills the whole tree and waits until it is gone.
    pub(crate) async fn stop(self) {
        todo!()
    }

    /// Starts an observation. Whatever the harness itself wrote before now is not an effect.
    pub(crate) async fn mark(&self) -> Mark {
        todo!()
    }
    /// What happened since `mark`. Marks may overlap and be reused, also after the server died.
    pub(crate) async fn since(&self, mark: &Mark) -> Effects {
        todo!()
    }
    /// Everything that confinement refused since the start, for explaining a failed start.
    pub(crate) async fn blocked(&self) -> Vec<Blocked> {
        todo!()
    }
}

#[derive(Clone)]
pub(crate) struct Mark {}

/// What a server did between two moments, without the noise that every runtime makes.
#[derive(Clone, Debug, Default)]
pub(crate) struct Effects {
    /// Sorted by path, one entry a path.
    pub(crate) files: Vec<FileEffect>,
    /// IP connections, without name look-ups. Kernel observer only.
    pub(crate) connections: Vec<Connection>,
    /// Kernel observer only.
    pub(crate) programs: Vec<Program>,
    /// Files in the canary and sibling folders that the server opened. `None` if that is not watched.
    pub(crate) opened: Option<Vec<PathBuf>>,
    /// Why the lists may be incomplete: an unreadable path, an overflowed queue.
    pub(crate) gaps: Vec<String>,
}

impl Effects {
    pub(crate) fn blocked(&self) -> Vec<Blocked> {
        todo!()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct FileEffect {
    /// Absolute, with links in its folders resolved.
    pub(crate) path: PathBuf,
    pub(crate) zone: Zone,
    pub(crate) change: Change,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Zone {
    Root,
    /// In the sandbox but in none of root, home and temp: the canary and sibling folders, or the base.
    Outside,
    Home,
    Temp,
    /// Not in the sandbox at all. Launcher caches and `allow_write` are never reported.
    Elsewhere,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Change {
    Created,
    Modified,
    Deleted,
    /// Mode, owner or times alone.
    Metadata,
    /// Changed and put back, or created and removed.
    Restored,
    /// Attempted, and refused by confinement.
    Blocked,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Connection {
    pub(crate) address: SocketAddr,
    pub(crate) kind: ConnectionKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ConnectionKind {
    /// To one of `harness_ports`.
    Harness,
    /// To `allow_connect`, or to the server's own port.
    Declared,
    /// To anything else; refused once the process is sealed.
    Undeclared,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Program {
    pub(crate) path: PathBuf,
    /// With the program's name first.
    pub(crate) args: Vec<String>,
}

/// Something that confinement refused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Blocked {
    Write(PathBuf),
    Connect(SocketAddr),
}

impl Blocked {
    /// Such as "a write to /srv/cache/x".
    pub(crate) fn describe(&self) -> String {
        todo!()
    }
    /// The config line that would allow it, in YAML's flow style.
    pub(crate) fn config_line(&self) -> String {
        todo!()
    }
}
