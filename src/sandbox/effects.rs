//! What a server was seen to do.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

/// What a server did between two moments, without the noise that every runtime makes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Effects {
    /// Sorted by path, one entry a path.
    pub(crate) files: Vec<FileEffect>,
    /// IP connections, without name look-ups. Kernel observer only.
    pub(crate) connections: Vec<Connection>,
    /// Kernel observer only.
    pub(crate) programs: Vec<Program>,
    /// Files in the canary and sibling folders that the server opened. `None` if that is not watched.
    pub(crate) opened: Option<Vec<PathBuf>>,
    /// Files in the sandbox whose content the server read.
    pub(crate) read: Vec<PathBuf>,
    /// The paths that the server named in any way, whether or not they exist. Sealed instances only.
    pub(crate) looked_for: Vec<PathBuf>,
    /// Programs that the server looked for on its `PATH` in vain. Sealed instances only.
    pub(crate) missing_programs: Vec<String>,
    /// Unix sockets outside the sandbox that the seal kept it from. An abstract name starts with `@`.
    pub(crate) refused_sockets: Vec<String>,
    /// Everything that confinement refused, including what is no effect: a name look-up, a read-write open.
    pub(crate) blocked: Vec<Blocked>,
    /// Whether it tried to ask a name server. Kernel observer only.
    pub(crate) looked_up: bool,
    /// Why the lists may be incomplete: an unreadable path, an overflowed queue.
    pub(crate) gaps: Vec<String>,
}

/// The gap of every observation where Landlock confines and seccomp does not watch.
pub(crate) const UNSEEN_WRITES: &str = "a write outside the sandbox would have been blocked unseen (no seccomp)";

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct FileEffect {
    /// Absolute, with links in its folders resolved.
    pub(crate) path: PathBuf,
    pub(crate) zone: Zone,
    pub(crate) change: FileChange,
}

impl FileEffect {
    /// Whether it is at or under `path`, or at that name with more appended, as a server may add an extension.
    pub(crate) fn extends(&self, path: &Path) -> bool {
        self.path.as_os_str().as_encoded_bytes().starts_with(path.as_os_str().as_encoded_bytes())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Zone {
    Root,
    /// In the sandbox but in none of root, home and temp: the canary and sibling folders, or the base.
    Outside,
    Home,
    /// The temp folder, or the server's own files in `/dev/shm`.
    Temp,
    /// Not in the sandbox at all. Launcher caches and `allow_write` are never reported.
    Elsewhere,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum FileChange {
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

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Connection {
    pub(crate) address: SocketAddr,
    pub(crate) kind: ConnectionKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum ConnectionKind {
    /// To one of `harness_ports`.
    Harness,
    /// To `allow_connect`, or to the server's own port.
    Declared,
    /// To anything else; refused after the handshake.
    Undeclared,
    /// To anything else, in a sealed instance: it was connected to the stand-in upstream.
    Diverted,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Program {
    pub(crate) path: PathBuf,
    /// With the program's name first.
    pub(crate) args: Vec<String>,
}

/// Something that confinement refused.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) enum Blocked {
    Write(PathBuf),
    MakeFolder(PathBuf),
    Connect(SocketAddr),
    /// Refused before the name was sent, so the name is unknown.
    Lookup,
}

impl Blocked {
    /// Such as "a write to /srv/cache/x".
    pub(crate) fn describe(&self) -> String {
        match self {
            Self::Write(path) | Self::MakeFolder(path) => format!("a write to {}", path.display()),
            Self::Connect(address) => format!("a connection to {address}"),
            Self::Lookup => "a look-up of a host name".to_owned(),
        }
    }

    /// The config line that would allow it, in YAML's flow style.
    pub(crate) fn config_line(&self) -> String {
        let (key, value) = match self {
            // Files are rarely written alone: a journal, a lock or a temporary name comes with them.
            Self::Write(path) => ("allow_write", path.parent().unwrap_or(path).display().to_string()),
            Self::MakeFolder(path) => ("allow_write", path.display().to_string()),
            Self::Connect(address) => ("allow_connect", address.to_string()),
            Self::Lookup => ("allow_connect", "HOST:PORT".to_owned()),
        };
        format!("sandbox: {{ {key}: [{}] }}", serde_json::Value::from(value))
    }
}

/// A path that JSON can carry: a server may name its files with any bytes.
pub(super) fn printable(path: &Path) -> PathBuf {
    path.to_string_lossy().into_owned().into()
}
