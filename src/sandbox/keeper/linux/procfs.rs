//! What `/proc` says about the server's tree: its processes, their sockets and their open files.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::fs;
use std::net::{IpAddr, SocketAddr};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::process::Pid;

use super::address::Transport;
use crate::sandbox::Program;
use crate::sandbox::effects::printable;
use crate::sandbox::keeper::tree;

const TCP_LISTENING: &str = "0A";
const UDP_UNCONNECTED: &str = "07";
/// A tree that keeps starting programs never reads the same twice.
const MAX_READINGS: usize = 4;

pub(super) struct Family {
    pub(super) parent: i32,
    pub(super) group: i32,
}

/// The addresses at which this machine takes connections, or datagrams.
#[derive(Default)]
pub(super) struct Listeners {
    pub(super) own: Vec<SocketAddr>,
    pub(super) outside: Vec<SocketAddr>,
}

impl Listeners {
    /// Whether traffic for `address` could be an outsider's. The tables do not say if a socket on `::` takes IPv4 too.
    pub(super) fn is_shared(&self, address: SocketAddr) -> bool {
        let covers =
            |wide: IpAddr, ip: IpAddr| wide == ip || (wide.is_unspecified() && (wide.is_ipv6() || ip.is_ipv4()));
        let mut on_port = self.outside.iter().filter(|other| other.port() == address.port());
        on_port.any(|other| covers(other.ip(), address.ip()) || covers(address.ip(), other.ip()))
    }
}

/// Of any process or thread.
pub(super) fn family(id: i32) -> Option<Family> {
    let stat = stat(Path::new(&format!("/proc/{id}")))?;
    let mut fields = stat.split_whitespace();
    Some(Family { parent: fields.nth(1)?.parse().ok()?, group: fields.next()?.parse().ok()? })
}

/// The state, the parent, the group and more. The name before them is the process's own choice.
fn stat(folder: &Path) -> Option<String> {
    let stat = fs::read(folder.join("stat")).ok()?;
    Some(str::from_utf8(stat.rsplit(|byte| *byte == b')').next()?).ok()?.trim_start().to_owned())
}

/// Whether a thread of the tree runs, or waits for a core, the disk or the keeper.
pub(in crate::sandbox::keeper) fn is_busy() -> bool {
    let keeper = std::process::id().cast_signed();
    let helpers = threads(keeper).filter(|thread| !thread.ends_with(keeper.to_string()));
    let mut threads = members().into_iter().flat_map(|member| threads(member.as_raw_pid())).chain(helpers);
    threads.any(|thread| stat(&thread).is_some_and(|stat| stat.starts_with(['R', 'D'])))
}

/// A value in a file of `name: value` lines.
pub(super) fn field(file: &Path, name: &str) -> Option<String> {
    let text = fs::read(file).ok()?;
    String::from_utf8_lossy(&text)
        .lines()
        .find_map(|line| Some(line.strip_prefix(name)?.strip_prefix(':')?.trim().to_owned()))
}

/// Follows the kernel's lists of children, so that the cost does not grow with the other processes of the machine.
pub(in crate::sandbox::keeper) fn members() -> Vec<Pid> {
    if !Path::new("/proc/thread-self/children").exists() {
        return tree::descendants(numbered("/proc".into()).filter_map(|(pid, _)| Some((pid, family(pid)?.parent))));
    }
    // A list can skip a child while another ends or changes its parent, so a reading counts once it is repeated.
    let mut members = tree::descendants_by(children);
    for _ in 0..MAX_READINGS {
        if std::mem::replace(&mut members, tree::descendants_by(children)) == members {
            break;
        }
    }
    members
}

fn children(process: i32) -> Vec<i32> {
    let lists = threads(process).filter_map(|thread| fs::read_to_string(thread.join("children")).ok());
    lists.flat_map(|list| list.split_whitespace().filter_map(|pid| pid.parse().ok()).collect::<Vec<_>>()).collect()
}

fn threads(process: i32) -> impl Iterator<Item = PathBuf> {
    numbered(format!("/proc/{process}/task").into()).map(|(_, folder)| folder)
}

/// The processes or threads in a folder, each with its id.
fn numbered(folder: PathBuf) -> impl Iterator<Item = (i32, PathBuf)> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| Some((entry.file_name().to_str()?.parse().ok()?, entry.path())))
}

fn folders() -> impl Iterator<Item = PathBuf> {
    members().into_iter().map(|pid| format!("/proc/{}", pid.as_raw_nonzero()).into())
}

pub(in crate::sandbox::keeper) fn programs() -> Vec<Program> {
    let program = |folder: PathBuf| {
        // A process that has ended has no command line.
        let line = fs::read(folder.join("cmdline")).ok().filter(|line| !line.is_empty())?;
        let args: Vec<_> = String::from_utf8_lossy(&line).split_terminator('\0').map(str::to_owned).collect();
        let path = fs::read_link(folder.join("exe")).ok().or_else(|| args.first().map(PathBuf::from))?;
        Some(Program { path: printable(&path), args })
    };
    folders().filter_map(program).collect()
}

