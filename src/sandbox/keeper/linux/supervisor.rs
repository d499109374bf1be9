//! Rules on each system call that the filter picks, and writes down what it amounts to.

use std::io::ErrorKind;
use std::mem::offset_of;
use std::path::PathBuf;
use std::sync::Arc;

use super::caller::Caller;
use super::calls::{Call, Follow, Target};
use super::network::{Address, Contact, NetworkPolicy};
use super::seccomp::{Listener, Notification, WRITE_FLAGS};
use super::writes::{Act, WritePolicy};
use crate::sandbox::Program;
use crate::sandbox::effects::printable;
use crate::sandbox::keeper::journal::{Event, Journal};
use crate::sandbox::protocol::Allowed;

/// The kernel's own limit on one `sendmmsg`.
const MAX_MESSAGES: u64 = 1024;

#[derive(Default)]
pub(super) struct Ruling {
    /// Absent: the call goes ahead.
    pub(super) errno: Option<i32>,
    pub(super) events: Vec<Event>,
    /// A file in the sandbox that the server can write from now on.
    pub(super) written: Option<PathBuf>,
}

pub(super) struct Supervisor {
    writes: WritePolicy,
    network: NetworkPolicy,
    journal: Arc<Journal>,
}

impl Supervisor {
    pub(super) fn new(writes: WritePolicy, allowed: &Allowed, journal: Arc<Journal>) -> Self {
        Self { writes, network: NetworkPolicy::new(allowed), journal }
    }

    pub(super) fn run(mut self, listener: &Listener) {
        while let Some(notification) = listener.next() {
            let ruling = self.rule(&notification);
            // Written down before the caller goes on, so before it can reply to the scanner.
            if let Some(path) = &ruling.written {
                self.journal.note_written(path);
            }
            if !ruling.events.is_empty() && listener.is_waiting(&notification) {
                ruling.events.into_iter().for_each(|event| self.journal.record(event));
            }
            listener.answer(&notification, ruling.errno);
        }
    }

    fn rule(&mut self, notification: &Notification) -> Ruling {
        let mut ruling = Ruling::default();
        match (Caller::new(notification.thread, notification.args), notification.call) {
            (Ok(caller), Some(call)) => _ = self.judge(&caller, call, &mut ruling),
            (Err(error), call) if error.kind() != ErrorKind::NotFound => {
                ruling.events.push(Event::Gap(format!("a process of the server could not be inspected: {error}")));
                // Landlock still holds its writes, but nothing else would hold its connections.
                let reaches_out = matches!(call, Some(Call::Connect | Call::SendTo));
                ruling.errno = (reaches_out && self.journal.is_sealed()).then_some(libc::EACCES);
            }
            _ => {}
        }
        ruling
    }

    /// Gives up with `None` where the kernel will refuse the call itself.
    fn judge(&mut self, caller: &Caller, call: Call, ruling: &mut Ruling) -> Option<()> {
        let name = |target| caller.path(target, false);
        match call {
            Call::Open(target) => self.open(caller, target, caller.int(target.next()), ruling)?,
            Call::OpenHow(target) => {
                self.open(caller, target, caller.word(caller.arg(target.next()))? as i32, ruling)?
            }
            #[cfg(target_arch = "x86_64")]
            Call::OpenNew(target) => {
                self.open(caller, target, libc::O_CREAT | libc::O_WRONLY | libc::O_TRUNC, ruling)?
            }
            Call::Create(target) => self.writes.judge(name(target)?, Act::Create, ruling),
            Call::MakeFolder(target) => self.writes.judge(name(target)?, Act::MakeFolder, ruling),
            Call::Remove(target) => self.writes.judge(name(target)?, Act::Change, ruling),
            Call::Alter(target, follow) => {
                let follow = match follow {
                    Follow::Always => true,
                    Follow::Never => false,
                    Follow::ByFlags(flags) => caller.int(flags) & libc::AT_SYMLINK_NOFOLLOW == 0,
                };
                self.writes.judge(caller.path(target, follow)?, Act::Change, ruling);
            }
            Call::Rename(from, to) => {
                let (from, to) = (name(from).filter(|from| from.symlink_metadata().is_ok())?, name(to)?);
                self.writes.judge(from, Act::Change, ruling);
                self.writes.judge(to, Act::Replace, ruling);
            }
            Call::Link(from, to) => {
                // A second name would make an outside file writable. Told this, programs copy it instead.
                ruling.errno = (!self.writes.allows(&name(from).filter(|from| from.exists())?)).then_some(libc::EXDEV);
                self.writes.judge(name(to)?, Act::Create, ruling);
            }
            Call::Execute(target) => {
                // A search of the PATH tries every folder in turn.
                let path = printable(&name(target).filter(|path| path.is_file())?);
                ruling.events.push(Event::Started(Program { path, args: caller.strings(caller.arg(target.next())) }));
            }
            Call::Bind => match Address::parse(&socket_address(caller, caller.arg(1), caller.arg(2))?)? {
                Address::Ip(_) => self.network.has_bound = true,
                Address::File(file) => self.writes.judge(caller.in_cwd(file, false)?, Act::Create, ruling),
            },
            Call::Connect => {
                let is_udp = caller.protocol(0).is_some_and(|protocol| protocol.starts_with(b"UDP"));
                let contact = if is_udp { Contact::Aim } else { Contact::Reach };
                self.contact(&socket_address(caller, caller.arg(1), caller.arg(2))?, contact, ruling);
            }
            Call::SendTo => {
                self.contact(&socket_address(caller, caller.arg(4), caller.arg(5))?, Contact::Reach, ruling)
            }
            Call::SendMessage => self.send(caller, caller.arg(1), ruling)?,
            Call::SendMessages => {
                let headers = (caller.arg(1)..).step_by(size_of::<libc::mmsghdr>());
                for header in headers.take(caller.arg(2).min(MAX_MESSAGES) as usize) {
                    self.send(caller, header, ruling);
                }
            }
        }
        Some(())
    }

    fn open(&self, caller: &Caller, target: Target, flags: i32, ruling: &mut Ruling) -> Option<()> {
        let exclusive = libc::O_CREAT | libc::O_EXCL;
        let follow = flags & libc::O_NOFOLLOW == 0 && flags & exclusive != exclusive;
        if flags & WRITE_FLAGS != 0 && flags & libc::O_PATH == 0 {
            self.writes.judge(caller.path(target, follow)?, Act::Open { flags }, ruling);
        }
        Some(())
    }

    fn send(&mut self, caller: &Caller, header: u64, ruling: &mut Ruling) -> Option<()> {
        let address = caller.word(header).filter(|address| *address != 0)?;
        let length = caller.word(header + offset_of!(libc::msghdr, msg_namelen) as u64)?;
        self.contact(&socket_address(caller, address, length)?, Contact::Reach, ruling);
        Some(())
    }

    fn contact(&mut self, address: &[u8], contact: Contact, ruling: &mut Ruling) {
        if let Some(Address::Ip(address)) = Address::parse(address) {
            self.network.judge(address, contact, self.journal.is_sealed(), ruling);
        }
    }
}

/// Only the lower half of `length` is defined.
fn socket_address(caller: &Caller, address: u64, length: u64) -> Option<Vec<u8>> {
    caller.bytes(address, (length as u32 as usize).min(size_of::<libc::sockaddr_storage>()))
}
