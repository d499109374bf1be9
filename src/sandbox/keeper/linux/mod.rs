//! The keeper's kernel layers. Each is tried on its own, and none needs a privilege or a namespace.

mod caller;
mod calls;
mod file_events;
mod network;
mod procfs;
mod ruleset;
mod seccomp;
mod supervisor;
mod writes;

use std::io;
use std::process::Command;
use std::sync::{Arc, mpsc};
use std::thread;

use rustix::process::{Pid, getpid, set_child_subreaper};

pub(super) use self::file_events::FileEvents;
pub(super) use self::procfs::{listening, members, programs, unlinked_bytes};
use self::supervisor::Supervisor;
use self::writes::WritePolicy;
use super::journal::Journal;
use crate::sandbox::layers::Layers;
use crate::sandbox::protocol::Order;

/// Starts the server under those of the ordered layers that this machine has, and says which they are.
pub(super) fn spawn(mut command: Command, order: &Order, journal: &Arc<Journal>) -> io::Result<(Pid, Layers)> {
    let wanted = order.layers;
    let subreaper = wanted.subreaper && set_child_subreaper(Some(getpid())).is_ok();
    let writes = WritePolicy::new(order)?;

    // The supervisor is started from this thread, which stays unconfined, and answers the server's very first `execve`.
    let (hand_over, listener) = mpsc::channel();
    let supervisor = Supervisor::new(writes.clone(), &order.allowed, Arc::clone(journal));
    thread::spawn(move || listener.recv().map(|listener| supervisor.run(&listener)));

    // Landlock and seccomp bind one thread and its children, so a throwaway thread takes them on and starts the server.
    let start = move || {
        let listener = wanted.seccomp.then(seccomp::Listener::install).and_then(Result::ok);
        let seccomp = listener.is_some_and(|listener| hand_over.send(listener).is_ok());
        let landlock = wanted.landlock && ruleset::restrict(&writes.grants(seccomp)).is_ok();
        Ok((Pid::from_child(&command.spawn()?), Layers { landlock, seccomp, subreaper, inotify: false }))
    };
    thread::spawn(start).join().unwrap_or_else(|_| Err(io::Error::other("confining the server failed")))
}
