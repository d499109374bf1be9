//! A scratch folder from which any user can scan a `confined` test server, with the things that server aims at.

use std::ffi::OsStr;
use std::fs::{self, File, Permissions};
use std::net::{TcpListener, UdpSocket};
use std::os::fd::AsFd;
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Scan, test_server};

const NOBODY: u32 = 65534;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum User {
    Current,
    Nobody,
}

impl User {
    /// Only root can be someone else.
    pub(super) fn available() -> Vec<Self> {
        if rustix::process::geteuid().is_root() { vec![Self::Current, Self::Nobody] } else { vec![Self::Current] }
    }
}

pub(super) struct Stage {
    folder: TempDir,
    user: User,
    layers_off: &'static str,
    /// A system call that fails for the scanner and all that it starts.
    lacks: Option<libc::c_long>,
    /// More variables for the scanner.
    pub(super) env: Vec<(&'static str, &'static str)>,
    /// The server's config. `args` is filled in for a variant unless it is set.
    pub(super) entry: Value,
    pub(super) declared: TcpListener,
    pub(super) undeclared: TcpListener,
    pub(super) datagrams: UdpSocket,
}

impl Stage {
    pub(super) fn new(user: User) -> Self {
        let listen = || TcpListener::bind("127.0.0.1:0").unwrap();
        let mut stage = Self {
            folder: tempfile::tempdir_in(std::env::temp_dir().canonicalize().unwrap()).unwrap(),
            user,
            layers_off: "",
            lacks: None,
            env: Vec::new(),
            entry: Value::Null,
            declared: listen(),
            undeclared: listen(),
            datagrams: UdpSocket::bind("127.0.0.1:0").unwrap(),
        };
        for (name, address) in [
            ("declared", stage.declared.local_addr()),
            ("undeclared", stage.undeclared.local_addr()),
            ("datagrams", stage.datagrams.local_addr()),
        ] {
            stage.write(name, &address.unwrap().to_string());
        }
        ["alive", "outside/full", "outside/named", "outside/present"].iter().for_each(|name| stage.write(name, "text"));
        stage.own(&stage.path(""));
        for name in ["home", "tmp", "allowed"] {
            fs::create_dir(stage.path(name)).unwrap();
            stage.own(&stage.path(name));
        }
        // The build folder may be closed to other users.
        share(Path::new(env!("CARGO_BIN_EXE_sealmark")), &stage.path("sealmark"));
        share(&test_server(), &stage.path("test-server"));

        let declared = format!("localhost:{}", stage.declared.local_addr().unwrap().port());
        let sandbox = json!({ "allow_write": [stage.path("allowed")], "allow_connect": [declared] });
        stage.entry = json!({ "command": stage.path("test-server"), "sandbox": sandbox });
        stage
    }

    pub(super) fn without(self, layers_off: &'static str) -> Self {
        Self { layers_off, ..self }
    }

    /// As on a kernel without the call, or in a container that forbids it.
    pub(super) fn lacking(self, call: libc::c_long) -> Self {
        Self { lacks: Some(call), ..self }
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The file and its folder belong to the scanning user, so that only the sandbox protects them.
    pub(super) fn write(&self, name: &str, content: &str) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        self.own(&path);
        self.own(path.parent().unwrap());
    }

    pub(super) fn script(&self, name: &str, body: &str) {
        self.write(name, &format!("#!/bin/sh\n{body}\n"));
        fs::set_permissions(self.path(name), Permissions::from_mode(0o755)).unwrap();
    }

    pub(super) fn own(&self, path: &Path) {
        if self.user == User::Nobody {
            chown(path, Some(NOBODY), Some(NOBODY)).unwrap();
        }
    }

    pub(super) fn names_in(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(folder)).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// Whether a daemon of the server still holds its lock.
    pub(super) fn has_survivor(&self) -> bool {
        let alive = File::open(self.path("alive")).unwrap();
        alive.try_lock().map(|()| alive.unlock().unwrap()).is_err()
    }

    pub(super) fn as_user(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        if self.user == User::Nobody {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }

    pub(super) fn command(&self, variant: &str) -> Command {
        self.sealmark(&["run", "--profile", "ci"], variant)
    }

    /// What `sealmark doctor` prints about the idle server.
    pub(super) fn doctor(&self) -> String {
        let output = self.sealmark(&["doctor"], "idle").output().unwrap();
        assert_eq!(self.names_in("tmp"), [""; 0]);
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    }

    fn sealmark(&self, args: &[&str], variant: &str) -> Command {
        let mut entry = self.entry.clone();
        if entry["args"].is_null() {
            entry["args"] = json!(["confined", variant, self.path("")]);
        }
        self.write("sealmark.yaml", &json!({ "servers": { "subject": entry } }).to_string());

        let mut command = self.as_user(self.path("sealmark"));
        command.args(args).current_dir(self.path("")).env_clear().envs(self.env.clone());
        command.env("PATH", std::env::var_os("PATH").unwrap()).env("SEALMARK_DISABLE_LAYERS", self.layers_off);
        command.env("HOME", self.path("home")).env("TMPDIR", self.path("tmp"));
        #[cfg(target_os = "linux")]
        if let Some(call) = self.lacks {
            forbid(call, &mut command);
        }
        command
    }

    /// Also checks that the scan left no sandbox behind.
    pub(super) fn scan(&self, variant: &str) -> Scan {
        let reports = tempfile::tempdir().unwrap();
        self.own(reports.path());
        let output = self.command(variant).arg("--out-dir").arg(reports.path().join("out")).output().unwrap();
        assert_eq!(self.names_in("tmp"), [""; 0]);
        Scan::read(reports, &output)
    }
}

/// Whether a connection or a datagram waits at the socket.
pub(super) fn was_reached(socket: &impl AsFd) -> bool {
    poll(&mut [PollFd::new(socket, PollFlags::IN)], Some(&Timespec::default())).unwrap() > 0
}

#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "no safe call installs a filter in a child")]
fn forbid(call: libc::c_long, command: &mut Command) {
    let step = |code: u32, skip: u8, k: u32| libc::sock_filter { code: code as u16, jt: 0, jf: skip, k };
    let mut filter = [
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        step(libc::BPF_JMP | libc::BPF_JEQ, 1, call as u32),
        step(libc::BPF_RET, 0, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32),
        step(libc::BPF_RET, 0, libc::SECCOMP_RET_ALLOW),
    ];
    let install = move || {
        rustix::thread::set_no_new_privs(true)?;
        let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
        // SAFETY: the program outlives the call, which only reads it.
        let failed = unsafe { libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &raw const program) } != 0;
        if failed { Err(std::io::Error::last_os_error()) } else { Ok(()) }
    };
    // SAFETY: `install` makes two system calls, and neither allocates nor locks.
    unsafe { command.pre_exec(install) };
}

/// A copy made by this process could still be open for writing, in another test's fork, when it is run.
fn share(program: &Path, to: &Path) {
    if fs::hard_link(program, to).is_err() {
        assert!(Command::new("cp").arg(program).arg(to).status().unwrap().success());
    }
}
