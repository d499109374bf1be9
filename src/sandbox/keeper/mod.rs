//! The keeper: a process between the scanner and one server. It starts the server confined, answers questions about
//! what it did, and kills its whole tree when told to, or when the scanner is gone.

mod journal;
mod logs;
mod noise;
mod observer;
#[cfg_attr(target_os = "linux", path = "linux/mod.rs")]
#[cfg_attr(not(target_os = "linux"), path = "portable.rs")]
mod platform;
mod snapshot;
mod tree;
mod watchdog;
mod watcher;

use std::io::{self, BufRead, BufReader};
use std::net::Shutdown;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use serde::Serialize;

use self::journal::{Journal, Phase};
use self::observer::Observer;
use self::platform::SharedMemory;
pub(super) use self::platform::hide_memory;
use self::tree::Tree;
use super::folders;
use super::layers::{Layers, NoSeal};
use super::protocol::{self, KEEPER_ARGUMENT, NotStarted, Notice, Order, Request, Started};

/// The kernel's queue of file events has room for a few seconds of a busy server.
const DRAIN_EVERY: Duration = Duration::from_millis(100);

/// Runs the keeper, or a program of the seal's proof, if this process was started as one.
pub(crate) fn run_if_keeper() -> Option<ExitCode> {
    let argument = std::env::args_os().nth(1)?;
    let outcome = if argument == KEEPER_ARGUMENT { keep() } else { super::proof::play_part(&argument)? };
    Some(if outcome.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn keep() -> io::Result<()> {
    // In a session of its own, the keeper survives whatever is sent to the scanner's group, and has no terminal.
    rustix::process::setsid()?;
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let streams = protocol::receive_streams(&socket)?;
    let mut lines = BufReader::new(&socket).lines().map_while(Result::ok);
    let order: Order = serde_json::from_str(&lines.next().unwrap_or_default())?;

    let mut keeper = match Keeper::start(&order, streams) {
        Ok(keeper) => keeper,
        Err(error) => return reply(Err::<Started, _>(explain(&error, &order))),
    };
    let greeted = reply(Ok::<_, NotStarted>(Started { pid: keeper.tree.pid(), layers: keeper.layers }));
    let served = greeted.and_then(|()| keeper.serve(lines));
    keeper.tree.kill(order.farewell);
    keeper.shared_memory.clear();
    if served.is_err() && !order.keep {
        folders::remove(&order.base);
    }
    socket.shutdown(Shutdown::Both)
}

struct Keeper {
    tree: Arc<Tree>,
    layers: Layers,
    journal: Arc<Journal>,
    observer: Arc<Mutex<Observer>>,
    shared_memory: Arc<SharedMemory>,
}

impl Keeper {
    fn start(order: &Order, [stdin, stdout, stderr]: [OwnedFd; 3]) -> io::Result<Self> {
        let mut command = Command::new(&order.program);
        command.args(&order.args).env_clear().envs(order.env.iter().cloned()).current_dir(&order.cwd);
        command.stdin(stdin).stdout(stdout).stderr(stderr).process_group(0);
        if let Some((user, group)) = order.user {
            command.uid(user).gid(group);
        }
        if order.confine {
            watchdog::limit_file_size();
        }

        let (journal, shared_memory) = (Arc::new(Journal::default()), Arc::default());
        let events = order.layers.inotify.then(platform::FileEvents::new).flatten();
        let wanted = Layers { inotify: events.is_some(), ..order.layers };
        let mut observer = Observer::new(order, Arc::clone(&journal), events);
        let (pid, layers) = platform::spawn(command, order, wanted, &journal, &shared_memory)?;
        // Any earlier, and the server would have been hidden from its supervisor until its first `execve`.
        let _holds_no_more_than_the_server_does = hide_memory();
        observer.set_layers(layers);

        let observer = Arc::new(Mutex::new(observer));
        if layers.inotify {
            let observer = Arc::clone(&observer);
            std::thread::spawn(move || {
                loop {
                    std::thread::sleep(DRAIN_EVERY);
                    locked(&observer).drain();
                }
            });
        }
        let tree = Tree::adopt(pid, layers.subreaper, |how| drop(notify(&Notice::Ended(how))));
        if order.confine {
            watchdog::watch(order.base.clone(), Arc::clone(&tree));
        }
        Ok(Self { tree, layers, journal, observer, shared_memory })
    }

    /// Answers until the scanner says stop. An error means that the scanner is gone.
    fn serve(&mut self, requests: impl Iterator<Item = String>) -> io::Result<()> {
        for line in requests {
            match serde_json::from_str(&line)? {
                Request::HandshakeDone => {
                    self.journal.reach(Phase::Ready);
                    reply(self.journal.programs_started())
                }
                Request::Mark => reply(locked(&self.observer).mark()),
                Request::Since(mark) => reply(locked(&self.observer).since(mark)),
                Request::Blocked => reply(self.journal.refusals()),
                Request::Descendants => reply(platform::programs()),
                Request::IsBusy => reply(platform::is_busy()),
                Request::Listening => reply(platform::listening()),
                Request::Stop => return Ok(()),
            }?;
        }
        Err(io::ErrorKind::UnexpectedEof.into())
    }
}

fn locked(observer: &Mutex<Observer>) -> MutexGuard<'_, Observer> {
    observer.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The scanner has seen that the program exists, so "not found" is about something that it needs.
fn explain(error: &io::Error, order: &Order) -> NotStarted {
    if error.get_ref().is_some_and(|cause| cause.is::<NoSeal>()) {
        return NotStarted::Unsealed(error.to_string());
    }
    NotStarted::Failed(match error.raw_os_error() {
        Some(libc::ENOENT) => "its interpreter is missing; check its `#!` line, and that line's ending".to_owned(),
        Some(libc::ENOEXEC) => "it is not a program for this machine; a script needs a `#!` line".to_owned(),
        Some(libc::EACCES) if order.seal.is_some() && rustix::process::geteuid().is_root() => {
            "under the seal root has no capabilities, so the program and its folders have to be open to it".to_owned()
        }
        _ => error.to_string(),
    })
}

fn reply(value: impl Serialize) -> io::Result<()> {
    notify(&Notice::Reply(serde_json::to_value(value)?))
}

fn notify(notice: &Notice) -> io::Result<()> {
    protocol::write_line(io::stdout().lock(), notice)
}
