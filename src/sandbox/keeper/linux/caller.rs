//! Reads the arguments of a waiting system call, and resolves paths as its caller would.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use super::calls::{Arg, Target};

const MAX_PATH_BYTES: usize = 4096;
const MAX_LINKS: usize = 40;
/// A longer command line is cut.
const MAX_ARGUMENTS_BYTES: usize = 32 * 1024;

/// Methods give `None` for an argument that the kernel will reject too.
pub(super) struct Caller {
    proc: PathBuf,
    memory: File,
    args: [u64; 6],
}

impl Caller {
    pub(super) fn new(thread: u32, args: [u64; 6]) -> io::Result<Self> {
        let proc = PathBuf::from(format!("/proc/{thread}"));
        Ok(Self { memory: File::open(proc.join("mem"))?, proc, args })
    }

    pub(super) fn arg(&self, index: Arg) -> u64 {
        self.args[index]
    }

    /// An argument of C's type `int`, whose upper half is undefined.
    pub(super) fn int(&self, index: Arg) -> i32 {
        self.args[index] as i32
    }

    pub(super) fn bytes(&self, address: u64, length: usize) -> Option<Vec<u8>> {
        let mut bytes = vec![0; length];
        self.memory.read_exact_at(&mut bytes, address).ok().map(|()| bytes)
    }

    pub(super) fn word(&self, address: u64) -> Option<u64> {
        Some(u64::from_ne_bytes(self.bytes(address, size_of::<u64>())?.try_into().ok()?))
    }

    fn string(&self, address: u64, limit: usize) -> Option<OsString> {
        let (mut string, mut chunk) = (Vec::new(), [0; 256]);
        while string.len() < limit {
            let length =
                self.memory.read_at(&mut chunk, address + string.len() as u64).ok().filter(|read| *read > 0)?;
            let end = chunk[..length].iter().position(|byte| *byte == 0);
            string.extend(&chunk[..end.unwrap_or(length)]);
            if end.is_some() {
                break;
            }
        }
        Some(OsString::from_vec(string))
    }

    /// The strings of a null-terminated list.
    pub(super) fn strings(&self, list: u64) -> Vec<String> {
        let mut room = MAX_ARGUMENTS_BYTES;
        let addresses = (list..).step_by(size_of::<u64>()).map_while(|slot| self.word(slot).filter(|to| *to != 0));
        let read = |address| {
            let string = self.string(address, room).filter(|_| room > 0)?;
            room = room.saturating_sub(string.len() + size_of::<String>());
            Some(string.to_string_lossy().into_owned())
        };
        addresses.map_while(read).collect()
    }

    /// The protocol of a socket, such as `TCP` or `UDPv6`.
    pub(super) fn protocol(&self, descriptor: Arg) -> Option<Vec<u8>> {
        let mut name = [0; 32];
        let socket = self.proc.join(format!("fd/{}", self.int(descriptor)));
        rustix::fs::getxattr(socket, "system.sockprotoname", &mut name[..]).ok().map(|length| name[..length].to_vec())
    }

    /// The absolute path that `target` names. `None` also if its folder does not exist.
    pub(super) fn path(&self, target: Target, follow: bool) -> Option<PathBuf> {
        let address = target.path.map(|index| self.arg(index)).filter(|address| *address != 0);
        let name = address.map_or(Some(OsString::new()), |address| self.string(address, MAX_PATH_BYTES))?;
        match target.start.map(|index| self.int(index)).filter(|descriptor| *descriptor != libc::AT_FDCWD) {
            Some(descriptor) => {
                let start = self.proc.join(format!("fd/{descriptor}"));
                self.resolve(&start.join(&name), follow || name.is_empty())
            }
            None => self.in_cwd(&name, follow),
        }
    }

    pub(super) fn in_cwd(&self, name: &OsStr, follow: bool) -> Option<PathBuf> {
        if name.is_empty() { None } else { self.resolve(&self.proc.join("cwd").join(name), follow) }
    }

    /// Like `realpath`, but the last name need not exist and `/proc/self` is the caller.
    fn resolve(&self, path: &Path, follow: bool) -> Option<PathBuf> {
        let names = |path: &Path| path.iter().rev().map(OsStr::to_owned).collect::<Vec<_>>();
        let (mut resolved, mut pending, mut links) = (PathBuf::new(), names(path), 0);
        while let Some(name) = pending.pop() {
            if name == ".." {
                resolved.pop();
                continue;
            }
            resolved.push(name);
            if resolved == Path::new("/proc/self") || resolved == Path::new("/proc/thread-self") {
                resolved.clone_from(&self.proc);
            }
            match fs::read_link(&resolved) {
                Ok(_) if pending.is_empty() && !follow => {}
                // A pipe, a socket or a deleted file has no other name.
                Ok(target) if resolved.starts_with("/proc") && !(target.is_absolute() && target.exists()) => {
                    return Some(resolved);
                }
                Ok(target) if links < MAX_LINKS => {
                    links += 1;
                    resolved.pop();
                    pending.extend(names(&target));
                }
                Err(error) if matches!(error.kind(), ErrorKind::InvalidInput | ErrorKind::PermissionDenied) => {}
                Err(error) if error.kind() == ErrorKind::NotFound && pending.is_empty() => {}
                _ => return None,
            }
        }
        Some(resolved.components().collect())
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn paths_resolve_as_the_kernel_resolves_them() {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        fs::create_dir_all(top.join("a/b")).unwrap();
        for (link, target) in [("deep", "a/b"), ("dangling", "./a/new"), ("loop", "loop")] {
            symlink(target, top.join(link)).unwrap();
        }
        let caller = Caller::new(std::process::id(), [0; 6]).unwrap();
        let cases = [
            ("deep/../x", true, Some("a/x")),
            ("deep/./x/", false, Some("a/b/x")),
            ("dangling", true, Some("a/new")),
            ("dangling", false, Some("dangling")),
            ("missing/x", true, None),
            ("loop", true, None),
        ];
        for (name, follow, expected) in cases {
            assert_eq!(
                caller.in_cwd(top.join(name).as_os_str(), follow),
                expected.map(|path| top.join(path)),
                "{name}"
            );
        }
    }
}
