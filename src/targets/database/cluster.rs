//! A throwaway PostgreSQL cluster, run from the binaries on the machine.

use std::cmp::Reverse;
use std::net::{Ipv4Addr, TcpListener};
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use anyhow::{Context, anyhow, bail, ensure};
use indexmap::IndexSet;
use tokio::process::Command;
use tokio::time::{sleep, timeout};
use tokio_postgres::Config;

use super::own_server::Address;
use crate::sandbox::{Process, Sandbox};
use crate::targets::Token;

const SUPERUSER: &str = "sealmark";
const START_PATIENCE: Duration = Duration::from_secs(60);
const READY: &str = "ready to accept connections";
/// Another program can take the port between choosing and binding it.
const PORT_ATTEMPTS: usize = 3;
/// The ids of `nobody`. PostgreSQL refuses to run as root.
const NOBODY: u32 = if cfg!(target_os = "macos") { u32::MAX - 1 } else { 65_534 };

/// Where packages keep the server off the `PATH`: a folder, and how the names of the versions in it start.
const PACKAGE_FOLDERS: [(&str, &str); 6] = [
    ("/usr/lib/postgresql", ""),
    ("/usr", "pgsql-"),
    ("/opt/homebrew/opt", "postgresql"),
    ("/usr/local/opt", "postgresql"),
    ("/home/linuxbrew/.linuxbrew/opt", "postgresql"),
    ("/Applications/Postgres.app/Contents/Versions", ""),
];

const NOT_INSTALLED: &str = "PostgreSQL is not installed (no `initdb` and `postgres` were found). Install it with \
    `apt-get install postgresql` or `brew install postgresql`, or use a running server with `--pg DSN --yes`";

/// Loopback only, and nothing is spent on keeping data.
const SETTINGS: [&str; 12] = [
    "listen_addresses=127.0.0.1",
    "unix_socket_directories=",
    "max_connections=400",
    "shared_buffers=32MB",
    "fsync=off",
    "full_page_writes=off",
    "synchronous_commit=off",
    "wal_level=minimal",
    "max_wal_senders=0",
    "autovacuum=off",
    "jit=off",
    "max_parallel_workers=0",
];

/// Dropping it ends the server and removes its files.
pub(super) struct Cluster {
    // Declared first, so that it ends before its folder goes.
    _server: Process,
    _folder: Sandbox,
}

impl Cluster {
    /// Also returns how to connect as the superuser. An installation that does not work gives way to the next.
    pub(super) async fn start() -> anyhow::Result<(Self, Config, Address)> {
        let mut first_error = None;
        for bin in installations(likely_folders().await) {
            match timeout(START_PATIENCE, Self::start_from(&bin)).await.context("it took too long").flatten() {
                Ok(started) => return Ok(started),
                Err(error) => first_error = first_error.or(Some((bin, error))),
            }
        }
        let (bin, error) = first_error.context(NOT_INSTALLED)?;
        let as_root = if user().is_some() { " (as `nobody`, who must be able to reach it and TMPDIR)" } else { "" };
        bail!(
            "cannot start PostgreSQL from {}{as_root}; a running server can be used with --pg: {error:#}",
            bin.display()
        )
    }

    async fn start_from(bin: &Path) -> anyhow::Result<(Self, Config, Address)> {
        let (folder, password) = (Sandbox::create(false)?, Token::fresh());
        let password_file = folder.root().join("password");
        fs::write(&password_file, password.as_str())?;
        if let Some((user, group)) = user() {
            std::os::unix::fs::chown(&password_file, Some(user), Some(group))?;
        }
        let options = ["-U", SUPERUSER, "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8", "--no-sync"];
        let initdb = run(&folder, &bin.join("initdb"), options.map(str::to_owned)).await?;
        ensure!(initdb.ended().await == "exit code 0", "{}", last_words(&initdb));
        initdb.stop().await;
        fs::remove_file(password_file)?;

        let mut served = serve(&folder, bin).await;
        for _ in 1..PORT_ATTEMPTS {
            if served.is_err() {
                served = serve(&folder, bin).await;
            }
        }
        let (server, address) = served?;
        let mut config = Config::new();
        config.host(&address.host).port(address.port).user(SUPERUSER).password(password.as_str()).dbname("postgres");
        Ok((Self { _server: server, _folder: folder }, config, address))
    }
}

