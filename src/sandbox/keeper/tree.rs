//! The server's process tree: reaping it, saying how the server ended, and killing all of it.

use std::collections::HashMap;
use std::sync::{Arc, Condvar, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use rustix::io::Errno;
use rustix::process::{Pid, Signal, WaitOptions, WaitStatus, kill_process, kill_process_group, wait};

use super::platform;

/// How long a program gets to act on its farewell signal.
const GRACE: Duration = Duration::from_secs(2);
/// How long to wait before looking for survivors again.
const ROUND: Duration = Duration::from_millis(10);
/// A process that is stuck in the kernel, or belongs to another user, cannot be killed.
const GIVE_UP: Duration = Duration::from_secs(30);

const SIGNAL_NAMES: [(i32, &str); 13] = [
    (libc::SIGHUP, "SIGHUP"),
    (libc::SIGINT, "SIGINT"),
    (libc::SIGQUIT, "SIGQUIT"),
    (libc::SIGILL, "SIGILL"),
    (libc::SIGTRAP, "SIGTRAP"),
    (libc::SIGABRT, "SIGABRT"),
    (libc::SIGBUS, "SIGBUS"),
    (libc::SIGFPE, "SIGFPE"),
    (libc::SIGKILL, "SIGKILL"),
    (libc::SIGSEGV, "SIGSEGV"),
    (libc::SIGPIPE, "SIGPIPE"),
    (libc::SIGTERM, "SIGTERM"),
    (libc::SIGXFSZ, "SIGXFSZ, for a file past the size limit"),
];

pub(super) struct Tree {
    /// Also the id of its process group.
    server: Pid,
    /// How the server ended, or why it is being ended.
    ending: OnceLock<String>,
    progress: Mutex<Progress>,
    progressed: Condvar,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    Running,
    ServerReaped,
    Empty,
}

impl Tree {
    /// Reaps in the background. A subreaper inherits every orphan, so it has no child left only when the tree is empty.
    pub(super) fn adopt(server: Pid, subreaper: bool, announce: impl Fn(String) + Send + 'static) -> Arc<Self> {
        let progress = Mutex::new(Progress::Running);
        let tree = Arc::new(Self { server, ending: OnceLock::new(), progress, progressed: Condvar::new() });
        let reaper = Arc::clone(&tree);
        std::thread::spawn(move || {
            loop {
                match wait(WaitOptions::empty()) {
                    Ok(Some((pid, status))) if pid == server => {
                        if !subreaper {
                            // Its orphans are about to be out of sight, and its id may be given to another process.
                            let _already_empty = kill_process_group(server, Signal::KILL);
                        }
                        reaper.advance(Progress::ServerReaped);
                        announce(reaper.ending.get_or_init(|| describe(status)).clone());
                    }
                    Ok(_) | Err(Errno::INTR) => {}
                    Err(_) => return reaper.advance(Progress::Empty),
                }
            }
        });
        tree
    }

    pub(super) fn pid(&self) -> u32 {
        self.server.as_raw_nonzero().get().cast_unsigned()
    }

    /// Kills the tree, and gives `reason` as how the server ended.
    pub(super) fn condemn(&self, reason: String) {
        self.ending.get_or_init(|| reason);
        self.kill(None);
    }

    pub(super) fn kill(&self, farewell: Option<i32>) {
        let is_running = || self.wait_until_empty(Duration::ZERO) == Progress::Running;
        if let Some(signal) = farewell.and_then(Signal::from_named_raw).filter(|_| is_running()) {
            let _already_gone = kill_process(self.server, signal);
            self.wait_until_empty(GRACE);
        }
        let began = Instant::now();
        loop {
            // Listed first: without a subreaper, a child is lost from sight once its parent dies.
            let members = platform::members();
            if is_running() {
                let _already_gone = kill_process_group(self.server, Signal::KILL);
            }
            for member in members {
                let _already_gone = kill_process(member, Signal::KILL);
            }
            if self.wait_until_empty(ROUND) == Progress::Empty || began.elapsed() > GIVE_UP {
                return;
            }
        }
    }

    fn advance(&self, progress: Progress) {
        *self.progress.lock().unwrap_or_else(PoisonError::into_inner) = progress;
        self.progressed.notify_all();
    }

    fn wait_until_empty(&self, at_most: Duration) -> Progress {
        let progress = self.progress.lock().unwrap_or_else(PoisonError::into_inner);
        let waited = self.progressed.wait_timeout_while(progress, at_most, |progress| *progress != Progress::Empty);
        *waited.unwrap_or_else(PoisonError::into_inner).0
    }
}

/// The keeper's descendants, given each process and its parent.
pub(super) fn descendants(parents: impl Iterator<Item = (i32, i32)>) -> Vec<Pid> {
    let mut children: HashMap<i32, Vec<i32>> = HashMap::new();
    parents.for_each(|(child, parent)| children.entry(parent).or_default().push(child));
    descendants_by(|parent| children.remove(&parent).unwrap_or_default())
}

pub(super) fn descendants_by(mut children: impl FnMut(i32) -> Vec<i32>) -> Vec<Pid> {
    let mut found = Vec::new();
    let mut pending = vec![std::process::id().cast_signed()];
    while let Some(parent) = pending.pop() {
        let generation = children(parent);
        found.extend(generation.iter().copied().filter_map(Pid::from_raw));
        pending.extend(generation);
    }
    found
}

fn describe(status: WaitStatus) -> String {
    let Some(signal) = status.terminating_signal() else {
        return format!("exit code {}", status.exit_status().unwrap_or_default());
    };
    match SIGNAL_NAMES.iter().find(|(number, _)| *number == signal) {
        Some((_, name)) => format!("signal {name}"),
        None => format!("signal {signal}"),
    }
}
