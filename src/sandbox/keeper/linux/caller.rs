//! Reads the arguments of a waiting system call, and resolves paths as its caller would.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use rustix::io::{Errno, Result};

use super::calls::{Arg, Target};
use super::procfs;

const MAX_LINKS: usize = 40;
// The kernel's own limits, the last as it usually is.
const MAX_PATH_BYTES: usize = 4096;
const MAX_ARGUMENT_BYTES: usize = 128 * 1024;
const MAX_COMMAND_LINE_BYTES: usize = 2 * 1024 * 1024;

/// For an argument that makes no sense, methods give the error that the kernel would give.
pub(super) struct Caller {
    thread: i32,
    proc: PathBuf,
    memory: File,
    args: [u64; 6],
    is_waiting: Box<dyn Fn() -> bool>,
}

impl Caller {
    pub(super) fn new(thread: i32, args: [u64; 6], is_waiting: impl Fn() -> bool + 'static) -> io::Result<Self> {
        let proc = PathBuf::from(format!("/proc/{thread}"));
        Ok(Self { thread, memory: File::open(proc.join("mem"))?, proc, args, is_waiting: Box::new(is_waiting) })
    }

    /// Comes right before anything that is done for the caller. Before Linux 5.19 a signal takes it out of the call,
    /// after which it may make the call again, or use the call's memory for something else.
    pub(super) fn ensure_waiting(&self) -> Result<()> {
        if (self.is_waiting)() { Ok(()) } else { Err(Errno::INTR) }
    }

    pub(super) fn thread(&self) -> i32 {
        self.thread
    }

    pub(super) fn process(&self) -> Option<i32> {
        procfs::field(&self.proc.join("status"), "Tgid")?.parse().ok()
    }

    pub(super) fn arg(&self, index: Arg) -> u64 {
        self.args[index]
    }

    /// An argument of C's type `int`, whose upper half is undefined.
    pub(super) fn int(&self, index: Arg) -> i32 {
        self.args[index] as i32
    }

    pub(super) fn bytes(&self, address: u64, length: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        self.memory.read_exact_at(&mut bytes, address).map(|()| bytes).map_err(|_| Errno::FAULT)
    }

    fn array<const N: usize>(&self, address: u64) -> Result<[u8; N]> {
        self.bytes(address, N)?.try_into().map_err(|_| Errno::FAULT)
    }

    pub(super) fn word(&self, address: u64) -> Result<u64> {
        self.array(address).map(u64::from_ne_bytes)
    }

    pub(super) fn int_at(&self, address: u64) -> Result<i32> {
        self.array(address).map(i32::from_ne_bytes)
    }

    pub(super) fn write(&self, address: u64, bytes: &[u8]) -> Result<()> {
        let memory = File::options().write(true).open(self.proc.join("mem")).map_err(|_| Errno::FAULT)?;
        self.ensure_waiting()?;
        memory.write_all_at(bytes, address).map_err(|_| Errno::FAULT)
    }

    fn string(&self, address: u64, limit: usize) -> Result<OsString> {
        let mut string = Vec::new();
        while string.len() < limit {
            let start = string.len();
            string.resize(start + start.max(256), 0);
            let read = self.memory.read_at(&mut string[start..], address + start as u64);
            string.truncate(start + read.ok().filter(|read| *read > 0).ok_or(Errno::FAULT)?);
            if let Some(end) = string[start..].iter().position(|byte| *byte == 0) {
                string.truncate(start + end);
                return Ok(OsString::from_vec(string));
            }
        }
        Err(Errno::NAMETOOLONG)
    }

    /// The strings of a null-terminated list, as far as a command line can go.
    pub(super) fn arguments(&self, list: u64) -> Result<Vec<String>> {
        let (mut arguments, mut bytes) = (Vec::new(), 0);
        while list != 0 && bytes < MAX_COMMAND_LINE_BYTES {
            let address = self.word(list + (arguments.len() * size_of::<u64>()) as u64)?;
            if address == 0 {
                break;
            }
            let argument = self.string(address, MAX_ARGUMENT_BYTES)?;
            bytes += argument.len() + size_of::<u64>();
            arguments.push(argument.to_string_lossy().into_owned());
        }
        Ok(arguments)
    }

    /// The link in `/proc` to what the descriptor in this argument leads to.
    pub(super) fn descriptor(&self, index: Arg) -> PathBuf {
        self.proc.join(format!("fd/{}", self.int(index)))
    }

    pub(super) fn descriptor_field(&self, index: Arg, name: &str) -> Option<String> {
        procfs::field(&self.proc.join(format!("fdinfo/{}", self.int(index))), name)
    }