/// Each open descriptor of the tree, and what it leads to.
fn descriptors() -> impl Iterator<Item = (PathBuf, PathBuf)> {
    let entries = folders().filter_map(|folder| folder.join("fd").read_dir().ok()).flatten().flatten();
    entries.filter_map(|entry| Some((entry.path(), fs::read_link(entry.path()).ok()?)))
}

/// The space held by open files that were in `base` and have no name any more.
pub(in crate::sandbox::keeper) fn unlinked_bytes(base: &Path) -> u64 {
    let files = descriptors().filter(|(_, file)| file.starts_with(base)).filter_map(|(open, _)| open.metadata().ok());
    let unlinked: HashMap<_, _> =
        files.filter(|file| file.nlink() == 0).map(|file| (file.ino(), file.blocks())).collect();
    unlinked.values().sum::<u64>() * 512
}

pub(in crate::sandbox::keeper) fn listening() -> Option<Vec<SocketAddr>> {
    Path::new("/proc/net/tcp").exists().then(|| bound(Transport::Tcp))
}

/// Every address at which the tree takes connections, or datagrams.
pub(super) fn bound(transport: Transport) -> Vec<SocketAddr> {
    listeners(transport).own
}

/// Whether the tree has the controlling end of the pseudo-terminal with this number.
pub(super) fn holds_terminal(number: &OsStr) -> bool {
    let index = |open: &Path| field(&open.parent()?.with_file_name("fdinfo").join(open.file_name()?), "tty-index");
    descriptors().any(|(open, file)| file.ends_with("ptmx") && index(&open).is_some_and(|index| number == &*index))
}

/// Whether the tree has a Unix socket of this abstract name, and nobody else listens under it.
pub(super) fn holds_abstract_socket(name: &str) -> bool {
    let own = socket_inodes();
    let table = fs::read("/proc/net/unix").unwrap_or_default();
    let table = String::from_utf8_lossy(&table);
    let rows = table.lines().filter_map(|row| row.strip_suffix(name)?.strip_suffix(' '));
    let holders = rows.filter_map(|row| match row.split_whitespace().collect::<Vec<_>>()[..] {
        // A connection that waits to be accepted has no inode.
        [_, _, _, _, _, _, inode] if inode != "0" => Some(own.contains(inode)),
        _ => None,
    });
    holders.reduce(|all, next| all && next).unwrap_or(false)
}

fn socket_inodes() -> HashSet<String> {
    let inode = |file: PathBuf| Some(file.to_str()?.strip_prefix("socket:[")?.strip_suffix(']')?.to_owned());
    descriptors().filter_map(|(_, file)| inode(file)).collect()
}

pub(super) fn listeners(transport: Transport) -> Listeners {
    let (tables, state) = match transport {
        Transport::Tcp => (["tcp", "tcp6"], TCP_LISTENING),
        Transport::Udp => (["udp", "udp6"], UDP_UNCONNECTED),
    };
    let own = socket_inodes();
    let mut listeners = Listeners::default();
    for table in tables {
        for row in fs::read_to_string(format!("/proc/net/{table}")).unwrap_or_default().lines() {
            if let [_, address, _, its_state, _, _, _, _, _, inode, ..] = row.split_whitespace().collect::<Vec<_>>()[..]
                && its_state == state
            {
                let holder = if own.contains(inode) { &mut listeners.own } else { &mut listeners.outside };
                holder.extend(parse_address(address));
            }
        }
    }
    listeners
}

/// The tables print an address as 32-bit words in the machine's byte order.
fn parse_address(text: &str) -> Option<SocketAddr> {
    let (host, port) = text.split_once(':')?;
    let word = |start: usize| Some(u32::from_str_radix(host.get(start..start + 8)?, 16).ok()?.to_ne_bytes());
    let bytes = (0..host.len()).step_by(8).map(word).collect::<Option<Vec<_>>>()?.concat();
    let ip = <[u8; 4]>::try_from(&bytes[..])
        .map(IpAddr::from)
        .or_else(|_| <[u8; 16]>::try_from(&bytes[..]).map(IpAddr::from));
    Some((ip.ok()?.to_canonical(), u16::from_str_radix(port, 16).ok()?).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn socket_table_addresses_are_read() {
        assert_eq!(parse_address("0100007F:1F90"), "127.0.0.1:8080".parse().ok());
        assert_eq!(parse_address("00000000000000000000000001000000:0050"), "[::1]:80".parse().ok());
        assert_eq!(parse_address("local_address"), None);
    }
}
