//! The keeper where there is no kernel layer, as on macOS: snapshots, a process group, `ps` and `lsof`.

use std::io;
use std::net::SocketAddr;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;

use rustix::process::Pid;

use super::journal::Journal;
use super::tree;
use super::watcher::Pending;
use crate::sandbox::Program;
use crate::sandbox::layers::Layers;
use crate::sandbox::protocol::Order;

pub(super) fn spawn(
    mut command: Command,
    order: &Order,
    _: Layers,
    _: &Arc<Journal>,
    _: &Arc<SharedMemory>,
) -> io::Result<(Pid, Layers)> {
    if order.seal.is_some() {
        Layers::default().fit_for_seal().map_err(io::Error::other)?;
    }
    Ok((Pid::from_child(&command.spawn()?), Layers::default()))
}

/// There is no switch for it here.
pub(in crate::sandbox) fn hide_memory() -> io::Result<()> {
    Ok(())
}

/// Nothing tells which of it is the server's.
#[derive(Default)]
pub(super) struct SharedMemory;

impl SharedMemory {
    pub(super) fn clear(&self) {}
}

pub(super) fn members() -> Vec<Pid> {
    processes().into_iter().map(|(pid, _)| pid).collect()
}

pub(super) fn programs() -> Vec<Program> {
    let program = |args: Vec<String>| Some(Program { path: args.first()?.into(), args });
    processes().into_iter().filter_map(|(_, args)| program(args)).collect()
}

pub(super) fn listening() -> Option<Vec<SocketAddr>> {
    let pids: Vec<_> = members().iter().map(|pid| pid.as_raw_nonzero().to_string()).collect();
    let (_, listing) =
        output_of("/usr/sbin/lsof", &["-nP", "-a", "-iTCP", "-sTCP:LISTEN", "-Fn", "-p", &pids.join(",")])?;
    let addresses = listing.lines().filter_map(|line| line.strip_prefix('n')?.replace('*', "0.0.0.0").parse().ok());
    Some(addresses.collect())
}

/// The programs that a server starts are not seen here, so nothing depends on when it does.
pub(super) fn is_busy() -> bool {
    false
}

pub(super) fn unlinked_bytes(_: &Path) -> u64 {
    0
}

/// The live descendants and their command lines. `ps` does not say where one argument ends, so spaces do.
fn processes() -> Vec<(Pid, Vec<String>)> {
    let (ps, listing) = output_of("/bin/ps", &["-A", "-ww", "-o", "pid=,ppid=,stat=,args="]).unwrap_or_default();
    let parse = |line: &str| {
        let mut words = line.split_whitespace();
        let (pid, parent): (i32, i32) = (words.next()?.parse().ok()?, words.next()?.parse().ok()?);
        let is_live = !words.next()?.starts_with('Z') && pid != ps.cast_signed();
        is_live.then(|| (pid, parent, words.map(str::to_owned).collect::<Vec<_>>()))
    };
    let rows: Vec<_> = listing.lines().filter_map(parse).collect();
    let ours = tree::descendants(rows.iter().map(|&(pid, parent, _)| (pid, parent)));
    rows.into_iter()
        .filter_map(|(pid, _, args)| Some((Pid::from_raw(pid).filter(|pid| ours.contains(pid))?, args)))
        .collect()
}

/// The process id and stdout of a system tool.
fn output_of(program: &str, args: &[&str]) -> Option<(u32, String)> {
    let mut child = Command::new(program).args(args).stdin(Stdio::null()).stdout(Stdio::piped()).spawn().ok()?;
    let mut output = Vec::new();
    io::copy(&mut child.stdout.take()?, &mut output).ok()?;
    let _may_be_reaped_with_the_tree = child.wait();
    Some((child.id(), String::from_utf8_lossy(&output).into_owned()))
}

/// There are no file events here.
pub(super) enum FileEvents {}

impl FileEvents {
    pub(super) fn new() -> Option<Self> {
        None
    }

    pub(super) fn watch(&mut self, _: &Path, _: bool) -> io::Result<()> {
        match *self {}
    }

    pub(super) fn take(&mut self) -> Pending {
        match *self {}
    }
}
