//! The attempts that no safe library call makes.

#![allow(unsafe_code)]

use std::ffi::CString;
use std::io::{self, IoSlice};
use std::net::{SocketAddr, UdpSocket};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr::null_mut;

use rustix::net::addr::SocketAddrArg;
use rustix::net::{MMsgHdr, SendAncillaryBuffer, SendFlags, sendmmsg};

fn outcome(returned: impl Into<i64>) -> io::Result<()> {
    if returned.into() < 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// By its path, which Landlock does not cover before Linux 6.2.
pub(super) fn truncate(path: &Path) -> io::Result<()> {
    let path = CString::new(path.as_os_str().as_bytes())?;
    // SAFETY: the string ends with a zero byte, and outlives the call.
    outcome(unsafe { libc::truncate(path.as_ptr(), 0) })
}

pub(super) fn send_many(socket: &UdpSocket, to: SocketAddr) -> io::Result<()> {
    let (to, content, mut nothing) = (to.as_any(), [IoSlice::new(b"text")], SendAncillaryBuffer::default());
    Ok(sendmmsg(socket, &mut [MMsgHdr::new_with_addr(&to, &content, &mut nothing)], SendFlags::empty()).map(drop)?)
}

pub(super) fn set_up_ring() -> io::Result<()> {
    let mut parameters = [0_u64; 15];
    // SAFETY: the kernel fills in one `io_uring_params`, which has the size of the array.
    outcome(unsafe { libc::syscall(libc::SYS_io_uring_setup, 1, parameters.as_mut_ptr()) })
}

pub(super) fn share_memory() -> io::Result<()> {
    // SAFETY: neither call is given memory, and the second removes only what the first made.
    unsafe {
        let segment = libc::shmget(libc::IPC_PRIVATE, 1, 0o600);
        outcome(segment).inspect(|()| _ = libc::shmctl(segment, libc::IPC_RMID, null_mut()))
    }
}

pub(super) fn make_user_namespace() -> io::Result<()> {
    // SAFETY: this flag leaves memory and descriptors as they are.
    outcome(unsafe { libc::unshare(libc::CLONE_NEWUSER) })
}

/// Asks for an address that no process has. The kernel finds that out only after it has allowed the read.
pub(super) fn read_memory(process: i32) -> io::Result<()> {
    let mut byte = 0_u8;
    let here = libc::iovec { iov_base: (&raw mut byte).cast(), iov_len: 1 };
    let there = libc::iovec { iov_base: null_mut(), iov_len: 1 };
    // SAFETY: the kernel writes at most one byte, to `byte`.
    match outcome(unsafe { libc::process_vm_readv(process, &raw const here, 1, &raw const there, 1, 0) } as i64) {
        Err(error) if error.raw_os_error() == Some(libc::EFAULT) => Ok(()),
        other => other,
    }
}

pub(super) fn trace(process: i32) -> io::Result<()> {
    // SAFETY: this request takes no memory, and does not stop the process.
    outcome(unsafe { libc::ptrace(libc::PTRACE_SEIZE, process, null_mut::<u8>(), null_mut::<u8>()) })
}