async fn serve(folder: &Sandbox, bin: &Path) -> anyhow::Result<(Process, Address)> {
    let port = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?.local_addr()?.port();
    let options = SETTINGS.iter().map(|setting| format!("--{setting}")).chain([format!("--port={port}")]);
    let server = run(folder, &bin.join("postgres"), options).await?;
    let ready = async {
        while !server.stderr_tail().contains(READY) {
            sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::select! {
        () = ready => {}
        _ = server.ended() => return Err(anyhow!(last_words(&server))),
    }
    Ok((server, Address { host: Ipv4Addr::LOCALHOST.to_string(), port }))
}

/// The locale is set because the log is read, and because the server does not start without one on macOS.
async fn run(folder: &Sandbox, program: &Path, options: impl IntoIterator<Item = String>) -> anyhow::Result<Process> {
    let start = ["LC_ALL=C", "PGDATA=data", &program.to_string_lossy()].map(str::to_owned);
    let args: Vec<_> = start.into_iter().chain(options).collect();
    Process::daemon(folder, Path::new("/usr/bin/env"), &args, user()).await
}

fn user() -> Option<(u32, u32)> {
    rustix::process::geteuid().is_root().then_some((NOBODY, NOBODY))
}

fn last_words(process: &Process) -> String {
    let output = process.stderr_tail();
    let lines: Vec<_> = output.lines().filter(|line| !line.trim().is_empty()).collect();
    lines[lines.len().saturating_sub(4)..].join("\n")
}

async fn likely_folders() -> Vec<PathBuf> {
    let mut folders: Vec<_> = env::split_paths(&env::var_os("PATH").unwrap_or_default()).collect();
    if let Ok(output) = Command::new("pg_config").arg("--bindir").kill_on_drop(true).output().await {
        folders.push(String::from_utf8_lossy(&output.stdout).trim().into());
    }
    folders.extend(PACKAGE_FOLDERS.iter().flat_map(|(parent, prefix)| versions_in(Path::new(parent), prefix)));
    folders
}

/// The `bin` folder of each version, newest first.
fn versions_in(parent: &Path, prefix: &str) -> Vec<PathBuf> {
    let names =
        fs::read_dir(parent).into_iter().flatten().filter_map(|entry| entry.ok()?.file_name().into_string().ok());
    let mut names: Vec<_> = names.filter(|name| name.starts_with(prefix)).collect();
    let major =
        |name: &str| name.split(|letter: char| !letter.is_ascii_digit()).find_map(|run| run.parse::<u32>().ok());
    names.sort_by_key(|name| Reverse(major(name)));
    names.iter().map(|name| parent.join(name).join("bin")).collect()
}

/// The folders that hold a server. Client packages have some of the programs, and links may be named on the `PATH`.
fn installations(folders: Vec<PathBuf>) -> IndexSet<PathBuf> {
    let absolute = folders.iter().filter(|folder| folder.is_absolute());
    let resolved = absolute.filter_map(|folder| Some(folder.join("initdb").canonicalize().ok()?.parent()?.to_owned()));
    resolved.filter(|folder| folder.join("postgres").is_file()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_newest_installation_with_a_server_comes_first() {
        let folder = tempfile::tempdir().unwrap();
        let parent = folder.path().canonicalize().unwrap();
        let server = ["initdb", "postgres"];
        for (version, programs) in [("pg@9.6", &server[..]), ("pg@16", &server), ("pg@17", &["psql"]), ("x", &server)] {
            let bin = parent.join(version).join("bin");
            fs::create_dir_all(&bin).unwrap();
            programs.iter().for_each(|program| fs::write(bin.join(program), "").unwrap());
        }
        let found = Vec::from_iter(installations(versions_in(&parent, "pg")));
        assert_eq!(found, [parent.join("pg@16/bin"), parent.join("pg@9.6/bin")]);
    }
}
