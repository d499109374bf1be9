//! seccomp user notification: the descriptor that system calls arrive on, and the answers to them.

#![allow(unsafe_code)]

use std::io;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};
use std::sync::Arc;

use libc::seccomp_data;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

use super::calls::{self, Call};
use super::filter;

/// The kernel's `AUDIT_ARCH_*` for this program. Both are little-endian.
const ARCHITECTURE: Option<u32> = if cfg!(target_arch = "x86_64") {
    Some(0xC000_003E)
} else if cfg!(target_arch = "aarch64") {
    Some(0xC000_00B7)
} else {
    None
};
/// Linux 6.6: runs the supervisor on the caller's processor, which makes a notification several times cheaper.
const SYNC_WAKE_UP: libc::c_ulong = 1;

/// A system call that waits for an answer.
#[derive(Clone)]
pub(super) struct Notification {
    listener: Arc<OwnedFd>,
    id: u64,
    pub(super) thread: i32,
    pub(super) call: Call,
    pub(super) args: [u64; 6],
}

pub(super) struct Listener(Arc<OwnedFd>);

impl Listener {
    /// Filters this thread and its children. Fails under another listener, since the kernel allows only one.
    pub(super) fn install(is_sealed: bool) -> io::Result<Self> {
        let architecture = ARCHITECTURE.filter(|_| is_supported()).ok_or(io::ErrorKind::Unsupported)?;
        rustix::thread::set_no_new_privs(true)?;
        let mut filter = filter::program(architecture, is_sealed);
        let program = libc::sock_fprog { len: filter.len() as u16, filter: filter.as_mut_ptr() };
        let install = |flags: libc::c_ulong| {
            let flags = flags | libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW;
            // SAFETY: `program` and the instructions it points to outlive the call, which only reads them.
            match unsafe { libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &raw const program) }
            {
                ..0 => Err(io::Error::last_os_error()),
                descriptor => Ok(descriptor as RawFd),
            }
        };
        // Linux 5.19: a signal does not interrupt a call that is being judged.
        let descriptor = install(libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV).or_else(|_| install(0))?;
        // SAFETY: the kernel has just made this descriptor, and nothing else owns it.
        let listener = Self(Arc::new(unsafe { OwnedFd::from_raw_fd(descriptor) }));
        // SAFETY: this request takes its flags by value. An older kernel refuses it, and is only slower.
        unsafe { libc::ioctl(descriptor, libc::SECCOMP_IOCTL_NOTIF_SET_FLAGS, SYNC_WAKE_UP) };
        Ok(listener)
    }

    /// Waits for the next call. `None` once no process is left to make one.
    pub(super) fn next(&self) -> Option<Notification> {
        loop {
            let data = seccomp_data { nr: 0, arch: 0, instruction_pointer: 0, args: [0; 6] };
            let mut received = libc::seccomp_notif { id: 0, pid: 0, flags: 0, data };
            // SAFETY: this request fills in one zeroed `seccomp_notif`, which is what the pointer is to.
            if unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut received) } == 0 {
                // The filter is made from the same list.
                let (.., call) =
                    calls::watched(true).find(|(number, ..)| *number == libc::c_long::from(received.data.nr))?;
                let (id, thread, args) = (received.id, received.pid.cast_signed(), received.data.args);
                return Some(Notification { listener: Arc::clone(&self.0), id, thread, call, args });
            }
            let caller_left = matches!(io::Error::last_os_error().raw_os_error(), Some(libc::ENOENT | libc::EINTR));
            if !caller_left || self.is_deserted() {
                return None;
            }
        }
    }

    fn is_deserted(&self) -> bool {
        let mut state = [PollFd::new(&self.0, PollFlags::IN)];
        poll(&mut state, Some(&Timespec::default())).is_ok() && state[0].revents().contains(PollFlags::HUP)
    }
}

impl Notification {
    /// Whether the caller still waits, so that what was read under its thread id was its own.
    pub(super) fn is_waiting(&self) -> bool {
        // SAFETY: this request reads one `u64`, which is what the pointer is to.
        let is_valid = unsafe {
            libc::ioctl(self.listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_ID_VALID, &raw const self.id) == 0
        };
        // Before Linux 5.9 the request may have another number, and its refusal says nothing about the caller.
        is_valid || io::Error::last_os_error().raw_os_error() != Some(libc::ENOENT)
    }

    /// Lets the kernel carry the call out.
    pub(super) fn proceed(&self) {
        self.answer(0, 0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32);
    }

    /// Ends the call with this outcome, without the kernel carrying it out.
    pub(super) fn finish(&self, outcome: Result<i64, Errno>) {
        self.answer(outcome.unwrap_or(0), outcome.err().map_or(0, |errno| -errno.raw_os_error()), 0);
    }

    fn answer(&self, val: i64, error: i32, flags: u32) {
        let mut answer = libc::seccomp_notif_resp { id: self.id, val, error, flags };
        // SAFETY: this request reads one `seccomp_notif_resp`, which is what the pointer is to. It fails only if the
        // caller has gone, and then nobody needs the answer.
        unsafe { libc::ioctl(self.listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &raw mut answer) };
    }

    /// Ends the call with a copy of `file` as its result.
    pub(super) fn finish_with(&self, file: &OwnedFd, close_on_exec: bool) {
        match self.add(file, libc::SECCOMP_ADDFD_FLAG_SEND, 0, close_on_exec) {
            Ok(_) => {}
            // Before Linux 5.14 it takes two steps, and a caller that leaves between them keeps the descriptor.
            Err(Errno::INVAL) => self.finish(self.add(file, 0, 0, close_on_exec)),
            Err(errno) => self.finish(Err(errno)),
        }
    }

    /// Gives the caller a copy of `file` in the place of `replaced`.
    pub(super) fn replace(&self, replaced: RawFd, file: &OwnedFd, close_on_exec: bool) -> Result<(), Errno> {
        self.add(file, libc::SECCOMP_ADDFD_FLAG_SETFD, replaced, close_on_exec).map(drop)
    }

    /// Linux 5.9. Fails if the caller has left.
    fn add(&self, file: &OwnedFd, flags: libc::c_ulong, place: RawFd, close_on_exec: bool) -> Result<i64, Errno> {
        let request = libc::seccomp_notif_addfd {
            id: self.id,
            flags: flags as u32,
            srcfd: file.as_raw_fd().cast_unsigned(),
            newfd: place.cast_unsigned(),
            newfd_flags: if close_on_exec { libc::O_CLOEXEC as u32 } else { 0 },
        };
        // SAFETY: this request reads one `seccomp_notif_addfd`, which is what the pointer is to.
        match unsafe { libc::ioctl(self.listener.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_ADDFD, &raw const request) } {
            ..0 => Err(Errno::from_io_error(&io::Error::last_os_error()).unwrap_or(Errno::IO)),
            descriptor => Ok(descriptor.into()),
        }
    }
}

/// A filter cannot be taken off again, so what the supervisor needs is checked first: letting a call go on came with
/// Linux 5.5, and Yama may forbid reading a child's memory.
fn is_supported() -> bool {
    let setting = |name: &str| std::fs::read_to_string(format!("/proc/sys/kernel/{name}")).unwrap_or_default();
    let version: Vec<u32> = setting("osrelease").split(['.', '-']).map_while(|part| part.trim().parse().ok()).collect();
    let strictest_usable = if rustix::process::geteuid().is_root() { 2 } else { 1 };
    version >= vec![5, 5] && setting("yama/ptrace_scope").trim().parse().unwrap_or(0) <= strictest_usable
}