    pub(super) fn inode(&self, index: Arg) -> Result<u64> {
        rustix::fs::stat(self.descriptor(index)).map(|found| found.st_ino).map_err(|_| Errno::BADF)
    }

    /// Where a relative name would start, as a link in `/proc`, and the name. It is empty for a descriptor itself.
    fn parts(&self, target: Target) -> Result<(PathBuf, OsString)> {
        let address = target.path.map(|index| self.arg(index)).filter(|address| *address != 0);
        let name = address.map_or(Ok(OsString::new()), |address| self.string(address, MAX_PATH_BYTES))?;
        match target.start.filter(|index| self.int(*index) != libc::AT_FDCWD) {
            Some(index) => Ok((self.descriptor(index), name)),
            None if name.is_empty() => Err(Errno::NOENT),
            None => Ok((self.proc.join("cwd"), name)),
        }
    }

    /// The name that the caller gave, made absolute and otherwise left as it is.
    pub(super) fn path_as_given(&self, target: Target) -> Result<PathBuf> {
        match self.parts(target)? {
            (_, name) if name.is_empty() => Err(Errno::NOENT),
            (_, name) if Path::new(&name).is_absolute() => Ok(name.into()),
            (start, name) => Ok(fs::read_link(start).map_err(|_| Errno::BADF)?.join(name)),
        }
    }

    /// The absolute path that `target` names. Its folder has to exist.
    pub(super) fn path(&self, target: Target, follow: bool) -> Result<PathBuf> {
        self.path_through(target, follow, &[])
    }

    /// The same, as if `folders` existed.
    pub(super) fn path_through(&self, target: Target, follow: bool, folders: &[PathBuf]) -> Result<PathBuf> {
        let (start, name) = self.parts(target)?;
        self.resolve(&start.join(&name), follow || name.is_empty() || ends_as_folder(&name), folders)
    }

    pub(super) fn in_cwd(&self, name: &OsStr, follow: bool) -> Result<PathBuf> {
        self.resolve(&self.proc.join("cwd").join(name), follow, &[])
    }

    /// Like `realpath`, but the last name need not exist and `/proc/self` is the caller.
    fn resolve(&self, path: &Path, follow: bool, folders: &[PathBuf]) -> Result<PathBuf> {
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
            match fs::read_link(&resolved).map_err(|error| Errno::from_io_error(&error).unwrap_or(Errno::IO)) {
                Ok(_) if pending.is_empty() && !follow => {}
                // A pipe, a socket or a deleted file has no other name.
                Ok(target) if resolved.starts_with("/proc") && !(target.is_absolute() && target.exists()) => {
                    return if pending.is_empty() { Ok(resolved) } else { Err(Errno::NOENT) };
                }
                Ok(_) if links == MAX_LINKS => return Err(Errno::LOOP),
                Ok(target) => {
                    links += 1;
                    resolved.pop();
                    pending.extend(names(&target));
                }
                Err(Errno::INVAL | Errno::ACCESS) => {}
                Err(Errno::NOENT) if pending.is_empty() || folders.contains(&resolved) => {}
                Err(errno) => return Err(errno),
            }
        }
        Ok(resolved.components().collect())
    }
}

/// The kernel follows a link that has a slash after it, whatever the call's flags say.
fn ends_as_folder(name: &OsStr) -> bool {
    [&b"/"[..], b"/."].iter().any(|ending| name.as_encoded_bytes().ends_with(ending))
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;
    use std::sync::atomic::{AtomicU8, Ordering};

    use super::*;

    #[test]
    fn the_memory_of_an_abandoned_call_is_left_alone() {
        for (is_waiting, outcome, content) in [(true, Ok(()), 1), (false, Err(Errno::INTR), 0)] {
            let byte = AtomicU8::new(0);
            let caller = Caller::new(std::process::id().cast_signed(), [0; 6], move || is_waiting).unwrap();
            assert_eq!(caller.write(byte.as_ptr() as u64, &[1]), outcome);
            assert_eq!(byte.load(Ordering::SeqCst), content);
        }
    }

    #[test]
    fn paths_resolve_as_the_kernel_resolves_them() {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        fs::create_dir_all(top.join("a/b")).unwrap();
        for (link, target) in [("deep", "a/b"), ("dangling", "./a/new"), ("loop", "loop")] {
            symlink(target, top.join(link)).unwrap();
        }
        let caller = Caller::new(std::process::id().cast_signed(), [0; 6], || true).unwrap();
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
                caller.in_cwd(top.join(name).as_os_str(), follow).ok(),
                expected.map(|path| top.join(path)),
                "{name}"
            );
        }
    }
}
