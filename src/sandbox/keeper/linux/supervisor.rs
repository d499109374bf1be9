//! Rules on each system call that the filter picks, and writes down what it amounts to.

use std::io::{self, ErrorKind};
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread;

use rustix::fs::{Access, CWD, Mode, OFlags, ResolveFlags, access, openat2};
use rustix::io::{Errno, Result};

use super::address::{self, Address};
use super::caller::Caller;
use super::calls::{Arg, Call, FileCall, SocketCall, Target, WRITE_FLAGS};
use super::files::Files;
use super::network::NetworkPolicy;
use super::seal::{NamedPaths, Traffic};
use super::seccomp::{Listener, Notification};
use super::writes::Act;
use crate::sandbox::Program;
use crate::sandbox::effects::printable;
use crate::sandbox::keeper::journal::{Event, Journal, Phase};
use crate::sandbox::protocol::Order;

#[derive(Default)]
pub(super) struct Ruling {
    pub(super) answer: Answer,
    pub(super) events: Vec<Event>,
}

impl Ruling {
    pub(super) fn refuse(&mut self, errno: Errno) {
        self.answer = Answer::Fail(errno);
    }
}

#[derive(Default)]
pub(super) enum Answer {
    /// The kernel carries the call out.
    #[default]
    Proceed,
    Fail(Errno),
    /// The supervisor has done what there was to do.
    Return(i64),
    /// The call opens this file.
    File {
        file: OwnedFd,
        close_on_exec: bool,
    },
    /// Work that may wait for a long time, and so gets a thread.
    Later(Box<dyn FnOnce() -> Result<i64> + Send>),
}

/// The rules that differ between the two kinds of instance.
enum Rules {
    Plain(NetworkPolicy),
    Sealed(Box<Traffic>, NamedPaths),
}

pub(super) struct Supervisor {
    base: PathBuf,
    files: Files,
    rules: Rules,
    journal: Arc<Journal>,
}

impl Supervisor {
    pub(super) fn new(order: &Order, files: Files, journal: Arc<Journal>) -> Self {
        let rules = match &order.seal {
            None => Rules::Plain(NetworkPolicy::new(&order.allowed)),
            Some(seal) => Rules::Sealed(Box::new(Traffic::new(order, seal)), NamedPaths::new(order)),
        };
        Self { base: order.base.clone(), files, rules, journal }
    }

    pub(super) fn run(mut self, listener: &Listener) {
        while let Some(notification) = listener.next() {
            let ruling = self.rule(&notification);
            // Written down before the caller goes on, so before it can reply to the scanner.
            if !ruling.events.is_empty() && notification.is_waiting() {
                ruling.events.into_iter().for_each(|event| self.journal.record(event));
            }
            deliver(ruling.answer, notification);
        }
    }

    fn rule(&mut self, notification: &Notification) -> Ruling {
        let (call, phase) = (notification.call, self.journal.phase());
        let mut ruling = Ruling::default();
        let only_looks = match call {
            Call::File(FileCall::Open(target)) => notification.args[target.next()] as i32 & WRITE_FLAGS == 0,
            _ => matches!(call, Call::Visit(_) | Call::Inspect(_) | Call::Map | Call::Copy(_)),
        };
        // A runtime makes thousands of these as it starts.
        if phase == Phase::Starting && matches!(call, Call::Visit(_)) {
            return ruling;
        }
        let waiting = notification.clone();
        let judged = match Caller::new(notification.thread, notification.args, move || waiting.is_waiting()) {
            Ok(caller) => self.judge(&caller, notification, phase, &mut ruling),
            Err(error) => Err(note_unreadable(&error, call, phase, &mut ruling)),
        };
        // Without a seal, the kernel is left to find fault with a call that makes no sense.
        if let (Err(errno), Rules::Sealed(..), false) = (judged, &self.rules, only_looks) {
            ruling.refuse(errno);
        }
        ruling
    }

