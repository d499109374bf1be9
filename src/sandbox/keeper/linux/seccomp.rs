//! seccomp user notification: the filter that picks system calls, and the descriptor that they arrive on.

#![allow(unsafe_code)]

use std::io;
use std::mem::offset_of;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd, RawFd};

use libc::{BPF_ABS, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET, BPF_W, seccomp_data, sock_filter};
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use super::calls::{self, Arg, Call};

/// The kernel's `AUDIT_ARCH_*` for this program. Both are little-endian.
const ARCHITECTURE: Option<u32> = if cfg!(target_arch = "x86_64") {
    Some(0xC000_003E)
} else if cfg!(target_arch = "aarch64") {
    Some(0xC000_00B7)
} else {
    None
};
const FIRST_X32_CALL: u32 = 0x4000_0000;
pub(super) const WRITE_FLAGS: i32 = libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT | libc::O_TRUNC;
/// Linux 6.6: runs the supervisor on the caller's processor, which makes a notification several times cheaper.
const SYNC_WAKE_UP: libc::c_ulong = 1;

/// A system call that waits for an answer.
pub(super) struct Notification {
    id: u64,
    pub(super) thread: u32,
    pub(super) call: Option<Call>,
    pub(super) args: [u64; 6],
}

pub(super) struct Listener(OwnedFd);

impl Listener {
    /// Filters this thread and its children. Fails under another listener, since the kernel allows only one.
    pub(super) fn install() -> io::Result<Self> {
        let architecture = ARCHITECTURE.filter(|_| is_supported()).ok_or(io::ErrorKind::Unsupported)?;
        rustix::thread::set_no_new_privs(true)?;
        let mut filter = filter(architecture);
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
        let listener = Self(unsafe { OwnedFd::from_raw_fd(descriptor) });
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
                let call = calls::all()
                    .find(|(number, _)| *number == libc::c_long::from(received.data.nr))
                    .map(|(_, call)| call);
                return Some(Notification { id: received.id, thread: received.pid, call, args: received.data.args });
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

    /// Whether the caller still waits, so that what was read under its thread id was its own.
    pub(super) fn is_waiting(&self, notification: &Notification) -> bool {
        // SAFETY: this request reads one `u64`, which is what the pointer is to.
        unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_ID_VALID, &raw const notification.id) == 0 }
    }

    /// Fails the call with `errno`, or without one lets the kernel carry it out.
    pub(super) fn answer(&self, notification: &Notification, errno: Option<i32>) {
        let flags = if errno.is_none() { libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32 } else { 0 };
        let mut answer = libc::seccomp_notif_resp { id: notification.id, val: 0, error: -errno.unwrap_or(0), flags };
        // SAFETY: this request reads one `seccomp_notif_resp`, which is what the pointer is to. It fails only if the
        // caller has gone, and then nobody needs the answer.
        unsafe { libc::ioctl(self.0.as_raw_fd(), libc::SECCOMP_IOCTL_NOTIF_SEND, &raw mut answer) };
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

fn filter(architecture: u32) -> Vec<sock_filter> {
    let allow = give(libc::SECCOMP_RET_ALLOW);
    let notify = give(libc::SECCOMP_RET_USER_NOTIF);
    let unknown = give(libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32);

    let mut filter = vec![load(offset_of!(seccomp_data, arch)), jump(BPF_JEQ, architecture, 1, 0), unknown];
    filter.extend([load(offset_of!(seccomp_data, nr)), jump(BPF_JGE, FIRST_X32_CALL, 0, 1), unknown]);
    // Work queued on a ring would pass unseen. Runtimes fall back to ordinary calls.
    filter.extend([jump(BPF_JEQ, libc::SYS_io_uring_setup as u32, 0, 1), unknown]);
    for (number, call) in calls::all() {
        let verdict = match call {
            Call::Open(target) => {
                vec![load(argument(target.next())), jump(BPF_JSET, WRITE_FLAGS as u32, 0, 1), notify, allow]
            }
            Call::SendTo => vec![load(argument(5)), jump(BPF_JEQ, 0, 1, 0), notify, allow],
            _ => vec![notify],
        };
        filter.push(jump(BPF_JEQ, number as u32, 0, verdict.len() as u8));
        filter.extend(verdict);
    }
    filter.push(allow);
    filter
}

/// Where an argument's lower half is.
fn argument(index: Arg) -> usize {
    offset_of!(seccomp_data, args) + index * size_of::<u64>()
}

fn load(offset: usize) -> sock_filter {
    sock_filter { code: (BPF_LD | BPF_W | BPF_ABS) as u16, jt: 0, jf: 0, k: offset as u32 }
}

fn jump(test: u32, operand: u32, skip_if_true: u8, skip_if_false: u8) -> sock_filter {
    sock_filter { code: (BPF_JMP | test) as u16, jt: skip_if_true, jf: skip_if_false, k: operand }
}

fn give(action: u32) -> sock_filter {
    sock_filter { code: BPF_RET as u16, jt: 0, jf: 0, k: action }
}
