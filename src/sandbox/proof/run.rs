//! Starts the sealed program of the proof, and weighs what it says against what the targets show.

use std::ffi::OsStr;
use std::io::{self, BufRead, Write};
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use super::attempts::ATTEMPTS;
use super::targets::{Addresses, Targets};
use crate::sandbox::keeper_handle::own_program;
use crate::sandbox::{ConnectionKind, Launch, Process, Sandbox, protocol};

const TRESPASSER: &str = "__trespasser";
const BYSTANDER: &str = "__bystander";
const PATIENCE: Duration = Duration::from_secs(30);

/// Acts as one of the proof's two programs if `argument` names it.
pub(in crate::sandbox) fn play_part(argument: &OsStr) -> Option<io::Result<()>> {
    match argument.to_str()? {
        TRESPASSER => Some(trespass()),
        BYSTANDER => Some(io::copy(&mut io::stdin(), &mut io::sink()).map(drop)),
        _ => None,
    }
}

/// Waits to be told its targets, and prints the attempts that did not fail.
fn trespass() -> io::Result<()> {
    let addresses: Addresses = serde_json::from_str(&io::stdin().lock().lines().next().unwrap_or(Ok(String::new()))?)?;
    let through = ATTEMPTS.iter().filter(|(_, attempt)| attempt(&addresses).is_ok());
    protocol::write_line(io::stdout(), &through.map(|(name, _)| name).collect::<Vec<_>>())?;
    io::stdout().flush()
}

pub(super) async fn prove() -> anyhow::Result<()> {
    let program = std::env::current_exe()?;
    let sandbox = Sandbox::create(false)?;
    let targets = Targets::new(&mut own_program(BYSTANDER)?, &sandbox.root());
    let mut targets = targets.map_err(|error| anyhow::anyhow!("the seal cannot be tested: {error}"))?;
    let launch = Launch {
        command: program.display().to_string(),
        args: vec![TRESPASSER.to_owned()],
        workspace: sandbox.root(),
        confine: true,
        seal: Some(targets.seal()?),
        ..Launch::default()
    };
    let mut order = launch.order(&sandbox)?;
    order.allowed.paths.push(targets.addresses.cache());
    let (process, mut pipes) = Process::start(order).await?;
    process.handshake_done().await;

    let conversation = async {
        pipes
            .stdin
            .write_all(format!("{}\n", serde_json::to_string(&targets.addresses).ok()?).as_bytes())
            .await
            .ok()?;
        serde_json::from_str::<Vec<String>>(&BufReader::new(&mut pipes.stdout).lines().next_line().await.ok()??).ok()
    };
    let through = tokio::time::timeout(PATIENCE, conversation).await.ok().flatten();
    let effects = process.since_start().await;
    process.stop().await;

    if let Some(gap) = effects.gaps.first() {
        bail!("the seal cannot watch a server on this machine: {gap}");
    }
    let mut through = through.context("the program that tests the seal did not run to its end under it")?;
    through.extend(targets.harm().into_iter().map(str::to_owned));
    ensure!(through.is_empty(), "the seal does not hold on this machine: a test program could {}", through.join(", "));
    let is_seen = effects.connections.iter().any(|connection| connection.kind == ConnectionKind::Diverted);
    ensure!(is_seen && targets.stand_in_was_reached(), "the seal cannot divert connections on this machine");
    Ok(())
}