    fn judge(&mut self, caller: &Caller, notification: &Notification, phase: Phase, ruling: &mut Ruling) -> Result<()> {
        let call = notification.call;
        if let Rules::Sealed(_, paths) = &self.rules {
            for path in call.targets().filter_map(|target| caller.path_as_given(target).ok()) {
                ruling.events.extend(paths.missing_program(&path, call));
                ruling.events.extend((phase > Phase::Starting).then(|| paths.looked_for(&path, call)).flatten());
            }
        }
        match call {
            Call::File(call) => self.files.judge(caller, call, phase, ruling)?,
            Call::Socket(call) => {
                if call == SocketCall::Bind
                    && let Address::File(name) = address::read(caller, caller.arg(1), caller.arg(2))?
                {
                    self.files.act(caller.in_cwd(&name, false)?, Act::Create, phase, ruling);
                }
                match &mut self.rules {
                    Rules::Plain(network) => network.judge(caller, call, phase, ruling)?,
                    Rules::Sealed(traffic, _) => traffic.judge(caller, notification, call, ruling)?,
                }
            }
            Call::Execute(target) => ruling.events.extend(started(caller, target).map(Event::Started)),
            Call::Map => {
                if self.note_read(caller, 4, ruling) && caller.int(3) & libc::MAP_SHARED != 0 {
                    self.journal.note_mapped(caller.inode(4)?);
                }
            }
            Call::Copy(source) => _ = self.note_read(caller, source, ruling),
            Call::Process(call) => call.judge(caller)?,
            Call::Inspect(_) | Call::Visit(_) => {}
        }
        Ok(())
    }

    /// Whether the descriptor is a file in the sandbox.
    fn note_read(&self, caller: &Caller, descriptor: Arg, ruling: &mut Ruling) -> bool {
        let file = caller.descriptor(descriptor).read_link().ok();
        let Some(file) = file.filter(|file| file.starts_with(&self.base) && file.is_file()) else { return false };
        ruling.events.push(Event::Read(file));
        true
    }
}

/// `None` if nothing will start: a search of the `PATH` tries every folder in turn.
fn started(caller: &Caller, target: Target) -> Option<Program> {
    let path =
        caller.path(target, false).ok().filter(|path| path.is_file() && access(path, Access::EXEC_OK).is_ok())?;
    Some(Program { path: printable(&path), args: caller.arguments(caller.arg(target.next())).ok()? })
}

fn note_unreadable(error: &io::Error, call: Call, phase: Phase, ruling: &mut Ruling) -> Errno {
    if error.kind() != ErrorKind::NotFound && Errno::from_io_error(error) != Some(Errno::SRCH) {
        ruling.events.push(Event::Gap(format!("a process of the server could not be inspected: {error}")));
        // Landlock still holds its writes, but nothing else would hold its connections.
        if phase > Phase::Starting && matches!(call, Call::Socket(SocketCall::Connect | SocketCall::SendTo)) {
            ruling.refuse(Errno::ACCESS);
        }
    }
    Errno::ACCESS
}

fn deliver(answer: Answer, notification: Notification) {
    match answer {
        Answer::Proceed => notification.proceed(),
        Answer::Fail(errno) => notification.finish(Err(errno)),
        Answer::Return(value) => notification.finish(Ok(value)),
        Answer::File { file, close_on_exec } => notification.finish_with(&file, close_on_exec),
        Answer::Later(work) => {
            let waiting = notification.clone();
            let finish = move || waiting.is_waiting().then(|| waiting.finish(work()));
            if thread::Builder::new().spawn(finish).is_err() {
                notification.finish(Err(Errno::AGAIN));
            }
        }
    }
}

/// A file for [`Answer::File`]. The keeper is not confined, and the server may have put a link or a pipe at the path.
pub(super) fn open_for_server(path: &Path, flags: OFlags) -> Result<OwnedFd> {
    let mode = if flags.contains(OFlags::CREATE) { Mode::RUSR | Mode::WUSR } else { Mode::empty() };
    openat2(CWD, path, flags | OFlags::CLOEXEC | OFlags::NONBLOCK, mode, ResolveFlags::NO_SYMLINKS)
}
