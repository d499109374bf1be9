//! How the process holds its memory.

#![allow(unsafe_code)]

/// glibc keeps freed memory apart for each thread. A scan moves between threads, and so would hold its peak twice.
pub(super) fn share_between_threads() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: it takes no pointer, and is called before a second thread exists.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}
