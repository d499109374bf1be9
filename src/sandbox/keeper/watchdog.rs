//! Bounds what a server can put on the disk.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use super::platform;
use super::tree::Tree;

const MIB: u64 = 1024 * 1024;
/// Holds everywhere, so it leaves room for the largest files that launchers put in their caches.
const MAX_FILE_BYTES: u64 = 4096 * MIB;
const MAX_GROWTH_BYTES: u64 = 1024 * MIB;
/// What an empty file counts as, which bounds the number of files too.
const MIN_FILE_BYTES: u64 = 4096;

const GLANCE_EVERY: Duration = Duration::from_millis(100);
/// Others may free space as fast as the server takes it.
const MEASURE_EVERY: Duration = Duration::from_secs(5);

/// Lowers the keeper's own limits, which the server inherits.
pub(super) fn limit_file_size() {
    for (resource, bytes) in [(Resource::Fsize, MAX_FILE_BYTES), (Resource::Core, 0)] {
        let limit = Some(getrlimit(resource).current.map_or(bytes, |current| current.min(bytes)));
        let _lowering_cannot_fail = setrlimit(resource, Rlimit { current: limit, maximum: limit });
    }
}

/// Kills the tree once the sandbox has grown too much. Measuring takes a walk, so free space says when it is worth one.
pub(super) fn watch(base: PathBuf, tree: Arc<Tree>) {
    let initial = size_of(&base);
    std::thread::spawn(move || {
        let (mut free_then, mut measured) = (free_space(&base), Instant::now());
        let allowance = (free_then.bytes / 2).clamp(128 * MIB, MAX_GROWTH_BYTES);
        loop {
            std::thread::sleep(GLANCE_EVERY);
            let free = free_space(&base);
            let taken = free_then.bytes.saturating_sub(free.bytes)
                + free_then.files.saturating_sub(free.files).saturating_mul(MIN_FILE_BYTES);
            if taken < allowance / 8 && measured.elapsed() < MEASURE_EVERY {
                continue;
            }
            if size_of(&base) + platform::unlinked_bytes(&base) > initial + allowance {
                return tree.condemn(format!("a kill for writing more than {} MiB to its sandbox", allowance / MIB));
            }
            (free_then, measured) = (free, Instant::now());
        }
    });
}

struct FreeSpace {
    bytes: u64,
    files: u64,
}

fn free_space(base: &Path) -> FreeSpace {
    match rustix::fs::statvfs(base) {
        Ok(disk) => FreeSpace { bytes: disk.f_bavail.saturating_mul(disk.f_frsize), files: disk.f_ffree },
        Err(_) => FreeSpace { bytes: u64::MAX, files: u64::MAX },
    }
}

fn size_of(base: &Path) -> u64 {
    let files =
        walkdir::WalkDir::new(base).into_iter().flatten().filter_map(|entry| entry.path().symlink_metadata().ok());
    files.map(|file| (file.blocks() * 512).max(MIN_FILE_BYTES)).sum()
}
