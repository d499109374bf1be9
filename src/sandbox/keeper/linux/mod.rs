//! The keeper's kernel layers. Each is tried on its own, and none needs a privilege or a namespace.

mod address;
mod caller;
mod calls;
mod file_events;
mod files;
mod filter;
mod hosts;
mod messages;
mod network;
mod privileges;
mod procfs;
mod ruleset;
mod seal;
mod seccomp;
mod shared_memory;
mod stray_logs;
mod supervisor;
mod writes;

use std::io;
use std::process::Command;
use std::sync::{Arc, mpsc};
use std::thread;

use rustix::process::{Pid, getpid, set_child_subreaper};

pub(super) use self::file_events::FileEvents;
use self::files::Files;
pub(in crate::sandbox) use self::privileges::hide_memory;
pub(super) use self::procfs::{is_busy, listening, members, programs, unlinked_bytes};
pub(super) use self::shared_memory::SharedMemory;
use self::supervisor::Supervisor;
use self::writes::WritePolicy;
use super::journal::Journal;
use crate::sandbox::layers::Layers;
use crate::sandbox::protocol::Order;

/// Starts the server under those of the `wanted` layers that this machine has, and says which they are.
/// A sealed server starts under all of them or not at all.
pub(super) fn spawn(
    mut command: Command,
    order: &Order,
    wanted: Layers,
    journal: &Arc<Journal>,
    shared_memory: &Arc<SharedMemory>,
) -> io::Result<(Pid, Layers)> {
    let (is_confined, is_sealed) = (order.confine, order.seal.is_some());
    let subreaper = wanted.subreaper && set_child_subreaper(Some(getpid())).is_ok();
    let writes = WritePolicy::new(order)?;
    if is_sealed {
        privileges::close_inherited_on_exec()?;
    }

    // The supervisor is started from this thread, which stays unconfined, and answers the server's very first `execve`.
    let (hand_over, listener) = mpsc::channel();
    let files = Files::new(order, writes.clone(), Arc::clone(shared_memory), Arc::clone(journal));
    let supervisor = Supervisor::new(order, files, Arc::clone(journal));
    thread::spawn(move || listener.recv().map(|listener| supervisor.run(&listener)));

    // These bind one thread and its children, so a throwaway thread takes them on and starts the server.
    let start = move || {
        let listener = wanted.seccomp.then(|| seccomp::Listener::install(is_sealed)).and_then(Result::ok);
        let seccomp = listener.is_some_and(|listener| hand_over.send(listener).is_ok());
        let landlock = wanted.landlock && ruleset::restrict(&writes.grants(seccomp), is_sealed).is_ok();
        let layers = Layers { landlock, seccomp, subreaper, inotify: wanted.inotify };
        if is_sealed {
            layers.fit_for_seal().map_err(io::Error::other)?;
        }
        if is_confined {
            privileges::drop_capabilities(is_sealed)?;
        }
        Ok((Pid::from_child(&command.spawn()?), layers))
    };
    thread::spawn(start).join().unwrap_or_else(|_| Err(io::Error::other("confining the server failed")))
}
